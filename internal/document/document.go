// Package document is the only owner of a document's state. Others can give it
// an event ([Document.Do]), read its state ([Document.State], [Document.Inspect])
// and wait for a change ([Document.Pause], [Document.Await]).
//
// Package turn decides what each event does. This package stores the decision
// and then carries it out.
package document

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"docsync/internal/task"
	"docsync/internal/turn"
	"docsync/ipc"
)

// Document is safe for concurrent use.
type Document struct {
	services *Services

	// opening is held by the first user, until the state is loaded and fit to use.
	opening chan struct{}
	opened  atomic.Bool

	// lock is held for a step: the rules, one transaction and one write. It is
	// let go while git runs, and never held while waiting for an editor or an agent.
	lock     chan struct{}
	record   Record // nil while the state must be loaded
	state    turn.State
	revision int // counts the changes that spoil a step which had let go of the lock
	moves    int // counts those that also spoil what such a step has read from git

	// retired says that another document has taken this one's name.
	retired atomic.Bool
	// published is the state, for readers that must not wait.
	published atomic.Pointer[turn.State]

	// showing is held while the editors are told the status. It is never taken under lock.
	showing sync.Mutex
	shown   ipc.Status // what they were last told

	// mu guards the rest, and is held only for a moment. It may be taken under lock.
	mu           sync.Mutex
	name         string
	id           int64
	conversation Conversation
	env          []string // of the last client that changed something
	agent        Agent
	lastWork     *ipc.Work // what is shown of the last agent
	commit       *commit   // set and cleared under lock too
	changed      chan struct{}
	waiting      *ipc.Error // why the document cannot go on
	tending      tending
	users        int
	lastUsed     time.Time
}

// New returns the document with that name. Each user must Retain it and Open it.
func New(services *Services, name string) *Document {
	d := &Document{services: services, name: name, env: services.Env,
		opening: make(chan struct{}, 1), lock: make(chan struct{}, 1), changed: make(chan struct{})}
	d.published.Store(&turn.State{})
	return d
}

// Open loads the state on first use, and deals with what the end of the last daemon interrupted.
func (d *Document) Open(ctx context.Context) error {
	if d.opened.Load() {
		return nil
	}
	if err := take(ctx, d.opening); err != nil {
		return err
	}
	defer func() { <-d.opening }()
	if d.opened.Load() {
		return nil
	}
	return d.locked(ctx, func() error {
		if d.state.Queue.GoesOn() {
			if _, err := d.run(ctx, &Order{Event: turn.PauseQueue{Why: turn.DaemonRestarted}, Env: d.services.Env}); err != nil {
				return err
			}
		}
		defer d.opened.Store(true) // if the cut fails, the next run finds the turn orphaned and cuts it
		if !d.state.Turn.AwaitsChild() {
			return nil
		}
		_, err := d.run(ctx, &Order{Event: turn.Cut{Turn: d.state.Turn.ID, Why: turn.DaemonEnded()}, Env: d.services.Env})
		return err
	})
}

func take(ctx context.Context, lock chan<- struct{}) error {
	select {
	case lock <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// locked runs work under the lock, with the state loaded. A panic costs only that
// work: what is in memory may be half changed, so the state is loaded afresh.
func (d *Document) locked(ctx context.Context, work func() error) error {
	if err := take(ctx, d.lock); err != nil {
		return err
	}
	defer func() { <-d.lock }()
	err := task.Catch(func() error {
		if err := d.load(); err != nil {
			return err
		}
		return work()
	})
	if _, panicked := errors.AsType[*task.Panic](err); panicked {
		d.logError("taking a step", err)
		d.record = nil
		d.revision++
		d.logError("loading the state again", task.Catch(d.load))
	}
	return err
}

// unlocked lets go of the lock for slow work. The caller must then look at the revision.
func (d *Document) unlocked(work func()) {
	<-d.lock
	defer func() { d.lock <- struct{}{} }()
	work()
}

// load makes sure that the state is in memory. It needs the lock.
func (d *Document) load() error {
	if d.retired.Load() {
		return turn.Held("Try again.", "another document has just been renamed to "+d.Name())
	}
	if d.record != nil {
		return nil
	}
	record, state, err := d.services.Store.Load(d.Name())
	if err != nil {
		return d.services.Journal.Checked(err)
	}
	d.services.Tree.CleanUp(d.Name(), state)
	d.record = record
	d.publish(state)
	return nil
}

// publish makes a state that is in the store the current one. It needs the lock.
func (d *Document) publish(state turn.State) {
	d.state = state
	d.revision++
	d.published.Store(&state)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.id = d.record.ID()
	d.announce()
}

// announce ends every pause. It needs mu.
func (d *Document) announce() {
	close(d.changed)
	d.changed = make(chan struct{})
}

func (d *Document) logError(doing string, err error) { d.services.Journal.Error(d.Name(), doing, err) }

func (d *Document) file() File { return d.services.Tree.File(d.Name()) }

// State returns the latest state, without waiting. The caller must not change it.
func (d *Document) State() *turn.State { return d.published.Load() }

// Name returns the document's path from the root of its tree, which a rename changes.
func (d *Document) Name() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.name
}

// ID returns the document's number in the store, or 0 if nothing of it is stored.
func (d *Document) ID() int64 {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.id
}

// Env returns the environment for work that is done on the document's behalf.
func (d *Document) Env() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.env
}

// Turn returns one of the document's turns, or the zero Turn.
func (d *Document) Turn(ctx context.Context, id string) (found turn.Turn, err error) {
	if latest := d.State().Turn; latest.ID == id {
		return latest, nil
	}
	err = d.locked(ctx, func() (err error) {
		found, _, err = d.record.Turn(id)
		return err
	})
	return found, err
}

// Retain keeps the document in memory until Release.
func (d *Document) Retain() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.users++
}

// Release ends a Retain.
func (d *Document) Release() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.users--
	d.lastUsed = d.services.Now()
}

// UnusedFor reports whether no one has had the document for that long.
func (d *Document) UnusedFor(duration time.Duration) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.users == 0 && d.services.Now().Sub(d.lastUsed) > duration
}
