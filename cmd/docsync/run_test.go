//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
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

// killAtEachStep plays a test once for each durable step. The test calls arm
// where the count begins, and what that returns where it ends.
func killAtEachStep(t *testing.T, least int, play func(t *testing.T, arm func(*project) (fired func() string))) {
	var step, kills atomic.Int64
	var past atomic.Bool
	var workers sync.WaitGroup
	for range 4 {
		workers.Go(func() {
			for !past.Load() {
				n, where := step.Add(1), ""
				t.Run(fmt.Sprint(n), func(t *testing.T) {
					play(t, func(p *project) func() string {
						fired := p.inject(fmt.Sprint("kill ", n))
						return func() string { where = fired(); t.Log("killed", where); return where }
					})
				})
				if where == "" {
					past.Store(true)
				} else {
					kills.Add(1)
				}
			}
		})
	}
	if workers.Wait(); int(kills.Load()) < least && !t.Failed() {
		t.Errorf("only %d steps were met", kills.Load())
	}
}

func TestRunStreamsToTheTerminalAndWritesOnce(t *testing.T) {
	t.Parallel()
	p := withAgent(t, "command", `printf '### Re: why\n\nFirst \033[31mline\377.\n'; gate; echo Second.`)
	before := p.read("doc.md")
	first := p.follow("run", "doc.md")
	p.awaitText(first.printed, "First line\uFFFD.\n")
	p.awaitStatus("state", "captured")
	second := p.follow("run", "doc.md")
	p.awaitText(second.printed, "First line")
	p.wantFailure(p.try("", "retry", "doc.md"), "held", "an agent is answering")
	if p.read("doc.md") != before {
		t.Fatal("the file was written in mid-stream")
	}
	fired := p.inject("kill 2 swap")
	p.openGate()
	if first.result().exit != 0 || second.result().exit != 0 || fired() != "" {
		t.Fatalf("%s\n%s", first.printed(), second.printed())
	}
	p.wantStarts(1)
	p.wantCommitted("First line\uFFFD.\nSecond.\n")
}

func TestDocumentsRunSideBySide(t *testing.T) {
	t.Parallel()
	p := withAgent(t, "command", `until [ $(wc -l <~/starts) -eq 2 ]; do sleep 0.01; done; echo Both.`)
	p.write("other.md", conversation("And this?"))
	other := p.follow("run", "other.md", "--json")
	if p.must("", "run", "doc.md"); other.result().exit != 0 {
		t.Fatal(other.printed())
	}
	p.wantCommitted("Both.")
}

func TestAgentsThatFail(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ script, setting, code, stays string }{
		"hangs":        {`echo Half.; trap '' TERM; sleep 600`, "timeout = '2s'", "agent_timeout", "Half."},
		"dies":         {"printf 'Half.\\n```\\ncode'; kill -9 $$", "", "agent_failed", "code\n```"},
		"says nothing": {`echo ' '`, "", "empty_response", ""},
		"floods":       {`echo Half.; yes "$(printf %0999d 0)"`, "", "too_large", "Half."},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := withAgent(t, "command", holdAlive+"echo out of luck >&2; "+c.script, c.setting)
			p.write("doc.md", strings.Repeat("More than a pipe holds, and never read.\n", 5000)+conversation("Why?"))
			wantAllGone := p.watchProcesses()
			p.wantFailure(p.try("", "run", "doc.md"), c.code, "out of luck")
			wantAllGone()
			if c.stays != "" {
				p.wantCount(p.read("doc.md"), c.stays, 1)
				p.wantCount(p.read("doc.md"), "cut short", 1)
			}
			p.script("echo Whole.")
			p.wantCount(p.must("", "diff", "doc.md").get("prompts"), "Why?", 1)
			if c.stays != "" {
				p.must("", "retry", "doc.md")
				p.wantCommitted("Whole.")
				p.wantCount(p.read("doc.md"), c.stays, 0)
			}
		})
	}
}

func TestEachWayToEndATurnEndsTheAgent(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		end  func(*project, follower)
		code string
	}{
		"Ctrl-C":  {func(_ *project, f follower) { _ = f.Process.Signal(os.Interrupt) }, "cancelled"},
		"cancel":  {func(p *project, _ follower) { p.must("", "cancel", "doc.md") }, "cancelled"},
		"stop":    {func(p *project, _ follower) { p.must("", "stop") }, "agent_failed"},
		"kill -9": {func(p *project, _ follower) { p.kill() }, "held"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := withAgent(t, "command", holdAlive+"echo Half.; sleep 600")
			wantAllGone := p.watchProcesses()
			f := p.follow("run", "doc.md", "--json")
			p.awaitStatus("state", "captured")
			c.end(p, f)
			p.wantFailure(f.result(), c.code)
			wantAllGone()
			p.script("echo Whole.")
			p.must("", "run", "doc.md")
			p.wantCommitted("Whole.")
			p.wantCount(p.read("doc.md"), "❯ Why?", 1)
		})
	}
}

