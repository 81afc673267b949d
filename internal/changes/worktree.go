package changes

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
)

// A workTree is the root of one. Its methods take paths as git gives them, and never go through a symlink.
type workTree string

var errNoFolder = errors.New("a folder on the way to it is missing, or is no folder")

// openFolder opens the folder that a path is in, one name at a time. What is then done in it stays
// in it, whatever becomes of the names meanwhile.
func (t workTree) openFolder(of string) (*os.Root, error) {
	if !filepath.IsLocal(filepath.FromSlash(of)) {
		return nil, fmt.Errorf("%q is outside the work tree", of)
	}
	folder, err := os.OpenRoot(string(t))
	names := strings.Split(of, "/")
	for _, name := range names[:len(names)-1] {
		if err != nil {
			break
		}
		above := folder
		folder, err = openRealFolder(above, name)
		above.Close()
	}
	return folder, err
}

func openRealFolder(in *os.Root, name string) (*os.Root, error) {
	named, err := in.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !named.IsDir() {
		return nil, errNoFolder
	}
	if err != nil {
		return nil, err
	}
	folder, err := in.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	opened, err := folder.Stat(".")
	if err != nil || !os.SameFile(named, opened) { // A link has just taken its place.
		folder.Close()
		return nil, errNoFolder
	}
	return folder, nil
}

// stat returns what is at a path, without its bytes. Below a symlink there is nothing.
func (t workTree) stat(name string) (file, error) {
	folder, err := t.openFolder(name)
	if errors.Is(err, errNoFolder) {
		return file{}, nil
	}
	if err != nil {
		return file{}, err
	}
	defer folder.Close()
	return statIn(folder, path.Base(name))
}

func statIn(folder *os.Root, name string) (file, error) {
	info, err := folder.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return file{}, nil
	}
	if err != nil {
		return file{}, err
	}
	return fileOf(info), nil
}

// read returns the file or link at a path, and adds its bytes to kept if they can be had. A folder is no file.
func (t workTree) read(name string, kept contents) (file, error) {
	folder, err := t.openFolder(name)
	if errors.Is(err, errNoFolder) {
		return file{}, nil
	}
	if err != nil {
		return file{}, err
	}
	defer folder.Close()
	return readIn(folder, path.Base(name), kept)
}

func readIn(folder *os.Root, name string, kept contents) (file, error) {
	f, err := statIn(folder, name)
	if err != nil || f.Mode.IsDir() {
		return file{}, err
	}
	if data, ok := bytesOf(folder, name, f); ok {
		f = kept.add(f, data)
	}
	return f, nil
}

// bytesOf fails for a file that is too large or unreadable, and for a pipe or a device.
func bytesOf(folder *os.Root, name string, f file) (data []byte, ok bool) {
	if f.isLink() {
		target, err := folder.Readlink(name)
		return []byte(target), err == nil
	}
	if !f.isRegular() || f.Size > largestFile {
		return nil, false
	}
	opened, err := openToRead(folder, name)
	if err != nil {
		return nil, false
	}
	defer opened.Close()
	data, err = io.ReadAll(io.LimitReader(opened, largestFile+1))
	return data, err == nil && len(data) <= largestFile
}

// openToRead does not wait, should a pipe have taken the file's place.
func openToRead(folder *os.Root, name string) (*os.File, error) {
	return folder.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// full returns a path as the system takes it.
func (t workTree) full(name string) string { return filepath.Join(string(t), filepath.FromSlash(name)) }

// nameOf is the reverse of full. It fails for a path outside the work tree.
func (t workTree) nameOf(full string) (name string, ok bool) {
	name, err := filepath.Rel(string(t), full)
	return filepath.ToSlash(name), err == nil && filepath.IsLocal(name)
}

// foldersAbove lists the folders on the way to a path, from the top.
func foldersAbove(name string) (folders []string) {
	for i := range len(name) {
		if name[i] == '/' {
			folders = append(folders, name[:i])
		}
	}
	return folders
}

// isWithin reports whether a path is another, or lies below it.
func isWithin(name, other string) bool {
	return other == "." || name == other || strings.HasPrefix(name, other+"/")
}

// A pathSet holds files, and folders with a slash at their end.
type pathSet map[string]bool

// covers reports whether the set has a path, or a folder above it.
func (s pathSet) covers(name string) bool {
	for _, folder := range foldersAbove(name) {
		if s[folder+"/"] {
			return true
		}
	}
	return s[name]
}
