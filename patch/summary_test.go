package patch

import (
	"strings"
	"testing"
)

func inExchange(body string) *Document {
	return Parse("<!-- agent:exchange -->\n" + body + "<!-- /agent:exchange -->\n")
}

func TestWhereASummaryEnds(t *testing.T) {
	const heading, link = "### Session Summary\n\n", "[Earlier turns](a.md)\n"
	for _, c := range []struct{ summary, below string }{
		{heading + "One.\n\nTwo.\n\n" + link, "\n- a bare prompt\n\n### Re: it\n"},
		{heading + "One.\n❯ A reply.\n\n" + link, "\nA question\n"},
		{heading + "One.\n\nTwo.\n", "<!-- agent:boundary:1 -->\nA question\n"},
		{heading + "One.\n\nTwo.\n", "\n❯ A prompt\n### Re: it\n" + link},
		{"### Session Summary\n", "\n"},
		{"", "### Re: it\n\n" + heading + link},
	} {
		doc := inExchange(c.summary + c.below)
		if got := doc.Lines(doc.Summary()); got != c.summary || doc.Turns()[0].Prompt.Start != doc.Summary().End {
			t.Errorf("the summary is %q in:\n%s", got, doc.Text())
		}
	}
}

func TestASummarysTextChangesNoStructure(t *testing.T) {
	for _, text := range []string{
		"", "### Session Summary\nAgain.", "### Re: a\n❯ b\n[Earlier turns](x)\n\n### Session Summary", "```\n### Re: open", "<!-- open",
		"<!-- /agent:exchange -->\n<!-- agent:boundary:1 -->", "## User\n## Assistant", "<<<<<<< ours\n>>>>>>> theirs", "---\n### Re: a\n---", "- a\n\n  ```",
	} {
		for _, wrap := range []func(string) *Document{inExchange, func(body string) *Document { return Parse("# Title\n\n" + body) }} {
			summary := wrap("").FormatSummary(text, "a.md")
			doc := wrap(summary + "\nA question\n")
			isWhole := doc.Lines(doc.Summary()) == summary && strings.TrimSpace(doc.Lines(doc.Turns()[0].Prompt)) == "A question"
			if doc.Err() != nil || doc.ID() != "" || len(doc.Responses()) > 0 || !isWhole {
				t.Errorf("%q gives:\n%s", text, doc.Text())
			}
		}
	}
}
