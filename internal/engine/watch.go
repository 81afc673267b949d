package engine

import (
	"context"
	"maps"
	"os"
	"slices"
	"sync"

	"docsync/internal/workspace"
	"docsync/ipc"
	"docsync/watcher"
)

// watch is the tree's watcher and those who listen to it.
type watch struct {
	watcher *watcher.Watcher
	renamed chan struct{} // closed when the last rename has been followed

	mu          sync.Mutex
	ready       bool
	complaints  []ipc.Warning
	subscribers []*Call
}

func (e *Engine) startWatching() error {
	settings, _ := e.tree.Settings(e.env) // the first request that needs them reports bad ones
	w, err := watcher.New(e.tree.Root, watcher.Options{Match: workspace.IsDocument, Shallow: e.tree.Shallow, Poll: settings.Watch.Poll})
	if err != nil {
		return err
	}
	e.watch.watcher = w
	context.AfterFunc(e.ctx, func() { w.Close() })
	e.spawn(func() {
		for event := range w.Events() {
			e.notice(event)
		}
	})
	return nil
}

func (e *Engine) notice(event watcher.Event) {
	e.watch.broadcast(ipc.WatchEvent{Event: string(event.Kind), Path: event.Path, From: event.From, Message: event.Message})
	switch event.Kind {
	case watcher.Ready:
		e.spawn(e.catchUp)
	case watcher.Warning:
		e.Log("", "watch_warning", map[string]any{"message": event.Message})
	case watcher.Renamed:
		earlier, done := e.watch.renamed, make(chan struct{})
		e.watch.renamed = done
		e.spawn(func() {
			defer close(done)
			if earlier != nil { // one document may take the name that another has just left
				<-earlier
			}
			e.rename(e.ctx, event.From, event.Path)
			e.changed(event.From)
			e.changed(event.Path)
		})
	default:
		e.changed(event.Path)
		if c := e.watch.runner(); c != nil {
			e.spawn(func() { e.runIfAsked(*c, event.Path) })
		}
	}
}

// catchUp looks for what changed while no daemon ran, or during the first scan, which announces nothing.
func (e *Engine) catchUp() {
	e.findMoved(e.ctx)
	e.mu.Lock()
	open := slices.Collect(maps.Keys(e.files))
	e.mu.Unlock()
	for _, name := range open {
		e.changed(name)
	}
	stored, _ := e.store.Documents()
	for _, s := range stored {
		if info, err := os.Stat(e.tree.Path(s.Path)); err != nil || !info.ModTime().Before(s.Updated) {
			e.observe(s.Path)
		}
	}
}

func (e *Engine) changed(name string) {
	e.mu.Lock()
	file := e.files[name]
	e.mu.Unlock()
	if file != nil {
		file.Touch()
	}
	if known, _, _ := e.store.Known(name); known || file != nil {
		e.spawn(func() { e.observe(name) })
	}
}

// Watch sends the caller the watcher's events until its connection ends.
func (e *Engine) Watch(ctx context.Context, c Call) (struct{}, error) {
	w := &e.watch
	w.mu.Lock()
	defer w.mu.Unlock()
	w.subscribers = append(w.subscribers, &c)
	context.AfterFunc(ctx, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.subscribers = slices.DeleteFunc(w.subscribers, func(other *Call) bool { return other == &c })
	})
	for _, complaint := range w.complaints {
		_ = c.Notify("watch/event", ipc.WatchEvent{Event: "warning", Message: complaint.Message})
	}
	if w.ready {
		_ = c.Notify("watch/event", ipc.WatchEvent{Event: "ready"})
	}
	return struct{}{}, nil
}

// broadcast never waits: a subscriber that stops reading is dropped by its connection.
func (w *watch) broadcast(event ipc.WatchEvent) {
	w.mu.Lock()
	defer w.mu.Unlock()
	const mostComplaints = 20
	if w.ready = w.ready || event.Event == "ready"; event.Event == "warning" && event.Path == "" && len(w.complaints) < mostComplaints {
		w.complaints = append(w.complaints, ipc.Warning{Code: "watch", Message: event.Message})
	}
	for _, c := range w.subscribers {
		_ = c.Notify("watch/event", event)
	}
}

func (w *watch) warnings() []ipc.Warning {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.complaints)
}

// runner returns the first subscriber that asked for turns to be run.
func (w *watch) runner() *Call {
	w.mu.Lock()
	defer w.mu.Unlock()
	if n := slices.IndexFunc(w.subscribers, func(c *Call) bool { return c.Run }); n >= 0 {
		return w.subscribers[n]
	}
	return nil
}
