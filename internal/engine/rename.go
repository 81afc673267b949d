package engine

import (
	"cmp"
	"context"
	"errors"
	"os"

	"docsync/patch"
)

// missing lists the documents that have a state and no file.
func (e *Engine) missing() (names []string) {
	stored, _ := e.store.Documents()
	for _, s := range stored {
		if _, err := os.Lstat(e.tree.Path(s.Path)); errors.Is(err, os.ErrNotExist) {
			names = append(names, s.Path)
		}
	}
	return names
}

// findOrigin gives a path that has no state that of the missing document which
// its file is, if any. The watcher may not have said so yet, or no daemon ran.
func (e *Engine) findOrigin(ctx context.Context, name string) {
	if known, _, err := e.store.Known(name); !known && err == nil {
		e.claimOrigin(ctx, name, e.missing())
	}
}

// findMoved looks for every missing document under a new name.
func (e *Engine) findMoved(ctx context.Context) {
	missing := e.missing()
	if len(missing) == 0 {
		return
	}
	for _, name := range e.watch.watcher.Files() {
		if known, _, err := e.store.Known(name); !known && err == nil {
			e.claimOrigin(ctx, name, missing)
		}
	}
}

func (e *Engine) claimOrigin(ctx context.Context, name string, missing []string) {
	if len(missing) == 0 {
		return
	}
	info, err := os.Stat(e.tree.Path(name))
	if err != nil || !info.Mode().IsRegular() || info.Size() > patch.MaxDocument {
		return
	}
	data, _ := os.ReadFile(e.tree.Path(name))
	text, _, _ := patch.Decode(data)
	doc := patch.Parse(text)
	for _, from := range missing {
		d, err := e.named(ctx, from)
		if err != nil {
			continue
		}
		is := d.published.Load().Is(doc)
		if d.release(); is {
			e.rename(ctx, from, name)
			return
		}
	}
}

// rename moves a state to a path that has none. The document keeps its turn, its agent and its waiters.
func (e *Engine) rename(ctx context.Context, from, to string) {
	e.moving.Lock()
	defer e.moving.Unlock()
	had, _, _ := e.store.Known(from)
	has, _, err := e.store.Known(to)
	if _, there := os.Lstat(e.tree.Path(from)); !had || has || err != nil || there == nil {
		return
	}
	d, err := e.named(ctx, from)
	if err != nil {
		return
	}
	defer d.release()
	if d.acquire(ctx) != nil {
		return
	}
	defer d.wake()
	defer d.unlock()
	state := d.state
	if state.RenamedFrom = cmp.Or(state.RenamedFrom, from); state.RenamedFrom == to {
		state.RenamedFrom = ""
	}
	if d.record.Rename(to, state) != nil {
		return
	}
	_ = os.Rename(e.refusedDir(from), e.refusedDir(to)) // most documents have none
	e.mu.Lock()
	delete(e.documents, from)
	e.documents[to] = d
	e.mu.Unlock()
	d.mu.Lock()
	d.name = to
	d.mu.Unlock()
	e.watch.watcher.Keep(to)
	d.publish(state)
}
