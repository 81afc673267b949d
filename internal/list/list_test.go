//go:build unix

package list_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"docsync/internal/testing/rig"
	"docsync/ipc"
)

// conversation returns a document whose session is its own.
func conversation(session, exchange string) string {
	return strings.Replace(rig.Conversation(exchange), "session: test", "session: "+session, 1)
}

const answered = "❯ Why?\n\n### Re: why\n\nBecause.\n\n<!-- agent:boundary:0000aaaa -->"

// listed returns a field of each conversation, in order, after its path.
func listed(r *rig.Rig, field string) (lines []string) {
	r.T.Helper()
	for _, item := range r.Must("list", ipc.Params{})["conversations"].([]any) {
		c := rig.Reply(item.(map[string]any))
		lines = append(lines, c.Get("path")+" "+c.Get(field))
	}
	return lines
}

// want checks the attention of every conversation, in any order, and that status agrees.
func want(r *rig.Rig, lines ...string) {
	r.T.Helper()
	if got := listed(r, "attention"); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(lines))) {
		r.T.Fatalf("the list is %q, not %q", got, lines)
	}
	for _, line := range lines {
		name, attention, _ := strings.Cut(line, " ")
		if status := r.Must("status", ipc.Params{Path: name}); status.Get("documents.0.attention") != attention {
			r.T.Fatalf("the list says %s, and status %v", line, status)
		}
	}
	if got := listed(r, "attention"); len(got) != len(lines) {
		r.T.Fatalf("the second list is %q", got)
	}
}

func fail(r *rig.Rig, name string) {
	r.T.Helper()
	r.WantFailure(r.Try("run", ipc.Params{Path: name}), "agent_failed")
}

func TestThoseThatNeedThePersonComeFirst(t *testing.T) {
	t.Parallel()
	r := rig.WithAgent(t, "acp", rig.ACPScript, "[agents.bad]", "command = ['false']")
	r.Write("doc.md", conversation("asks", "Ask me."))
	asking := r.Start("run", rig.Doc)
	r.AwaitStatus("attention", "approval")
	for _, name := range []string{"failed.md", "stale.md", "open.md", "answered.md", "typed.md"} {
		r.Write(name, conversation(name, "Why?"))
	}
	r.WantFailure(r.Try("run", ipc.Params{Path: "failed.md", Agent: "bad"}), "agent_failed")
	r.Turn("stale.md", "Because.")
	r.Write("stale.md", conversation("stale.md", "Why?"))
	r.Must("preflight", ipc.Params{Path: "open.md"})
	r.Turn("answered.md", "Because.")
	r.Write("empty.md", conversation("empty", ""))
	r.Write("README.md", "# No conversation\n")
	r.Write("answered.archive.md", "<!-- docsync:archive answered.md -->\n\n"+answered)
	r.Check(os.Symlink("answered.md", r.Path("link.md")))
	for n, name := range []string{"typed.md", "open.md", "answered.md", "empty.md", "stale.md", "failed.md"} {
		r.Check(os.Chtimes(r.Path(name), time.Time{}, time.Date(2020, 1, 20-n, 0, 0, 0, 0, time.UTC)))
	}
	lines := []string{"doc.md approval", "failed.md failed", "stale.md held", "typed.md unanswered", "open.md answering", "answered.md answered", "empty.md unanswered"}
	if got := listed(r, "attention"); !slices.Equal(got, lines) {
		t.Fatalf("the list is %q", got)
	}
	want(r, lines...)

	asking.Leave()
	r.Restart()
	lines[0] = "doc.md failed"
	want(r, lines...)
}

func TestTheListFollowsTheFiles(t *testing.T) {
	t.Parallel()
	r := rig.WithAgent(t, "command", "exit 1")
	want(r, "doc.md unanswered")
	r.Turn("doc.md", "Because.")
	want(r, "doc.md answered")

	r.Git("checkout", "-qb", "side")
	r.Write("side.md", conversation("side", "Why?"))
	r.Turn("side.md", "Because.")
	r.Ask("doc.md", "More?")
	r.Turn("doc.md", "No.")
	r.Replace("Because.\n", "Because.\n\nA comment on an old answer.\n")
	want(r, "doc.md unanswered", "side.md answered")
	fail(r, "doc.md")
	r.Git("commit", "-qam", "The question")
	want(r, "doc.md failed", "side.md answered")
	r.Git("checkout", "-q", "main")
	r.Restart()
	want(r, "doc.md answered")
	r.Git("checkout", "-q", "side")
	want(r, "doc.md failed", "side.md answered")

	r.Check(os.Rename(r.Path("doc.md"), r.Path("moved.md")))
	want(r, "moved.md failed", "side.md answered")
	r.Stop()
	r.Check(os.Rename(r.Path("moved.md"), r.Path("doc.md")))
	r.Check(os.Remove(r.Path("side.md")))
	want(r, "doc.md failed")
	r.Replace("\nA comment on an old answer.\n", "")
	want(r, "doc.md answered")
}

