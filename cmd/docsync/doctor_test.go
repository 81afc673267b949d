//go:build unix

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A patient is a project whose PATH holds only git, docsync and what a test adds.
type patient struct {
	*project
	bin string
}

func newPatient(t *testing.T) patient {
	t.Parallel()
	p := patient{newProject(t), t.TempDir()}
	for _, name := range []string{"git", "docsync"} {
		path, err := exec.LookPath(name)
		if err = errors.Join(err, os.Symlink(path, filepath.Join(p.bin, name))); err != nil {
			t.Fatal(err)
		}
	}
	p.env = append(p.env, "PATH="+p.bin)
	return p
}

// script puts a program on the PATH. Another process writes it: a file that this
// one had open while it forked could not be run.
func (p patient) script(name, body string) {
	p.t.Helper()
	path := filepath.Join(p.bin, name)
	os.Remove(path)
	if err := exec.Command("sh", "-c", `printf '#!/bin/sh\n%s\n' "$1" >"$2" && chmod +x "$2"`, "sh", body, path).Run(); err != nil {
		p.t.Fatal(err)
	}
}

// wants finds a check whose message or hint holds words, and holds the whole report to its rules.
func (p patient) wants(name, status, words string) {
	p.t.Helper()
	r, found, problems := p.try("", "doctor"), false, false
	for n := 0; r.get(fmt.Sprint("checks.", n)) != ""; n++ {
		field := func(key string) string { return r.get(fmt.Sprintf("checks.%d.%s", n, key)) }
		found = found || field("name") == name && field("status") == status && strings.Contains(field("message")+" "+field("hint"), words)
		if problems = problems || field("status") == "problem"; (field("status") == "ok") != (field("hint") == "") {
			p.t.Errorf("%s is %s, with the hint %q", field("name"), field("status"), field("hint"))
		}
	}
	if !found || (r.exit == failure) != problems || r.get("ok") != fmt.Sprint(!problems) {
		p.t.Fatalf("want %s to be %s with %q; exit %d: %v", name, status, words, r.exit, r.fields)
	}
}

func TestDoctorOnAFreshMachine(t *testing.T) {
	p := newPatient(t)
	p.wants("agents", "note", "none is in the settings")
	p.wants("editors", "note", "none was found")
	p.wants("watching", "ok", "within")
	p.wants("daemon", "ok", "not running")
	if out, err := p.command("docsync", "doctor").Output(); err != nil || !strings.Contains(string(out), "Run `docsync hook install`.") {
		t.Errorf("%v: %s", err, out)
	}
	if _, err := os.Stat(filepath.Join(p.dir, ".git", "docsync")); err == nil {
		t.Error("it made a state folder")
	}
	if r := p.try("", "doctor", "nowhere"); r.exit != badInput {
		t.Errorf("a missing folder: %v", r)
	}
}

func TestDoctorOnGit(t *testing.T) {
	p := newPatient(t)
	p.env = slices.DeleteFunc(p.env, func(v string) bool { return strings.HasPrefix(v, "GIT_COMMITTER_") })
	p.git("config", "user.useConfigOnly", "true")
	p.wants("identity", "problem", "user.name")
	p.write(".git/docsync/config.toml", `commit = "off"`)
	p.wants("identity", "note", "user.name")
	p.git("config", "--global", "user.name", "Test")
	p.git("config", "--global", "user.email", "test@example.com")
	p.wants("identity", "ok", "")

	p.git("config", "core.hooksPath", "hooks")
	p.must("", "hook", "install")
	p.wants("hook", "ok", "repo/hooks/pre-commit")
	_ = os.Chmod(filepath.Join(p.dir, "hooks", "pre-commit"), 0o600)
	p.wants("hook", "problem", "chmod")

	os.RemoveAll(filepath.Join(p.dir, ".git"))
	p.wants("work tree", "note", "git init")
	p.script("git", "echo git version 2.33.1")
	p.wants("git", "problem", "2.34")
	os.Remove(filepath.Join(p.bin, "git"))
	p.wants("git", "problem", "Install git")
}

