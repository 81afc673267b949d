package runner

import (
	"context"
	"errors"
	"strings"

	"docsync/internal/changes"
	"docsync/internal/document"
	"docsync/internal/errcode"
	"docsync/internal/request"
	"docsync/internal/turn"
	"docsync/ipc"
)

// mostNamed is how many of the changed files a turn's result names.
const mostNamed = 5

func turnOf(d *document.Document, id string) changes.Turn {
	return changes.Turn{Document: d.ID(), ID: id}
}

// takeOut takes the last response out of the document and, for `retry --undo`, its changes out of the work tree.
// Either can be refused, and then neither is to happen. So the undo is tried dry, and done once the response is out.
func (c *caller) takeOut() (undone ipc.UndoResult, err error) {
	if c.All && !c.Undo {
		return undone, ipc.Errorf(errcode.BadRequest, "Add --undo, or leave --all out.", "--all says how much to undo, and nothing is to be undone")
	}
	retry := turn.Retry{Key: c.Attempt.Key}
	if !c.Undo {
		return undone, c.Job(retry)
	}
	undo := changes.Request{Turn: turnOf(c.Doc, c.Doc.State().Turn.ID), All: c.All, DryRun: true}
	if _, err := c.runner.operate(c.Request, "undone", c.runner.Changes.Undo, undo); err != nil {
		return undone, err
	}
	if err := c.Job(retry); err != nil {
		return undone, err
	}
	undo.DryRun = false
	undone, err = c.runner.operate(c.Request, "undone", c.runner.Changes.Undo, undo)
	return undone, withHint(err, "The answer has been taken out already, and the same command goes on from there.")
}

// afterUndo has the failure of a `retry --undo` say that its undo stands.
func afterUndo(undone ipc.UndoResult, err error) error {
	if len(undone.Changes) == 0 {
		return err
	}
	return withHint(err, "The changes to "+changes.CountFiles(len(undone.Changes))+" have been undone already; `docsync redo FILE` brings them back.")
}

// withHint adds a sentence to a failure's hint, if there is a failure.
func withHint(err error, sentence string) error {
	if err == nil {
		return nil
	}
	failure := ipc.AsError(err)
	failure.Hint = strings.TrimSpace(failure.Hint + " " + sentence)
	return failure
}

// replaced returns the turn that the request's own takes the place of, or "". It is for before that opens.
func (c *caller) replaced() string {
	if !c.retries {
		return ""
	}
	return c.Doc.State().Turn.ID
}

// watchCode looks at the work tree before the agent has its prompt, and returns what the agent has to be told of it. The turn does not depend on that.
func (r *run) watchCode() (*changes.Watch, string) {
	keeper := r.runner.Changes
	watch, err := keeper.Begin(r.ctx, turnOf(r.doc, r.turn), r.replaces, r.env)
	if r.ctx.Err() == nil {
		r.warnOfUnknownChanges(err)
	}
	news, err := keeper.News(r.doc.ID(), r.replaces)
	r.logError("finding what was undone", err)
	r.warnings = append(r.warnings, news.ForPerson()...)
	return watch, news.ForAgent()
}

// endWatch records what the turn has changed. heard says that the agent has had the news, and has answered.
func (r *run) endWatch(watch *changes.Watch, heard bool) {
	summary, err := watch.End(heard)
	r.warnOfUnknownChanges(err)
	if len(summary.All) > 0 {
		r.logError("naming the changed files", tellDocument(r.doc, r.turn, summary, r.env))
	}
}

func (r *run) warnOfUnknownChanges(err error) {
	if err != nil {
		r.logError("looking at the work tree", err)
		r.warnings = append(r.warnings, ipc.Warning{Code: "changes_unknown", Message: "what this turn changed is not known, and cannot be undone: " + err.Error()})
	}
}

// tellDocument gives a turn's byline its files.
func tellDocument(d *document.Document, id string, summary changes.Summary, env []string) error {
	if t := d.State().Turn; t.ID != id || !t.Active() || t.Final {
		return nil
	}
	event := turn.CodeChanged{Turn: id, Document: d.Name(), ByAgent: summary.ByAgent, Total: len(summary.All)}
	_, err := d.Do(context.Background(), &document.Order{Event: event, Env: env})
	return err
}

