//go:build unix

package runner_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"docsync/internal/testing/rig"
	"docsync/ipc"
)

var undoAll = ipc.Params{All: true}

// appending is a command agent that notes its prompt, and adds a line to a file.
const appending = "cat >~/prompt; echo agent >>code; echo Done."

func wantText(r *rig.Rig, name, want string) {
	r.T.Helper()
	if got := r.Read(name); got != want {
		r.T.Fatalf("%s holds %q, not %q", name, got, want)
	}
}

// editing is an ACP agent that makes each file that ~/files names and says so, and makes "private" in silence.
var editing = strings.Replace(rig.ACPScript, `printf %s "$line" >~/prompt`, `printf %s "$line" >~/prompt
	echo 1 >>private
	while read -r name; do
		mkdir -p "$(dirname "$name")"; echo new >"$name"
		send '"method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":"tool_call","toolCallId":"'"$name"'","title":"Write",`+
	`"kind":"edit","status":"completed","content":[{"type":"diff","path":"'"$name"'","newText":"new\n"}]}}'
	done <~/files`, 1)

func TestABylineLinksTheAgentsFilesAndOutlastsPrettier(t *testing.T) {
	t.Parallel()
	prettier := filepath.Join(rig.NPMFolder(t), "node_modules/.bin/prettier")
	r := rig.New(t)
	r.SetAgent("acp", editing)
	doc := ipc.Params{Path: "notes/plan.md"}
	r.Write(doc.Path, rig.Conversation("Why?"))
	r.Write("../home/files", "__init__.py\na (1) [b]*.go\nnotes/`ü`_x_\nnotes/z:z\nsrc/$a$#?&amp;<b>\nsrc/sixth\n")
	if result := r.Must("run", doc); result.Get("changed") != "7" || result.Get("changed_files.0") != "__init__.py" {
		t.Fatal(result)
	}
	const files = " · [`__init__.py`](../__init__.py), [`a (1) [b]*.go`](../a%20%281%29%20%5Bb%5D%2A.go), [``notes/`ü`_x_``](%60%C3%BC%60_x_), " +
		"[`notes/z:z`](z%3Az), [`src/$a$#?&amp;<b>`](../src/%24a%24%23%3F%26amp%3B%3Cb%3E) and 2 other changes_\n"
	r.WantCount(r.Git("show", "HEAD:"+doc.Path), files, 1)
	r.WantCount(r.Git("log", "-p"), "private", 0)

	for _, wrapping := range []string{"preserve", "always"} {
		if out, err := r.Command(prettier, "--write", "--prose-wrap", wrapping, doc.Path).CombinedOutput(); err != nil {
			t.Fatal(err, string(out))
		}
		if wrapping == "preserve" {
			r.WantCount(r.Read(doc.Path), files, 1)
		}
		if diff := r.Must("diff", doc); diff.Get("no_changes") != "true" {
			t.Fatalf("with %s, something is new: %v", wrapping, diff)
		}
	}
}

func TestTheAgentIsToldOnceOfAnUndoAndOfItsRedo(t *testing.T) {
	t.Parallel()
	r := rig.WithAgent(t, "command", appending)
	first := r.Must("run", rig.Doc).Get("turn")
	r.WantCount(r.Read("doc.md"), " · 1 file changed_\n", 1)
	r.Must("undo", undoAll)
	ask := func(script string) (prompt string) {
		r.Script("cat >~/prompt; " + script)
		r.Ask("doc.md", "And?")
		r.Try("run", rig.Doc)
		return r.Noted("prompt")
	}
	const undone = `has undone what an earlier turn did to these files: "code"`
	r.WantCount(ask("exit 1"), undone, 1)
	r.WantCount(ask("echo Well."), undone, 1)
	r.WantCount(ask("echo So."), "undone", 0)

	if redone := r.Must("redo", rig.Doc); redone.Get("turn") != first {
		t.Fatal(redone)
	}
	r.WantCount(ask("echo Good."), `has brought back the edits to these files, which they had undone: "code"`, 1)
}

