// Package runner has agents answer turns: it starts a run or joins the one
// under way, streams the answer into the document, and passes on approvals.
package runner

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"docsync/internal/changes"
	"docsync/internal/document"
	"docsync/internal/pane"
	"docsync/internal/request"
	"docsync/internal/store"
	"docsync/internal/task"
	"docsync/internal/turn"
	"docsync/ipc"
)

// Runner runs the agents of one work tree. It is safe for concurrent use.
type Runner struct {
	Desk    *request.Desk
	Store   *store.Store
	Tasks   *task.Group
	Panes   *pane.Sender
	Changes *changes.Keeper
	// AgentLeft is called when an agent has ended, before its document is free for the next turn.
	AgentLeft func(*document.Document)

	// asking has, as its keys, the runs whose agents are asking for permission.
	asking sync.Map
	// starting is held from before a run's preflight until its agent is registered. It is taken before the document's lock.
	starting  task.Locks[*document.Document]
	queues    sync.Map // a *queue for each document whose queue is served or waited for
	waiting   waitingRoom
	atWork    atomic.Int64
	lastEnded atomic.Int64 // in Unix nanoseconds
}

// endingTime is the least that an agent which has been told to end is waited for. It is killed well before that.
const endingTime = 15 * time.Second

var errCancelled = errors.New("cancelled")

// Busy reports whether any agent is at work: on a turn, or through a command that it has left running.
func (r *Runner) Busy() bool {
	return r.atWork.Load() > 0 || len(r.waiting.matching(func(w *waitingAgent) bool { return w.hasCommands.Load() })) > 0
}

// KeepsAgents reports whether an agent is waiting for a later turn.
func (r *Runner) KeepsAgents() bool {
	return len(r.waiting.matching(func(*waitingAgent) bool { return true })) > 0
}

// LastEnded returns when an agent last ended.
func (r *Runner) LastEnded() time.Time { return time.Unix(0, r.lastEnded.Load()) }

// runOf returns the document's run, or nil.
func runOf(d *document.Document) *run {
	running, _ := d.Agent().(*run)
	return running
}

// Stop ends a document's agent, at work or not, and waits until it has gone.
func (r *Runner) Stop(ctx context.Context, d *document.Document) error {
	ctx, cancel := context.WithTimeout(ctx, endingTime)
	defer cancel()
	if running := runOf(d); running != nil {
		running.cancel(errCancelled)
		if err := awaitEnd(ctx, running.done); err != nil {
			return err
		}
	}
	for _, w := range r.waiting.of(d.ID()) {
		if err := w.end(ctx); err != nil {
			return err
		}
	}
	return nil
}

// StopTurn cancels the run of one turn, if it has one, and waits until that has ended.
func (r *Runner) StopTurn(req *request.Request, id string) error {
	running := runOf(req.Doc).ifOn(id)
	if running == nil {
		return nil
	}
	running.cancel(errCancelled)
	return awaitEndFor(req, running.done)
}

// StopCommands ends a document's agent if its turn is over but a command of its still runs, and reports whether it did.
func (r *Runner) StopCommands(req *request.Request) (stopped bool, err error) {
	ctx, cancel := req.Patience(endingTime)
	defer cancel()
	for _, w := range r.waiting.of(req.Doc.ID()) {
		if w.hasCommands.Load() {
			return true, w.end(ctx)
		}
	}
	return false, nil
}

// hasCode is false for nil.
func hasCode(err error, code string) bool { return err != nil && ipc.AsError(err).Code == code }

// awaitEndFor is awaitEnd for as long as a request may wait, and at least for endingTime.
func awaitEndFor(req *request.Request, ended <-chan struct{}) error {
	ctx, cancel := req.Patience(endingTime)
	defer cancel()
	return awaitEnd(ctx, ended)
}

// awaitEnd waits for an agent that has been told to end, or whose turn is over.
func awaitEnd(ctx context.Context, ended <-chan struct{}) error {
	select {
	case <-ended:
		return nil
	case <-ctx.Done():
		return turn.Held("Try again with the same key.", "the agent has not ended yet")
	}
}

// AwaitTurn waits until the agent that is answering a request's document, if any, has ended.
func (r *Runner) AwaitTurn(req *request.Request) error {
	if running := runOf(req.Doc); running != nil {
		return awaitEnd(req.Ctx, running.done)
	}
	return nil
}
