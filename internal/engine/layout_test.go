package engine_test

import (
	"slices"
	"strings"
	"testing"

	"docsync/internal/testing/rig"
	"docsync/ipc"
)

func TestTheLayoutKnowsWhoTypedALineWithNoMark(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Write("doc.md", rig.Conversation("Which oven?"))
	r.Turn("doc.md", "Fan.\n\nOr steam.\n\nOr gas.")
	b := r.OpenBuffer("a").Connect()
	replace := func(old string, lines ...string) {
		b.With(func() {
			at := slices.Index(b.Lines, old)
			b.Change("", ipc.LineChange{Start: at, End: at + 1, Lines: lines})
		})
	}
	wantPersons := func(when, want string) {
		t.Helper()
		var layout ipc.Layout
		if err := b.Conn.Call(t.Context(), "editor/layout", ipc.Buffer{Path: r.Path("doc.md")}, &layout); err != nil {
			t.Fatal(err)
		}
		lines, got := strings.Split(b.Text(), "\n"), []string{}
		for _, span := range layout.Spans {
			if span.Kind == "person" {
				got = append(got, strings.Join(lines[span.Start:span.End], "|"))
			}
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s, the person's lines are %q, in:\n%s", when, got, b.Text())
		}
	}

	replace("Fan.", "Fan.", "Too loud.")
	replace("Or steam.", "Or steam. How much?")
	const reply = "❯ Which oven?, Too loud."
	wantPersons("as it is typed", reply)
	opened := r.Must("preflight", rig.Doc)
	wantPersons("in its turn", reply)
	r.Must("respond", ipc.Params{Turn: opened.Get("turn"), Response: "Steam, then."})
	wantPersons("once it is answered", reply)

	// A list gets no mark either, and follows an answer with nothing between them.
	b.TypeAbove(rig.Closer, "- a hob")
	r.Turn("doc.md", "Induction.")
	replace("Fan.", "Fan.", "")
	b.TypeAbove(rig.Closer, "Thanks.")
	r.Turn("doc.md", "Welcome.")
	wantPersons("two turns later", reply+", - a hob, ❯ Thanks.")
}