func TestARetrySaysWhichEditsAreStillThereOrUndoesThem(t *testing.T) {
	t.Parallel()
	r := rig.WithAgent(t, "command", "echo first >early; "+appending)
	r.Must("run", rig.Doc)
	r.Script(appending)
	r.WantCount(r.Must("retry", rig.Doc).Get("warnings"), `still in "code", "early"`, 1)
	r.WantCount(r.Noted("prompt"), `still in these files: "code", "early"`, 1)

	answered := r.Read("doc.md")
	r.WantFailure(r.Try("retry", ipc.Params{Undo: true}), "unattributed", "code")
	r.WantFailure(r.Try("retry", ipc.Params{All: true}), "bad_request", "--undo")
	r.WantFailure(r.Try("retry", ipc.Params{Undo: true, All: true, Agent: "absent"}), "no_agent")
	wantText(r, "doc.md", answered)
	wantText(r, "code", "agent\nagent\n")

	r.Check(os.Remove(r.Path("early")))
	r.Script("cat >~/prompt; echo third >>code; echo Done.")
	r.Must("retry", ipc.Params{Undo: true, All: true})
	wantText(r, "code", "agent\nthird\n")
	r.WantCount(r.Noted("prompt"), `has undone what an earlier turn did to these files: "code"`, 1)
	r.WantCount(r.Noted("prompt"), `still in these files: "code".`, 1) // from the first try
}

func TestATurnThatIsCutShortHasChanges(t *testing.T) {
	for name, end := range map[string]func(*rig.Rig, *rig.Call){
		"it fails": func(r *rig.Rig, run *rig.Call) {
			r.OpenGate()
			r.WantFailure(run.Result(), "agent_failed", "changed 1 file")
		},
		"it is cancelled": func(r *rig.Rig, run *rig.Call) {
			r.Must("cancel", rig.Doc)
			r.WantFailure(run.Result(), "cancelled", "changed 1 file")
		},
		"the daemon stops": func(r *rig.Rig, _ *rig.Call) { r.Restart() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rig.WithAgent(t, "command", "echo agent >>code; echo >~/edited; gate; exit 1")
			r.Write("code", "mine\n")
			run := r.Start("run", rig.Doc)
			r.AwaitNoted("edited")
			r.WantCount(r.Must("changes", rig.Doc).Get("diff"), "+agent\n", 1)
			r.WantFailure(r.Try("undo", undoAll), "conflict", "agent is at work")
			end(r, run)
			r.Must("undo", undoAll)
			wantText(r, "code", "mine\n")
		})
	}
}

func TestAPanesTurnHasChanges(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Write("doc.md", rig.Conversation("Why?"))
	r.StartPaneAgent() // It stays at its gate, and the test answers in its place.
	run := r.Start("run", rig.Doc)
	r.AwaitText(run.Heard, "waiting for the agent")
	r.Write("a", "1\n")
	r.WantFailure(r.Try("respond", rig.Doc), "empty_response")
	r.Write("b", "2\n")
	r.Must("respond", ipc.Params{Response: "Done."})
	r.Write("later", "mine\n")
	r.Must("undo", undoAll)
	if result := run.Result(); result.Get("changed_files") != "[a b]" || !r.Committed(" · 2 files changed_") {
		t.Fatal(result, r.Read("doc.md"))
	}

	// Its next turn outlasts the daemon.
	r.Ask("doc.md", "And?")
	r.AwaitText(r.Start("run", rig.Doc).Heard, "waiting for the agent")
	r.WantCount(r.Must("preflight", rig.Doc).Get("warnings"), `has undone what an earlier turn did to these files: "a", "b"`, 1)
	r.Write("c", "3\n")
	r.Restart()
	r.WantFailure(r.Try("undo", undoAll), "conflict", "agent is at work")
	r.Write("d", "4\n")
	r.Must("respond", ipc.Params{Response: "Again."})
	r.WantCount(r.Read("doc.md"), " · 2 files changed_", 2)
	r.Must("undo", undoAll)
	r.WantCount(r.Git("status", "--porcelain"), "\n", 1)
	wantText(r, "later", "mine\n")
}

