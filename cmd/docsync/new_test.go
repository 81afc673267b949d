//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func withSetup(t testing.TB, second string) *project {
	p := withAgent(t, "command", "cat >>~/prompts; pwd >~/folder; printf Answer.")
	p.addSetup(second)
	return p
}

// addSetup gives a project a commit, and two set-up commands that note their runs in ~/setup.
func (p *project) addSetup(second string) {
	p.write(".git/docsync/config.toml", fmt.Sprintf("[worktree]\nsetup = ['echo one >>~/setup', %q]", "echo two >>~/setup; "+second))
	p.git("add", ".")
	p.git("commit", "-qm", "start")
}

func creation(branch string, flags ...string) []string {
	return append([]string{"new", "plan.md", "--worktree", branch, "--agent", "a", "--prompt", "Why is the build slow?"}, flags...)
}

var keyedCreation = creation("topic", "--idempotency-key", "k")

func (p *project) wantOneWorkspace() {
	p.t.Helper()
	p.wantCount(p.git("worktree", "list"), "\n", 2)
	p.wantCount(p.noted("setup"), "one\n", 1)
	p.wantCount(p.noted("setup"), "two\n", 1)
	p.wantCount(p.git("log", "--oneline", "main..topic"), "\n", 1)
	p.wantCount(p.git("-C", "../repo.worktrees/topic", "status", "--porcelain"), "\n", 0)
	for _, text := range []string{"\n# Why is the build slow?\n", "❯ Why is the build slow?\n", "Answer."} {
		p.wantCount(p.git("show", "topic:plan.md"), text, 1)
	}
}

// atOnce runs n commands side by side, and counts their outcomes.
func (p *project) atOnce(n int, args func(i int) []string) string {
	replies := make([]reply, n)
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() { replies[i] = p.try("", args(i)...) })
	}
	all.Wait()
	counts := map[string]int{}
	for _, r := range replies {
		counts[r.get("error.code")+map[string]string{"true": "replayed", "false": "made"}[r.get("replayed")]]++
	}
	return fmt.Sprint(counts)
}

func TestTwentyEqualCreationsMakeOneOfEverything(t *testing.T) {
	t.Parallel()
	p := withSetup(t, "")
	same := func(int) []string { return keyedCreation }
	p.wantCount(p.atOnce(20, same), "map[made:1 replayed:19]", 1)
	first := p.must("", keyedCreation...)
	p.kill()
	p.must("", "stop", "../repo.worktrees/topic")
	p.wantCount(p.atOnce(20, same), "map[replayed:20]", 1)
	p.wantCount(fmt.Sprint(p.must("", keyedCreation...)), fmt.Sprint(first), 1)
	p.wantOneWorkspace()
	p.wantStarts(1)
	p.wantCount(p.noted("folder"), "repo.worktrees/topic\n", 1)

	p.wantFailure(p.try("", creation("other", "--idempotency-key", "k")...), "key_conflict")
	p.git("worktree", "remove", "../repo.worktrees/topic")
	p.wantFailure(p.try("", keyedCreation...), "gone")
}

func TestCreationsWithoutAKey(t *testing.T) {
	t.Parallel()
	p := withSetup(t, "")
	p.wantCount(p.atOnce(5, func(int) []string { return creation("topic") }), "map[already_exists:4 made:1]", 1)
	p.wantOneWorkspace()
	p.wantCount(p.must("", "recover").get("unknown"), "[]", 1)

	// Each agent waits for the other two, so they can only finish side by side.
	p.script(`until [ $(wc -l <~/starts) -eq 4 ]; do sleep 0.01; done; echo Answer.`)
	p.wantCount(p.atOnce(3, func(i int) []string { return creation(fmt.Sprint("side/", i)) }), "map[made:3]", 1)
}

func TestABadCreationMakesNothing(t *testing.T) {
	t.Parallel()
	p := withSetup(t, "")
	for _, branch := range []string{"-b", "../up", "a b"} {
		p.wantFailure(p.try("", "new", "plan.md", "--worktree="+branch, "--idempotency-key", "k"), "bad_request")
	}
	p.wantFailure(p.try("", creation("main", "--idempotency-key", "k")...), "worktree_failed")
	p.wantFailure(p.try("", creation("topic", "--idempotency-key", "k", "--agent", "nobody")...), "no_agent")
	p.wantFailure(p.try("", "new", "doc.md", "--worktree", "topic", "--idempotency-key", "k"), "already_exists")
	p.wantCount(p.git("branch"), "\n", 1)
	p.must("", keyedCreation...)
	p.wantOneWorkspace()
}

func TestAFailedFirstPromptIsRetriedInPlace(t *testing.T) {
	t.Parallel()
	p := withSetup(t, "")
	p.script("exit 1")
	r := p.try("", creation("topic")...)
	p.wantFailure(r, "agent_failed")
	p.wantCount(r.get("error.phase"), "prompt", 1)
	p.script("echo Answer.")
	p.must("", creation("topic", "--idempotency-key", r.get("error.key"))...)
	p.wantOneWorkspace()
}

