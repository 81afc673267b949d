//go:build unix

package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"docsync/internal/errcode"
	"docsync/internal/paths"
)

// These states hold what the second release added to the state folder. Each has a fixture in testdata/released/states-2.
var secondHandovers = map[string]handover{
	"turn-changes":     {leaveChanges, undoAndRedo},
	"paused-queue":     {leaveQueue, answerQueue},
	"compaction-fork":  {leaveCompactionAndFork, compactAgainAndAskTheFork},
	"owed-compaction":  {leaveOwedCompaction, wantCompactionCommitted},
	"kept-typing":      {leaveKeptTyping, putTypingBack},
	"refused-response": {leaveRefusedResponse, forgetRefusedResponse},
	"agent-session":    {leaveSession, resumeSession},
}

func TestSecondReleasedStatesGoOn(t *testing.T) {
	t.Parallel()
	for name, h := range secondHandovers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fixture := released + "states-2/" + name
			// A fixture is never made anew: a later program would write what it reads.
			if *release && !paths.Exists(fixture+".txtar") {
				old := newScene(t)
				old.leave("", h)
				old.save(fixture)
			}
			s := newScene(t)
			s.load(fixture)
			s.goOn(h)
		})
	}
}

// useKey gives a command a key and notes its result, which wantReplayed compares with that of the same command.
func (s *scene) useKey(command, key string) {
	s.noteResult(key, s.must("", withKey(command, key)...))
}

func (s *scene) wantReplayed(command, key string) {
	s.t.Helper()
	s.wantReplay(key, s.must("", withKey(command, key)...))
}

// A fixture's files are loaded with the permissions that this umask gives.
const privateFiles = "umask 077; "

// Two turns have changed files, and the first has been undone since the agent last heard anything.
func leaveChanges(s *scene) {
	s.write("tracked", "mine\n")
	s.git("add", "tracked")
	s.git("commit", "-qm", "Start")
	s.write("untracked", "mine\n")
	s.write("old/removed", "mine\n")
	s.write("doc.md", conversation("first"))
	s.script(privateFiles + "echo first >>tracked; echo first >added; printf One.")
	s.notes["first turn"] = s.must("", "run", "doc.md").get("turn")
	s.ask("doc.md", "second")
	s.script(privateFiles + "echo second >>untracked; rm -r old; printf Two.")
	s.must("", "run", "doc.md")
	s.useKey("undo doc.md --all --turn "+s.notes["first turn"], "undo")
	s.noteResult("changes", s.must("", "changes", "doc.md", "--contents"))
	s.noteResult("show", s.must("", "show", "doc.md"))
}

func undoAndRedo(s *scene) {
	files := func() string {
		return strings.Join([]string{s.read("tracked"), s.read("added"), s.read("untracked"), s.read("old/removed")}, "|")
	}
	s.wantNoted("changes", s.must("", "changes", "doc.md", "--contents"))
	s.wantNoted("show", s.must("", "show", "doc.md"))
	s.wantReplayed("undo doc.md --all --turn "+s.notes["first turn"], "undo")
	s.want("the files", files(), "mine\n||mine\nsecond\n|")

	s.must("", "undo", "doc.md", "--all")
	s.want("the files after the undo", files(), "mine\n||mine\n|mine\n")

	s.script("cat >~/prompt; printf Three.")
	s.ask("doc.md", "third")
	s.must("", "run", "doc.md")
	s.wantCount(s.noted("prompt"), `"added"`, 1) // The agent hears of the first turn's undo.

	s.must("", "redo", "doc.md")
	s.must("", "redo", "doc.md")
	s.want("the files after both are redone", files(), "mine\nfirst\n|first\n|mine\nsecond\n|")
}

// The first turn is cancelled, with two prompts queued and a draft below them.
func leaveQueue(s *scene) {
	s.write("doc.md", conversation("first"))
	s.script("echo >~/answering; gate")
	s.follow("run", "doc.md")
	s.repo().AwaitNoted("answering")
	s.ask("doc.md", "second")
	s.follow("run", "doc.md", "--queue")
	s.awaitStatus("queued", "1")
	s.ask("doc.md", "third")
	s.follow("run", "doc.md", "--queue")
	s.awaitStatus("queued", "2")
	s.ask("doc.md", "draft")
	s.must("", "cancel", "doc.md")
}

func answerQueue(s *scene) {
	status := s.must("", "status", "doc.md")
	s.want("the queue", status.get("documents.0.queued")+" "+status.get("documents.0.queue_paused"), "2 true")
	s.script(`printf 'Answer %d.' $(wc -l <~/starts)`)
	s.must("", "run", "doc.md")
	s.wantCommits(4)
	for turn, prompt := range []string{"first", "second", "third", "draft"} {
		committed := s.git("show", fmt.Sprintf("HEAD~%d:doc.md", 3-turn))
		_, belowPrompt, _ := strings.Cut(committed, "❯ "+prompt)
		s.wantCount(belowPrompt, fmt.Sprintf("Answer %d.", turn+1), 1)
		s.wantCount(belowPrompt, "❯", 0)
	}
}

