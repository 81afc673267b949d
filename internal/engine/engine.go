// Package engine wires the parts of one work tree's daemon together, and has a
// short handler for each method of the socket.
package engine

import (
	"context"
	"errors"
	"time"

	"docsync/internal/autorun"
	"docsync/internal/compact"
	"docsync/internal/create"
	"docsync/internal/document"
	"docsync/internal/fork"
	"docsync/internal/history"
	"docsync/internal/journal"
	"docsync/internal/list"
	"docsync/internal/mention"
	"docsync/internal/occupancy"
	"docsync/internal/outbox"
	"docsync/internal/pane"
	"docsync/internal/receipt"
	"docsync/internal/request"
	"docsync/internal/runner"
	"docsync/internal/store"
	"docsync/internal/task"
	"docsync/internal/tracker"
	"docsync/internal/turn"
	"docsync/internal/workspace"
	"docsync/ipc"
)

// Engine is safe for concurrent use.
type Engine struct {
	tree      workspace.Tree
	store     *store.Store
	journal   *journal.Journal
	tasks     *task.Group
	branches  *history.Branches
	documents *tracker.Tracker
	desk      *request.Desk
	panes     *pane.Sender
	outbox    *outbox.Outbox
	runner    *runner.Runner
	autorun   *autorun.Autorun
	creator   *create.Creator
	compactor *compact.Compactor
	forker    *fork.Forker
	lister    *list.Lister
	completer mention.Completer
}

// Call is a method's parameters with its caller.
type Call = request.Call

// Open starts serving a tree. env is for work that no client has asked for. The caller must hold the daemon's lock.
func Open(tree workspace.Tree, env []string, connect create.Connector) (*Engine, error) {
	s, err := store.Open(tree.StateDir)
	if err != nil {
		return nil, err
	}
	if err := settleIn(tree, s); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	e := &Engine{tree: tree, store: s}
	e.wire(env, connect)
	if s.SetAside != "" {
		e.reportSetAside(s.SetAside)
	}
	settings, _ := tree.Settings(env) // the first request that needs them reports bad ones
	if err := e.documents.Start(settings.Watch.Poll); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	e.runner.ResumeWatches(env)
	e.tasks.Go(e.outbox.Dispatch)
	e.tasks.Go(e.expireReceipts)
	return e, nil
}

// settleIn makes a store that was moved or copied with its tree fit for the new place.
// An editor has its files under the old root, so it would never come to be waited for here.
func settleIn(tree workspace.Tree, s *store.Store) error {
	last := tree.LastRoot()
	if last == tree.Root {
		return nil
	}
	if last != "" && !tree.IsAt(last) {
		if err := s.ForgetEditors(); err != nil {
			return err
		}
	}
	return tree.Settle()
}

func (e *Engine) wire(env []string, connect create.Connector) {
	e.tasks = task.NewGroup(func(err error) { e.journal.Error("", "working in the background", err) })
	e.journal = journal.New(e.store, e.tasks.Stop)
	book := receipt.NewBook(e.store)
	e.branches = &history.Branches{Tree: e.tree}

	e.documents = &tracker.Tracker{Tree: e.tree, Store: e.store, Journal: e.journal, Tasks: e.tasks}
	e.outbox = &outbox.Outbox{Tree: e.tree, Store: e.store, Journal: e.journal, Tasks: e.tasks, Document: e.documents.Named}
	e.desk = &request.Desk{Tree: e.tree, Documents: e.documents, Book: book, Journal: e.journal, Mail: e.outbox}
	e.panes = &pane.Sender{Book: book, Root: e.tree.Root, Daemon: e.tasks.Context()}
	e.runner = &runner.Runner{Desk: e.desk, Store: e.store, Tasks: e.tasks, Panes: e.panes}
	e.autorun = &autorun.Autorun{Desk: e.desk, Runner: e.runner}
	e.creator = &create.Creator{Desk: e.desk, Runner: e.runner, Autorun: e.autorun, Connect: connect}
	e.compactor = &compact.Compactor{Desk: e.desk, Runner: e.runner}
	e.forker = &fork.Forker{Desk: e.desk, Creator: e.creator}
	e.lister = &list.Lister{Desk: e.desk, Store: e.store, Status: e.statusNow}

	// These are the calls that go up the layers.
	e.documents.OnSave = e.autorun.Saved
	e.documents.OnOtherBranch = func(ctx context.Context, name string) bool { return e.isOnOtherBranch(ctx, Call{Env: env}, name) }
	e.documents.PutBack = e.putBackUnasked
	e.documents.StopAgent = e.runner.Stop
	e.wireChanges(env)
	e.runner.AgentLeft = func(d *document.Document) { e.autorun.AgentLeft(d, e.documents.Live(d.Name()).Peek().Doc) }
	watch := occupancy.New(e.tree).Watch()
	e.documents.Services = &document.Services{
		Store: e.documents.Records(), Tree: e.documents, Mail: e.outbox, Journal: e.journal, Tasks: e.tasks,
		History: func(ctx context.Context, env []string, name string, state turn.State) document.History {
			return e.branches.View(ctx, env, name, state)
		},
		Occupied: func(env []string, name string) *ipc.Error {
			if err := watch.Occupied(env, name); err != nil {
				return err
			}
			return e.documents.Unjudged(name)
		},
		Archives:   compact.Files{Tree: e.tree},
		KeptTyping: e.documents.KeptTyping,
		Env:        env, Rules: turn.Step, NewID: document.NewID, Now: time.Now,
	}
}

// expireReceipts frees old keys, soon after the start and then daily.
func (e *Engine) expireReceipts() {
	const day = 24 * time.Hour
	const receiptLife = 30 * day
	for pause := 15 * time.Second; task.Sleep(e.tasks.Context(), pause); pause = day {
		e.journal.Error("", "expiring old keys", e.store.Expire(time.Now().Add(-receiptLife)))
	}
}

// Done is closed when the engine has found its store corrupt, or is closing. The next daemon sets such a store aside.
func (e *Engine) Done() <-chan struct{} { return e.tasks.Context().Done() }

// Halt ends agents and waits, which lets the requests that are under way return.
func (e *Engine) Halt() { e.tasks.Halt() }

// Close halts the engine and closes its store. No request may be under way.
func (e *Engine) Close() error {
	e.Halt()
	return e.store.Close()
}

// Busy reports whether an agent runs, and whether anything at all is still to be done.
func (e *Engine) Busy() (agents, work bool) {
	agents = e.runner.Busy()
	return agents, agents || e.documents.Waits() || e.outbox.Busy()
}

// KeepsAgents reports whether an agent is waiting for a later turn.
func (e *Engine) KeepsAgents() bool { return e.runner.KeepsAgents() }

// Log records an event that goes with no change to a document.
func (e *Engine) Log(path, event string, fields map[string]any) {
	if name, err := e.tree.Document(path); err == nil {
		path = name
	}
	e.journal.Event(path, event, fields)
}

// Guard serves one message. If that panics, the panic is logged and only that message fails.
func (e *Engine) Guard(method string, serve func() (any, error)) (result any, err error) {
	panicked := task.Try(func() { result, err = serve() })
	if panicked != nil {
		e.journal.Error("", "serving "+method, panicked)
		return nil, ipc.AsError(panicked)
	}
	return result, err
}