func TestForgetErasesWhatWasKeptOfTheWorkTree(t *testing.T) {
	t.Parallel()
	r := rig.WithAgent(t, "command", "rm gone; echo Done.")
	r.Write("gone", "first-secret\n")
	r.Must("run", rig.Doc)
	r.Write("mine", "second-secret\n")
	r.StartPaneAgent()
	r.Ask("doc.md", "And?")
	r.AwaitText(r.Start("run", rig.Doc).Heard, "waiting for the agent")
	r.Restart()
	kept := func(secret string) bool { return r.Command("grep", "-rqa", secret, ".git").Run() == nil }
	if !kept("first-secret") || !kept("second-secret") {
		t.Fatal("nothing is kept")
	}
	r.Must("forget", rig.Doc)
	if kept("first-secret") || kept("second-secret") {
		t.Fatal("something is still kept")
	}
}

func TestATurnFromAScriptDoesNotLookAtTheWorkTree(t *testing.T) {
	t.Parallel()
	r := rig.WithAgent(t, "command", appending)
	r.BeforeGit(`echo "$*" >>~/git`)
	r.Turn("doc.md", "Because.")
	r.WantFailure(r.Try("changes", rig.Doc), "no_record", "docsync ran")
	r.WantCount(r.Noted("git"), "--untracked-files=all", 0)
	r.Ask("doc.md", "And?")
	r.Must("run", rig.Doc)
	r.WantCount(r.Noted("git"), "--untracked-files=all", 2)
}

func TestATurnGoesOnIfGitCannotLook(t *testing.T) {
	t.Parallel()
	r := rig.WithAgent(t, "command", appending)
	r.BeforeGit(`case $* in *--untracked-files=all*) echo broken >&2; exit 128; esac`)
	r.WantCount(r.Must("run", rig.Doc).Get("warnings"), "cannot be undone: git status: broken", 1)
	r.WantFailure(r.Try("undo", undoAll), "no_record")
}

func TestARetryThatIsRefusedUndoesNothing(t *testing.T) {
	t.Parallel()
	r := rig.WithAgent(t, "command", appending)
	stale := r.Read("doc.md")
	r.Must("run", rig.Doc)
	r.Write("doc.md", stale)
	r.WantFailure(r.Try("retry", ipc.Params{Undo: true, All: true}), "unsafe_drift")
	wantText(r, "code", "agent\n")
}

func TestARetryWhoseUndoFailsLateSaysSoAndGoesOnWhenRepeated(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can tell that a file is open for writing")
	}
	r := rig.WithAgent(t, "command", appending)
	r.Must("run", rig.Doc)
	held, err := os.OpenFile(r.Path("code"), os.O_WRONLY, 0)
	r.Check(err)
	retry := ipc.Params{Undo: true, All: true}
	r.WantCount(r.Try("retry", retry).Get("error.hint"), "The answer has been taken out already", 1)
	r.Check(held.Close())
	r.Must("retry", retry)
	wantText(r, "code", "agent\n")
	r.WantCount(r.Read("doc.md"), "Done.", 1)
}

func TestARetryNamesTheTurnOfEachTryWhoseEditsAreLeft(t *testing.T) {
	t.Parallel()
	r := rig.WithAgent(t, "command", "echo >first; echo Done.")
	first := r.Must("run", rig.Doc).Get("turn")
	r.Script("echo >second; echo Done.")
	second := r.Must("retry", rig.Doc).Get("turn")
	r.Script("echo Done.")
	r.Must("retry", rig.Doc)
	warnings := r.Must("retry", ipc.Params{Undo: true}).Get("warnings")
	for name, id := range map[string]string{"first": first, "second": second} {
		r.WantCount(warnings, `still in "`+name+"\"; `docsync undo` with the file's name and --turn "+id, 1)
	}
}
