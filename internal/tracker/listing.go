package tracker

import (
	"context"
	"maps"

	"docsync/internal/turn"
)

// Files returns the names of the Markdown files that are watched. Unlike [Tracker.Inventory] it
// loads no document, and may include a file that has just been deleted.
func (t *Tracker) Files(ctx context.Context) ([]string, error) {
	if err := t.watcher.Reconcile(ctx); err != nil {
		return nil, err
	}
	names := t.watcher.Files()
	for n, name := range names {
		names[n] = t.Tree.Listed(name)
	}
	return names, nil
}

// InUse has the names of the documents of which the daemon knows more than their files and
// stored states tell: an editor has them, an agent is at work on them, or they cannot go on.
func (t *Tracker) InUse() map[string]bool {
	t.mu.Lock()
	documents, files := maps.Clone(t.documents), maps.Clone(t.files)
	t.mu.Unlock()
	names := map[string]bool{}
	for name, d := range documents {
		if status := d.Status(); status.Agent != "" || status.Waiting != nil {
			names[name] = true
		}
	}
	for name, file := range files {
		if file.Attached() {
			names[name] = true
		}
	}
	return names
}

// Published returns a document's last state without waiting for it, or nil if it is not loaded.
func (t *Tracker) Published(name string) *turn.State {
	t.mu.Lock()
	defer t.mu.Unlock()
	if d := t.documents[name]; d != nil {
		return d.State()
	}
	return nil
}
