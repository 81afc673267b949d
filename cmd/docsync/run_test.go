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

func TestAFullDiskInMidStreamWedgesNothing(t *testing.T) {
	t.Parallel()
	p := withAgent(t, "command", "echo Half.; gate; printf Whole.")
	f := p.follow("run", "doc.md", "--json")
	p.awaitStatus("state", "captured")
	p.inject("full 2 store") // The first is of what the turn changed.
	p.openGate()
	r := f.result()
	p.wantFailure(r, "failed", "the response is kept in")
	_, file, _ := strings.Cut(r.get("error.message"), "kept in ")
	kept, _ := os.ReadFile(file)
	p.wantCount(string(kept), "Half.\nWhole.", 1)
	p.must("", "run", "doc.md")
	p.wantCommitted("Whole.")
}

func TestAnAgentThatRespondsByItselfAnswersOnce(t *testing.T) {
	t.Parallel()
	p := withAgent(t, "command", "echo By itself. | docsync respond doc.md >/dev/null; echo Done.")
	p.must("", "run", "doc.md")
	p.wantCommitted("By itself.")
	p.wantCount(p.read("doc.md"), "Done.", 0)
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
	s.Run("split-window", "-b", recorder) // the name in the settings now means this one
	s.awaitText(s.Screen, "ready")
	restart()
	s.Run("kill-pane", "-t", "%0")
	s.wantFailure(s.try("", run...), "no_pane", "was closed")
	if got := s.Received(); got != "" {
		t.Errorf("the new pane got %q", got)
	}
}
