//go:build unix

package hook

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const python = "#!/usr/bin/env python3\nprint('mine')\n"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// withHook returns a hooks folder and the path of the pre-commit hook in it.
func withHook(t *testing.T, script string, mode fs.FileMode) (dir, path string) {
	dir = t.TempDir()
	path = filepath.Join(dir, "pre-commit")
	must(t, os.WriteFile(path, []byte(script), mode))
	return dir, path
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func TestOnlyAShellScriptGetsALineOfShell(t *testing.T) {
	for first, isShell := range map[string]bool{
		"#!/bin/sh": true, "#! /bin/bash -e": true, "#!/usr/bin/env zsh": true, "#!/usr/bin/env -S bash -eu": true, "#!/bin/busybox sh": true,
		"#!/usr/bin/env fish": false, "#!/home/sh/venv/bin/python": false, "#!/opt/bash-tools/bin/node": false, "#!/bin/sh\r": false,
	} {
		script := first + "\nmine\n"
		dir, path := withHook(t, script, 0o755)
		must(t, Install(dir, ""))
		if strings.Contains(read(t, path), "mine") != isShell {
			t.Errorf("%q became:\n%s", first, read(t, path))
		}
		if must(t, Uninstall(dir)); read(t, path) != script {
			t.Errorf("%q was left as:\n%s", first, read(t, path))
		}
	}
}

func TestAPrivateHookStaysPrivate(t *testing.T) {
	dir, path := withHook(t, "#!/bin/sh\nscan --token secret\n", 0o700)
	for _, change := range []func() error{func() error { return Install(dir, "") }, func() error { return Uninstall(dir) }} {
		must(t, change())
		info, err := os.Stat(path)
		if must(t, err); info.Mode() != 0o700 {
			t.Errorf("its mode is %v", info.Mode())
		}
	}
}

func TestTheKeptHookStillRunsAfterOursIsEdited(t *testing.T) {
	dir, path := withHook(t, python, 0o755)
	must(t, Install(dir, ""))
	must(t, os.WriteFile(path, []byte(strings.Replace(read(t, path), header, header+"lint\n", 1)), 0o755))
	must(t, Install(dir, ""))
	if script := read(t, path); !Installed(dir) || strings.Count(script, kept) != 1 {
		t.Errorf("installed again:\n%s", script)
	}
	must(t, Uninstall(dir))
	if script := read(t, path); Installed(dir) || !strings.Contains(script, "lint\n") || !strings.Contains(script, kept) {
		t.Errorf("uninstalled:\n%s", script)
	}
}

func TestUninstallAfterTheKeptHookIsDeleted(t *testing.T) {
	dir, _ := withHook(t, python, 0o755)
	must(t, Install(dir, ""))
	must(t, os.Remove(filepath.Join(dir, kept)))
	if must(t, Uninstall(dir)); Installed(dir) {
		t.Error("it is still installed")
	}
}