func TestDoctorOnSettingsAndAgents(t *testing.T) {
	p := newPatient(t)
	for settings, want := range map[string][3]string{
		`comit = "off"`:                               {"settings", "problem", "comit"},
		`commit_check = ["scanner"]`:                  {"settings", "problem", "scanner"},
		`agent = "absent"`:                            {"agent absent", "problem", "[agents.NAME]"},
		`agents.a.command = ["absent"]`:               {"agent a", "problem", "PATH"},
		`agents.a.command = ["./absent"]`:             {"agent a", "problem", "not a program"},
		`agents.a = {kind = "tmux", pane = "%1"}`:     {"agent a", "problem", "tmux"},
		"agent = 'a'\nagents.a.command = ['docsync']": {"agent a", "ok", "the default"},
		`watch.poll = true`:                           {"watching", "ok", "polling"},
	} {
		p.write(".git/docsync/config.toml", settings)
		p.wants(want[0], want[1], want[2])
	}
	p.write(".git/docsync/config.toml", "")
	p.script("gemini", `: >"$HOME/ran"`)
	p.wants("agent gemini", "ok", "acp")
	if _, err := os.Stat(filepath.Join(p.home, "ran")); err == nil {
		t.Error("it ran an agent")
	}
}

func TestDoctorOnEditors(t *testing.T) {
	p := newPatient(t)
	p.script("nvim", "echo NVIM v0.7.2")
	p.wants("neovim", "note", "too old")
	p.script("nvim", "echo NVIM v0.10.0")
	p.wants("neovim", "note", "docsync install nvim")
	p.must("", "install", "nvim")
	p.wants("neovim", "ok", "v0.10.0")

	p.script("emacs", "echo GNU Emacs 27.1")
	p.wants("emacs", "note", "too old")
	p.script("emacs", "echo GNU Emacs 28.2")
	p.wants("emacs", "note", "docsync install emacs")
	p.must("", "install", "emacs")
	p.wants("emacs", "ok", "28.2")

	p.script("hx", "echo helix 25.01.1")
	p.wants("helix", "note", "too old")
	p.script("hx", "echo helix 25.07.1")
	p.wants("helix", "note", "docsync install helix")
	p.must("", "install", "helix")
	p.wants("helix", "ok", "25.07.1")

	p.write("../home/.vscode/extensions/extensions.json", "[]")
	p.wants("vscode", "note", "--install-extension")
	p.write("../home/.vscode/extensions/docsync.docsync-0.1.0/package.json", "{}")
	p.wants("vscode", "ok", "docsync-0.1.0")

	p.wants("program", "ok", "")
	os.Remove(filepath.Join(p.bin, "docsync"))
	p.wants("program", "note", "not on the PATH")
}

func TestDoctorOnTheDaemon(t *testing.T) {
	p := newPatient(t)
	p.write("doc.md", conversation("Why?"))
	p.must("", "preflight", "doc.md")
	p.wants("daemon", "ok", fmt.Sprint("process ", p.endpoint().PID))
	p.ask("doc.md", "```")
	p.try("Because.", "respond", "doc.md", "--wait", "0s")
	p.wants("daemon", "note", "doc.md is waiting")
	p.must("", "stop")
	p.write(".git/docsync/store.db", strings.Repeat("not a database ", 100))
	p.wants("daemon", "note", "corrupt")

	// Permissions would not stop root, so a folder stands for a store that cannot be opened.
	store := filepath.Join(p.dir, ".git/docsync/store.db")
	p.check(errors.Join(os.Remove(store), os.Mkdir(store, 0o700)))
	p.wants("daemon", "problem", "cannot be read")
	p.check(os.Rename(filepath.Dir(store), filepath.Join(p.home, "away")))
	p.wants("daemon", "ok", "not running")
}
