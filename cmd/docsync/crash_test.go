//go:build unix

package main

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"docsync/ipc"
)

// A trial is a command that changes something, in a project that is ready for it.
type trial struct {
	stdin string
	args  []string
	// rested, if set, reports whether the work that goes on after the command has ended.
	rested func() bool
	// landed, if set, is the person looking into an unknown outcome. Otherwise they have it tried again.
	landed func(unknown reply) bool
	// check takes the last reply, and says what must be true however the command was interrupted.
	check func(reply)
}

// onDocument is a trial that follows one answered turn. It leaves some lines in the file once, and makes so many commits.
func onDocument(prepare func(*project), stdin, command, state string, commits int, once ...string) func(*project) trial {
	return func(p *project) trial {
		p.write("doc.md", conversation("first"))
		p.turn("doc.md", "One.")
		prepare(p)
		return trial{stdin: stdin, args: slices.Insert(strings.Fields(command), 1, "doc.md"), check: func(r reply) {
			p.wantFailure(r, "")
			p.expectOnce(p.read("doc.md"), append(once, "❯ first", "One.")...)
			p.wantCount(p.read("doc.md"), "\n_a · ", strings.Count(p.read("doc.md"), "Answer.")) // Only the agent's response has a byline.
			if text := p.read("doc.md"); strings.Contains(text, "\nfirst\n") || strings.Contains(text, "Bad.") || p.committed("typed") || p.git("rev-list", "--count", "HEAD") != fmt.Sprintln(1+commits) {
				p.t.Fatalf("%s\n%s", text, p.git("log", "-p"))
			}
			if now, stray := p.must("", "status", "doc.md").get("documents.0.state"), p.git("ls-files", "--others"); now != state || stray != "" {
				p.t.Fatalf("the document is %s, beside %q", now, stray)
			}
		}}
	}
}

func openTurn(p *project) {
	p.ask("doc.md", "second")
	p.must("", "preflight", "doc.md")
	p.ask("doc.md", "typed")
}

func doublePrompt(p *project) {
	p.write("doc.md", strings.Replace(p.read("doc.md"), "❯ first\n", "❯ first\nfirst\n", 1))
}

// Each trial is given a project whose agent says "Answer.".
var trials = map[string]func(*project) trial{
	"preflight":     onDocument(func(p *project) { doublePrompt(p); p.ask("doc.md", "second") }, "", "preflight", "open", 0, "second"),
	"respond":       onDocument(openTurn, "Two.\n<!-- patch:status -->\nBusy.", "respond", "idle", 1, "❯ second", "Two.", "Busy.", "typed"),
	"stream":        onDocument(openTurn, "Two.\nEnd.", "respond --stream", "idle", 1, "Two.", "End.", "typed"),
	"patch":         onDocument(func(*project) {}, "", "patch status more --mode append", "idle", 0, "more"),
	"repair":        onDocument(doublePrompt, "", "repair", "idle", 0),
	"forget":        onDocument(func(*project) {}, "", "forget", "idle", 0),
	"recover":       onDocument(func(p *project) { p.write("doc.md", conversation("first\ntyped")) }, "", "recover", "idle", 0, "typed"),
	"run":           onDocument(func(p *project) { p.ask("doc.md", "second") }, "", "run", "idle", 1, "❯ second", "Answer."),
	"retry":         onDocument(func(p *project) { p.ask("doc.md", "second"); p.turn("doc.md", "Bad.") }, "", "retry", "idle", 2, "❯ second", "Answer."),
	"compact":       compacting(true),
	"compact again": compacting(false),
	"fork":          forking,
	"commit": onDocument(func(p *project) {
		openTurn(p)
		p.must("Two.", "respond", "doc.md", "--no-commit")
		doublePrompt(p)
	}, "", "commit", "idle", 1, "Two.", "typed"),
	"cancel": onDocument(func(p *project) {
		openTurn(p)
		stream := p.command("docsync", "respond", "doc.md", "--stream")
		input, _ := stream.StdinPipe()
		_ = stream.Start()
		fmt.Fprintln(input, "Half.")
		p.await("it has streamed", func() bool { return strings.Contains(p.read("doc.md"), "Half.") })
		_ = stream.Process.Kill()
		_ = stream.Wait()
	}, "", "cancel", "idle", 0, "Half.", "typed"),

	// The first daemon to reach a step is struck, so this is also what a new work tree's daemon goes through.
	"new": func(p *project) trial {
		p.git("clean", "-f")
		return trial{args: []string{"new", "doc.md", "--agent", "a", "--prompt", "Why?"}, check: func(r reply) {
			p.wantFailure(r, "")
			p.wantCommitted("Answer.")
			p.wantCount(p.read("doc.md"), "❯ Why?", 1)
			p.wantCount(p.read("doc.md"), "\n_a · ", 1)
			p.wantCount(p.git("log"), "Docsync-Agent: a\n", 1)
			p.wantCount(p.git("log", "--oneline"), "\n", 1)
		}}
	},
	"worktree": func(p *project) trial {
		p.addSetup("")
		return trial{args: creation("topic"), check: func(r reply) { p.wantFailure(r, ""); p.wantOneWorkspace() }, landed: func(r reply) bool {
			if _, n, ok := strings.Cut(r.get("error.message"), "set-up command "); ok {
				return strings.Count(p.noted("setup"), "\n") >= int(n[0]-'0')
			} else if r.get("error.phase") == "workspace" {
				p.git("worktree", "remove", "--force", "../repo.worktrees/topic")
			}
			return false
		}}
	},
	"send": func(p *project) trial {
		s := p.startTmux(recorder)
		return trial{args: []string{"send", "work", "make", "--socket", s.socket}, check: func(r reply) { p.wantFailure(r, ""); s.WantOnce("make") }}
	},
	"approve": func(p *project) trial {
		p.write(".git/docsync/config.toml", fmt.Sprintf("[agents.a]\nkind = 'acp'\ncommand = ['sh', %q]", filepath.Join(p.home, "agent.sh")))
		p.script(strings.Replace(acpScript, `say 'Narration.\n'`, "", 1))
		p.ask("doc.md", "Ask first.")
		p.follow("run", "doc.md")
		p.awaitStatus("permission.title", "Step 1")
		return trial{args: []string{"approve", "doc.md"}, landed: func(reply) bool { return true }, check: func(r reply) {
			if r.exit == 0 {
				p.wantCount(r.get("message"), "Step 1: Yes", 1)
			} else { // the agent went with its daemon
				p.wantFailure(r, "no_request")
				p.wantCount(p.noted("chosen"), "-y", 0)
			}
			p.wantCount(p.noted("chosen"), `"q2"`, 0)
		}}
	},
	"progress": func(p *project) trial { return delivering(p, "", "preflight") },
	"delivery": func(p *project) trial { return delivering(p, "One.", "respond") },
}

