package runner

import (
	"context"
	"time"

	"docsync/internal/agent"
	"docsync/internal/errcode"
	"docsync/internal/pane"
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
