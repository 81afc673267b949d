package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"docsync/ipc"
)

// A trial is a command that changes something, with what must be true after it, however it was interrupted.
type trial struct {
	prepare func(p *project)
	stdin   string
	args    []string
	once    []string // lines of the file
	commits int      // more than before
	state   string
}

func openTurn(p *project) {
	p.ask("doc.md", "second")
	p.must("", "preflight", "doc.md")
	p.ask("doc.md", "typed")
}

func doublePrompt(p *project) {
	p.write("doc.md", strings.Replace(p.read("doc.md"), "❯ first\n", "❯ first\nfirst\n", 1))
}

var trials = map[string]trial{
	"preflight": {func(p *project) { doublePrompt(p); p.ask("doc.md", "second") }, "", []string{"preflight"}, []string{"second"}, 0, "open"},
	"respond":   {openTurn, "Two.\n<!-- patch:status -->\nBusy.", []string{"respond"}, []string{"❯ second", "Two.", "Busy.", "typed"}, 1, "idle"},
	"stream":    {openTurn, "Two.\nEnd.", []string{"respond", "--stream"}, []string{"Two.", "End.", "typed"}, 1, "idle"},
	"patch":     {func(*project) {}, "", []string{"patch", "status", "more", "--mode", "append"}, []string{"more"}, 0, "idle"},
	"repair":    {doublePrompt, "", []string{"repair"}, nil, 0, "idle"},
	"forget":    {func(*project) {}, "", []string{"forget"}, nil, 0, "idle"},
	"commit": {func(p *project) {
		openTurn(p)
		p.must("Two.", "respond", "doc.md", "--no-commit")
		doublePrompt(p)
	}, "", []string{"commit"}, []string{"Two.", "typed"}, 1, "idle"},
	"cancel": {func(p *project) {
		openTurn(p)
		stream := p.command("docsync", "respond", "doc.md", "--stream")
		input, _ := stream.StdinPipe()
		_ = stream.Start()
		fmt.Fprintln(input, "Half.")
		p.await("it has streamed", func() bool { return strings.Contains(p.read("doc.md"), "Half.") })
		_ = stream.Process.Kill()
		_ = stream.Wait()
	}, "", []string{"cancel"}, []string{"Half.", "typed"}, 0, "idle"},
	"recover": {func(p *project) { p.write("doc.md", conversation("first\ntyped")) }, "", []string{"recover"}, []string{"typed"}, 0, "idle"},
}

// TestInterruptedAtEveryDurableStep kills the daemon, or fills the disk, at each step in turn, and then retries.
func TestInterruptedAtEveryDurableStep(t *testing.T) {
	for name, trial := range trials {
		for _, how := range []string{"kill", "full"} {
			if testing.Short() && how == "full" && name != "respond" {
				continue
			}
			t.Run(name+"/"+how, func(t *testing.T) {
				t.Parallel()
				steps, p := 1, newProject(t)
				for trial.interrupt(p, fmt.Sprint(how, " ", steps)) {
					steps++
				}
				if steps < 3 {
					t.Errorf("only %d steps were found", steps-1)
				}
				p.git("fsck", "--strict")
			})
		}
	}
}

// interrupt reports whether the fault struck.
func (c trial) interrupt(p *project, fault string) bool {
	p.must("", "forget", "doc.md")
	p.git("update-ref", "-d", "HEAD")
	p.write("doc.md", conversation("first"))
	p.turn("doc.md", "One.")
	c.prepare(p)
	args := append([]string{c.args[0], "doc.md", "--idempotency-key", fault}, c.args[1:]...)
	fired := p.inject(fault)
	p.try(c.stdin, args...)
	where := fired()
	if r := p.try(c.stdin, args...); r.exit != 0 {
		p.t.Fatalf("%s %s: %v", fault, where, r.fields)
	}
	p.t.Log(fault, where)
	p.expectOnce(p.read("doc.md"), append(c.once, "❯ first", "One.")...)
	if strings.Contains(p.read("doc.md"), "\nfirst\n") || p.committed("typed") || p.git("rev-list", "--count", "HEAD") != fmt.Sprintln(1+c.commits) {
		p.t.Fatalf("%s\n%s", p.read("doc.md"), p.git("log", "-p"))
	}
	if state, stray := p.must("", "status", "doc.md").get("documents.0.state"), p.git("ls-files", "--others"); state != c.state || stray != "" {
		p.t.Fatalf("the document is %s, beside %q", state, stray)
	}
	return where != ""
}

