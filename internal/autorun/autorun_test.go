//go:build unix

package autorun_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"docsync/internal/testing/rig"
	"docsync/ipc"
)

func TestWatchRunWaitsForGitAndShowsARequest(t *testing.T) {
	t.Parallel()
	r := rig.WithAgent(t, "acp", rig.ACPScript)
	call := r.Start("watch", ipc.Params{Run: true})
	r.AwaitText(call.Heard, "ready")

	// A long checkout: the file is there well before the index.
	r.Write(".git/index.lock", "")
	r.Write("checked-out.md", rig.Conversation("Theirs /send"))
	r.Ask("doc.md", "Ask first /send")
	r.AwaitText(call.Heard, "changed doc.md")
	<-time.After(time.Second) // git holds its lock for longer than a save takes to settle
	add := r.Command("git", "add", "checked-out.md")
	add.Env = append(slices.Clone(add.Env), "GIT_INDEX_FILE=.git/next")
	if err := errors.Join(add.Run(), os.Rename(r.Dir+"/.git/next", r.Dir+"/.git/index"), os.Remove(r.Dir+"/.git/index.lock")); err != nil {
		t.Fatal(err)
	}
	for _, step := range []string{"Step 1", "Step 2"} {
		r.AwaitText(call.Heard, "the agent asks: "+step)
		r.Must("approve", rig.Doc)
	}
	r.AwaitText(call.Heard, "answered")
	r.WantStarts(1)
}

func TestWatchRunLeavesGitsTextsAndRenamesAlone(t *testing.T) {
	t.Parallel()
	r := rig.WithAgent(t, "command", "echo Answered.")
	r.Must("run", rig.Doc)
	r.Ask("doc.md", "Stashed /send")
	r.Git("stash", "-q")
	r.Must("new", ipc.Params{Path: "made.md", Prompt: "Made /send"})
	r.Stop()
	call := r.Start("watch", ipc.Params{Run: true})
	r.AwaitText(call.Heard, "ready")
	if err := os.Rename(r.Dir+"/made.md", r.Dir+"/moved.md"); err != nil {
		t.Fatal(err)
	}
	r.AwaitText(call.Heard, "renamed")
	r.Git("stash", "pop", "-q")
	r.AwaitText(call.Heard, "git has this text")
	r.Ask("doc.md", "Typed /send")
	r.AwaitText(call.Heard, "answered")
	r.WantStarts(2)
}

func TestWatchRunLeavesASendFromAConflictedMergeAlone(t *testing.T) {
	t.Parallel()
	r := rig.WithAgent(t, "command", "echo Answered.")
	r.Must("run", rig.Doc)
	start := r.Read("doc.md")
	r.Git("checkout", "-qb", "theirs")
	r.Write("doc.md", strings.Replace(start, "Idle.", "Theirs.", 1))
	r.Ask("doc.md", "Delete it /send")
	theirs := r.Read("doc.md")
	r.Git("commit", "-qam", "theirs")
	r.Git("checkout", "-q", "main")
	r.Write("doc.md", strings.Replace(start, "Idle.", "Ours.", 1))
	r.Git("commit", "-qam", "ours")
	call := r.Start("watch", ipc.Params{Run: true})
	r.AwaitText(call.Heard, "ready")
	if r.Command("git", "merge", "theirs").Run() == nil {
		t.Fatal("there is no conflict")
	}
	r.Write("doc.md", strings.Replace(theirs, "Theirs.", "Both.", 1))
	r.AwaitText(call.Heard, "git has this text")
	r.WantStarts(1)
}

func TestWatchRunTellsSendsOnTheirOwnLinesApart(t *testing.T) {
	t.Parallel()
	r := rig.WithAgent(t, "command", "echo Answered.")
	r.Must("run", rig.Doc)
	r.Git("branch", "other")
	const inline = "---\nagent_doc_session: inline\n---\n\n## User\n\n"
	call, answers := r.Start("watch", ipc.Params{Run: true}), 0
	r.AwaitText(call.Heard, "ready")
	answered := func() {
		t.Helper()
		answers++
		r.Await(fmt.Sprint("answer ", answers), func() bool { return strings.Count(call.Heard(), " answered") == answers })
	}
	r.Ask("doc.md", "One thing\n/send")
	answered()
	r.Git("checkout", "-q", "other")
	r.Ask("doc.md", "Another\n/send")
	answered()
	r.Write("inline.md", inline+"go\n/send\n")
	answered()
	r.Write("inline.md", strings.Replace(r.Read("inline.md"), "/send\n", "", 1)+"\ngo\n/send\n")
	answered()
}

func TestWatchRunUsesTheEarliestWatchersAgent(t *testing.T) {
	t.Parallel()
	r := rig.WithAgent(t, "command", "echo By default.", "[agents.b]\ncommand = ['echo', 'By the watcher.']")
	var last *rig.Call
	for _, watcher := range []ipc.Params{{}, {Run: true, Agent: "b"}, {Run: true}} { // the first only looks on
		last = r.Start("watch", watcher)
		r.AwaitText(last.Heard, "ready")
	}
	r.Ask("doc.md", "Go /send")
	r.AwaitText(last.Heard, "doc.md answered")
	r.WantCommitted("By the watcher.")
	r.WantStarts(0)
}