func TestAConversationWithoutASessionOrThatGitIgnores(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Write(".gitignore", "private/\n")
	r.Write("private/a.md", conversation("a", "Why?"))
	r.Write("plain.md", "## User\n\nWhy?\n")
	r.Write("broken.md", conversation("b", "<!-- agent:exchange -->"))
	r.Write("binary.md", conversation("c", strings.Repeat("x", 20_000)+"\xff"))
	r.Turn("private/a.md", "Because.")
	r.Turn("plain.md", "Because.")
	r.Restart()
	if got := slices.Sorted(slices.Values(listed(r, "attention"))); fmt.Sprint(got) != "[binary.md held broken.md held plain.md answered private/a.md answered]" {
		t.Errorf("the list is %q", got)
	}
}

func TestUnsavedTypingCounts(t *testing.T) {
	t.Parallel()
	r := rig.WithAgent(t, "command", "")
	r.Turn("doc.md", "Because.")
	editor := r.Command("sleep", "600")
	r.Check(editor.Start())
	crash := sync.OnceFunc(func() { _, _ = editor.Process.Kill(), editor.Wait() })
	defer crash()
	buffer := r.OpenBuffer("a")
	buffer.PID = editor.Process.Pid
	buffer.Connect()
	r.Write("later.md", conversation("later", answered))
	want(r, "doc.md answered", "later.md answered")
	buffer.TypeAbove(rig.Closer, "And then?")
	r.AwaitStatus("attention", "unanswered")
	if got := listed(r, "attention"); got[0] != "doc.md unanswered" {
		t.Errorf("the list is %q", got)
	}
	crash()
	buffer.With(buffer.Drop)
	r.AwaitStatus("kept.code", "typing_kept")
	r.Restart()
	want(r, "doc.md held", "later.md answered")
	r.Must("recover", ipc.Params{Path: "doc.md", Accept: true})
	want(r, "doc.md answered", "later.md answered")
}

func TestAPausedQueueNeedsThePerson(t *testing.T) {
	t.Parallel()
	r := rig.WithAgent(t, "command", "gate; echo Because.")
	first := r.Start("run", rig.Doc)
	r.AwaitNoted("starts")
	r.Ask("doc.md", "\nAnd then?")
	second := r.Start("run", ipc.Params{Queue: true})
	r.AwaitStatus("queued", "1")
	want(r, "doc.md answering")
	r.Must("cancel", rig.Doc)
	first.Result()
	second.Result()
	r.Restart()
	want(r, "doc.md held")
}

func TestACompactedConversationIsListedWithoutItsArchive(t *testing.T) {
	t.Parallel()
	r := rig.WithAgent(t, "command", "")
	for n := range 4 {
		r.Ask("doc.md", fmt.Sprint("Question ", n, "?"))
		r.Turn("doc.md", fmt.Sprint("Answer ", n, "."))
	}
	r.Must("compact", ipc.Params{Summary: "It went well."})
	r.WantCount(r.Read("doc.archive.md"), "Answer 0.", 1)
	want(r, "doc.md answered")
	r.Write("mail.archive.md", conversation("only-its-name", answered))
	want(r, "doc.md answered", "mail.archive.md answered")
}

func TestAFreshClone(t *testing.T) {
	t.Parallel()
	origin := rig.NewRepo(t)
	commit := func(name, exchange, day string) {
		origin.Write(name, conversation(name, exchange))
		origin.Git("add", ".")
		origin.Git("commit", "-qm", name, "--date", day+"T12:00:00Z")
	}
	commit("c.md", "Why?", "2020-01-01")
	commit("a.md", answered, "2020-01-02")
	commit("b.md", answered+"\nMore?", "2020-01-03")
	commit("c.md", answered, "2020-01-04")
	r := rig.New(t)
	r.Git("pull", "-q", origin.Dir, "main")
	if got := listed(r, "updated"); fmt.Sprint(got) != "[c.md 2020-01-04T12:00:00Z b.md 2020-01-03T12:00:00Z a.md 2020-01-02T12:00:00Z]" {
		t.Errorf("the list is %q", got)
	}
	want(r, "a.md answered", "b.md unanswered", "c.md answered")

	r.Write("a.md", strings.Replace(r.Read("a.md"), "Because.\n", "Because.\n\nAre you sure?\n", 1))
	if got := listed(r, "attention"); got[0] != "a.md unanswered" {
		t.Errorf("the list is %q", got)
	}
}

func TestTitles(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Must("new", ipc.Params{Path: "a.md", Title: "A <b> *c* #"})
	r.Write("b.md", conversation("b\ntitle: \"Two\\nlines\\e[2J\"", "# Not this"))
	r.Write("c.md", conversation("c", answered))
	r.Write("d.md", conversation("d", ""))
	r.Write("e.md", "\uFEFF---\r\nagent_doc_session: e\r\n---\r\nUnderlined\r\n===\r\n\r\n## User\r\n\r\nWhy?")
	if got := slices.Sorted(slices.Values(listed(r, "title"))); fmt.Sprint(got) != "[a.md A <b> *c* # b.md Two lines c.md Why? d.md d e.md Underlined]" {
		t.Errorf("the titles are %q", got)
	}
}
