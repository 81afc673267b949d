package runner

import (
	"context"
	"time"

	"docsync/internal/document"
	"docsync/internal/errcode"
	"docsync/internal/occupancy"
	"docsync/internal/request"
	"docsync/internal/task"
	"docsync/internal/turn"
	"docsync/ipc"
)

// A queue is what the daemon knows of a document's queue beyond the stored [turn.Queue].
// The document's starting lock guards it.
type queue struct {
	// isServed says that [Runner.serveQueue] is running. It does so whenever the stored queue goes on.
	isServed bool
	// envs has the environment of the run that queued each entry, or that ended a pause. It is never stored.
	envs    map[string][]string
	waiters []*waiter
}

const (
	// openingWait is how long the next entry may be held in one try. Other runs cannot start meanwhile.
	openingWait ipc.Wait = "1s"
	// openingPause is the pause between two such tries.
	openingPause = time.Second / 4
)

// withQueue lets change work on a document's queue. It needs the starting lock.
func (r *Runner) withQueue(d *document.Document, change func(*queue)) {
	found, _ := r.queues.LoadOrStore(d, &queue{})
	q := found.(*queue)
	change(q)
	if !q.isServed && len(q.waiters) == 0 {
		r.queues.Delete(d)
	}
}

// keepQueueGoing makes sure that a queue which is not paused is served. It needs the starting lock.
func (c *caller) keepQueueGoing() {
	stored, r, d := c.Doc.State().Queue, c.runner, c.Doc
	if !stored.GoesOn() {
		return
	}
	r.withQueue(d, func(q *queue) {
		env := occupancy.Unmark(c.Env) // no hook waits for a turn that opens later
		if !q.isServed || c.resumes {
			q.envs = map[string][]string{}
		}
		for _, entry := range stored.Entries {
			if _, known := q.envs[entry.ID]; !known {
				q.envs[entry.ID] = env
			}
		}
		if q.isServed {
			return
		}
		d.Retain()
		q.isServed = r.Tasks.Go(func() { r.serveQueue(d) })
		if !q.isServed {
			d.Release()
		}
	})
}

// serveQueue opens each entry when the turn before it has ended, until the queue is empty or paused.
// It does not depend on those who wait: their entries are answered even if they leave.
func (r *Runner) serveQueue(d *document.Document) {
	defer d.Release()
	ctx := r.Tasks.Context()
	for d.Await(ctx, func(s *turn.State) bool { return !s.Queue.GoesOn() || !s.Turn.Active() }) {
		var isOver bool
		err := task.Catch(func() (err error) {
			isOver, err = r.openNext(ctx, d)
			return err
		})
		if isOver || ctx.Err() != nil {
			return
		}
		if err == nil {
			continue
		}
		// Markers are broken for as long as a code block in the next prompt is half typed.
		passesByItself := turn.IsHeld(err) || hasCode(err, errcode.BrokenMarkers)
		if !passesByItself {
			r.pauseQueue(d, "the next prompt could not be sent: "+ipc.AsError(err).Message)
		}
		d.Show()
		task.Sleep(ctx, openingPause)
	}
}

// openNext starts an agent on the first entry, if that is due. isOver says that the queue is no longer served.
func (r *Runner) openNext(ctx context.Context, d *document.Document) (isOver bool, err error) {
	req, err := r.Desk.BeginOn(ctx, request.Call{Params: ipc.Params{Wait: openingWait}, Env: d.Env()}, d)
	if err != nil {
		return false, err
	}
	defer req.End()
	if err := finishLastTurn(req); err != nil {
		return false, err
	}
	unlock, err := r.starting.Lock(ctx, d)
	if err != nil {
		return false, err
	}
	defer unlock()

	state := d.State()
	if !state.Queue.GoesOn() {
		r.withQueue(d, func(q *queue) { q.isServed, q.envs = false, nil })
		return true, nil
	}
	if state.Turn.Active() || runOf(d) != nil {
		return false, nil
	}
	entry := state.Queue.Entries[0]
	req.Path, req.Agent, req.Model, req.Fresh = d.Name(), entry.Agent, entry.Model, entry.Fresh
	r.withQueue(d, func(q *queue) { req.Env = q.envs[entry.ID] })
	_, _, err = (&caller{Request: req, runner: r, entry: entry.ID}).launch(false)
	return false, err
}

// finishLastTurn waits for the last turn's agent to leave, and for its commit, so that each turn has its own.
func finishLastTurn(req *request.Request) error {
	if state := req.Doc.State(); !state.Queue.GoesOn() || state.Turn.Active() {
		return nil
	}
	if running := runOf(req.Doc); running != nil {
		if err := awaitEnd(req.Ctx, running.done); err != nil {
			return err
		}
	}
	if state := req.Doc.State(); state.Stage() == turn.StageClosingOut {
		// A commit that is refused holds no later turn up. It shows in the status, and the next commit covers both.
		if _, err := req.Conclude(state.Turn.ID); turn.IsHeld(err) {
			return err
		}
	}
	return nil
}

func (r *Runner) pauseQueue(d *document.Document, why string) {
	_, err := d.Do(context.Background(), &document.Order{Event: turn.PauseQueue{Why: why}, Env: d.Env()})
	r.Desk.Journal.Error(d.Name(), "pausing the queue", err)
}

// CancelQueued is the queue's part of a `cancel`. One that names an entry takes it out, and is then done.
// One that names no turn pauses the queue first, so that no entry opens in place of the turn that it ends.
func (r *Runner) CancelQueued(req *request.Request) (isDone bool, err error) {
	if req.Doc.State().Queue.Len() == 0 || req.Attempt.Begun() {
		return false, nil
	}
	var event turn.Event = turn.Unqueue{ID: req.Turn}
	if req.Turn == "" {
		event = turn.PauseQueue{Why: "you cancelled"}
	}
	fx, err := req.Doc.Do(req.Ctx, req.Order(event))
	return fx.Accepted, err
}