func TestATurnOutlivesItsClient(t *testing.T) {
	t.Parallel()
	p := withAgent(t, "command", "echo Half.; gate; echo Whole.")
	f := p.follow("run", "doc.md", "--idempotency-key", "k")
	p.awaitText(f.printed, "Half.")
	_ = f.Process.Kill()
	f.result()
	p.openGate()
	p.awaitText(func() string { return p.git("log", "--all", "--oneline") }, "docsync(doc.md)")
	if r := p.must("", "run", "doc.md", "--idempotency-key", "k"); r.get("commit") == "" {
		t.Fatal(r.fields)
	}
	p.wantStarts(1)
	p.wantCommitted("Half.\nWhole.")
}

func TestADoubleClickStartsOneAgent(t *testing.T) {
	t.Parallel()
	p := withAgent(t, "command", "echo Bad.")
	p.must("", "run", "doc.md")
	p.script("echo Better.; gate")
	first, second := p.follow("retry", "doc.md"), p.follow("retry", "doc.md")
	p.awaitText(first.printed, "Better.")
	p.awaitText(second.printed, "Better.")
	if p.openGate(); first.result().exit+second.result().exit != 0 {
		t.Fatal(first.printed(), second.printed())
	}
	p.wantStarts(2)
	p.wantCommitted("Better.")
}

func TestAFullDiskInMidStreamWedgesNothing(t *testing.T) {
	t.Parallel()
	p := withAgent(t, "command", "echo Half.; gate; printf Whole.")
	f := p.follow("run", "doc.md", "--json")
	p.awaitStatus("state", "captured")
	p.inject("full 1 store")
	p.openGate()
	r := f.result()
	p.wantFailure(r, "failed", "the response is kept in")
	_, file, _ := strings.Cut(r.get("error.message"), "kept in ")
	kept, _ := os.ReadFile(file)
	p.wantCount(string(kept), "Half.\nWhole.", 1)
	p.must("", "run", "doc.md")
	p.wantCommitted("Whole.")
}

func TestAgentsThatMeddle(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ deed, drift string }{
		"edit the document": {`sed s/Idle/Busy/ doc.md >~/edited; cp ~/edited doc.md`, "+Busy."},
		"stash and pop":     {`git stash -q; echo Stashed.; git stash pop -q`, ""},
		"commit":            {`echo code >code; git add .; git commit -qm work`, ""},
		"branch and commit": {`git checkout -qb work; git commit -qam work`, ""},
		"patch":             {`docsync patch doc.md status Busy. >/dev/null`, ""},
		"run Prettier":      {`"$NPM/node_modules/.bin/prettier" --write doc.md >/dev/null`, "*"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := withAgent(t, "command", `printf '* *One*\n* two\n\n|a|b|\n|-|-|\n|long cell|x|\n'`)
			if strings.Contains(c.deed, "$NPM") {
				p.env = append(p.env, "NPM="+npmFolder(t))
			}
			p.must("", "run", "doc.md")
			p.ask("doc.md", "And *then*?  ")
			p.script("echo Before.; gate; " + c.deed + "; echo After.")
			f := p.follow("run", "doc.md", "--json")
			p.awaitStatus("state", "captured")
			if p.openGate(); f.result().exit != 0 {
				t.Fatal(f.printed())
			}
			for _, text := range []string{p.read("doc.md"), p.git("show", "HEAD:doc.md")} {
				_, rest, _ := strings.Cut(text, "❯ And ")
				p.wantCount(rest, "Before.", 1)
				p.wantCount(rest, "After.", 1)
			}
			if c.drift == "" {
				p.wantCommitted("After.")
			}
			if next := p.must("", "diff", "doc.md"); next.get("prompts") != "[]" || c.drift == "+Busy." != (next.get("no_changes") == "false") {
				t.Fatalf("%v\n%s", next.fields, p.read("doc.md"))
			}
		})
	}
}

func TestAnAgentThatRespondsByItselfAnswersOnce(t *testing.T) {
	t.Parallel()
	p := withAgent(t, "command", "echo By itself. | docsync respond doc.md >/dev/null; echo Done.")
	p.must("", "run", "doc.md")
	p.wantCommitted("By itself.")
	p.wantCount(p.read("doc.md"), "Done.", 0)
}

