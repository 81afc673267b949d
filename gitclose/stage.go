package gitclose

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"docsync/internal/paths"
)

// Stage puts the changes into the index, all or none, and moves no ref. In a
// hook that is the index being committed. It works during a merge or a rebase,
// but refuses a path that has a conflict.
//
// A Base that was read from [Index] is compared with the index, and any other
// with HEAD. A file keeps the mode that it has in the index.
func (r *Repository) Stage(ctx context.Context, changes []Change) error {
	paths, err := checkChanges(changes)
	if err != nil || len(paths) == 0 {
		return err
	}
	leave, err := r.enter(ctx)
	if err != nil {
		return err
	}
	defer leave()
	unlock, err := r.lockIndex(ctx, nil)
	if err != nil {
		return err
	}
	defer unlock()
	r.reached("locked")

	var before map[string]indexEntry
	v, err := r.survey(ctx, "HEAD", paths, func() (err error) {
		before, err = r.indexEntries(ctx, r.index, paths)
		return err
	})
	if err != nil {
		return err
	}
	objects := r.builder()
	var edits []edit
	for _, c := range changes {
		if err := r.checkStageable(v, c, before[c.Path]); err != nil {
			return err
		}
		e, err := r.edit(ctx, objects, v.settings, v.attributes[c.Path], c, before[c.Path].entry)
		if err != nil {
			return err
		}
		if e.to != e.from {
			edits = append(edits, e)
		}
	}
	if err := objects.store(ctx); err != nil {
		return err
	}
	r.reached("stored")
	if err := r.stageInRealIndex(ctx, v.settings, edits); err != nil {
		return err
	}
	return r.rewriteIndex(ctx, v.settings, r.index, edits, before)
}

func (r *Repository) checkStageable(v survey, c Change, staged indexEntry) error {
	if err := r.checkPlace(c.Path); err != nil {
		return err
	}
	switch {
	case staged.unmerged:
		return unmerged(c.Path)
	case staged.id == "":
		if err := checkRoom(v.settings, v.parent.root, c.Path); err != nil {
			return err
		}
	case !staged.isFile():
		return inTheWay(c.Path, c.Path, staged.entry)
	}
	if c.Base != nil {
		// An empty Base is either the index without the path, or an unborn branch.
		now := staged.id
		if c.Base.Commit != "" || c.Base.Blob == "" && v.parent.commit == "" {
			now = v.parent.root.file(c.Path).id
		}
		if now != c.Base.Blob {
			return stale(c.Path)
		}
	}
	return nil
}

// stageInRealIndex is for `git commit -- PATH`, which shows its hooks a temporary
// index and keeps the real one ready in index.lock. Left alone, that one would
// stage the reverse of the edits. If the commit fails, git discards both.
func (r *Repository) stageInRealIndex(ctx context.Context, s settings, edits []edit) error {
	pending := filepath.Join(r.GitDir, "index.lock")
	if !strings.HasPrefix(filepath.Base(r.index), "next-index-") || !paths.Exists(pending) {
		return nil
	}
	before, err := r.indexEntries(ctx, pending, pathsOf(edits))
	if err != nil {
		return err
	}
	// Where the two differ, the real index holds something staged for later.
	edits = slices.DeleteFunc(slices.Clone(edits), func(e edit) bool { return before[e.Path].entry != e.from })
	return r.rewriteIndex(ctx, s, pending, edits, before)
}

func (r *Repository) rewriteIndex(ctx context.Context, s settings, index string, edits []edit, before map[string]indexEntry) error {
	if len(edits) == 0 {
		return nil
	}
	next, err := r.nextIndex(s, index)
	if err != nil {
		return err
	}
	defer next.discard()
	if err := next.apply(ctx, edits); err != nil {
		return err
	}
	if err := next.keepMarks(ctx, edits, before); err != nil {
		return err
	}
	r.reached("prepared")
	return next.install()
}
