package watcher

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"
	"syscall"
)

var errNotFolder = errors.New("not a folder")

// A folder is one node of the inventory.
type folder struct {
	path     string
	parent   *folder
	id       uint64
	files    []file // sorted by name; a map each would double the memory
	folders  []*folder
	patterns *patterns // of its own .gitignore
	cost     int32     // what its watch counts against the budget
	scope    scope
	nested   bool // it is the top of another work tree
	watched  bool
	warned   bool
}

// scope says which of a folder's files can be tracked. Each is narrower than
// the one before, and a folder's is never wider than its parent's.
type scope uint8

const (
	open    scope = iota
	ignored       // only those in git's index, and kept ones
	skipped       // only kept ones
	linked        // only kept ones, through a symlink, so it is polled and not watched
)

// An entry is a name in a folder's listing.
type entry struct {
	name string
	mode fs.FileMode // the type bits
}

func (f *folder) child(name string) string {
	if f.parent == nil {
		return name
	}
	return f.path + "/" + name
}

func listed(entries []entry, name string) bool {
	_, ok := slices.BinarySearchFunc(entries, name, func(e entry, name string) int { return strings.Compare(e.name, name) })
	return ok
}

// absent tells "it is not there" from "it cannot be seen", which is no removal.
func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) ||
		errors.Is(err, syscall.ELOOP) || errors.Is(err, errNotFolder)
}

// look brings one path of the inventory up to date. What kind of event led here
// plays no part, so a file first heard of through a write is recorded like any
// other, and a later scan can report that it is gone.
func (w *Watcher) look(p string) {
	f := w.folders[path.Dir(p)]
	if f == nil {
		if parent := path.Dir(p); parent != "." {
			w.look(parent)
		}
		return
	}
	name := path.Base(p)
	info, err := stat(nil, w.abs(p), false)
	switch {
	case absent(err), err == nil && !w.spelledSo(f, name):
		w.dropFile(f, name)
		w.dropFolder(w.folders[p])
	case err == nil && w.classify(f, entry{name, info.mode}, false):
		w.record(f, name, info)
	}
}

// spelledSo guards against file systems that ignore letter case, where the old
// name of a file still answers after a.md has become A.md.
func (w *Watcher) spelledSo(f *folder, name string) bool {
	if runtime.GOOS == "linux" {
		return true
	}
	entries, err := readDirShared(w.abs(f.path))
	return err != nil || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
}

// visit watches f, then lists it and compares it with the inventory: in that
// order nothing falls between the two. It enters the subfolders that are new,
// and if deep all of them.
func (w *Watcher) visit(f *folder, deep bool) {
	if w.ctx.Err() != nil {
		return
	}
	id := f.id
	dir, entries, err := w.list(f)
	if absent(err) {
		w.dropFolder(f)
		return
	}
	if err != nil {
		w.unwatch(f) // so that every tick tries again
		f.warned = f.warned || w.out.warn(f.path, fmt.Sprintf(
			"cannot read the folder %q (%v); changes in it are reported once it is readable", f.path, err))
		return
	}
	deep = w.readRules(f, entries) || deep || f.id != id || f.warned
	f.warned = false

	for i := len(f.files) - 1; i >= 0; i-- {
		if name := f.files[i].name; !listed(entries, name) {
			w.dropFile(f, name)
		}
	}
	for _, sub := range slices.Backward(f.folders) {
		if !listed(entries, path.Base(sub.path)) {
			w.dropFolder(sub)
		}
	}
	tracked := slices.DeleteFunc(entries, func(e entry) bool { return !w.classify(f, e, deep) })
	if w.backlog == nil || len(tracked) == 0 {
		w.recordAll(listing{f, dir, tracked})
	} else {
		w.backlog <- listing{f, dir, tracked}
	}
}

