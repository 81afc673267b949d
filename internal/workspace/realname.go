package workspace

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"docsync/internal/paths"
)

// absolute makes a path absolute, and leaves each ".." in it. Only the system can say
// where that leads: after a symlink, it is not the folder that the spelling suggests.
func absolute(path string) (string, error) {
	if runtime.GOOS == "windows" { // Windows itself goes by the spelling
		return filepath.Abs(path)
	}
	if filepath.IsAbs(path) {
		return path, nil
	}
	here, err := os.Getwd()
	return below(here, path), err
}

// below is [paths.From] for a path whose ".." must stay in it.
func below(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + string(filepath.Separator) + path
}

// split is [filepath.Dir] and [filepath.Base] for an absolute path whose ".." must stay in it.
func split(path string) (dir, base string) {
	top := len(filepath.VolumeName(path)) + 1
	for len(path) > top && os.IsPathSeparator(path[len(path)-1]) {
		path = path[:len(path)-1]
	}
	return filepath.Split(path)
}

// resolve splits a path into the part that exists, under its real name, and the rest.
func resolve(path string) (existing, rest string, err error) {
	if path, err = absolute(path); err != nil {
		return "", "", err
	}
	const mostLinks = 255
	for links := 0; ; {
		if existing, err = paths.Resolve(path); err == nil {
			return disk.spellPath(existing), rest, nil
		}
		dir, base := split(path)
		target, notLink := os.Readlink(dir + base)
		switch {
		case base == "" || links > mostLinks:
			return "", "", err
		case notLink != nil:
			path, rest = dir, filepath.Join(base, rest)
		default: // a link to a file that is missing for now
			path = below(dir, target)
			links++
		}
	}
}

// A fileSystem says how it spells names. Some ignore the case of letters, or
// whether an accent is a character of its own, so that one file has many spellings.
type fileSystem struct {
	lstat  func(path string) (os.FileInfo, error)
	list   func(dir string) ([]string, error)
	recent *listings
}

var disk = fileSystem{os.Lstat, listFolder, &listings{}}

func listFolder(dir string) ([]string, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Readdirnames(-1)
}

// listings holds the folders that were listed in the last second, so that asking about each file in one lists it once.
//
// RACE: where a folder's time is coarse, a rename that changes only the spelling can go unseen for that second.
type listings struct {
	mu      sync.Mutex
	since   time.Time
	folders map[string]listing
}

type listing struct {
	modified time.Time
	entries  map[string]bool
}

func (l *listings) has(dir string, modified time.Time, name string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.since) > time.Second {
		l.folders = nil
	}
	known := l.folders[dir]
	return known.modified.Equal(modified) && known.entries[name]
}

func (l *listings) put(dir string, modified time.Time, names []string) {
	known := listing{modified, map[string]bool{}}
	for _, name := range names {
		known.entries[name] = true
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.folders == nil {
		l.folders, l.since = map[string]listing{}, time.Now()
	}
	l.folders[dir] = known
}

func (fs fileSystem) finds(dir, name string) bool {
	_, err := fs.lstat(filepath.Join(dir, name))
	return err == nil
}

// spellPath spells each part of an absolute path, which exists and has no symlinks, as its folder does.
func (fs fileSystem) spellPath(path string) string {
	dir, base := filepath.Dir(path), filepath.Base(path)
	if dir == path {
		return path
	}
	dir = fs.spellPath(dir)
	return filepath.Join(dir, fs.spell(dir, base))
}

// spell returns the entry of a folder that a name finds.
func (fs fileSystem) spell(dir, name string) string {
	// A listing costs as much as the folder is large, so it is read only where another spelling finds something too.
	findsSomething := func(other string) bool { return other != name && fs.finds(dir, other) }
	if !slices.ContainsFunc(otherSpellings(name), findsSomething) {
		return name
	}
	folder, err := fs.lstat(dir)
	if err != nil || fs.recent.has(dir, folder.ModTime(), name) {
		return name
	}
	entries, err := fs.list(dir)
	fs.recent.put(dir, folder.ModTime(), entries)
	if err != nil || slices.Contains(entries, name) { // a folder that may be entered but not listed gives no better name
		return name
	}
	want := folded(name)
	entries = slices.DeleteFunc(entries, func(entry string) bool { return folded(entry) != want })
	for _, entry := range entries {
		// Some file systems give each spelling a file number of its own, so only a choice is settled by that.
		if len(entries) == 1 || fs.sameFile(filepath.Join(dir, entry), filepath.Join(dir, name)) {
			return entry
		}
	}
	return name
}

func (fs fileSystem) sameFile(a, b string) bool {
	one, err := fs.lstat(a)
	if err != nil {
		return false
	}
	other, err := fs.lstat(b)
	return err == nil && os.SameFile(one, other)
}

// otherSpellings includes one that changes only ASCII letters, since some file systems ignore the case of no others.
func otherSpellings(name string) []string {
	swapASCII := func(c rune) rune {
		if 'a' <= c|0x20 && c|0x20 <= 'z' {
			return c ^ 0x20
		}
		return c
	}
	return []string{strings.Map(swapASCII, name), strings.ToUpper(name), strings.ToLower(name), norm.NFC.String(name), norm.NFD.String(name)}
}

func folded(name string) string { return norm.NFD.String(cases.Fold().String(norm.NFD.String(name))) }

// composed returns a real name in composed Unicode, which is how git has it, if the file system takes that for the same file.
func (fs fileSystem) composed(root, name string) string {
	other := norm.NFC.String(name)
	if other == name || !fs.finds(root, other) {
		return name
	}
	if fs.spellPath(filepath.Join(root, other)) != filepath.Join(root, name) {
		return name
	}
	return other
}

// Listed returns the document's name for a path from the root that a folder's listing gave.
func (t Tree) Listed(name string) string { return disk.composed(t.Root, name) }

// Has reports whether anything has this very name, and not only another spelling of it or a symlink by way of it.
func (t Tree) Has(name string) bool {
	return t.HasWithoutLinks(name) && disk.hasSpelling(t.Root, name)
}

// HasWithoutLinks reports whether a name finds something, and no part of it is a symlink.
func (t Tree) HasWithoutLinks(name string) bool {
	path := t.Root
	for part := range strings.SplitSeq(name, "/") {
		path = filepath.Join(path, part)
		info, err := disk.lstat(path)
		if err != nil || info.Mode()&os.ModeSymlink != 0 {
			return false
		}
	}
	return true
}

func (fs fileSystem) hasSpelling(dir, name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if norm.NFC.String(fs.spell(dir, part)) != norm.NFC.String(part) {
			return false
		}
		dir = filepath.Join(dir, part)
	}
	return true
}