// withChanges adds what a turn has changed to its result, or to its failure.
func (c *caller) withChanges(id string, result ipc.TurnResult, err error) (ipc.TurnResult, error) {
	names := c.runner.Changes.Summary(turnOf(c.Doc, id)).All
	result.Changed, result.ChangedFiles = len(names), names[:min(mostNamed, len(names))]
	if len(names) == 0 {
		return result, err
	}
	return result, withHint(err, "The turn has changed "+changes.CountFiles(len(names))+": see `docsync changes FILE`.")
}

// PaneAnswers is for just before a response's last piece is taken. If that is from an agent in a pane, its work ends here.
func (r *Runner) PaneAnswers(req *request.Request, id string) {
	t := req.Doc.State().Turn
	if t.ID != id || t.Pane == "" || t.Final {
		return
	}
	watch := r.Changes.Watching(turnOf(req.Doc, id))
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
	news, err := r.Changes.News(req.Doc.ID(), r.Changes.Watching(turnOf(req.Doc, t.ID)).Replaces())
	r.Desk.Journal.Error(req.Path, "finding what was undone", err)
	if text := news.ForAgent(); text != "" {
		return []ipc.Warning{{Code: "files_changed", Message: text}}
	}
	return nil
}

// isOver reports whether a turn's agent has nothing more to do.
func isOver(s *turn.State, id string) bool {
	return s.Turn.ID != id || !s.Turn.Active() || s.Turn.Final
}

// wasAnswered reports whether a turn that is over has had a whole response.
func wasAnswered(d *document.Document, id string) bool {
	t, err := d.Turn(context.Background(), id)
	return err == nil && t.Final && t.Cut == nil
}

// ResumeWatches finishes what the last daemon has left of turns' changes: an undo, and the looks at the work tree.
func (r *Runner) ResumeWatches(env []string) {
	turns, err := r.Changes.Resume(env)
	r.Desk.Journal.Error("", "finding the turns that were under way", err)
	r.Changes.Recover(env)
	for _, t := range turns {
		r.Desk.Journal.Error("", "looking at what a turn changed", r.resumeWatch(t))
	}
}

func (r *Runner) resumeWatch(t changes.Turn) error {
	watch := r.Changes.Watching(t)
	d, err := r.documentWithID(r.Tasks.Context(), t.Document)
	if err != nil || d == nil {
		return errors.Join(err, watch.Drop())
	}
	defer d.Release()
	if state := d.State(); state.Turn.Pane == "" || isOver(state, t.ID) { // Any other agent has ended with its daemon.
		return watch.EndOrphaned()
	}
	r.endWatchWithTurn(d, t.ID)
	return nil
}

// endWatchWithTurn is for a pane's turn that no run follows.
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
	_, err := r.Changes.Watching(turnOf(d, id)).End(wasAnswered(d, id))
	r.Desk.Journal.Error(d.Name(), "looking at what a turn changed", err)
}

// endPaneWatch is for when a pane's run ends with an error or none. Its turn stays open if the
// daemon stops, or if it is not known whether the pane was told.
func (r *run) endPaneWatch(watch *changes.Watch, err error) {
	isInDoubt := err != nil && ipc.AsError(err).Code == errcode.OutcomeUnknown
	staysOpen := !isOver(r.doc.State(), r.turn) && (err == nil || isInDoubt)
	if staysOpen {
		r.runner.endWatchWithTurn(r.doc, r.turn)
		return
	}
	r.endWatch(watch, wasAnswered(r.doc, r.turn))
}

// documentWithID returns nil if the store has none. The caller must release any other.
func (r *Runner) documentWithID(ctx context.Context, id int64) (*document.Document, error) {
	all, err := r.Store.Documents()
	for _, stored := range all {
		if stored.ID == id {
			return r.Desk.Documents.Named(ctx, stored.Path)
		}
	}
	return nil, err
}