func TestASendThatFailedOrCameWithANewDocumentDoesNotFireUnderAnyEngine(t *testing.T) {
	t.Parallel()
	r := rig.WithAgent(t, "command", "exit 1")
	r.Write("other.md", strings.Replace(rig.Conversation("Mine"), "test", "other", 1))
	watch := r.Start("watch", ipc.Params{Run: true})
	r.AwaitText(watch.Heard, "ready")
	r.Ask("doc.md", "Go /send")
	r.AwaitText(watch.Heard, "exit status 1")
	r.Must("new", ipc.Params{Path: "made.md", Prompt: "Made /send"})

	r.Restart()
	r.Script("echo Answered.")
	watch = r.Start("watch", ipc.Params{Run: true})
	r.AwaitText(watch.Heard, "ready")
	r.Replace("Idle.", "Edited.")
	r.Write("made.md", strings.Replace(r.Read("made.md"), "# Made", "# Edited", 1))
	for n := range 2 { // whole turns give it time to misfire
		r.Ask("other.md", "Typed /send")
		r.Await("it is answered", func() bool { return strings.Count(watch.Heard(), "other.md answered") > n })
	}
	r.WantCount(watch.Heard(), "turn doc.md", 0)
	r.WantCount(watch.Heard(), "turn made.md", 0)
	r.WantStarts(3)
}

func TestASendOutwaitsASlowCommit(t *testing.T) {
	t.Parallel()
	r := rig.WithAgent(t, "command", "echo Two.")
	call := r.Start("watch", ipc.Params{Run: true})
	r.AwaitText(call.Heard, "ready")
	r.StartBlockedCommit("One.")
	r.Ask("doc.md", "And then? /send")
	r.WantFailure(r.Try("commit", ipc.Params{Wait: "2s"}), "held") // the save has settled by now
	r.WantCount(call.Heard(), "started", 0)                        // a run that started now would be held, and use the "/send" up
	r.OpenGate()
	r.AwaitText(call.Heard, "answered")
	r.WantCommitted("Two.")
}

func TestASendThatWaitsForACommitEndsWithItsConversation(t *testing.T) {
	t.Parallel()
	r := rig.WithAgent(t, "command", "echo Two.")
	call := r.Start("watch", ipc.Params{Run: true})
	r.AwaitText(call.Heard, "ready")
	r.StartBlockedCommit("A secret.")
	r.Ask("doc.md", "And then? /send")
	r.WantFailure(r.Try("commit", ipc.Params{Wait: "2s"}), "held") // the save has settled by now
	r.Must("forget", rig.Doc)
	r.OpenGate()
	r.Write("later.md", rig.Conversation("And here? /send"))
	r.AwaitText(call.Heard, "turn later.md")
	r.WantCount(call.Heard(), "turn doc.md", 0)
}

func TestASendThatWaitsForACommitEndsWithItsWatch(t *testing.T) {
	t.Parallel()
	r := rig.WithAgent(t, "command", "echo Two.")
	call := r.Start("watch", ipc.Params{Run: true})
	r.AwaitText(call.Heard, "ready")
	r.StartBlockedCommit("One.")
	r.Ask("doc.md", "And then? /send")
	r.WantFailure(r.Try("commit", ipc.Params{Wait: "2s"}), "held") // the save has settled by now
	call.Leave()
	later := r.Start("watch", ipc.Params{Run: true})
	r.AwaitText(later.Heard, "ready")
	r.OpenGate()
	r.AwaitStatus("state", "idle")
	r.Write("later.md", rig.Conversation("And here? /send"))
	r.AwaitText(later.Heard, "turn later.md")
	r.WantCount(later.Heard(), "turn doc.md", 0)
}

func TestASendThatIsSavedWhileAnAgentWorksIsDeclinedAloud(t *testing.T) {
	t.Parallel()
	r := rig.WithAgent(t, "command", "echo Begun.; gate; echo Done.")
	r.Write("other.md", strings.Replace(rig.Conversation("Mine"), "test", "other", 1))
	watch := r.Start("watch", ipc.Params{Run: true})
	r.AwaitText(watch.Heard, "ready")
	run := r.Start("run", rig.Doc)
	r.AwaitText(run.Heard, "Begun.")
	for _, name := range []string{"doc.md", "other.md"} {
		r.Ask(name, "And this? /send")
		r.AwaitText(watch.Heard, name+" not started")
	}
	r.OpenGate()
	r.WantFailure(run.Result(), "")
	r.WantCount(fmt.Sprint(r.Events("send_not_started")), "other.md", 1)
	r.WantStarts(1)
}

// Unsaved text stands in for a save that the watcher has not yet seen.
func TestASendThatIsThereAsItsAgentEndsIsDeclinedAloud(t *testing.T) {
	t.Parallel()
	r, buffer := rig.WithEditor(t)
	r.SetAgent("command", "gate; exit 1")
	watch := r.Start("watch", ipc.Params{Run: true})
	r.AwaitText(watch.Heard, "ready")
	buffer.TypeAbove("<!-- /agent:exchange -->", "Why?")
	run := r.Start("run", rig.Doc)
	r.AwaitStatus("state", "open")
	buffer.TypeAbove("<!-- /agent:exchange -->", "Again /send")
	r.AwaitText(func() string { return r.Must("read", rig.Doc).Get("text") }, "Again /send")
	r.OpenGate()
	r.WantFailure(run.Result(), "agent_failed")
	r.AwaitText(watch.Heard, "doc.md not started")
	r.WantStarts(1)
}
