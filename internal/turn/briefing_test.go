package turn

import (
	"slices"
	"strings"
	"testing"
)

// changedLines returns a diff without its headers, context and blank lines.
func changedLines(diff string) (changed []string) {
	for line := range strings.SplitSeq(diff, "\n") {
		isHeader := line == "--- snapshot" || line == "+++ document"
		if !isHeader && len(line) > 1 && strings.ContainsAny(line[:1], "+-") {
			changed = append(changed, line)
		}
	}
	return changed
}

func TestBriefing(t *testing.T) {
	const first, second = "❯ Which oven?\n\n### Re: Which oven?\n\nFan.\n", "❯ Which tin?\n\n### Re: Which tin?\n\nRound.\n"
	asked := []Prompt{{Text: "How hot?"}}
	for name, c := range map[string]struct {
		edits   []string // pairs of old and new
		ask     string
		prompts []Prompt
		changed []string
		deleted int
	}{
		"a question":               {ask: "How hot?", prompts: asked},
		"with /send":               {ask: "How hot? /send", prompts: asked},
		"only /send":               {edits: []string{"Idle.", "Busy."}, ask: "/send", changed: []string{"-Idle.", "+Busy."}},
		"a question and an edit":   {edits: []string{"Idle.", "Busy."}, ask: "How hot?", prompts: asked, changed: []string{"-Idle.", "+Busy."}},
		"a question among turns":   {edits: []string{"Fan.\n", "Fan.\n\nHow hot?\n"}, prompts: []Prompt{{Text: "How hot?", Below: "Fan."}}},
		"a deleted turn":           {edits: []string{first, ""}, ask: "How hot?", prompts: asked, deleted: 1},
		"all turns deleted":        {edits: []string{first, "", second, ""}, ask: "How hot?", prompts: asked, deleted: 2},
		"a deleted response":       {edits: []string{"### Re: Which oven?\n\nFan.\n", ""}, ask: "How hot?", prompts: asked, deleted: 1},
		"a line of a turn deleted": {edits: []string{"Fan.\n", ""}, changed: []string{"-Fan."}},
		"one deleted and one edited": {edits: []string{second, "", "Fan.", "Gas."}, ask: "How hot?", prompts: asked,
			changed: []string{"-Fan.", "+Gas."}, deleted: 1},
	} {
		t.Run(name, func(t *testing.T) {
			d := answeredDesk(t)
			d.ask("Which tin?")
			d.answer("Round.")
			for pair := range slices.Chunk(c.edits, 2) {
				d.edit(pair[0], pair[1])
			}
			d.ask(c.ask)
			change := d.must(Preflight{ID: "turn"}).Change
			got := d.state.Briefing(change.Prompts)
			if !slices.Equal(got.Prompts, c.prompts) || got.DeletedTurns != c.deleted || !slices.Equal(changedLines(got.Diff), c.changed) {
				t.Errorf("got the prompts %q, %d deleted turns and the diff\n%s", got.Prompts, got.DeletedTurns, got.Diff)
			}
			if strings.Contains(got.Document+got.Diff, "How hot?") || !strings.Contains(got.Document, "agent:status") {
				t.Errorf("the document is\n%s", got.Document)
			}
		})
	}
}
