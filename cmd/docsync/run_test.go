//go:build unix

package main

import (
	"os"
	"strings"
	"testing"
)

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
		"hangs":          {`echo Half.; trap '' TERM; sleep 600`, "timeout = '2s'", "agent_timeout", "Half."},
		"dies":           {"printf 'Half.\\n```\\ncode'; kill -9 $$", "", "agent_failed", "code\n```"},
		"says nothing":   {`echo ' '`, "", "empty_response", ""},
		"only a heading": {`printf '### Re: why\n\n<!-- later -->\n'`, "", "empty_response", ""},
		"floods":         {`echo Half.; yes "$(printf %0999d 0)"`, "", "too_large", "Half."},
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

func TestAKeyStartsNoSecondAgentAfterAKill(t *testing.T) {
	t.Parallel()
	p := withAgent(t, "command", "echo Half.; gate; echo Whole.")
	run := []string{"run", "doc.md", "--idempotency-key", "k"}
	for starts, verdict := range []string{"--retry", "--landed"} {
		f := p.follow(run...)
		p.awaitText(f.printed, "Half.")
		p.kill()
		f.result()
		p.wantFailure(p.try("", run...), "outcome_unknown", "--retry")
		p.wantStarts(starts + 1)
		p.wantCount(p.must("", "recover").get("unknown.0.phase"), "agent", 1)
		p.must("", "recover", "--outcome", "k", verdict)
	}
	p.must("", run...)
	p.wantStarts(2)
	p.openGate()
	p.must("", "retry", "doc.md")
	p.wantCommitted("Whole.")
}

func TestAPaneThatClosesEndsItsTurn(t *testing.T) {
	t.Parallel()
	for _, end := range []string{"kill-pane", "kill-server"} {
		s := withPane(t)
		s.run("new-session", "-d", "-s", "other", "cat")
		s.loseReply("enter")
		run := []string{"run", "doc.md", "--idempotency-key", "k"}
		if key := s.wantUnknown(s.try("", run...), "enter"); key != "k" {
			t.Fatal("the key is", key)
		}
		f := s.follow(append(run, "--json")...)
		s.awaitStatus("activity", "waiting for the agent in pane %0")
		s.run(map[string][]string{"kill-pane": {end, "-t", "%0"}, "kill-server": {end}}[end]...)
		s.wantFailure(f.result(), "no_pane", "was closed")
		s.wantCount(s.must("", "diff", "doc.md").get("prompts"), "Why?", 1)
	}
}

func TestATurnKeepsItsPaneAcrossDaemons(t *testing.T) {
	t.Parallel()
	s := withPane(t)
	run := []string{"run", "doc.md", "--idempotency-key", "k", "--json"}
	restart := func() {
		f := s.follow(run...)
		s.awaitStatus("activity", "waiting for the agent in pane %0")
		s.kill()
		f.result()
	}
	restart()
	s.run("split-window", "-b", recorder) // the name in the settings now means this one
	s.awaitText(s.screen, "ready")
	restart()
	s.run("kill-pane", "-t", "%0")
	s.wantFailure(s.try("", run...), "no_pane", "was closed")
	if got := s.received(); got != "" {
		t.Errorf("the new pane got %q", got)
	}
}

func TestAPaneIsToldOnceUnderAnyName(t *testing.T) {
	t.Parallel()
	s := withPane(t)
	f := s.follow("run", "doc.md")
	s.awaitText(f.printed, "waiting for the agent")
	s.must("", "stop")
	if err := os.Rename(s.dir+"/doc.md", s.dir+"/moved.md"); err != nil {
		t.Fatal(err)
	}
	f = s.follow("run", "moved.md")
	s.awaitText(f.printed, "waiting for the agent")
	s.wantCount(s.screen(), "Please take", 1)
}
