package engine_test

import (
	"strings"
	"testing"

	"docsync/internal/testing/rig"
)

func TestAfterAReloadOnlyATypedTwinEscapesRepair(t *testing.T) {
	const prompt, closer = "Why is the sky blue?", "<!-- /agent:exchange -->"
	for name, c := range map[string]struct {
		isTwinTyped bool
		want        int
	}{"typed": {true, 2}, "put there by another program": {false, 1}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, b := rig.WithEditor(t)
			b.TypeAbove(closer, prompt)
			b.With(b.Save)
			r.Must("preflight", rig.Doc)
			if c.isTwinTyped {
				b.TypeAbove(prompt, "❯ "+prompt)
				b.With(b.Save)
			} else {
				r.Replace(prompt+"\n", "❯ "+prompt+"\n"+prompt+"\n")
			}
			b.With(func() { b.Load(); b.Open() })

			r.Must("repair", rig.Doc)
			if got := strings.Count(b.Text(), prompt); got != c.want {
				t.Errorf("the prompt is there %d times:\n%s", got, b.Text())
			}
		})
	}
}
