package gitclose

import (
	"context"
	"fmt"
	"path"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"golang.org/x/text/unicode/norm"
)

// Change gives one path new content, or removes it.
type Change struct {
	Path    string // relative to [Repository.Root]
	Content []byte // as it would be in the work tree; filters and line-end conversion apply
	Remove  bool   // take the path out; Content is then ignored
	// Base, if set, is the version that Content was derived from. Unless the
	// path still holds Base.Blob, the change is refused as Stale.
	Base *Version
	// Executable is for a path that is new to the tree; otherwise the mode is kept.
	Executable bool
}

// edit is a change in git's terms.
type edit struct {
	Change
	from, to entry
}

func pathsOf(edits []edit) (paths []string) {
	for _, e := range edits {
		paths = append(paths, e.Path)
	}
	return paths
}

// checkChanges returns the changes' paths, if they are sound and do not overlap.
func checkChanges(changes []Change) ([]string, error) {
	var paths []string
	seen := map[string]bool{}
	for _, c := range changes {
		if err := checkPath(c.Path); err != nil {
			return nil, err
		}
		if seen[c.Path] {
			return nil, fmt.Errorf("%q is changed twice: give each path once", c.Path)
		}
		seen[c.Path] = true
		paths = append(paths, c.Path)
	}
	for _, p := range paths {
		for _, folder := range folders(p) {
			if seen[folder] {
				return nil, fmt.Errorf("%q is changed both as a file and as a folder: make two commits", folder)
			}
		}
	}
	return paths, nil
}

// checkRoom refuses a path at which t cannot hold a regular file.
func checkRoom(s settings, t *tree, file string) error {
	at, e, in := t.find(file)
	if e.id != "" && (at != file || !e.isFile()) {
		return inTheWay(file, at, e)
	}
	// In these two cases git would file the path under another spelling in the
	// index than it has in the tree.
	if e.id == "" && s.on("core.ignorecase") {
		if other := in.otherCase(path.Base(at)); other != "" {
			return refuse(Unsupported, "Spell the path as git does, or rename it with `git mv` and commit that.",
				"git tracks %q as %q", at, path.Join(path.Dir(at), other))
		}
	}
	if s.on("core.precomposeunicode") && !norm.NFC.IsNormalString(file) {
		return refuse(Unsupported, fmt.Sprintf("Name the file with composed characters: %q.", norm.NFC.String(file)),
			"%q is spelled with decomposed characters, which git is set to compose", file)
	}
	return nil
}

func stale(path string) error {
	return refuse(Stale, "Read the path again and redo the change on what it holds now.", "%q changed in git after it was read", path)
}

func (r *Repository) checkNotIgnored(ctx context.Context, path string) error {
	ignored, err := r.Ignored(ctx, path)
	if ignored {
		return refuse(Ignored, "Track it with `git add --force`, or remove the rule that `git check-ignore -v` shows.", "%q is ignored by git", path)
	}
	return err
}

// edit builds the entry that takes the place of from.
func (r *Repository) edit(ctx context.Context, b builder, s settings, a attributes, c Change, from entry) (e edit, err error) {
	e = edit{Change: c, from: from}
	switch {
	case c.Remove:
		return e, nil
	case from.mode == filemode.Executable || from.id == "" && c.Executable:
		e.to.mode = filemode.Executable
	default:
		e.to.mode = filemode.Regular
	}
	if from.id == "" {
		if err := r.checkNotIgnored(ctx, c.Path); err != nil {
			return e, err
		}
	}
	e.to.id, err = r.clean(ctx, b, s, a, c, from.id)
	return e, err
}
