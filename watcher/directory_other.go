//go:build !linux

package watcher

import (
	"io/fs"
	"path/filepath"
)

// A directory is a folder that has been listed.
type directory struct{ name string }

func (d *directory) close() {}

func (d *directory) join(name string) string {
	if d == nil {
		return name
	}
	return filepath.Join(d.name, name)
}

func readDirectory(name string) (*directory, []entry, error) {
	listing, err := readDirShared(name)
	if err != nil {
		return nil, nil, err
	}
	entries := make([]entry, len(listing))
	for i, e := range listing {
		// Windows calls the files of a cloud drive irregular; stat decides.
		entries[i] = entry{e.Name(), e.Type() &^ fs.ModeIrregular}
	}
	return &directory{name}, entries, nil
}
