package gitclose

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"docsync/internal/paths"
)

// pathsPerCall keeps a command line within what Windows allows.
const pathsPerCall = 64

type indexEntry struct {
	entry
	unmerged, skipWorktree, assumeUnchanged bool
}

// indexEntries returns what an index file holds at, or below, the paths.
func (r *Repository) indexEntries(ctx context.Context, index string, paths []string) (map[string]indexEntry, error) {
	entries := map[string]indexEntry{}
	for some := range slices.Chunk(paths, pathsPerCall) {
		records, err := r.records(ctx, call{
			args: append([]string{"ls-files", "-z", "-v", "--stage", "--"}, literal(some...)...),
			env:  []string{"GIT_INDEX_FILE=" + index},
		})
		if err != nil {
			return nil, err
		}
		for _, record := range records {
			label, path, _ := strings.Cut(record, "\t")
			var tag, id string
			var mode uint32
			var stage int
			if _, err := fmt.Sscanf(label, "%s %o %s %d", &tag, &mode, &id, &stage); err != nil {
				return nil, fmt.Errorf("git ls-files printed %q: %w", record, err)
			}
			entries[path] = indexEntry{
				entry:           entry{filemode.FileMode(mode), id},
				unmerged:        stage != 0,
				skipWorktree:    strings.EqualFold(tag, "S"),
				assumeUnchanged: tag != strings.ToUpper(tag),
			}
		}
	}
	return entries, nil
}

// checkMerged refuses an index in which any path has a conflict, and names the first.
func (r *Repository) checkMerged(ctx context.Context) error {
	if entries, isRead := r.smallIndex(r.index); isRead {
		for _, path := range slices.Sorted(maps.Keys(entries)) {
			if entries[path].unmerged {
				return unmerged(path)
			}
		}
		return nil
	}
	records, err := r.records(ctx, call{args: []string{"ls-files", "-z", "--unmerged"}})
	if len(records) > 0 {
		_, path, _ := strings.Cut(records[0], "\t")
		return unmerged(path)
	}
	return err
}

func unmerged(path string) error {
	return refuse(Unmerged, "Resolve the conflict, then `git add` the file.", "%q has an unresolved conflict", path)
}

// nextIndex is a private copy of a locked index, for git to change. git replaces
// an index and never writes into one, so a hard link is copy enough.
type nextIndex struct {
	*Repository
	settings     settings
	name, target string
}

func (r *Repository) nextIndex(s settings, index string) (nextIndex, error) {
	next := nextIndex{r, s, privateName(index), index}
	err := os.Link(index, next.name)
	if err != nil {
		err = copyIndex(index, next.name)
	}
	if errors.Is(err, fs.ErrNotExist) { // a new repository has no index yet
		err = nil
	}
	return next, err
}

// copyIndex keeps the modification time, from which git tells which files may
// have been edited too soon after staging for their own times to show it.
func copyIndex(from, to string) error {
	f, err := os.Open(from)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if err := createWith(to, f, info.Mode()); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}

func (n nextIndex) update(ctx context.Context, args ...string) error {
	c := n.settings.withoutHooks("post-index-change", append([]string{"update-index"}, args...)...)
	// `git status` goes by the checksum to tell whether the index changed since
	// it read it. Without one it would write its older copy over ours.
	c.options = append(c.options, "-c", "index.skipHash=false")
	c.env = append(c.env, "GIT_INDEX_FILE="+n.name)
	_, err := n.run(ctx, c)
	if said := complaint(err); strings.Contains(said, "as both a file and as a directory") {
		return refuse(Unsupported, "Unstage the file or submodule that is in the way with `git rm --cached`, or use another path.", "the index has no room for the path: %s", said)
	}
	return err
}

// apply makes the edits. Where the work tree holds the same content, it also has
// git note the file's size and times, without which `git reset --keep` and
// `git diff-files` take the file for modified.
func (n nextIndex) apply(ctx context.Context, edits []edit) error {
	for some := range slices.Chunk(edits, pathsPerCall) {
		var saved []string
		for _, e := range some {
			if !e.Remove && holds(n.onDisk(e.Path), e.Content) {
				saved = append(saved, e.Path)
			}
		}
		// git reads those files itself to do so, and they may have been saved
		// again by then. So the result counts only if it is the one intended.
		if len(saved) > 0 {
			n.reached("compared")
			if n.put(ctx, some, append([]string{"--info-only", "--"}, saved...)...) == nil && n.shows(ctx, some) {
				continue
			}
		}
		if err := n.put(ctx, some); err != nil {
			return err
		}
	}
	return nil
}

func holds(name string, content []byte) bool {
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(content)) {
		return false
	}
	found, err := os.ReadFile(name)
	return err == nil && bytes.Equal(found, content)
}

// put uses --cacheinfo because --index-info silently drops any staged entry that
// is in a path's way.
func (n nextIndex) put(ctx context.Context, edits []edit, more ...string) error {
	args, removed := []string{"--add"}, []string{"--force-remove", "--"}
	for _, e := range edits {
		if e.Remove {
			removed = append(removed, e.Path)
		} else {
			args = append(args, "--cacheinfo", fmt.Sprintf("%o,%s,%s", uint32(e.to.mode), e.to.id, e.Path))
		}
	}
	if len(removed) > 2 {
		if err := n.update(ctx, removed...); err != nil {
			return err
		}
	}
	return n.update(ctx, append(args, more...)...)
}

// shows reports whether the index holds what the edits put there.
func (n nextIndex) shows(ctx context.Context, edits []edit) bool {
	entries, isRead := n.smallIndex(n.name)
	if !isRead {
		var err error
		if entries, err = n.indexEntries(ctx, n.name, pathsOf(edits)); err != nil {
			return false
		}
	}
	return !slices.ContainsFunc(edits, func(e edit) bool { return entries[e.Path].entry != e.to })
}

// keepMarks puts back what replacing an entry clears: its flags, and a change
// of mode that is staged.
func (n nextIndex) keepMarks(ctx context.Context, edits []edit, before map[string]indexEntry) (err error) {
	for _, e := range edits {
		was := before[e.Path]
		if e.Remove || !was.isFile() {
			continue
		}
		if e.from.id != "" && was.mode != e.to.mode {
			e.to.mode = was.mode
			err = n.put(ctx, []edit{e})
		}
		if err == nil && was.skipWorktree {
			err = n.update(ctx, "--skip-worktree", "--", e.Path)
		}
		if err == nil && was.assumeUnchanged {
			err = n.update(ctx, "--assume-unchanged", "--", e.Path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (n nextIndex) install() error {
	if !paths.Exists(n.name) && !paths.Exists(n.target) { // no index before, and nothing to put in one
		return nil
	}
	return paths.Rename(n.name, n.target)
}

// discard removes the private index unless it was installed. Whatever cannot be
// removed is swept up by the next holder of the guard.
func (n nextIndex) discard() {
	if n.name != "" {
		_ = os.Remove(n.name)
		_ = os.Remove(n.name + ".lock") // left by a git that was cancelled
	}
}