func (w *Watcher) list(f *folder) (*directory, []entry, error) {
	name := w.abs(f.path)
	follow := f.parent == nil || f.scope == linked
	info, err := stat(nil, name, follow)
	if err != nil {
		return nil, nil, err
	}
	if !info.mode.IsDir() {
		return nil, nil, errNotFolder
	}
	if info.id != f.id {
		w.unwatchTree(f)
		f.id = info.id
	}
	if !f.watched {
		w.watch(f)
	}
	dir, entries, err := readDirectory(name)
	if err != nil {
		return nil, nil, err
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	w.charge(f, len(entries))
	return dir, entries, nil
}

// readRules reports whether what is skipped under f has changed.
func (w *Watcher) readRules(f *folder, entries []entry) bool {
	nested := f.parent != nil && listed(entries, ".git")
	var text string
	if f.scope == open && !nested && listed(entries, ".gitignore") {
		text = w.gitignores.read(w.abs(f.child(".gitignore")))
	}
	if nested == f.nested && text == f.patterns.source() {
		return false
	}
	w.newPatterns = w.newPatterns || w.ready && text != f.patterns.source()
	f.nested, f.patterns = nested, parsePatterns(text)
	return true
}

// classify reports whether an entry of f is a file to record, and deals with it if not.
func (w *Watcher) classify(f *folder, e entry, deep bool) bool {
	p := f.child(e.name)
	isLink := e.mode&fs.ModeSymlink != 0
	leadsToKeptFile := isLink && w.kept.reaches(p) && !w.kept[p]
	if e.mode.IsDir() || leadsToKeptFile {
		w.dropFile(f, e.name)
		w.placeFolder(f, p, w.scopeOf(f, p, isLink), deep)
		return false
	}
	w.dropFolder(w.folders[p])
	tracked := (e.mode.IsRegular() || isLink) && w.tracks(f, p)
	if !tracked {
		w.dropFile(f, e.name)
	} else if isLink {
		w.links[p] = true // a dangling one too: its target may come back
	}
	return tracked
}

func (w *Watcher) tracks(f *folder, p string) bool {
	if w.kept[p] {
		return true
	}
	if f.scope >= skipped || f.nested || path.Base(p) == ".git" {
		return false
	}
	if w.opts.Match != nil && !w.opts.Match(p) {
		return false
	}
	return w.rules.indexed[p] || f.scope == open && !w.rules.ignores(f, p, false)
}

func (w *Watcher) scopeOf(parent *folder, p string, isLink bool) scope {
	switch {
	case isLink || parent.scope == linked:
		return linked
	case parent.scope == skipped || parent.nested || w.opts.Shallow || path.Base(p) == ".git":
		return skipped
	case parent.scope == open && !w.rules.ignores(parent, p, true):
		return open
	case w.rules.indexed.reaches(p):
		return ignored
	}
	return skipped
}

func (w *Watcher) placeFolder(parent *folder, p string, s scope, deep bool) {
	f := w.folders[p]
	if s >= skipped && !w.kept.reaches(p) {
		w.dropFolder(f)
		return
	}
	if f == nil {
		f, deep = w.addFolder(parent, p), true
	}
	if deep || f.scope != s {
		f.scope = s
		if s == linked {
			w.unwatch(f)
		}
		w.visit(f, true)
	}
}

func (w *Watcher) addFolder(parent *folder, p string) *folder {
	f := &folder{path: p, parent: parent}
	if parent != nil {
		parent.folders = append(parent.folders, f)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.folders[p] = f
	return f
}

// dropFolder takes f, which may be nil, and all below it out of the inventory.
func (w *Watcher) dropFolder(f *folder) {
	if f == nil {
		return
	}
	for len(f.folders) > 0 {
		w.dropFolder(f.folders[len(f.folders)-1])
	}
	for len(f.files) > 0 {
		w.dropFile(f, f.files[len(f.files)-1].name)
	}
	w.unwatch(f)
	if f.parent == nil {
		w.warnRootGone()
	} else {
		i := slices.Index(f.parent.folders, f)
		f.parent.folders = slices.Delete(f.parent.folders, i, i+1)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.folders, f.path)
}