// delivering is a trial of one half of a turn that goes to a webhook and to Slack.
func delivering(p *project, stdin, command string) trial {
	hook := newReceiver(p.t)
	channel, setting := newSlack(p.t)
	p.write(".git/docsync/config.toml", hook.Setting+"\n"+setting)
	if command == "respond" {
		p.must("", "preflight", "doc.md")
		p.awaitStatus("deliveries", "")
	}
	return trial{stdin: stdin, args: []string{command, "doc.md"},
		rested: func() bool { return p.try("", "status").get("documents.0.deliveries") == "" },
		check: func(r reply) {
			p.wantFailure(r, "")
			p.must("One.", "respond", "doc.md")
			p.wantDelivered(channel.Thread, "Conversation in doc.md|>One.|")
			p.wantDelivered(func() string { return hook.Got("text") + hook.Got("commit") }, "One.|"+strings.TrimSpace(p.git("rev-parse", "HEAD"))+"|")
		}}
}

// A mishap is the nth of a series of faults, which ends with the first that does not strike.
type mishap struct {
	begin  func()
	struck func(failed bool) bool
	end    func()
}

// sweep plays each trial with each mishap of a series. With -short, it plays only the trials that are named.
func sweep(t *testing.T, series func(p *project, n int) mishap, quick ...string) {
	for name, prepare := range trials {
		if testing.Short() && !slices.Contains(quick, name) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for n, struck := 1, true; struck && n < 500; n++ { // the limit is for a -run that names one step
				t.Run(fmt.Sprint(n), func(t *testing.T) {
					struck = false // if it fails or skips
					p := withAgent(t, "command", "printf Answer.")
					m := series(p, n)
					if struck = prepare(p).play(p, m); !struck && n < 3 {
						t.Errorf("only %d faults struck", n-1)
					}
				})
			}
		})
	}
}

var settlement = regexp.MustCompile("`docsync recover --outcome ([^` ]+)")

// play gives the command during a mishap and again after it, doing what the hints say. It reports whether the mishap struck.
func (c trial) play(p *project, m mishap) (struck bool) {
	args := slices.Concat(c.args, []string{"--idempotency-key", "k"})
	p.endpoint()
	m.begin()
	first := p.try(c.stdin, append(args, "--wait", "0s")...)
	if c.rested != nil {
		p.await("it rests", func() bool { return m.struck(first.exit != 0) || c.rested() })
	}
	struck = m.struck(first.exit != 0)
	m.end()
	if p.t.Log(first.fields["error"]); first.exit != 0 && first.get("error.hint") == "" {
		p.t.Fatal("there is no remedy")
	}

	r, starts := p.try(c.stdin, args...), 1
	if r.get("error.code") == "outcome_unknown" {
		p.t.Log(r.fields["error"])
		key, verdict := settlement.FindStringSubmatch(r.get("error.hint"))[1], "--retry"
		p.wantCount(p.must("", "recover").get("unknown"), "key:"+key+" ", 1)
		if c.landed != nil && c.landed(r) {
			verdict = "--landed"
		}
		p.must("", "recover", "--outcome", key, verdict)
		r, starts = p.try(c.stdin, args...), 2
	}
	c.check(r)
	// An agent starts again only on the person's word.
	if n := strings.Count(p.noted("starts"), "\n"); n > starts {
		p.t.Errorf("the agent started %d times", n)
	}
	p.wantCount(p.must("", "recover").get("unknown"), "[]", 1)
	p.git("fsck", "--strict")
	return struck
}

// atEachStep is a series of the faults of injectFaults.
func atEachStep(fault string) func(*project, int) mishap {
	return func(p *project, n int) mishap {
		var fired func() string
		return mishap{
			begin:  func() { fired = p.inject(fmt.Sprint(fault, " ", n)) },
			struck: func(bool) bool { return p.noted("fault") == "" },
			end:    func() { p.t.Log(fault, fired()) },
		}
	}
}

func TestAKillAtEachDurableStep(t *testing.T) {
	t.Parallel()
	sweep(t, atEachStep("kill"), "respond", "stream", "run")
}

// One step fails and the next works, as on a disk that something else is filling and emptying.
func TestAFailureOfEachDurableStep(t *testing.T) {
	t.Parallel()
	sweep(t, atEachStep("full"), "respond")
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
