// Package hook is docsync as git's pre-commit hook.
package hook

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

const (
	tag    = " # added by docsync hook install"
	header = "#!/bin/sh\n"
	// A hook that is not a shell script is kept under this name, and run after docsync.
	kept  = "pre-commit.before-docsync"
	chain = `kept="$(dirname "$0")/` + kept + `"; [ ! -x "$kept" ] || exec "$kept" "$@"` + tag + "\n"
)

var (
	ourLines    = regexp.MustCompile(`(?m)^.*` + tag + `\n`)
	shellScript = regexp.MustCompile(`^#![^\n]*\b(ba|da|z|k)?sh\b[^\n\r]*\n`)
)

// line runs docsync from the PATH, else from where it is now, as graphical
// git clients have a short PATH. Its absence blocks no commit.
func line(program string) string {
	fallback := "docsync"
	if program != "" && !strings.Contains(program, "\n") {
		fallback = "'" + strings.ReplaceAll(filepath.ToSlash(program), "'", `'\''`) + "'"
	}
	return `if docsync=$(command -v docsync || command -v ` + fallback + `); then "$docsync" hook pre-commit || exit; ` +
		`else echo "docsync is not on the PATH, so conversations were not checked" >&2; fi` + tag + "\n"
}

// Install adds docsync to the pre-commit hook in a folder, and keeps what the hook did before.
func Install(dir, program string) error {
	if err := errors.Join(os.MkdirAll(dir, 0o777), Uninstall(dir)); err != nil {
		return err
	}
	path := filepath.Join(dir, "pre-commit")
	info, err := os.Lstat(path)
	if err != nil {
		return write(path, header+line(program))
	}
	old, _ := os.ReadFile(path)
	if first := shellScript.Find(old); first != nil && info.Mode().IsRegular() && info.Mode()&0o100 != 0 {
		return write(path, string(first)+line(program)+string(old[len(first):]))
	}
	if _, err := os.Lstat(filepath.Join(dir, kept)); err == nil {
		return errors.New(filepath.Join(dir, kept) + " is in the way")
	}
	if err := os.Rename(path, filepath.Join(dir, kept)); err != nil {
		return err
	}
	return write(path, header+line(program)+chain)
}

// Uninstall leaves the hook as it was before Install.
func Uninstall(dir string) error {
	path := filepath.Join(dir, "pre-commit")
	script, _ := os.ReadFile(path)
	switch rest := ourLines.ReplaceAllString(string(script), ""); {
	case rest == string(script):
		return nil
	case rest != header:
		return write(path, rest)
	case strings.Contains(string(script), chain):
		return os.Rename(filepath.Join(dir, kept), path)
	}
	return os.Remove(path)
}

func write(path, script string) error {
	if err := os.WriteFile(path+".docsync", []byte(script), 0o777); err != nil {
		return err
	}
	return os.Rename(path+".docsync", path)
}

// Installed reports whether the hook runs docsync, however that got there.
func Installed(dir string) bool {
	script, _ := os.ReadFile(filepath.Join(dir, "pre-commit"))
	return strings.Contains(string(script), "hook pre-commit")
}

// OnlyOurs reports whether the hook does nothing but run docsync.
func OnlyOurs(dir string) bool {
	script, _ := os.ReadFile(filepath.Join(dir, "pre-commit"))
	return ourLines.ReplaceAllString(string(script), "") == header && !strings.Contains(string(script), chain)
}
