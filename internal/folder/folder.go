// Package folder replaces a folder's whole contents.
package folder

import (
	"io/fs"
	"os"
	"path/filepath"

	"docsync/internal/paths"
)

// Replace makes dir hold the files of the sources and nothing else.
// The copy is put together in a hidden folder under scratch, which must be on the same file system, so dir never holds half of it.
func Replace(dir, scratch string, sources ...fs.FS) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return err
	}
	work, err := os.MkdirTemp(scratch, ".install-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	fresh, old := filepath.Join(work, "new"), filepath.Join(work, "old")
	for _, source := range sources {
		if err := os.CopyFS(fresh, source); err != nil {
			return err
		}
	}
	if err := paths.IgnoreMissing(os.Rename(dir, old)); err != nil {
		return err
	}
	if err := os.Rename(fresh, dir); err != nil {
		_ = os.Rename(old, dir) // there may have been none
		return err
	}
	return nil
}
