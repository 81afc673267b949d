package tracker

import (
	"context"
	"errors"
	"path"
	"strings"

	"docsync/internal/document"
	"docsync/internal/turn"
)

// MovedTo returns the new name of a document that has been renamed since its last commit, else the name itself.
func (t *Tracker) MovedTo(name string) string {
	if t.Tree.Has(name) {
		return name
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if d := t.renamed[name]; d != nil && d.State().RenamedFrom == name {
		return d.Name()
	}
	return name
}

// noteRenamed keeps a document under the name that git has for it, for MovedTo.
func (t *Tracker) noteRenamed(d *document.Document) {
	if old := d.State().RenamedFrom; old != "" {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.renamed[old] = d
	}
}

// followRename has a state follow its file, after a rename that the watcher saw.
func (t *Tracker) followRename(ctx context.Context, from, to string) {
	s := search{Tracker: t}
	s.rename(ctx, from, to, func(turn.State) bool { return true })
	s.finish(ctx)
}

// rename has a state follow its file, if the rules say that it is the same document.
// isMeant checks the state that is at the old name by then, since another rename may have come first.
func (s *search) rename(ctx context.Context, from, to string, isMeant func(turn.State) bool) {
	if err := s.tryRename(ctx, from, to, isMeant); !errors.Is(err, document.ErrNameTaken) {
		s.Journal.Error(from, "following a rename", err)
	}
}

func (s *search) tryRename(ctx context.Context, from, to string, isMeant func(turn.State) bool) error {
	unlock, err := s.moving.Lock(ctx, struct{}{})
	if err != nil {
		return err
	}
	defer unlock()
	facts := turn.RenameFacts{From: s.stateOf(ctx, from)}
	if facts.From.Version.IsZero() || !isMeant(facts.From) {
		return nil
	}
	facts.To, facts.AtTo = s.stateOf(ctx, to), s.OnDisk(to)
	if s.Tree.Has(from) {
		facts.AtFrom = s.OnDisk(from)
	}
	switch turn.PlanRename(facts) {
	case turn.StayPut:
		return nil
	case turn.ReplaceState:
		if err := s.displace(ctx, to); err != nil {
			return err
		}
	}
	return s.move(ctx, from, to)
}

// displace frees a name by giving its state a spare one. Its file may have moved too, as when two swap names.
func (s *search) displace(ctx context.Context, name string) error {
	d, err := s.Named(ctx, name)
	if err != nil {
		return err
	}
	extension := path.Ext(name)
	spare := strings.TrimSuffix(name, extension) + ".displaced-" + document.NewID() + extension
	s.displaced = append(s.displaced, displaced{d, spare})
	editor, err := s.Store.Editor(name)
	if err != nil {
		return err
	}
	if err := s.move(ctx, name, spare); err != nil || editor == "" {
		return err
	}
	return s.Store.SetEditor(name, editor) // an editor stays with its name
}

// move takes the state at one name to another that has none. It needs the lock for renames.
func (t *Tracker) move(ctx context.Context, from, to string) error {
	d, err := t.Named(ctx, from)
	if err != nil {
		return err
	}
	defer d.Release()
	empty, err := t.Named(ctx, to)
	if err != nil {
		return err
	}
	defer empty.Release()
	err = d.MoveTo(ctx, empty, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.documents, from)
		t.documents[to] = d
	})
	if err != nil {
		return err
	}
	t.noteRenamed(d)
	d.Wake()
	t.Tasks.Go(func() { t.wake(from) }) // to tell an editor that has the old name open
	return errors.Join(t.Refused().Move(from, to), t.Kept().Move(from, to))
}
