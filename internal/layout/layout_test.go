package layout

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"docsync/ipc"
	"docsync/patch"
)

// In this text, each line starts with the first letter of its kind, or with a dot.
const conversation = `m ---
m agent_doc_session: s
m ---
.
. # Ovens
.
m <!-- agent:exchange -->
p ❯ Which oven is best
p for bread?
.
a ### Re: ovens
a
a ` + "```" + `
a <!-- /agent:exchange -->
a ` + "```" + `
.
p ❯ And the hob?
.
a ### Re: hob
a
a Gas.
.
m <!-- agent:boundary:9b20c7d1 -->
.
p A draft
.
m <!-- /agent:exchange -->
`

func split(annotated, lineEnd string) (doc *patch.Document, kinds string) {
	text := ""
	for line := range strings.Lines(annotated) {
		kinds += line[:1]
		text += strings.TrimSpace(line[1:]) + lineEnd
	}
	return patch.Parse(text), kinds
}

func TestEachLineHasItsAuthor(t *testing.T) {
	for _, lineEnd := range []string{"\n", "\r\n"} {
		doc, want := split(conversation, lineEnd)
		got := []byte(strings.Repeat(".", doc.Len()))
		for _, span := range Of(doc, nil).Spans {
			copy(got[span.Start:], strings.Repeat(span.Kind[:1], span.End-span.Start))
		}
		if string(got) != want {
			t.Errorf("the kinds are\n%s, want\n%s", got, want)
		}
	}
}

func TestATurnRunsFromItsPromptToTheEndOfItsAnswer(t *testing.T) {
	doc, _ := split(conversation, "\n")
	want := []ipc.LayoutTurn{
		{Range: ipc.Range{Start: 7, End: 15}, Answer: 10, Title: "Which oven is best"},
		{Range: ipc.Range{Start: 16, End: 21}, Answer: 18, Title: "And the hob?"},
	}
	if got := Of(doc, nil).Turns; !slices.Equal(got, want) {
		t.Errorf("the turns are %v", got)
	}
}

func TestThePromptLine(t *testing.T) {
	const opener, closer, answer = "<!-- agent:exchange -->\n", "<!-- /agent:exchange -->\n", "❯ Q\n### Re: q\nA\n<!-- agent:boundary:9b20c7d1 -->\n"
	for text, want := range map[string]string{
		opener + closer:                         "{1 1} true 1",
		opener + "\n" + closer:                  "{1 2} true 1",
		opener + "Why?\n" + closer:              "{1 2} false 2",
		opener + "Why?\n\n\n" + closer:          "{1 4} false 3",
		opener + answer + "\n" + closer:         "{5 6} true 5",
		opener + answer + "\nAnd?\n" + closer:   "{5 7} false 7",
		"Q\n\n## Assistant\n\nA\n\n## User\n\n": "{7 8} true 7",
		"":                                      "{0 0} true 0",
		opener + "Broken markers.\n":            "{2 2} true 2",
	} {
		l := Of(patch.Parse(text), nil)
		if got := fmt.Sprint(l.Draft, l.DraftEmpty, l.PromptLine); got != want {
			t.Errorf("%q has the draft, emptiness and prompt line %s, want %s", text, got, want)
		}
	}
}