const (
	keyedCompaction = "compact doc.md --keep 1 --summary Settled."
	keyedFork       = "fork doc.md fork.md --at 1"
)

func (s *scene) takeTwoTurns() {
	s.takeFirstTurn()
	s.ask("doc.md", "second")
	s.turn("doc.md", "Two.")
}

func leaveCompactionAndFork(s *scene) {
	s.takeTwoTurns()
	s.useKey(keyedFork, "fork")
	s.ask("doc.md", "draft")
	s.useKey(keyedCompaction, "compact")
}

func compactAgainAndAskTheFork(s *scene) {
	s.wantReplayed(keyedFork, "fork")
	s.wantReplayed(keyedCompaction, "compact")
	s.wantOnlyPrompt("doc.md", "draft")
	s.must("", "compact", "doc.md", "--keep", "0", "--summary", "All settled.")
	s.expectOnce(s.git("show", "HEAD:doc.archive.md"), "One.", "Settled.", "Two.")
	s.expectOnce(s.read("doc.md"), "All settled.", "draft")

	s.ask("fork.md", "otherwise")
	s.wantOnlyPrompt("fork.md", "otherwise")
	s.turn("fork.md", "Other.")
	s.expectOnce(s.git("show", "HEAD:fork.md"), "One.", "Other.")
}

func (s *scene) wantOnlyPrompt(name, prompt string) {
	s.t.Helper()
	diff := s.must("", "diff", name)
	s.want("what is new in "+name, diff.get("prompts.0.text")+diff.get("prompts.1"), prompt)
}

// Both files are written, and a check has refused their commit.
func leaveOwedCompaction(s *scene) {
	s.takeTwoTurns()
	s.write(".git/docsync/config.toml", "commit_check = 'false'")
	s.wantFailure(s.try("", strings.Fields(keyedCompaction)...), errcode.CommitCheckFailed)
}

func wantCompactionCommitted(s *scene) {
	s.must("", "commit", "doc.md")
	s.wantCommits(3)
	s.want("the commit", s.git("show", "--name-only", "--format=%s"), "docsync(doc.md): compact\n\ndoc.archive.md\ndoc.md\n")
	s.expectOnce(s.git("show", "HEAD:doc.archive.md")+s.git("show", "HEAD:doc.md"), "One.", "Settled.", "Two.")
}

func leaveKeptTyping(s *scene) {
	s.takeFirstTurn()
	buffer := s.openBuffer().Connect()
	buffer.TypeAbove(closer, "unsaved")
	s.wantOnlyPrompt("doc.md", "unsaved")
	buffer.With(buffer.Drop)
	s.awaitStatus("kept.code", errcode.TypingKept)
	s.must("", "recover", "doc.md", "--force-disk")
}

func putTypingBack(s *scene) {
	s.want("the notice", s.must("", "status", "doc.md").get("documents.0.kept.code"), errcode.TypingKept)
	s.must("", "recover", "doc.md")
	s.wantOnlyPrompt("doc.md", "unsaved")
	s.want("the notice", s.must("", "status", "doc.md").get("documents.0.kept"), "")
}

func leaveRefusedResponse(s *scene) {
	s.takeFirstTurn()
	refusal := s.try("Too late.\n", "respond", "doc.md")
	s.wantFailure(refusal, errcode.NoOpenTurn)
	_, s.notes["file"], _ = strings.Cut(refusal.get("error.message"), " is kept in "+s.dir+"/")
}

// The person was told the file's name, so it has to stay there for as long as the document is known.
func forgetRefusedResponse(s *scene) {
	s.ask("doc.md", "second")
	s.turn("doc.md", "Two.")
	s.want("the response", s.read(s.notes["file"]), "Too late.\n")
	s.must("", "forget", "doc.md")
	if paths.Exists(filepath.Join(s.dir, s.notes["file"])) {
		s.t.Fatal("forget has left the response")
	}
}

func leaveSession(s *scene) {
	s.repo().SetAgent("acp", acpScript)
	s.write("doc.md", conversation("first"))
	s.must("", "run", "doc.md")
	s.noteResult("show", s.must("", "show", "doc.md"))
}

func resumeSession(s *scene) {
	s.repo().SetAgent("acp", acpScript)
	s.wantNoted("show", s.must("", "show", "doc.md"))
	s.ask("doc.md", "second")
	s.must("", "run", "doc.md")
	s.want("the agent's call", s.noted("calls"), "load\n")
	s.wantCount(s.noted("prompt"), "agent_doc_session", 0)
}
