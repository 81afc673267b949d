// Package emacs installs the Emacs package.
package emacs

import (
	"io/fs"
	"path/filepath"
	"runtime"

	"docsync/editors/emacs"
	"docsync/internal/config"
	"docsync/internal/folder"
	"docsync/internal/paths"
	"docsync/internal/process"
)

// Folder returns where the package goes among the person's own, or "" if the environment does not say.
func Folder(env []string) string {
	home := process.Getenv(env, "HOME")
	if home == "" && runtime.GOOS == "windows" {
		home = process.Getenv(env, "APPDATA")
	}
	if !filepath.IsAbs(home) {
		return ""
	}
	// This is Emacs's own rule. To make ~/.emacs.d for someone who has their settings elsewhere would hide those.
	settings := filepath.Join(home, ".emacs.d")
	isTraditional := paths.Exists(settings) || paths.Exists(filepath.Join(home, ".emacs"))
	xdg := filepath.Join(config.Folder(env), "emacs")
	if !isTraditional && filepath.IsAbs(xdg) && paths.Exists(xdg) {
		settings = xdg
	}
	return filepath.Join(settings, "elpa", "docsync-1.0")
}

// Install puts the package into its [Folder], in place of any older copy.
func Install(dir string) error {
	code, err := fs.Sub(emacs.Files, "lisp")
	if err != nil {
		return err
	}
	startup, err := fs.Sub(emacs.Files, "package")
	if err != nil {
		return err
	}
	return folder.Replace(dir, filepath.Dir(dir), code, startup)
}
