package snapshot

import (
	"fmt"
	"strings"
	"testing"

	"docsync/patch"
	"docsync/repair"
)

// doc writes a document on one line: "|" ends a line, "<" and ">" are the exchange's markers, "@1" is a boundary.
func doc(short string) *patch.Document {
	if short == "" {
		return nil
	}
	return patch.Parse(strings.NewReplacer("|>", "\n<!-- /agent:exchange -->", "<|", "<!-- agent:exchange -->\n", "|", "\n", "¦", "|", "Re", "### Re: x",
		"@1", "<!-- agent:boundary:1 -->", "@2", "<!-- agent:boundary:2 -->").Replace(short) + "\n")
}

func repaired(short string) repair.Repaired { return repair.Repair(doc(short), repair.Evidence{}) }

func prompts(b Baseline) string {
	if !b.Changed {
		return "no turn"
	}
	var texts []string
	for _, p := range b.Prompts {
		texts = append(texts, strings.ReplaceAll(p.Text, "\n", "|"))
	}
	return strings.Join(texts, ",")
}

func TestFirstContact(t *testing.T) {
	for _, c := range []struct {
		name, head, live, want string
		whole                  bool
	}{
		{"no response", "", "<|a|b|>", "a|b", false},
		{"committed prompt", "<|a|>", "<|a|b|>", "a|b", false},
		{"after the last boundary", "", "<|❯ a|Re|@1|b|@2|c|>", "c", false},
		{"an edit since HEAD", "<|❯ a|Re|r|@1|>", "<|❯ a|x|Re|r|@1|c|>", "x,c", false},
		{"HEAD has another id", "<|❯ a|Re|@1|>", "<|❯ a|Re|❯ b|Re|@2|c|>", "c", false},
		{"begun again under the old name", "<|❯ a|Re|r|@1|>", "<|b|>", "b", false},
		{"cut short", "", "<|❯ a|Re|❯ b|Re|" + CutShort + "|@1|>", "b", false},
		{"all answered", "<|❯ a|Re|@1|>", "<|❯ a|Re|@1|>", "no turn", false},
		{"no boundary", "<|a|Re|r|b|>", "<|a|Re|r|b|c|>", "c", true},
		{"nothing after it, and not in HEAD", "", "<|❯ a|Re|@1|>", "", true},
		{"above a moved boundary", "<|a|Re|r|@1|>", "<|a|Re|r||b|@2|>", "b", false},
		{"committed, and then the boundary moved", "<|a|Re|r|@1|b|>", "<|a|Re|r|b|@2|>", "b", false},
		{"above a first boundary", "<|a|Re|r|>", "<|a|Re|r|b|@2|>", "b", false},
		{"a moved boundary, committed", "<|a|Re|r||## User|b|@2|>", "<|a|Re|r||## User|b|@2|>", "b", false},
		{"a section of an answer", "<|a|Re|## User|r||@2|>", "<|a|Re|## User|r||@2|>", "no turn", false},
		{"the answer was replaced", "<|a|Re|r|@1|>", "<|a|Re|s|t|@2|c|>", "c", false},
		{"a summary", "<|### Session Summary||s|@1|>", "<|### Session Summary||s|@1|>", "no turn", false},
		{"a summary with stray marks", "", "<|### Session Summary||❯ s|❯ - t|@1|b|>", "b", false},
		{"a summary and a moved boundary", "<|### Session Summary||s|@1|>", "<|### Session Summary||s|b|@2|>", "b", false},
		{"a summary since HEAD", "<|### Session Summary||s|@1|>", "<|### Session Summary||t|u|@2|b|>", "b", false},
		{"a summary, and then cut short", "", "<|### Session Summary||s||❯ b|Re|" + CutShort + "|@1|>", "b", false},
		{"a summary with no components", "", "### Session Summary||s||## User|b", "b", false},
		{"an answer with no heading", "", "<|❯ a||r|@1|b|>", "b", false},
		{"one more such answer", "<|❯ a|Re|r|@1|>", "<|❯ a|Re|r|❯ b||s|@2|c|>", "c", false},
		{"an answer under Assistant", "", "<|## User|a|## Assistant|r|@1|b|>", "b", false},
		{"a first question above a boundary", "", "<|a||b|@1|>", "a||b", false},
		{"no components", "", "## User|a|## Assistant|r|## User|b", "b", false},
	} {
		b := FirstContact(doc(c.live), doc(c.head)).Baseline(repaired(c.live), nil)
		if prompts(b) != c.want || strings.Contains(b.Diff, "+<!-- agent:exchange") != c.whole {
			t.Errorf("%s: %q\n%s", c.name, prompts(b), b.Diff)
		}
	}
}

func TestWhatStartsATurn(t *testing.T) {
	const old = "note|<|❯ go|Re|* one *two*|three||¦a¦b¦|¦-¦-¦|❯ go|Re|2*3|@1|>"
	for _, c := range [][3]string{
		{"note", "note <!-- x -->||[//]: # (y)", "no turn"},
		{"* one *two*|three", "- one|  _two_ three  ", "no turn"},
		{"¦a¦b¦|¦-¦-¦", "¦ a ¦ b ¦|¦ --- ¦ :-: ¦", "no turn"},
		{"❯ go|Re|* one *two*|three||¦a¦b¦|¦-¦-¦|", "", "no turn"},
		{"❯ go|Re|2*3|", "", "no turn"},
		{"❯ go|Re|2", "go|Re (HEAD)|2", "no turn"},
		{"@1", "@2", "no turn"},
		{"Re|2*3|", "", ""},
		{"note|", "", ""},
		{"note", "notes", ""},
		{"2*3", "23", ""},
		{"2*3", "2*4|Why?", "Why?"},
		{"2*3|@1", "@1|New?", "New?"},
		{"2*3|@1", "@1|2*3", "2*3"},
		{"@1", "@1|go||<!-- aside -->|go", "go|||go"},
	} {
		live := strings.Replace(old, c[0], c[1], 1)
		if got := prompts(Restore(doc(old), nil, false).Baseline(repaired(live), nil)); got != c[2] {
			t.Errorf("%q for %q: %q", c[1], c[0], got)
		}
	}
}