// After a crash, a text that has neither all nor none of a write cannot say whether it landed.
func TestUnknownOutcomeIsSettledByThePerson(t *testing.T) {
	t.Parallel()
	for verdict, want := range map[string]int{"--landed": 1, "--retry": 2} {
		p := newProject(t)
		p.write("doc.md", conversation("first"))
		p.inject("kill 1 synced")
		conn, _ := ipc.Dial(context.Background(), p.endpoint(), nil) // the command would ask the next daemon at once
		_ = conn.Call(context.Background(), "doc/patch", ipc.Params{Path: "doc.md", Component: "status", Text: "a\nb", Mode: "append", IdempotencyKey: "k"}, nil)
		patch := []string{"patch", "doc.md", "status", "a\nb", "--mode", "append", "--idempotency-key", "k"}
		p.write("doc.md", strings.Replace(p.read("doc.md"), "\nb\n", "\n", 1))
		if r := p.try("", patch...); r.exit != refused || r.get("error.code") != "outcome_unknown" {
			t.Fatal(r.fields)
		}
		p.must("", "recover", "--outcome", p.must("", "recover").get("unknown.0.key"), verdict)
		if p.must("", patch...); strings.Count(p.read("doc.md"), "\na\n")+strings.Count(p.read("doc.md"), "\na\na\n") != want {
			t.Errorf("%s:\n%s", verdict, p.read("doc.md"))
		}
	}
}

func TestCorruptStoreIsSetAside(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]func([]byte){"header": func(b []byte) { copy(b, "garbage") }, "pages": func(b []byte) { clear(b[len(b)/3:]) }} {
		p := newProject(t)
		p.write("doc.md", conversation("first"))
		p.turn("doc.md", "One.")
		p.must("", "stop")
		store := []byte(p.read(".git/docsync/store.db"))
		damage(store)
		p.write(".git/docsync/store.db", string(store))
		p.ask("doc.md", "second")
		r := p.must("", "preflight", "doc.md")
		aside, _ := filepath.Glob(filepath.Join(p.dir, ".git/docsync/store.db.corrupt-*"))
		if r.get("prompts.0.text") != "second" || r.get("warnings.0.code") != "store_set_aside" || len(aside) == 0 {
			t.Errorf("%s: %v", name, r.fields)
		}
		p.must("Two.", "respond", "doc.md")
	}
}

func TestReadOnlyFolderHoldsTheWrite(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("notes/doc.md", conversation("first"))
	if os.Getuid() == 0 { // root ignores permissions unless it gives that power up
		serve := p.command("setpriv", "--bounding-set", "-dac_override", "docsync", "serve")
		if err := serve.Start(); err != nil {
			t.Fatal(err)
		}
		defer serve.Wait() //nolint:errcheck // it is stopped below
		defer p.try("", "stop")
		p.await("it listens", func() bool { return p.read(".git/docsync/endpoint.json") != "" })
	}
	p.must("", "preflight", "notes/doc.md")
	_ = os.Chmod(filepath.Join(p.dir, "notes"), 0o500)
	r := p.try("One.", "respond", "notes/doc.md", "--wait", "0s")
	if _ = os.Chmod(filepath.Join(p.dir, "notes"), 0o700); r.exit != held || !strings.Contains(r.get("error.message"), "permission denied") {
		t.Fatal(r.fields)
	}
	p.must("One.", "respond", "notes/doc.md")
	p.expectOnce(p.git("show", "HEAD:notes/doc.md"), "One.")
}