func TestARefusedCommitIsTriedOnce(t *testing.T) {
	t.Parallel()
	p := withAgent(t, "command", "echo One.")
	p.write(".git/docsync/config.toml", "commit_check = 'test ! -e ~/asked || exit 0; touch ~/asked; exit 1'")
	p.wantFailure(p.try("", "run", "doc.md"), "commit_check_failed", "do not answer again")
}

func TestWatchRunWaitsForGitAndShowsARequest(t *testing.T) {
	t.Parallel()
	p := withAgent(t, "acp", acpScript)
	f := p.follow("watch", "--run")
	p.awaitText(f.printed, "ready")

	// A long checkout: the file is there well before the index.
	p.write(".git/index.lock", "")
	p.write("checked-out.md", conversation("Theirs /send"))
	p.ask("doc.md", "Ask first /send")
	p.awaitText(f.printed, "changed doc.md")
	<-time.After(time.Second) // git holds its lock for longer than a save takes to settle
	add := p.command("git", "add", "checked-out.md")
	add.Env = append(slices.Clone(add.Env), "GIT_INDEX_FILE=.git/next")
	if err := errors.Join(add.Run(), os.Rename(p.dir+"/.git/next", p.dir+"/.git/index"), os.Remove(p.dir+"/.git/index.lock")); err != nil {
		t.Fatal(err)
	}
	for _, step := range []string{"Step 1", "Step 2"} {
		p.awaitText(f.printed, "the agent asks: "+step)
		p.must("", "approve", "doc.md")
	}
	p.awaitText(f.printed, "answered")
	p.wantStarts(1)
}

func TestAStashHoldsTheAnswerUntilItIsPopped(t *testing.T) {
	t.Parallel()
	p := withAgent(t, "command", "echo One.")
	p.must("", "run", "doc.md")
	p.ask("doc.md", "And then?")
	p.script("echo Two.; git stash -q")
	p.wantFailure(p.try("", "run", "doc.md", "--wait", "0s"), "held", "git stash pop")
	p.wantFailure(p.try("", "run", "doc.md", "--wait", "0s"), "held", "git stash pop")
	p.git("stash", "pop")
	p.awaitStatus("state", "idle")
	p.wantStarts(2)
	p.wantCommitted("Two.")
}

// acpScript is an ACP agent that can resume, and asks before it acts if a prompt says "Ask".
// It notes its calls in ~/calls, its last prompt in ~/prompt, and the options chosen in ~/chosen.
const acpScript = `
send() { printf '{"jsonrpc":"2.0",%s}\n' "$1"; }
say() { send '"method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"'"$1"'"}}}'; }
while read -r line; do
	id=${line#*\"id\":}; id=${id%%[,\}]*}; result='{}'
	case $line in
	*'"initialize"'*) result='{"protocolVersion":1,"agentCapabilities":{"loadSession":true}}' ;;
	*'"session/new"'*) echo new >~/calls; result='{"sessionId":"s"}' ;;
	*'"session/load"'*) echo load >~/calls ;;
	*'"session/prompt"'*)
		printf %s "$line" >~/prompt
		case $line in *Ask*) for n in 1 2; do
			say 'Narration.\n'
			send '"id":"q'$n'","method":"session/request_permission","params":{"sessionId":"s","toolCall":{"toolCallId":"1","title":"Step '$n'","rawInput":{"command":"make clean"}},"options":[{"optionId":"-y","name":"Yes","kind":"allow_once"},{"optionId":"no","name":"No","kind":"reject_once"}]}'
			read -r line || exit; echo "$line" >>~/chosen
		done esac
		say "Answer $(($(wc -l <~/starts))).\\n"; result='{"stopReason":"end_turn"}' ;;
	esac
	send '"id":'$id',"result":'$result
done`

