//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
)

func needProgram(t testing.TB, name, remedy string) {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil && os.Getenv("CI") == "true" {
		t.Fatal(remedy)
	} else if err != nil {
		t.Skip(remedy)
	}
}

// npmFolder returns the folder of the pinned npm packages.
func npmFolder(t testing.TB) string {
	dir, _ := filepath.Abs("../../testdata/npm")
	needProgram(t, "node", "install Node.js")
	needProgram(t, filepath.Join(dir, "node_modules/.bin/prettier"), "run: npm ci --prefix testdata/npm")
	return dir
}

// withAgent returns a project with one prompt in doc.md, whose default agent is
// a shell script. Each start of it adds a line to ~/starts.
func withAgent(t testing.TB, kind, script string, settings ...string) *project {
	p := newProject(t)
	p.write("doc.md", conversation("Why?"))
	p.script(script)
	p.write("../home/.config/docsync/config.toml", fmt.Sprintf("agent = 'a'\n[agents.a]\nkind = %q\ncommand = ['sh', %q]\n%s\n",
		kind, filepath.Join(p.home, "agent.sh"), strings.Join(settings, "\n")))
	return p
}

// script replaces the agent. In it, "gate" waits for openGate.
func (p *project) script(script string) {
	p.write("../home/agent.sh", "echo >>~/starts\ngate() { until [ -e ~/go ]; do sleep 0.01; done; }\n"+script)
}

func (p *project) noted(name string) string { return p.read("../home/" + name) }
func (p *project) openGate()                { p.write("../home/go", "") }

func (p *project) wantCount(text, part string, n int) {
	p.t.Helper()
	if got := strings.Count(text, part); got != n {
		p.t.Fatalf("%q occurs %d times, not %d, in:\n%.3000s", part, got, n, text)
	}
}

func (p *project) wantStarts(n int) { p.t.Helper(); p.wantCount(p.noted("starts"), "\n", n) }

func (p *project) wantFailure(r reply, code string, words ...string) {
	p.t.Helper()
	for _, word := range append(words, "") {
		if r.get("error.code") != code || !strings.Contains(r.get("error.message")+r.get("error.hint"), word) {
			p.t.Fatalf("want %s with %q, got exit %d: %v", code, word, r.exit, r.fields)
		}
	}
}

// wantCommitted checks that HEAD has a document as it is, and that the text is in it once.
func (p *project) wantCommitted(text string) {
	p.t.Helper()
	p.wantCount(p.git("show", "HEAD:doc.md"), text, 1)
	if status := p.git("status", "--porcelain"); status != "" {
		p.t.Fatalf("git status:\n%s\n%s", status, p.git("diff"))
	}
}

// A follower is a command that is still running. It prints to files, which can be read meanwhile.
type follower struct {
	*exec.Cmd
	out, errs *os.File
}

func (p *project) follow(args ...string) follower {
	f := follower{Cmd: p.command("docsync", args...)}
	f.out, _ = os.CreateTemp(p.home, "out")
	f.errs, _ = os.CreateTemp(p.home, "errs")
	f.Stdout, f.Stderr = f.out, f.errs
	if err := f.Start(); err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(func() { _, _, _, _ = f.Process.Kill(), f.Wait(), f.out.Close(), f.errs.Close() })
	return f
}

func (f follower) printed() string {
	out, _ := os.ReadFile(f.out.Name())
	errs, _ := os.ReadFile(f.errs.Name())
	return string(out) + string(errs)
}

func (f follower) result() (r reply) {
	_ = f.Wait()
	out, _ := os.ReadFile(f.out.Name())
	_ = json.NewDecoder(bytes.NewReader(out)).Decode(&r.fields)
	r.exit = f.ProcessState.ExitCode()
	return r
}

func (p *project) awaitText(get func() string, text string) {
	p.t.Helper()
	if !eventually(func() bool { return strings.Contains(get(), text) }) {
		p.t.Fatalf("gave up waiting for %q in:\n%s", text, get())
	}
}

func (p *project) awaitStatus(field, value string) reply {
	p.t.Helper()
	var r reply
	p.await(field+" is "+value, func() bool {
		r = p.try("", "status", "doc.md")
		return r.get("documents.0."+field) == value
	})
	return r
}

// holdAlive begins a script that leaves a child behind, and whose processes watchProcesses can see.
const holdAlive = "exec 9>~/alive; sleep 600 >/dev/null 2>&1 & "

// watchProcesses returns a check that the agent and all its children have ended. They hold a named pipe open.
func (p *project) watchProcesses() (wantAllGone func()) {
	pipe := filepath.Join(p.home, "alive")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		p.t.Fatal(err)
	}
	var gone atomic.Bool
	go func() { gone.Store(exec.CommandContext(p.t.Context(), "cat", pipe).Run() == nil) }()
	return func() { p.t.Helper(); p.await("no process is left", gone.Load) }
}

// putOnPath gives the commands that follow a shell script under a program's name.
func (p *project) putOnPath(name, script string) {
	// A file that is open for writing while another test forks cannot be run, so a process of its own writes it.
	if err := p.command("sh", "-c", `mkdir -p ~/bin; printf '#!/bin/sh\n%s\n' "$0" >~/bin/$1; chmod +x ~/bin/$1`, script, name).Run(); err != nil {
		p.t.Fatal(err)
	}
	p.env = append(p.env, "PATH="+filepath.Join(p.home, "bin")+":"+os.Getenv("PATH"))
}
