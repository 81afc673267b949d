//go:build unix

package runner_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"docsync/internal/testing/rig"
	"docsync/ipc"
)

func wantInOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is not in its place among %q in\n%s", part, parts, text)
		}
	}
}

// answering returns a rig whose first turn has stopped halfway, and that turn's request.
func answering(t *testing.T) (*rig.Rig, *rig.Call) {
	r := withNumberedAgent(t)
	first := r.Start("run", rig.Doc)
	r.AwaitText(first.Heard, "Begun 1.")
	return r, first
}

// queue types a prompt, and returns its request once it is queued.
func queue(r *rig.Rig, prompt string, p ipc.Params) *rig.Call {
	r.T.Helper()
	r.Ask("doc.md", prompt)
	p.Queue = true
	call := r.Start("run", p)
	r.AwaitText(call.Heard, "queued")
	return call
}

func TestEachQueuedPromptIsAnsweredOnceInOrderBelowItself(t *testing.T) {
	t.Parallel()
	r, first := answering(t)
	calls := []*rig.Call{first, queue(r, "go", rig.Doc), queue(r, "go", rig.Doc), queue(r, "\nLast?", rig.Doc)}
	joiner := r.Start("run", ipc.Params{Queue: true})
	r.AwaitText(joiner.Heard, "behind 2 more")
	r.Ask("doc.md", "Half a sent")
	r.AwaitStatus("queued", "3")
	r.OpenGate()

	commits := map[string]bool{}
	for n, call := range calls {
		reply := call.Result()
		commits[reply.Get("commit")] = true
		if reply.Get("commit") == "" || strings.Contains(reply.Get("warnings"), "Last?") || n > 0 && reply.Get("warnings") != "[]" {
			t.Fatal(reply)
		}
		r.WantCount(call.Heard(), "Done", 1)
		r.WantCount(call.Heard(), fmt.Sprint("Done ", n+1), 1)
	}
	if len(commits) != 4 || joiner.Result().Get("turn") != calls[3].Result().Get("turn") {
		t.Errorf("the commits are %v, and the one who joined has %v", commits, joiner.Result())
	}
	r.WantStarts(4)
	wantInOrder(t, r.Read("doc.md"), "❯ Why?", "Done 1.", "❯ go", "Done 2.", "❯ go", "Done 3.", "❯ Last?", "Done 4.", "\nHalf a sent\n")
	r.WantCount(r.Noted("prompt3"), "Last?", 0)
	r.WantCount(r.Noted("prompt4")+r.Git("log", "-p"), "Half", 0)
}

func TestAnEditedPromptIsADraftAgain(t *testing.T) {
	t.Parallel()
	r, first := answering(t)
	edited, kept := queue(r, "\nDelete the tests\nin docs/.", rig.Doc), queue(r, "\nAnd then?", rig.Doc)
	r.Replace("in docs/.", "in")
	r.AwaitStatus("queued", "1")
	if reply := edited.Result(); reply.Get("warnings.0.code") != "unqueued" || reply.Get("turn") != "" {
		t.Error(reply)
	}
	r.OpenGate()
	r.WantFailure(first.Result(), "")
	r.WantFailure(kept.Result(), "")
	r.WantStarts(2)
	r.WantCount(r.Noted("prompt2")+r.Git("log", "-p"), "Delete", 0)
	r.WantCount(r.Must("diff", rig.Doc).Get("prompts"), "Delete the tests\nin", 1)
}

