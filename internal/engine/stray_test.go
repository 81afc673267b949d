package engine_test

import (
	"slices"
	"testing"

	"docsync/internal/testing/rig"
	"docsync/ipc"
)

func TestTypingGoesOnBelowAQuestionThatWasBelowTheClosingMarker(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Write("doc.md", rig.Conversation("Which oven?"))
	r.Turn("doc.md", "Fan.")
	b := r.OpenBuffer("a").Connect()
	b.With(func() {
		below := slices.Index(b.Lines, rig.Closer) + 1
		b.Change("", ipc.LineChange{Start: below, End: below, Lines: []string{"And which hob?", ""}})
	})

	opened := r.Must("preflight", rig.Doc)
	r.WantCount(opened.Get("prompts.0.text"), "And which hob?", 1)
	r.WantCount(b.Text(), "And which hob?\n\n"+rig.Closer, 1) // the line with the cursor is inside too
	b.TypeAbove(rig.Closer, "And which p")
	r.Must("respond", ipc.Params{Turn: opened.Get("turn"), Response: "Induction."})

	r.WantOnce(b.Text(), "Fan.", "❯ And which hob?", "Induction.", "And which p", rig.Closer)
	r.WantCount(b.Text(), "And which p\n"+rig.Closer, 1)
	if !r.Committed("Induction.") || r.Committed("which p") {
		t.Error("the commit must have the answer, and not the typing")
	}
	r.WantCount(r.Must("diff", rig.Doc).Get("prompts.0.text"), "And which p", 1)
}