func TestACreationOutlivesItsClientButNotCtrlC(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{os.Kill, os.Interrupt} {
		p := withSetup(t, "until [ -e ~/go ]; do sleep 0.01; done")
		if signal == os.Interrupt {
			p.script("sleep 600")
		}
		f := p.follow(creation("topic", "--json")...)
		p.awaitText(func() string { return p.noted("setup") }, "two")
		if _ = f.Process.Signal(signal); signal == os.Interrupt {
			p.awaitText(f.printed, "as soon as it opens")
			p.openGate()
			p.wantFailure(f.result(), "cancelled")
			continue
		}
		f.result()
		p.openGate()
		p.awaitText(func() string { return p.git("log", "--oneline", "topic") }, "docsync(plan.md)")
		p.wantOneWorkspace()
	}
}

// hang is a command that has a child, and that claims success when it is told to end.
const hang = holdAlive + "trap 'exit 0' TERM; echo >~/hanging; wait"

func TestASetUpEndsWithItsDaemon(t *testing.T) {
	t.Parallel()
	for why, end := range map[string]func(*project){"failed": func(p *project) { p.must("", "stop") }, "was interrupted": (*project).kill} {
		p := withSetup(t, hang)
		wantAllGone := p.watchProcesses()
		f := p.follow(creation("topic", "--json")...)
		p.awaitText(func() string { return p.noted("hanging") }, "\n")
		end(p)
		wantAllGone()
		p.wantFailure(p.try("", creation("topic", "--idempotency-key", f.result().get("error.key"))...), "outcome_unknown", "set-up command 2 "+why)
	}
}

func TestASetUpMayLeaveAServerRunning(t *testing.T) {
	t.Parallel()
	p := withSetup(t, "(until [ -e ~/go ] || [ ! -e ~ ]; do sleep 0.01; done; echo noise && echo alive >~/server) &")
	p.must("", keyedCreation...)
	p.must("", "stop")
	p.openGate()
	p.awaitText(func() string { return p.noted("server") }, "alive")
}

func TestACommitCheckEndsWithItsDaemon(t *testing.T) {
	t.Parallel()
	p := withAgent(t, "command", "echo One.")
	p.write(".git/docsync/config.toml", fmt.Sprintf("commit_check = %q", hang))
	wantAllGone := p.watchProcesses()
	f := p.follow("run", "doc.md")
	p.awaitText(func() string { return p.noted("hanging") }, "\n")
	p.must("", "stop")
	wantAllGone()
	f.result()
	p.wantCount(p.git("rev-list", "--all"), "\n", 0)
}

// killInFirstTurn kills a new work tree's daemon under its agent, and returns that work tree.
func (p *project) killInFirstTurn() project {
	p.script("sleep 600")
	f := p.follow(keyedCreation...)
	p.awaitText(func() string { return p.noted("starts") }, "\n")
	other := *p
	other.dir += ".worktrees/topic"
	other.kill()
	f.result()
	p.script("echo Answer.")
	return other
}

func TestAnUnknownOutcomeInANewWorkTreeIsSettledFromTheOldOne(t *testing.T) {
	t.Parallel()
	p := withSetup(t, "")
	other := p.killInFirstTurn()
	for range 2 {
		p.wantCount(p.must("", "recover").get("unknown.0.key"), "k", 1)
		p.wantFailure(p.try("", keyedCreation...), "outcome_unknown", other.dir, "--outcome k`")
	}
	p.wantStarts(1)
	p.must("", "recover", "--outcome", "k", "--retry")
	p.must("", keyedCreation...)
	p.wantOneWorkspace()
	p.wantStarts(2)
	p.wantCount(p.must("", "recover").get("unknown")+other.must("", "recover").get("unknown"), "[]", 2)
}

func TestAVerdictCountsOnlyForTheQuestionThatWasAsked(t *testing.T) {
	t.Parallel()
	p := withSetup(t, "")
	p.killInFirstTurn()
	p.must("", "recover", "--outcome", "k", "--retry") // about how far the document has come
	p.wantFailure(p.try("", keyedCreation...), "outcome_unknown", "what the agent had done")
	p.wantStarts(1)
}

func TestARepeatedCreationAnswersNoLaterText(t *testing.T) {
	t.Parallel()
	p := withAgent(t, "command", "exit 1")
	create := []string{"new", "plan.md", "--agent", "a", "--prompt", "Why?", "--idempotency-key", "k"}
	p.wantFailure(p.try("", create...), "agent_failed")
	p.must("", "preflight", "plan.md")
	p.wantFailure(p.try("", create...), "agent_failed")
	p.turn("plan.md", "By hand.")
	p.ask("plan.md", "And then?")
	p.wantFailure(p.try("", "run", "plan.md"), "agent_failed")
	p.ask("plan.md", "now delete all the")
	p.must("", create...)
	p.wantStarts(3)
}