func TestWhatPausesTheQueue(t *testing.T) {
	t.Parallel()
	for name, pause := range map[string]func(*rig.Rig){
		"a failure":    func(r *rig.Rig) { r.Write("../home/fail", ""); r.OpenGate() },
		"a cancel":     func(r *rig.Rig) { r.WantCount(r.Must("cancel", rig.Doc).Get("message"), "2 queued, paused", 1) },
		"a new daemon": (*rig.Rig).Restart,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := withNumberedAgent(t)
			r.Script(strings.Replace(numbered, "gate;", "gate; [ $n = 1 -a -e ~/fail ] && exit 1;", 1))
			first := r.Start("run", rig.Doc)
			r.AwaitText(first.Heard, "Begun 1.")
			second, third := queue(r, "Second?", rig.Doc), queue(r, "Third?", ipc.Params{IdempotencyKey: "third"})
			pause(r)
			r.WantFailure(second.Result(), "held", "the queue is paused", "docsync run")
			r.WantFailure(third.Result(), "held")
			first.Result()
			r.AwaitStatus("queue_paused", "true")
			r.WantStarts(1)

			r.OpenGate()
			r.Ask("doc.md", "Fourth?")
			resumer := r.Start("run", rig.Doc)
			r.WantFailure(resumer.Result(), "")
			wantInOrder(t, resumer.Heard(), "Done 2.", "Done 3.", "Done 4.", "Done 5.")
			wantInOrder(t, r.Read("doc.md"), "❯ Why?", "Done 2.", "❯ Second?", "Done 3.", "❯ Third?", "Done 4.", "❯ Fourth?", "Done 5.")
			reply := r.Must("run", ipc.Params{Queue: true, IdempotencyKey: "third"})
			if reply.Get("turn") != third.Result().Get("error.turn") {
				t.Errorf("the key gets %v after %v", reply, third.Result())
			}
			r.WantStarts(5)
			r.WantCommitted("Done 5.")
		})
	}
}

func TestANewDaemonPausesAQueueBehindAScriptsTurn(t *testing.T) {
	t.Parallel()
	r := withNumberedAgent(t)
	r.OpenGate()
	id := r.Must("preflight", rig.Doc).Get("turn")
	key := ipc.Params{Queue: true, IdempotencyKey: "k"}
	waiting := queue(r, "Second?", key)
	r.Restart()
	r.WantFailure(waiting.Result(), "held", "daemon")
	r.Must("respond", ipc.Params{Turn: id, Response: "By a script."})
	r.AwaitStatus("queue_paused", "true")
	r.Ask("doc.md", "Not this key's")
	r.Must("run", key)
	r.WantStarts(1)
	wantInOrder(t, r.Read("doc.md"), "By a script.", "❯ Second?", "Done 1.", "\nNot this key's")
}

func TestRetryGoesAheadOfAPausedQueue(t *testing.T) {
	t.Parallel()
	r, _ := answering(t)
	queue(r, "Second?", rig.Doc)
	r.Must("cancel", rig.Doc)
	r.Ask("doc.md", "Half")
	r.OpenGate()
	r.Must("retry", rig.Doc)
	r.AwaitText(func() string { return r.Git("log", "--all", "-p") }, "Done 3.")
	wantInOrder(t, r.Read("doc.md"), "❯ Why?", "Done 2.", "❯ Second?", "Done 3.", "\nHalf")
}

func TestAnEntryKeepsItsAgentAndOutlivesItsClientAndItsName(t *testing.T) {
	t.Parallel()
	r := rig.WithAgent(t, "command", numbered, "[agents.b]\ncommand = ['sh', '-c', 'echo By b for $WHO.']")
	first := r.Start("run", rig.Doc)
	r.AwaitText(first.Heard, "Begun 1.")
	r.Ask("doc.md", "Second?")
	r.WantFailure(r.Try("run", ipc.Params{Queue: true, Agent: "absent"}), "no_agent")
	r.Env = append(r.Env, "WHO=me")
	queue(r, "", ipc.Params{Agent: "b"}).Leave()
	r.Env = r.Env[:len(r.Env)-1]
	third := queue(r, "Third?", rig.Doc)
	r.Check(os.Rename(r.Path("doc.md"), r.Path("moved.md")))
	r.Await("the rename is seen", func() bool { return r.Try("status", ipc.Params{Path: "moved.md"}).Get("documents.0.queued") == "2" })
	r.OpenGate()
	r.WantFailure(third.Result(), "")
	wantInOrder(t, r.Git("show", "HEAD:moved.md"), "Done 1.", "❯ Second?", "By b for me.", "❯ Third?", "Done 2.")
}

