package changes

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"docsync/internal/paths"
	"docsync/internal/workspace"
)

// A survey is the work tree before a turn's prompt was sent. It goes with a copy of the index as it was then,
// so it makes no difference what the agent stages or commits. A file that it does not name was as in that index.
type survey struct {
	// Files are those that git could not give back: modified, deleted, untracked or unwatched.
	Files    map[string]file
	Contents contents
	// Unwatched are the files that git would report no change in. One that is not among Files was missing.
	Unwatched []string
	// LeftOut is what git ignored, other repositories, conversations, editors' own files, and what could not be looked at.
	LeftOut pathSet
	// Tracked counts the index's files.
	Tracked int
}

// takeSurvey copies the index to a file, and looks at the work tree.
func (k *Keeper) takeSurvey(ctx context.Context, env []string, index string) (survey, error) {
	if err := copyIndex(filepath.Join(k.Tree.Repo.GitDir, "index"), index); err != nil {
		return survey{}, err
	}
	g := k.git(env).withIndex(index)
	s := survey{Files: map[string]file{}, Contents: contents{}}
	var now status
	var both errgroup.Group
	both.Go(func() (err error) {
		s.Unwatched, s.Tracked, err = g.unwatched(ctx)
		return err
	})
	both.Go(func() (err error) {
		now, err = g.status(ctx)
		return err
	})
	if err := both.Wait(); err != nil {
		return survey{}, err
	}

	s.LeftOut = now.leftOut
	var names []string
	for _, name := range slices.Concat(slices.Collect(maps.Keys(now.differing)), k.workTree().existing(s.Unwatched)) {
		if now.editorsOwn[name] || k.belongsToDocsync(name) {
			s.LeftOut[name] = true
		} else {
			names = append(names, name)
		}
	}
	for _, f := range k.workTree().bySize(names, s.LeftOut).within(mostBytes) {
		s.Files[f.name] = k.workTree().complete(f, s.Contents)
	}
	return s, nil
}

// copyIndex keeps the time of the index, by which git knows the entries whose own times prove nothing.
func copyIndex(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return paths.IgnoreMissing(err) // Nothing has been added yet.
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close(), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// existing returns the paths that may have something at them. A sparse checkout lacks whole folders, so each is asked about once.
func (t workTree) existing(names []string) (found []string) {
	exists := map[string]bool{}
	for _, name := range names {
		folder := path.Dir(name)
		if _, isKnown := exists[folder]; !isKnown {
			exists[folder] = paths.Exists(t.full(folder))
		}
		if exists[folder] {
			found = append(found, name)
		}
	}
	return found
}

// A sighting is a file whose bytes have not been read.
type sighting struct {
	name string
	file
	isToBeKept bool
}

type sightings []sighting

// bySize looks at paths, and returns them with the smallest first. One that cannot be looked at goes into leftOut.
func (t workTree) bySize(names []string, leftOut pathSet) (all sightings) {
	for _, name := range names {
		f, err := t.stat(name)
		switch {
		case err != nil:
			leftOut[name] = true
		case f.Mode.IsDir():
			all = append(all, sighting{name: name})
		default:
			all = append(all, sighting{name: name, file: f})
		}
	}
	slices.SortFunc(all, func(a, b sighting) int { return cmp.Or(cmp.Compare(a.Size, b.Size), cmp.Compare(a.name, b.name)) })
	return all
}

// within marks the files that a budget has room for.
func (all sightings) within(room budget) sightings {
	for i := range all {
		if all[i].Exists {
			all[i].isToBeKept = room.spend(all[i].Size)
		}
	}
	return all
}

// complete reads a file's bytes, if they are to be kept and can be read.
func (t workTree) complete(s sighting, kept contents) file {
	if !s.isToBeKept {
		return s.file
	}
	f, err := t.read(s.name, kept)
	if err != nil {
		return s.file
	}
	return f
}

// belongsToDocsync reports whether a file is a conversation, its archive, or one of docsync's temporary files.
func (k *Keeper) belongsToDocsync(name string) bool {
	if base := path.Base(name); strings.HasPrefix(base, ".") && strings.Contains(base, ".docsync-") && path.Ext(base) == ".tmp" {
		return true
	}
	if !workspace.IsDocument(name) {
		return false
	}
	extension := path.Ext(name)
	stem, isArchive := strings.CutSuffix(strings.TrimSuffix(name, extension), ".archive")
	return k.isConversation(name) || isArchive && k.isConversation(stem+extension)
}

func (k *Keeper) isConversation(name string) bool {
	if info, err := os.Lstat(k.Tree.Path(name)); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return false
	}
	if _, hasSession := k.Tree.Session(name); hasSession {
		return true
	}
	_, hasTurns, err := k.Store.Known(name)
	return err == nil && hasTurns
}
