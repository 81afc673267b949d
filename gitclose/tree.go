package gitclose

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"docsync/internal/process"
)

const (
	folderMode    = filemode.Dir
	symlinkMode   = filemode.Symlink
	submoduleMode = filemode.Submodule
)

// entry is what a tree or the index holds under a name. The zero entry is absence.
type entry struct {
	mode filemode.FileMode
	id   string
}

func (e entry) isFile() bool { return e.mode&0o170000 == 0o100000 }

// tree is one folder of a commit, with the subfolders that have been read.
type tree struct {
	entries map[string]entry
	below   map[string]*tree
}

func emptyTree() *tree { return &tree{map[string]entry{}, map[string]*tree{}} }

// revision is a commit and as much of its tree as has been read.
type revision struct {
	commit string // "" if the branch is unborn or the ref absent
	root   *tree
}

// objectReader reads through `git cat-file`. go-git's own reader misses objects
// after a repack, in alternates and in partial clones, and loads the whole
// index of every pack first.
type objectReader struct{ *process.Dialogue }

func (r *Repository) readObjects(ctx context.Context) (objectReader, error) {
	d, err := r.git().Start(ctx, "cat-file", "--batch", "--filters")
	return objectReader{d}, err
}

// object returns a commit or a tree; its id is "" if there is no such object.
func (o objectReader) object(name string) (id string, data []byte, err error) {
	header, err := o.Ask(name)
	fields := strings.Fields(header)
	if err != nil || len(fields) != 3 {
		return "", nil, err
	}
	size, err := strconv.Atoi(fields[2])
	if err != nil {
		return "", nil, err
	}
	data = make([]byte, size+1)
	if _, err := io.ReadFull(o, data); err != nil {
		return "", nil, cmp.Or(o.End(), err)
	}
	return fields[0], data[:size], nil
}

func (o objectReader) tree(id string) (*tree, error) {
	found, data, err := o.object(id)
	if err != nil || found == "" {
		return nil, cmp.Or(err, damaged(id))
	}
	t := emptyTree()
	for idSize := len(id) / 2; len(data) > 0; {
		label, rest, _ := bytes.Cut(data, []byte{0})
		octal, name, _ := strings.Cut(string(label), " ")
		mode, err := filemode.New(octal)
		if _, twice := t.entries[name]; err != nil || twice || len(rest) < idSize {
			return nil, damaged(id)
		}
		t.entries[name] = entry{mode, hex.EncodeToString(rest[:idSize])}
		data = rest[idSize:]
	}
	return t, nil
}

func damaged(name string) error {
	return fmt.Errorf("git cannot read %s; `git fsck` tells whether the repository is damaged", name)
}

// revision resolves rev once and reads the trees that lead to the paths.
func (r *Repository) revision(ctx context.Context, o objectReader, rev string, paths ...string) (revision, error) {
	commit, data, err := o.object(rev + "^{commit}")
	if err != nil {
		return revision{}, err
	}
	if commit == "" {
		// A ref whose commit is lost must not pass for an unborn branch.
		if _, err := r.line(ctx, "rev-parse", "--quiet", "--verify", rev); saidNo(err) {
			return revision{root: emptyTree()}, nil
		}
		// Unless the branch was born just now.
		if commit, data, err = o.object(rev + "^{commit}"); commit == "" {
			return revision{}, cmp.Or(err, damaged("the commit "+rev))
		}
	}
	first, _, _ := bytes.Cut(data, []byte("\n"))
	v := revision{commit: commit}
	if v.root, err = o.tree(strings.TrimPrefix(string(first), "tree ")); err != nil {
		return revision{}, err
	}
	for _, path := range paths {
		if err := v.root.load(o, path); err != nil {
			return revision{}, err
		}
	}
	return v, nil
}

func (t *tree) load(o objectReader, path string) (err error) {
	name, rest, deeper := strings.Cut(path, "/")
	if !deeper || t.entries[name].mode != folderMode {
		return nil
	}
	if t.below[name] == nil {
		if t.below[name], err = o.tree(t.entries[name].id); err != nil {
			return err
		}
	}
	return t.below[name].load(o, rest)
}

// find follows a loaded path as far as there are folders. It returns the part
// followed, whose last name is looked up in the tree that it also returns.
func (t *tree) find(path string) (at string, e entry, in *tree) {
	for rest := path; ; {
		name, after, deeper := strings.Cut(rest, "/")
		if !deeper || t.below[name] == nil {
			return path[:len(path)-len(rest)+len(name)], t.entries[name], t
		}
		t, rest = t.below[name], after
	}
}

// file returns the regular file at a loaded path, or the zero entry.
func (t *tree) file(path string) entry {
	if at, e, _ := t.find(path); at == path && e.isFile() {
		return e
	}
	return entry{}
}

// put sets a loaded path, or removes it if e is the zero entry.
func (t *tree) put(path string, e entry) {
	name, rest, deeper := strings.Cut(path, "/")
	switch {
	case deeper:
		if t.below[name] == nil {
			t.below[name] = emptyTree()
		}
		t.below[name].put(rest, e)
	case e == entry{}:
		delete(t.entries, name)
	default:
		t.entries[name] = e
	}
}

// write builds t and its loaded subfolders, leaving out those that are now empty.
func (t *tree) write(ctx context.Context, b builder) (string, error) {
	for name, sub := range t.below {
		id, err := sub.write(ctx, b)
		if err != nil {
			return "", err
		}
		t.entries[name] = entry{folderMode, id}
		if len(sub.entries) == 0 {
			delete(t.entries, name)
		}
	}
	return b.tree(ctx, t.entries)
}

// otherCase returns a name in t that differs from name only by letter case.
func (t *tree) otherCase(name string) string {
	for _, other := range slices.Sorted(maps.Keys(t.entries)) {
		if other != name && strings.EqualFold(other, name) {
			return other
		}
	}
	return ""
}
