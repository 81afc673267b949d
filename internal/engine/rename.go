package engine

import (
	"cmp"
	"context"
	"errors"
	"os"

	"docsync/internal/turn"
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
		e.claimOrigin(ctx, name, missing)
	}
}

func (e *Engine) claimOrigin(ctx context.Context, name string, missing []string) {
	if len(missing) == 0 {
		return
	}
	doc := e.onDisk(name)
	for _, from := range missing {
		if e.is(ctx, from, doc, turn.State.Continues) && !e.bothCommitted(ctx, from, name) {
			e.rename(ctx, from, name)
			return
		}
	}
}

// bothCommitted tells a copy from a move.
func (e *Engine) bothCommitted(ctx context.Context, a, b string) bool {
	committed := func(name string) bool {
		v, _ := e.tree.Repo.Read(ctx, "HEAD", name)
		return v.Blob != ""
	}
	return e.tree.Repo != nil && committed(a) && committed(b)
}

func (e *Engine) onDisk(name string) *patch.Document {
	var data []byte
	if info, err := os.Stat(e.tree.Path(name)); err == nil && info.Mode().IsRegular() && info.Size() <= patch.MaxDocument {
		data, _ = os.ReadFile(e.tree.Path(name))
	}
	text, _, _ := patch.Decode(data)
	return patch.Parse(text)
}

// is compares a text with the state that is stored under a name.
func (e *Engine) is(ctx context.Context, name string, doc *patch.Document, test func(turn.State, *patch.Document) bool) bool {
	d, err := e.named(ctx, name)
	if err != nil {
		return false
	}
	defer d.release()
	return test(*d.published.Load(), doc)
}

// movedTo returns the new name of a document that has been renamed since its last commit, else the path.
func (e *Engine) movedTo(path string) string {
	if _, err := os.Lstat(e.tree.Path(path)); err == nil {
		return path
	}
	name, _ := e.tree.Document(path)
	if _, err := os.Lstat(e.tree.Path(name)); err == nil || name == "" {
		return path
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	for now, d := range e.documents {
		if d.published.Load().RenamedFrom == name {
			return now
		}
	}
	return path
}

// rename moves a state to another path, unless the file there goes with a state of its own.
// The document keeps its turn, its agent and its waiters.
func (e *Engine) rename(ctx context.Context, from, to string) {
	e.moving.Lock()
	defer e.moving.Unlock()
	had, _, _ := e.store.Known(from)
	has, _, err := e.store.Known(to)
	if !had || err != nil {
		return
	}
	if _, gone := os.Lstat(e.tree.Path(from)); gone == nil && (e.is(ctx, from, e.onDisk(from), turn.State.Is) || !e.is(ctx, from, e.onDisk(to), turn.State.Is)) {
		return // the old name is still this document's
	}
	if has {
		if doc := e.onDisk(to); e.is(ctx, to, doc, turn.State.Is) || !e.is(ctx, from, doc, turn.State.Is) || e.forget(ctx, to) != nil {
			return
		}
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
	e.spawn(func() { e.observe(from) }) // to tell an editor that has the old name open
}
