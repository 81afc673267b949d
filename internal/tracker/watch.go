package tracker

import (
	"context"
	"maps"
	"os"
	"slices"
	"sync"

	"golang.org/x/text/unicode/norm"

	"docsync/internal/store"
	"docsync/internal/task"
	"docsync/ipc"
	"docsync/patch"
	"docsync/watcher"
)

// follow takes the watcher's events until it is closed.
func (t *Tracker) follow() {
	for event := range t.watcher.Events() {
		err := task.Try(func() { t.notice(event) })
		t.Journal.Error(event.Path, "following a change to the file", err)
	}
}

func (t *Tracker) notice(event watcher.Event) {
	event.Path, event.From = t.nameOf(event.Path), t.nameOf(event.From)
	t.Feed.Send(ipc.WatchEvent{Event: string(event.Kind), Path: event.Path, From: event.From, Message: event.Message})
	switch event.Kind {
	case watcher.Ready:
		t.Tasks.Go(t.catchUp)
		t.offerToDriver(t.watcher.Files()...)
	case watcher.Warning:
		t.Journal.Event("", "watch_warning", map[string]any{"message": event.Message})
	case watcher.Renamed:
		t.noticeRename(event.From, event.Path)
		t.offerToDriver(event.Path)
	default:
		t.touch(event.Path)
		t.OnSave(event.Path)
		t.offerToDriver(event.Path)
		if event.Kind == watcher.Changed {
			t.Tasks.Go(func() { t.offerToTurns(event.Path) })
		}
	}
}

// nameOf returns the document's name for a path that the watcher gave, whose file may be gone.
func (t *Tracker) nameOf(path string) string {
	composed := norm.NFC.String(path)
	if composed == path || t.Tree.Has(path) {
		return t.Tree.Listed(path)
	}
	if t.hasState(path) {
		return path
	}
	return composed
}

// offerToTurns finds out whether a file that has changed is that of a turn which has lost its own.
// No request may ever come that would look, since a held write lands by itself.
func (t *Tracker) offerToTurns(name string) {
	ctx := t.Tasks.Context()
	text := sync.OnceValue(func() *patch.Document { return t.OnDisk(name) })
	for _, other := range t.register.namesInTurn() {
		if other == name {
			continue
		}
		if state := t.stateOf(ctx, other); state.Owns(text()) && !t.isAtHome(other, state) {
			t.FindOrigin(ctx, name)
			return
		}
	}
}

// noticeRename follows renames in their order, since one document may take the name that another has just left.
func (t *Tracker) noticeRename(from, to string) {
	earlier, done := t.lastRename, make(chan struct{})
	t.lastRename = done
	t.Tasks.Go(func() {
		defer close(done)
		if earlier != nil {
			<-earlier
		}
		t.followRename(t.Tasks.Context(), from, to)
		t.touch(from)
		t.touch(to)
	})
}

// catchUp looks for what changed while no daemon ran, or during the first scan, which announces nothing.
func (t *Tracker) catchUp() {
	ctx := t.Tasks.Context()
	hasLostItsFile := func(s store.Summary) bool {
		return !t.Tree.Has(s.Path) || s.Waits && !t.isAtHome(s.Path, t.stateOf(ctx, s.Path))
	}
	if slices.ContainsFunc(t.stored(), hasLostItsFile) {
		t.searchAll(ctx)
	}
	t.mu.Lock()
	open := slices.Collect(maps.Keys(t.files))
	t.mu.Unlock()
	for _, name := range open {
		t.touch(name)
	}
	for _, s := range t.stored() {
		info, err := os.Stat(t.Tree.Path(s.Path))
		if err != nil || !info.ModTime().Before(s.Updated) {
			t.wake(s.Path)
		}
	}
}

// touch tells whoever cares that a file has changed.
func (t *Tracker) touch(name string) {
	file := t.openFile(name)
	if file != nil {
		file.Touch()
	}
	hasState := t.hasState(name)
	if hasState || file != nil {
		t.Tasks.Go(func() {
			t.DropSavedTyping(name)
			t.wake(name)
		})
	}
}

// Inventory maps the name of every document, missing ones too, to whether it has a state.
func (t *Tracker) Inventory(ctx context.Context) (map[string]bool, error) {
	hasLostItsFile := func(s store.Summary) bool { return !t.Tree.Has(s.Path) || !t.isAtHome(s.Path, t.stateOf(ctx, s.Path)) }
	if slices.ContainsFunc(t.stored(), hasLostItsFile) {
		t.searchAll(ctx)
	}
	if err := t.watcher.Reconcile(ctx); err != nil {
		return nil, err
	}
	all := map[string]bool{}
	for _, name := range t.watcher.Files() {
		if t.Tree.Has(name) { // the watcher gives a deleted file a moment to come back
			all[t.Tree.Listed(name)] = false
		}
	}
	stored, err := t.Store.Documents()
	for _, s := range stored {
		all[s.Path] = true
	}
	return all, t.Journal.Checked(err)
}