func TestAnAgentResumesOnlyItsOwnSnapshot(t *testing.T) {
	t.Parallel()
	p := withAgent(t, "acp", acpScript, "[agents.other]", "command = ['echo', 'Other.']")
	p.write("doc.md", "Background.\n\n<!-- aside -->\n\n"+conversation("Why?"))
	questions := 0
	turn := func(want string, args ...string) {
		t.Helper()
		if questions++; args[0] == "run" {
			p.ask("doc.md", fmt.Sprintf("Question %d?", questions))
		}
		p.must("", append(args, "doc.md")...)
		if whole := strings.Contains(p.noted("prompt"), "The document:"); p.noted("calls") != want+"\n" || whole != (want == "new") {
			t.Fatalf("turn %d: want %s, got %s%s", questions, want, p.noted("calls"), p.noted("prompt"))
		}
		p.wantCount(p.noted("prompt"), "aside", 0)
	}
	turn("new", "run")
	turn("load", "run")
	p.must("", "stop")
	turn("load", "run")
	turn("new", "run", "--fresh")
	turn("new", "retry")
	turn("load", "run")
	p.write("doc.md", strings.Replace(p.read("doc.md"), "### Re: Question 2?\n\nAnswer 2.\n", "", 1))
	turn("new", "run")
	p.ask("doc.md", "Anyone else?")
	p.must("", "run", "doc.md", "--agent", "other")
	turn("new", "run")
	p.git("reset", "-q", "--hard", "HEAD~1")
	turn("new", "run")
}

func TestApprove(t *testing.T) {
	t.Parallel()
	p := withAgent(t, "acp", acpScript)
	p.ask("doc.md", "Ask first.")
	p.wantFailure(p.try("", "approve", "doc.md"), "no_request")
	f := p.follow("run", "doc.md")
	p.awaitText(f.printed, "2. No: ")
	p.wantCount(f.printed(), "make clean", 1)
	p.wantFailure(p.try("", "approve", "doc.md", "--option", "maybe"), "bad_request")

	// The line that is shown works, and answers only its own request.
	_, line, _ := strings.Cut(f.printed(), "1. Yes: ")
	line, _, _ = strings.Cut(line, "\n")
	if out, err := p.command("sh", "-c", line).CombinedOutput(); err != nil {
		t.Fatalf("%s: %s", line, out)
	}
	p.awaitStatus("permission.title", "Step 2")
	if p.command("sh", "-c", line).Run() == nil {
		t.Fatal("the same line granted a later request")
	}
	if p.must("", "approve", "doc.md", "--deny"); f.result().exit != 0 {
		t.Fatal(f.printed())
	}
	p.wantCount(p.noted("chosen"), `"-y"`, 1)
	p.wantCount(p.noted("chosen"), `"no"`, 1)
	p.wantCommitted("Answer 1.")
	p.wantCount(p.read("doc.md"), "Narration", 0)
}

func TestRunAndRetrySurviveAKillAtEachStep(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"run", "retry"} {
		t.Run(command, func(t *testing.T) {
			killAtEachStep(t, 12, func(t *testing.T, arm func(*project) func() string) {
				p := withAgent(t, "command", "printf Wanted.")
				p.turn("doc.md", "Earlier.")
				if p.ask("doc.md", "And then?"); command == "retry" {
					p.turn("doc.md", "Bad.")
				}
				fired := arm(p)
				p.try("", command, "doc.md", "--idempotency-key", "k")
				fired()
				stored := strings.Contains(p.read("doc.md"), "Wanted.")
				if r := p.must("", command, "doc.md", "--idempotency-key", "k"); r.get("commit") == "" {
					t.Fatal(r.fields)
				}
				if stored {
					p.wantStarts(1)
				}
				p.wantCommitted("Wanted.")
				for text, n := range map[string]int{"Earlier.": 1, "And then?\n\n### Re": 1, "Bad.": 0, "### Re:": 2} {
					p.wantCount(p.read("doc.md"), text, n)
				}
				p.wantCount(p.git("log", "--oneline"), "\n", map[string]int{"run": 2, "retry": 3}[command])
			})
		})
	}
}

func TestApproveSurvivesAKillAtEachStep(t *testing.T) {
	t.Parallel()
	killAtEachStep(t, 4, func(t *testing.T, arm func(*project) func() string) {
		p := withAgent(t, "acp", strings.Replace(acpScript, "say 'Narration.\\n'", "", 1))
		p.ask("doc.md", "Ask first.")
		p.follow("run", "doc.md")
		p.awaitStatus("permission.title", "Step 1")
		fired := arm(p)
		p.try("", "approve", "doc.md", "--idempotency-key", "k")
		fired()
		switch r := p.try("", "approve", "doc.md", "--idempotency-key", "k"); r.get("error.code") {
		case "":
			p.wantCount(r.get("message"), "Step 1: Yes", 1)
		case "outcome_unknown":
			p.wantCount(p.must("", "recover").get("unknown.0.phase"), "approve", 1)
			p.must("", "recover", "--outcome", "k", "--landed")
			p.must("", "approve", "doc.md", "--idempotency-key", "k")
		default:
			p.wantFailure(r, "no_request")
			p.wantCount(p.noted("chosen"), "-y", 0)
		}
		p.wantCount(p.noted("chosen"), `"q2"`, 0)
	})
}
