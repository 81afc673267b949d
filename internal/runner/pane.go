package runner

import (
	"context"
	"time"

	"docsync/internal/agent"
	"docsync/internal/changes"
	"docsync/internal/document"
	"docsync/internal/errcode"
	"docsync/internal/pane"
	"docsync/internal/request"
	"docsync/internal/task"
	"docsync/internal/turn"
	"docsync/ipc"
)

// tell has an interactive agent take the turn, and waits until it has responded.
func (r *run) tell(where agent.Pane) (err error) {
	watch, _ := r.watchCode()
	defer func() { r.endPaneWatch(watch, err) }()
	r.warnOfMentions()
	instruction := agent.Instruction(r.runner.Desk.Tree.Path(r.doc.Name()), r.turn)
	if err := r.runner.Panes.Type(r.ctx, pane.Text{Pane: where, Env: r.env, Key: r.turn, Subject: "turn", Text: instruction}); err != nil {
		return err
	}
	r.saveRecord()
	r.report("waiting for the agent in pane " + where.ID)
	r.beside("watching the pane", func() { r.watchPane(where) })
	over := r.doc.Await(r.ctx, func(s *turn.State) bool { return isOver(s, r.turn) })
	// A pane's agent outlives a daemon that stops, so the turn then stays open for it.
	if !over && r.runner.Tasks.Context().Err() == nil {
		return context.Cause(r.ctx)
	}
	return nil
}

// watchPane ends the run when its pane has gone, and its agent with it. Silence proves nothing there:
// the agent may be waiting for the person.
func (r *run) watchPane(where agent.Pane) {
	for task.Sleep(r.ctx, time.Second) {
		if where.Gone(r.ctx, r.env) {
			r.cancel(errPaneClosed(where))
		}
	}
}

func errPaneClosed(where agent.Pane) *ipc.Error {
	return ipc.Errorf(errcode.NoPane, "Start the agent in a pane again, and run the turn again.", "pane %s was closed before its agent answered", where.ID)
}

// PaneAnswers records what an agent in a pane has changed, since its work ends with its answer. It is called
// just before any response's last piece is taken, and does nothing for other agents.
func (r *Runner) PaneAnswers(req *request.Request, id string) {
	t := req.Doc.State().Turn
	if t.ID != id || t.Pane == "" || t.Final {
		return
	}
	watch := r.Changes.Watching(changesKey(req.Doc, id))
	if watch == nil {
		return
	}
	summary, err := watch.Answering()
	if err == nil && (len(summary.All) > 0 || t.Author.Changed != "") {
		err = tellDocument(req.Doc, id, summary, req.Env)
	}
	r.Desk.Journal.Error(req.Path, "looking at the work tree", err)
}

// PaneNews returns what an agent in a pane has to be told of the work tree. It gets that with its preflight, since the line that is typed there must be safe in a shell.
func (r *Runner) PaneNews(req *request.Request) []ipc.Warning {
	t := req.Doc.State().Turn
	if t.Pane == "" || !t.Active() {
		return nil
	}
	news, err := r.Changes.News(req.Doc.ID(), r.Changes.Watching(changesKey(req.Doc, t.ID)).Replaces())
	r.Desk.Journal.Error(req.Path, "finding what was undone", err)
	if text := news.ForAgent(); text != "" {
		return []ipc.Warning{{Code: "files_changed", Message: text}}
	}
	return nil
}

// endPaneWatch ends the watch of a pane's run that has ended, or leaves that to the end of the turn. The turn
// outlives the run if the daemon stops, or if it is not known whether the pane was told.
func (r *run) endPaneWatch(watch *changes.Watch, err error) {
	isInDoubt := hasCode(err, errcode.OutcomeUnknown)
	staysOpen := !isOver(r.doc.State(), r.turn) && (err == nil || isInDoubt)
	if staysOpen {
		r.runner.endWatchWithTurn(r.doc, r.turn)
		return
	}
	r.endWatch(watch, wasAnswered(r.doc, r.turn))
}

// endWatchWithTurn ends the watch once the turn is over. It is for a pane's turn that no run follows.
func (r *Runner) endWatchWithTurn(d *document.Document, id string) {
	d.Retain()
	started := r.Tasks.Go(func() {
		defer d.Release()
		if d.Await(r.Tasks.Context(), func(s *turn.State) bool { return isOver(s, id) }) {
			r.endUnfollowed(d, id)
		}
	})
	if !started {
		d.Release()
	}
}

// endUnfollowed ends the watch of a pane's turn that is over, if it still has one.
func (r *Runner) endUnfollowed(d *document.Document, id string) {
	_, err := r.Changes.Watching(changesKey(d, id)).End(wasAnswered(d, id))
	r.Desk.Journal.Error(d.Name(), "looking at what a turn changed", err)
}
