// Package engine carries out what package turn decides, for every document of
// one work tree. Each document has its own lock, so a slow signer, agent or
// editor stalls no other document, and no keystroke.
package engine

import (
	"context"
	"errors"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"docsync/internal/live"
	"docsync/internal/receipt"
	"docsync/internal/store"
	"docsync/internal/turn"
	"docsync/internal/workspace"
	"docsync/ipc"
)

// Engine is safe for concurrent use.
type Engine struct {
	tree    workspace.Tree
	env     []string // the daemon's own, for work that no client has asked for since it started
	connect Connector
	store   *store.Store
	book    *receipt.Book

	ctx   context.Context
	stop  context.CancelFunc
	tasks sync.WaitGroup

	mu        sync.Mutex
	documents map[string]*document
	files     map[string]*live.File
	peers     map[*ipc.Conn]map[string]buffer // each editor's files, by the path that it gave
	closed    bool

	moving     sync.Mutex   // held while looking for the document that a new path was renamed from
	agentEnded atomic.Int64 // when one last did, in Unix nanoseconds
	watch      watch
	couriers   couriers
}

// Connector reaches the daemon of another work tree.
type Connector func(ctx context.Context, dir string, env []string, handle ipc.Handler) (*ipc.Conn, error)

// Call is a request with its caller.
type Call struct {
	ipc.Params
	Env []string
	// Notify sends the caller a notification.
	Notify func(method string, params any) error
	// whole, in a stage of another request, is that request's key.
	whole string
}

const receiptLife = 30 * 24 * time.Hour

// Open starts serving a tree. The caller must hold the daemon's lock.
func Open(tree workspace.Tree, env []string, connect Connector) (*Engine, error) {
	s, err := store.Open(tree.StateDir)
	if err != nil {
		return nil, err
	}
	e := &Engine{tree: tree, env: env, connect: connect, store: s, book: receipt.NewBook(s),
		documents: map[string]*document{}, files: map[string]*live.File{}, peers: map[*ipc.Conn]map[string]buffer{}}
	e.ctx, e.stop = context.WithCancel(context.Background())
	if s.SetAside != "" {
		e.Log("", "store_set_aside", map[string]any{"message": e.warnings()[0].Message})
	}
	if err := e.startWatching(); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	e.spawn(e.resume)
	e.spawn(e.tidy)
	return e, nil
}

// warnings is what every caller should hear about this daemon's start.
func (e *Engine) warnings() []ipc.Warning {
	if e.store.SetAside == "" {
		return []ipc.Warning{}
	}
	return []ipc.Warning{{Code: "store_set_aside", Message: "the store was corrupt and is kept as " + e.store.SetAside + "; conversations go on from git and the files"}}
}

// Done is closed when the engine has found its store corrupt, or is closing. The next daemon sets such a store aside.
func (e *Engine) Done() <-chan struct{} { return e.ctx.Done() }

// Halt ends agents and waits, which lets the requests that are under way return.
func (e *Engine) Halt() {
	e.mu.Lock()
	e.closed = true
	e.mu.Unlock()
	e.stop()
	e.tasks.Wait()
}

// Close halts the engine and closes its store. No request may be under way.
func (e *Engine) Close() error {
	e.Halt()
	return e.store.Close()
}

func (e *Engine) spawn(task func()) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.closed {
		e.tasks.Go(task)
	}
	return !e.closed
}

// Log records an event that goes with no change to a document.
func (e *Engine) Log(path, event string, fields map[string]any) {
	if name, err := e.tree.Document(path); err == nil {
		path = name
	}
	_ = e.store.Log(path[:min(len(path), 1024)], turn.Entry{Event: event, Fields: fields}) // there is nowhere else to say so
}

// Busy reports whether an agent runs, and whether anything at all is still to be done.
func (e *Engine) Busy() (agents, work bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, d := range e.documents {
		agents = agents || d.running() != nil
		work = work || d.published.Load().Waits()
	}
	return agents, agents || work || e.couriers.busy()
}

// document returns the document at a path. The caller must release it.
func (e *Engine) document(ctx context.Context, path string) (*document, error) {
	name, err := e.tree.Document(path)
	if err != nil {
		return nil, err
	}
	e.mu.Lock()
	d := e.documents[name]
	e.mu.Unlock()
	if d == nil || d.published.Load().Version.IsZero() {
		e.findOrigin(ctx, name)
	}
	return e.named(ctx, name)
}

func (e *Engine) named(ctx context.Context, name string) (*document, error) {
	e.mu.Lock()
	d := e.documents[name]
	if d == nil {
		d = newDocument(e, name)
		e.documents[name] = d
	}
	d.users++
	e.mu.Unlock()
	if err := d.load(ctx); err != nil {
		d.release()
		return nil, err
	}
	return d, nil
}

// file returns the live text at a name. It belongs to the name, and stays there when a document moves.
func (e *Engine) file(name string) *live.File {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.files[name] == nil {
		attachment, _ := e.store.Editor(name) // a store that fails here fails the write too
		e.files[name] = live.Open(e.tree.Path(name), attachment, func(a string) error { return e.store.SetEditor(name, a) })
	}
	return e.files[name]
}

// resume picks up what the last daemon left.
func (e *Engine) resume() {
	e.deliver()
	stored, _ := e.store.Documents()
	for _, s := range stored {
		if e.watch.watcher.Keep(s.Path); s.Waits {
			e.observe(s.Path)
		}
	}
}

// observe has a document look at its text again.
func (e *Engine) observe(name string) {
	if d, err := e.named(e.ctx, name); err == nil {
		d.wake()
		d.release()
	}
}

// tidy forgets the documents that no one is using, and old receipts.
func (e *Engine) tidy() {
	const pause = 15 * time.Second
	for round := 0; ; round++ {
		select {
		case <-e.ctx.Done():
			return
		case <-time.After(pause):
		}
		if round%5000 == 0 {
			_ = e.store.Expire(time.Now().Add(-receiptLife))
		}
		e.mu.Lock()
		before := len(e.documents)
		for name, d := range e.documents {
			if d.users == 0 && time.Since(d.used) > pause && (e.files[name] == nil || !e.files[name].Attached()) {
				delete(e.documents, name)
				delete(e.files, name)
			}
		}
		dropped := len(e.documents) < before
		e.mu.Unlock()
		if dropped {
			e.store.Shrink()
			runtime.GC() // pooled buffers outlive one collection
			debug.FreeOSMemory()
		}
	}
}