func TestAStoppedCreationIsSettledUnderItsOwnKey(t *testing.T) {
	t.Parallel()
	p := withAgent(t, "command", "gate; echo Answer.")
	create := []string{"new", "plan.md", "--agent", "a", "--prompt", "Why?", "--idempotency-key", "k"}
	f := p.follow(create...)
	p.awaitText(func() string { return p.noted("starts") }, "\n")
	p.must("", "stop")
	f.result()
	p.openGate()
	p.wantFailure(p.try("", create...), "outcome_unknown", "--outcome k`")
	p.must("", "recover", "--outcome", "k", "--retry")
	p.must("", create...)
	p.wantStarts(2)
}

func TestSetUpCanBeCorrectedBetweenTries(t *testing.T) {
	t.Parallel()
	for verdict, c := range map[string]struct{ setup, ran string }{
		"--retry":  {"'echo X >>~/setup', A, 'echo B >>~/setup', C", "A\nX\nB\nC\n"},
		"--landed": {"A, C", "A\nC\n"},
	} {
		p := withSetup(t, "")
		configure := func(list string) {
			p.write(".git/docsync/config.toml", "[worktree]\nsetup = ["+strings.NewReplacer("A", "'echo A >>~/setup'", "C", "'echo C >>~/setup'").Replace(list)+"]")
		}
		configure("A, 'false', C")
		p.wantFailure(p.try("", keyedCreation...), "outcome_unknown", "set-up command 2")
		configure(c.setup)
		p.must("", "recover", "--outcome", "k", verdict)
		if p.must("", keyedCreation...); p.noted("setup") != c.ran {
			t.Errorf("%s ran %q", verdict, p.noted("setup"))
		}
	}
}

func TestAHalfMadeWorkspaceIsAnUnknownOutcome(t *testing.T) {
	t.Parallel()
	wantUnknown := func(p *project, why string) {
		t.Helper()
		for range 2 {
			p.wantFailure(p.try("", keyedCreation...), "outcome_unknown", "half made", why)
		}
		listed := p.must("", "recover")
		p.wantCount(listed.get("unknown.0.key")+" "+listed.get("unknown.0.phase"), "k workspace", 1)
		p.wantStarts(0)
	}
	for verdict, runs := range map[string]int{"--landed": 1, "--retry": 2} {
		p := withSetup(t, "echo no network; test -e ~/go")
		wantUnknown(p, "no network")
		p.openGate()
		p.must("", "recover", "--outcome", "k", verdict)
		p.must("", keyedCreation...)
		p.wantCount(p.noted("setup"), "one", 1)
		p.wantCount(p.noted("setup"), "two", runs)
		p.wantCount(p.must("", "recover").get("unknown"), "[]", 1)
	}

	// A checkout whose hook failed looks whole.
	p := withSetup(t, "")
	if err := p.command("sh", "-c", `mkdir -p .git/hooks; printf '#!/bin/sh\necho no LFS; test -e ~/go\n' >$0; chmod +x $0`, ".git/hooks/post-checkout").Run(); err != nil {
		t.Fatal(err)
	}
	wantUnknown(p, "no LFS")
	p.openGate()
	p.git("worktree", "remove", "../repo.worktrees/topic")
	p.must("", "recover", "--outcome", "k", "--retry")
	p.must("", keyedCreation...)
	p.wantOneWorkspace()
}

func TestPrettierChangesNothingThatMatters(t *testing.T) {
	t.Parallel()
	prettier := filepath.Join(npmFolder(t), "node_modules/.bin/prettier")
	p := withAgent(t, "command", `printf '* *One*\n* __two__\n\n|a|b|\n|-|-|\n|long cell|x|\n\n***\n<!-- patch:status -->\n* done\n<!-- /patch:status -->\n'`)
	format := func(args ...string) {
		if out, err := p.command(prettier, args...).CombinedOutput(); err != nil {
			t.Fatalf("%s", out)
		}
	}
	p.must("", "new", "new/plain_name.md")
	for n, title := range []string{"a_b __c__ *d*", "C# #", "#", "<b> & `x` [y]", `a\`} {
		p.must("", "new", fmt.Sprintf("new/%d.md", n), "--title", title, "--prompt", "Why?\nAnd how?")
	}
	p.must("", "new", "new/agent.md", "--agent", "a")
	format("--check", "new")

	p.must("", "run", "doc.md")
	format("--write", "doc.md")
	if r := p.must("", "run", "doc.md"); r.get("no_changes") != "true" {
		t.Fatalf("formatting started a turn: %v\n%s", r.fields, p.git("show"))
	}
	p.ask("doc.md", "And then?")
	format("--write", "doc.md")
	p.script("cat >~/prompt; echo Two.")
	p.must("", "run", "doc.md")
	p.wantCount(p.noted("prompt"), "```text\nAnd then?\n```", 1)
	p.wantCount(p.read("doc.md"), "❯ ", 2)
}
