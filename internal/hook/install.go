// Package hook is docsync as git's pre-commit hook.
package hook

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"docsync/internal/paths"
)

const (
	hookFile = "pre-commit"
	tag      = " # added by docsync hook install"
	header   = "#!/bin/sh\n"
	// A hook that is not a shell script is kept under this name, and run after docsync.
	kept    = "pre-commit.before-docsync"
	runKept = `kept="$(dirname "$0")/` + kept + `"; [ ! -x "$kept" ] || exec "$kept" "$@"`
	chain   = runKept + tag + "\n"
)

var (
	ourLines    = regexp.MustCompile(`(?m)^.*` + tag + `\n`)
	shellScript = regexp.MustCompile(`^#!([^\n]*[/ \t])?(ba|da|z|k)?sh([ \t][^\n\r]*)?\n`)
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
// program, unless it is "", is where the hook finds docsync if the PATH lacks it.
func Install(dir, program string) error {
	if err := errors.Join(os.MkdirAll(dir, 0o777), Uninstall(dir)); err != nil {
		return err
	}
	path, keptPath := filepath.Join(dir, hookFile), filepath.Join(dir, kept)
	info, err := os.Lstat(path)
	if err != nil {
		return write(path, header+line(program))
	}
	old := script(dir)
	isExecutable := info.Mode().IsRegular() && info.Mode()&0o100 != 0
	if first := shellScript.FindString(old); first != "" && isExecutable {
		return write(path, first+line(program)+old[len(first):])
	}
	if paths.Exists(keptPath) {
		return errors.New(keptPath + " is in the way")
	}
	if err := os.Rename(path, keptPath); err != nil {
		return err
	}
	return write(path, header+line(program)+chain)
}

// Uninstall leaves the hook as it was before Install, with any lines added to it since.
func Uninstall(dir string) error {
	path, keptPath := filepath.Join(dir, hookFile), filepath.Join(dir, kept)
	old := script(dir)
	chained := strings.Contains(old, chain) && paths.Exists(keptPath)
	switch rest := withoutOurs(old); {
	case rest == old:
		return nil
	case rest == header && chained:
		return os.Rename(keptPath, path)
	case rest == header:
		return os.Remove(path)
	case chained: // both hooks are the person's now, so the one must go on running the other
		return write(path, withoutOurs(strings.Replace(old, chain, runKept+"\n", 1)))
	default:
		return write(path, rest)
	}
}

// Installed reports whether the hook runs docsync, however that got there.
func Installed(dir string) bool { return strings.Contains(script(dir), "hook pre-commit") }

// OnlyOurs reports whether the hook does nothing but run docsync.
func OnlyOurs(dir string) bool {
	text := script(dir)
	return withoutOurs(text) == header && !strings.Contains(text, chain)
}

// script returns the hook's text, or "" if there is none to read.
func script(dir string) string {
	text, _ := os.ReadFile(filepath.Join(dir, hookFile))
	return string(text)
}

func withoutOurs(script string) string { return ourLines.ReplaceAllString(script, "") }

// write replaces a hook in one step. It keeps the mode, since a hook may hold a secret.
func write(path, script string) error {
	mode := fs.FileMode(0o777) // less the umask
	old, absent := os.Stat(path)
	if absent == nil {
		mode = old.Mode().Perm()
	}
	next := path + ".docsync"
	err := os.WriteFile(next, []byte(script), mode)
	if err == nil && absent == nil {
		err = os.Chmod(next, mode)
	}
	if err != nil {
		return err
	}
	return os.Rename(next, path)
}