func TestAnEntryWhoseAgentHasGonePausesTheQueue(t *testing.T) {
	t.Parallel()
	r := rig.WithAgent(t, "command", numbered, "[agents.b]\ncommand = ['./absent']")
	r.AwaitText(r.Start("run", rig.Doc).Heard, "Begun 1.")
	second := queue(r, "Second?", ipc.Params{Agent: "b"})
	r.OpenGate()
	r.WantFailure(second.Result(), "held", "could not be sent", "absent")
	r.Must("run", ipc.Params{Agent: "a"})
	r.WantCommitted("Done 2.")
}

func TestForgetEndsThoseWhoWait(t *testing.T) {
	t.Parallel()
	r := withNumberedAgent(t)
	r.Must("preflight", rig.Doc)
	waiting := queue(r, "Second?", rig.Doc)
	r.Must("forget", rig.Doc)
	r.WantFailure(waiting.Result(), "cancelled", "forgotten")
	r.AwaitStatus("queued", "0")
	r.WantStarts(0)
}

func TestCancellingAnEntryLeavesTheTurnAlone(t *testing.T) {
	t.Parallel()
	r, first := answering(t)
	second, third := queue(r, "Second?", rig.Doc), queue(r, "Third?", rig.Doc)
	r.Must("cancel", ipc.Params{Turn: r.Events("queued")[0].Get("turn")})
	r.WantFailure(second.Result(), "cancelled", "out of the queue")
	r.OpenGate()
	r.WantFailure(first.Result(), "")
	r.WantFailure(third.Result(), "")
	wantInOrder(t, r.Read("doc.md"), "Done 1.", "\nSecond?\n❯ Third?", "Done 2.")
}

func TestNowLeavesWhatHadStreamedAndSendsAllThatIsUnanswered(t *testing.T) {
	t.Parallel()
	r, first := answering(t)
	queued := queue(r, "Second?", rig.Doc)
	r.Ask("doc.md", "Stop, use Go.")
	r.WantFailure(r.Try("run", ipc.Params{Now: true, Queue: true}), "bad_request")
	r.WantFailure(r.Try("run", ipc.Params{Now: true, Agent: "absent"}), "no_agent")
	r.WantFailure(r.Try("run", ipc.Params{Now: true, Seq: new(7)}), "stale_pin")
	r.AwaitStatus("state", "captured")

	key := ipc.Params{Now: true, IdempotencyKey: "now"}
	now := r.Start("run", key)
	r.WantFailure(first.Result(), "cancelled", "interrupted")
	r.AwaitText(now.Heard, "Begun 2.")
	now.Leave()
	again := r.Start("run", key)
	r.AwaitText(again.Heard, "Begun 2.")
	later := queue(r, "Later?", rig.Doc)
	r.OpenGate()
	if id := again.Result().Get("turn"); id == "" || id != queued.Result().Get("turn") {
		t.Errorf("%v and %v", again.Result(), queued.Result())
	}
	r.WantFailure(later.Result(), "")
	r.WantStarts(3)
	wantInOrder(t, r.Read("doc.md"), "❯ Why?", "Begun 1.", "cut short", "❯ Second?\n❯ Stop, use Go.", "Done 2.", "❯ Later?", "Done 3.")
	r.WantCommitted("Done 3.")
}

func TestAPaneCanBeQueuedForAndNotInterrupted(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Write("doc.md", rig.Conversation("Why?"))
	r.StartPaneAgent()
	r.WantFailure(r.Try("run", ipc.Params{Now: true}), "bad_request", "tmux")
	r.Start("run", rig.Doc)
	first := r.AwaitStatus("state", "open").Get("documents.0.turn")
	second := queue(r, "Second?", rig.Doc)
	r.Must("respond", ipc.Params{Turn: first, Response: "One."})
	r.AwaitStatus("queued", "0")
	opened := r.Must("preflight", rig.Doc)
	r.WantCount(opened.Get("prompts"), "Second?", 1)
	r.Must("respond", ipc.Params{Turn: opened.Get("turn"), Response: "Two."})
	r.WantFailure(second.Result(), "")
}
