//go:build unix

package fork_test

import (
	"os"
	"strings"
	"testing"

	"docsync/internal/testing/rig"
	"docsync/ipc"
	"docsync/patch"
)

func withTwoTurns(t *testing.T) *rig.Rig {
	t.Parallel()
	r := rig.WithAgent(t, "command", "echo Half.; gate; echo Rest.")
	r.Turn("doc.md", "One.")
	r.Ask("doc.md", "And then?")
	r.Turn("doc.md", "Two.")
	return r
}

func TestANewNameIsNotTakenForARename(t *testing.T) {
	fork := func(r *rig.Rig) { r.Must("fork", ipc.Params{New: "new.md"}) }
	takeTurn := func(r *rig.Rig) {
		r.Ask("new.md", "Elsewhere?")
		r.Turn("new.md", "There.")
	}
	for name, prepare := range map[string]func(*rig.Rig){
		"a fork":                       fork,
		"a fork that docsync forgot":   func(r *rig.Rig) { fork(r); r.Must("forget", ipc.Params{Path: "new.md"}) },
		"a fork that has taken a turn": func(r *rig.Rig) { fork(r); takeTurn(r) },
		"a copy that has taken a turn": func(r *rig.Rig) { r.Write("new.md", r.Read("doc.md")); takeTurn(r) },
		"that copy, which docsync forgot": func(r *rig.Rig) {
			r.Write("new.md", r.Read("doc.md"))
			takeTurn(r)
			r.Must("forget", ipc.Params{Path: "new.md"})
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := withTwoTurns(t)
			prepare(r)
			r.Check(os.Remove(r.Path("doc.md")))
			r.Must("status", ipc.Params{})
			r.Restart()
			r.Ask("new.md", "Last?")
			r.Turn("new.md", "Last.")
			wantOnce(r, r.Git("ls-tree", "--name-only", "HEAD"), "doc.md", "new.md")
			r.Must("recover", rig.Doc)
			r.WantCommitted("Two.")
		})
	}
}

// With no boundary, only its turns tell such a copy from the original.
func TestACopyWithoutComponentsThatHasTakenATurnIsNoRename(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Write("doc.md", "---\nagent_doc_session: s\n---\n## User\n\nWhy?\n")
	r.Turn("doc.md", "One.")
	r.Stop()
	r.Write("new.md", r.Read("doc.md")+"Elsewhere?\n\n## Assistant\n\nThere.\n\n## User\n\nLast?\n")
	r.Check(os.Remove(r.Path("doc.md")))
	r.Turn("new.md", "Last.")
	wantOnce(r, r.Git("ls-tree", "--name-only", "HEAD"), "doc.md", "new.md")
}

func TestWhatIsNewInTheOriginalsTurnsIsNewInTheFork(t *testing.T) {
	r := withTwoTurns(t)
	r.Replace("One.\n", "One.\n\nAre you sure?\n")
	r.Ask("doc.md", "A draft")
	r.Must("fork", ipc.Params{New: "new.md"})
	prompts := r.Must("diff", ipc.Params{Path: "new.md"}).Get("prompts")
	r.WantCount(prompts, "text:", 1)
	wantOnce(r, prompts, "Are you sure?")
	r.WantCount(r.Read("new.md"), "A draft", 0)
}

func TestAForkDuringATurnHasTheTurnsBeforeIt(t *testing.T) {
	r := withTwoTurns(t)
	r.Ask("doc.md", "Third?")
	call := r.Start("run", rig.Doc)
	r.AwaitNoted("starts")
	r.Must("fork", ipc.Params{New: "new.md"})
	r.OpenGate()
	r.WantFailure(call.Result(), "")
	wantOnce(r, r.Read("new.md"), "Two.", "agent:boundary")
	r.WantCount(r.Read("new.md"), "Third?", 0)
	r.WantCount(r.Read("new.md"), "Half.", 0)
}

func TestAForkOfAnyLayout(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"without components or frontmatter": {
			"# T\n\n## User\n\nA?\n\n## Assistant\n\nA.\n\n## User\n\nB?\n\n## Assistant\n\nB.",
			"---\nagent_doc_session: ID\n---\n\n# T\n\n## User\n\nA?\n\n## Assistant\n\nA.\n\n## User\n\n"},
		"from agent-doc": {
			"---\nagent_doc_session: old\nresume: theirs\nagent: a\n---\n<!-- agent:exchange -->\n❯ A?\n### Re: a\nA.\n❯ B?\n### Re: b\nB.\n<!-- agent:boundary:1 -->\n<!-- /agent:exchange -->\n",
			"---\nagent_doc_session: ID\nagent: a\n---\n<!-- agent:exchange -->\n❯ A?\n### Re: a\nA.\n\n<!-- agent:boundary:BOUNDARY -->\n\n<!-- /agent:exchange -->\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t)
			asSaved := func(text string) string { return string(patch.UTF16LE.Encode(strings.ReplaceAll(text, "\n", "\r\n"))) }
			r.Write("doc.md", asSaved(c.text))
			r.Git("add", ".")
			r.Git("commit", "-qm", "Start")
			r.Must("fork", ipc.Params{New: "new.md", At: new(1)})
			text, _, _ := patch.Decode([]byte(r.Read("new.md")))
			session, _, _ := patch.Parse(text).Field("agent_doc_session")
			if len(session) < 8 || r.Read("new.md") != asSaved(strings.NewReplacer("ID", session, "BOUNDARY", session[:8]).Replace(c.want)) {
				t.Fatalf("%q", text)
			}
			wantOnce(r, r.Must("diff", ipc.Params{Path: "new.md"}).Get("no_changes"), "true")
		})
	}
}

func wantOnce(r *rig.Rig, text string, parts ...string) {
	for _, part := range parts {
		r.WantCount(text, part, 1)
	}
}