func TestDriftAndAdopt(t *testing.T) {
	s := Restore(doc("<|p|Re|@1|>"), nil, false)
	for live, want := range map[string]string{"<|❯ p|Re|@1|>": "0 true", "<|p|Re (HEAD)|@2|>": "0 false", "<|❯ pq|Re|@1|>": "5 false", "<|p\r|Re|@1||>": "1 false"} {
		if _, adopted := s.Adopt(repaired(live)); fmt.Sprint(s.Drift(doc(live)), adopted) != want {
			t.Errorf("%q: %d %v", live, s.Drift(doc(live)), adopted)
		}
	}
}

func TestMergeDoesNotDoubleALineThatWasEditedIntoItsNeighbour(t *testing.T) {
	const before, edited = "a|<|@1|>", "a|<|❯ go|❯ go|Re|@2|>"
	for _, snapshot := range []string{"a|<|❯ go  |❯ go|Re|@2|>", "a|<|❯ go|❯ go  |Re|@2|>", "a|<||❯ go  |❯ go|Re|@2|>"} {
		got := Restore(doc(snapshot), nil, false).Merge(doc(before), doc(edited), doc("a|<|❯ go|❯ go|Re|@2|typed|>"))
		if got.Text() != doc(edited).Text() {
			t.Errorf("from %s:\n%s", snapshot, got.Text())
		}
	}
}

func TestMergeTakesNoOldLineAlongWithItsNewNeighbour(t *testing.T) {
	const before, snapshot = "a|b|c|d|<|@1|>", "a|b|c|d|<|❯ go|Re|@2|>"
	const head, moved = "a|b|new|c|d|<|@1|>", "a|new|c|b|d|<|❯ go|Re|@2|>"
	got := Restore(doc(snapshot), nil, false).Merge(doc(before), doc(head), doc(moved))
	for _, line := range []string{"b", "new", "c"} {
		if n := strings.Count(got.Text(), "\n"+line+"\n"); n != 1 {
			t.Errorf("%s is there %d times:\n%s", line, n, got.Text())
		}
	}
}

func TestMergeKeepsWhatWasCommittedAndNothingElse(t *testing.T) {
	const before, snapshot = "a|b|<|@1|>", "a|b|<|❯ go|Re|go|@2|>"
	for _, c := range []struct{ name, head, live, want string }{
		{"HEAD has not moved", before, "A|<|❯ go|Re|@2|typed|>", snapshot},
		{"an edit and a deletion", "A|<|@1|>", "A|<|❯ go|Re|go|@2|typed|>", "A|<|❯ go|Re|go|@2|>"},
		{"an edit that the live text lacks", "A|b|<|@1|>", "a|b|<|❯ go|Re|go|@2|typed|>", snapshot},
		{"the prompt committed, its twin typed", "a|b|<|@1|go|>", "a|b|<|❯ go|Re|go|@2|go|>", snapshot},
		{"typing committed", "a|b|<|@1|go|typed|>", "a|b|<|❯ go|Re|go|@2|typed|more|>", "a|b|<|❯ go|Re|go|@2|typed|>"},
		{"a committed line reworded since", "a|new|b|<|@1|>", "a|newer|b|<|❯ go|Re|go|@2|>", "a|new|b|<|❯ go|Re|go|@2|>"},
		{"a committed rewording reworded", "A|b|<|@1|>", "AA|b|<|❯ go|Re|go|@2|>", "A|b|<|❯ go|Re|go|@2|>"},
		{"a committed block cut since", "a|x|y|z|b|<|@1|>", "a|y|b|<|❯ go|Re|go|@2|>", "a|x|y|z|b|<|❯ go|Re|go|@2|>"},
		{"committed typing carried on", "a|b|<|@1|go|ty|>", "a|b|<|❯ go|Re|go|@2|typed|>", "a|b|<|❯ go|Re|go|@2|ty|>"},
		{"the prompt deleted since", "A|b|<|@1|>", "A|b|<|Re|@2|>", "A|b|<|❯ go|Re|go|@2|>"},
	} {
		if got := Restore(doc(snapshot), nil, false).Merge(doc(before), doc(c.head), doc(c.live)); got.Text() != doc(c.want).Text() {
			t.Errorf("%s:\n%s", c.name, got.Text())
		}
	}
}

func TestTheFrontmatterAloneStartsNoTurn(t *testing.T) {
	const front, turns = "---|at: 1|by: x|---|", "<|❯ a|Re|r|❯ b|Re|s|@1|>"
	for live, want := range map[string]string{
		"---|at: 2|by: x|---|" + turns:             "no turn",
		"---|at: 1|---|" + turns:                   "no turn",
		turns:                                      "no turn",
		"---|at: 2|---|<|❯ b|Re|s|@1|>":            "no turn",
		"---|at: 2|---|<|❯ a|Re|r|❯ b|Re|s|@1|c|>": "c",
		"---|at: 1|by: x|---|A new note.|" + turns: "",
		"Where the frontmatter was.|" + turns:      "",
	} {
		if got := prompts(Restore(doc(front+turns), nil, false).Baseline(repaired(live), nil)); got != want {
			t.Errorf("%s: got %q, want %q", live, got, want)
		}
	}
}
