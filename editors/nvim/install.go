// Package nvim holds the files of the Neovim plugin, so that the program can install them.
package nvim

import (
	"embed"
	"errors"
	"os"
	"path/filepath"
)

//go:embed doc lua plugin
var files embed.FS

// Install puts the plugin under one of Neovim's data folders, in place of any
// older copy, and returns the plugin's folder.
func Install(dataDir string) (string, error) {
	pack := filepath.Join(dataDir, "site", "pack", "docsync")
	dir := filepath.Join(pack, "start", "docsync")
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return "", err
	}
	// Neovim loads only what is under start, so it never sees half a copy.
	work, err := os.MkdirTemp(pack, ".install-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(work)
	fresh, old := filepath.Join(work, "new"), filepath.Join(work, "old")
	if err := os.CopyFS(fresh, files); err != nil {
		return "", err
	}
	if err := os.Rename(dir, old); err != nil && !errors.Is(err, os.ErrNotExist) {
		return "", err
	}
	if err := os.Rename(fresh, dir); err != nil {
		_ = os.Rename(old, dir) // there may have been none
		return "", err
	}
	return dir, nil
}
