package runner

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"docsync/internal/document"
	"docsync/internal/errcode"
	"docsync/internal/mention"
	"docsync/internal/task"
	"docsync/internal/turn"
	"docsync/ipc"
)

// A run is an agent at work on a turn. It outlives the client that started it.
type run struct {
	runner      *Runner
	doc         *document.Document
	turn, agent string
	env         []string
	retries     bool
	replaces    string // the turn that this one is a retry of
	sent        int    // bytes of the document that a new session is given
	mentions    []mention.Mention

	ctx    context.Context
	cancel context.CancelCauseFunc
	done   chan struct{}

	// These belong to the work until done is closed.
	err      error // why it failed
	session  turn.Session
	prompted turn.Session // the session as it counts if the turn gets no answer; empty until the prompt is sent
	warnings []ipc.Warning

	stream   stream
	recorder *recorder
	// statusChanged holds a change that the editors are still to be told of.
	statusChanged chan struct{}

	deciding sync.Mutex // lets one answer to a permission request through at a time

	// mu guards what the run shows. It is held only for a moment.
	mu         sync.Mutex
	text       strings.Builder
	activity   string
	work       *ipc.Work
	permission *ipc.Permission
	decision   chan string // nil once the request has been answered
	listeners  []*listener
}

func (r *Runner) newRun(d *document.Document, turnID, agentName string, env []string) *run {
	ctx, cancel := context.WithCancelCause(r.Tasks.Context())
	return &run{runner: r, doc: d, turn: turnID, agent: agentName, env: env, ctx: ctx, cancel: cancel,
		done: make(chan struct{}), stream: stream{more: make(chan struct{}, 1)}, recorder: newRecorder(turnID, agentName),
		statusChanged: make(chan struct{}, 1)}
}

// ifOn returns the run if it is that turn's, else nil.
func (r *run) ifOn(turnID string) *run {
	if r == nil || r.turn != turnID {
		return nil
	}
	return r
}

// start does the work in the background, and ends the turn if that fails.
func (r *run) start(work func() error) {
	r.doc.Retain()
	r.runner.atWork.Add(1)
	r.doc.SetAgent(r)
	r.doc.Show()
	r.beside("telling the editors the status", r.keepShown)
	whole := func() {
		defer r.leave()
		r.err = task.Catch(work)
		if r.err != nil {
			r.endTurn()
		}
		r.recorder.change(func(record *ipc.ShowResult) { record.Ended = new(now()) })
		r.saveRecord()
		r.runner.lastEnded.Store(time.Now().UnixNano())
		r.runner.AgentLeft(r.doc)
	}
	if started := r.runner.Tasks.Go(whole); !started {
		whole() // the daemon is stopping, so the work fails at once
	}
}

// endTurn records that the work has failed. It does so even while the daemon stops.
func (r *run) endTurn() {
	if _, panicked := errors.AsType[*task.Panic](r.err); panicked {
		r.logError("running the agent", r.err)
	}
	why := ipc.AsError(r.err)
	session := cmp.Or(r.prompted, r.session)
	var event turn.Event = turn.Cut{Turn: r.turn, Why: why, Session: session}
	switch {
	case errors.Is(context.Cause(r.ctx), errCancelled):
		event = turn.Cancel{Turn: r.turn, Session: session}
	case errors.Is(context.Cause(r.ctx), errInterrupted):
		event = turn.Interrupt{Turn: r.turn, Session: session}
	case why.Code == errcode.OutcomeUnknown:
		return // a pane may have been told, so its turn stays open
	}
	fx, err := r.doc.Do(context.Background(), &document.Order{Event: event, Env: r.env})
	if fx.Err == nil { // a refusal shows in the status
		r.logError("ending a turn that failed", err)
	}
}

func (r *run) leave() {
	defer r.doc.Release()
	r.cancel(nil)
	r.doc.ClearAgent(r.workAfterwards())
	r.doc.Show() // now, so that an editor knows the cost when it reports the result
	r.runner.atWork.Add(-1)
	close(r.done)
	r.doc.Wake()
}

// beside starts a task that helps the work. If it panics, the run fails.
func (r *run) beside(doing string, help func()) {
	go func() {
		if err := task.Try(help); err != nil {
			r.logError(doing, err)
			r.cancel(err)
		}
	}()
}

func (r *run) logError(doing string, err error) {
	r.runner.Desk.Journal.Error(r.doc.Name(), doing, err)
}
