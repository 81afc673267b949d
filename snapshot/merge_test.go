package snapshot_test

import (
	"slices"
	"strings"
	"testing"

	"docsync/internal/testing/prose"
	"docsync/patch"
	"docsync/snapshot"
)

// During a turn the person commits one text and types another. The turn's commit has the first, whole, and none of the second.
func TestACommitDuringATurnStaysWhole(t *testing.T) {
	document := func(notes, exchange string) *patch.Document {
		return patch.Parse(notes + "\n<!-- agent:exchange -->\n" + exchange + "<!-- /agent:exchange -->\n")
	}
	for seed := range prose.Seeds() {
		s := prose.New(seed)
		notes, prompt, answer := s.Text("notes"), s.Text("prompt"), s.Text("answer")
		committed, typed := "\n"+s.Text("committed"), "\n"+s.Text("typed")
		answered := prompt + "\n### Re: topic\n\n" + answer + "\n<!-- agent:boundary:0000000a -->\n"
		for name, c := range map[string]struct{ head, live, want *patch.Document }{
			"both below the prompt": {document(notes, prompt+committed), document(notes, answered+committed+typed), document(notes, answered+committed)},
			"the typing first":      {document(notes, prompt+committed), document(notes, answered+typed+committed), document(notes, answered+committed)},
			"both in the notes":     {document(notes+committed, prompt), document(notes+committed+typed, answered), document(notes+committed, answered)},
			"one in each":           {document(notes+committed, prompt), document(notes+committed, answered+typed), document(notes+committed, answered)},
		} {
			got := snapshot.Restore(document(notes, answered), nil, false).Merge(document(notes, ""), c.head, c.live)
			err := prose.Whole(got.Text(), committed[1:])
			if err != nil || !slices.Equal(strings.Fields(got.Text()), strings.Fields(c.want.Text())) {
				t.Fatalf("seed %d, %s: the commit is\n%s\nand not\n%s", seed, name, got.Text(), c.want.Text())
			}
		}
	}
}

// The person commits a prompt below a response, a retry takes that response out, and the next turn answers the prompt.
func TestMergeDoesNotDoubleAPromptThatWasCommittedBelowAnEarlierResponse(t *testing.T) {
	document := func(exchange string) *patch.Document {
		return patch.Parse("<!-- agent:exchange -->\n" + exchange + "<!-- /agent:exchange -->\n")
	}
	const response = "\n### Re: topic\n\nBecause.\n\n_byline_\n"
	before, head := document("Why?\n"+response), document("Why?\n"+response+"And how?\n")
	answered := document("Why?\nAnd how?\n" + response)
	live := document("Why?\nAnd how?\n" + response + "Half a sent\n")
	if got := snapshot.Restore(answered, nil, false).Merge(before, head, live); got.Text() != answered.Text() {
		t.Errorf("the commit is\n%s", got.Text())
	}
}

// During a turn the person commits a text, and then rewords a line of it that the turn happens to have too.
func TestMergeKeepsACommittedLineThatTheTurnHasByChance(t *testing.T) {
	document := func(exchange, notes string) *patch.Document {
		return patch.Parse("<!-- agent:exchange -->\n" + exchange + "<!-- /agent:exchange -->\nNotes\n" + notes)
	}
	const (
		committed, reworded = "First:\nmake all\nThen eat.\n", "First:\nmake test\nThen eat.\n"
		boundary            = "<!-- agent:boundary:0000000a -->\n"
		inAnswer            = "❯ Why?\n\n### Re: why\n\nmake all\n\nSo.\n" + boundary
		inPrompt            = "❯ Why?\n❯ make all\n\n### Re: why\n\nSo.\n" + boundary
	)
	for name, c := range map[string]struct{ turn, head, live, want *patch.Document }{
		"in the answer, and the notes": {document(inAnswer, ""), document("Why?\n", committed), document(inAnswer, reworded), document(inAnswer, committed)},
		"in the prompt, and the notes": {document(inPrompt, ""), document("Why?\n", committed), document(inPrompt, reworded), document(inPrompt, committed)},
	} {
		if got := snapshot.Restore(c.turn, nil, false).Merge(document("", ""), c.head, c.live); got.Text() != c.want.Text() {
			t.Errorf("%s: the commit is\n%s", name, got.Text())
		}
	}
}

// The lines of two code blocks pair up by chance: their fences do, at least.
func TestMergeKeepsACommittedCodeBlockWhenTheAnswerHasOneToo(t *testing.T) {
	document := func(exchange, notes string) *patch.Document {
		return patch.Parse("<!-- agent:exchange -->\n" + exchange + "<!-- /agent:exchange -->\n" + notes)
	}
	const (
		committed = "```\nmake all\n```\n"
		answered  = "❯ Why?\n\n### Re: why\n\n```\nls\n```\n\nSo.\n<!-- agent:boundary:0000000a -->\n"
	)
	for _, since := range []string{committed, "~~~\nmake all\n~~~\n", "```sh\nmake all\n```\n", "Just build it.\n"} {
		for name, c := range map[string]struct{ turn, head, live, want *patch.Document }{
			"in the notes":     {document(answered, ""), document("Why?\n", committed), document(answered, since), document(answered, committed)},
			"among the notes":  {document(answered, "A\nB\n"), document("Why?\n", "A\n"+committed+"B\n"), document(answered, "A\n"+since+"B\n"), document(answered, "A\n"+committed+"B\n")},
			"below the prompt": {document(answered, ""), document("Why?\n"+committed, ""), document(answered+since, ""), document(answered+committed, "")},
		} {
			if got := snapshot.Restore(c.turn, nil, false).Merge(document("", ""), c.head, c.live); got.Text() != c.want.Text() {
				t.Errorf("%s, changed to %q: the commit is\n%s", name, since, got.Text())
			}
		}
	}
}

func TestMergeKeepsTheCommittedDeletionOfAnOldTurn(t *testing.T) {
	document := func(exchange string) *patch.Document {
		return patch.Parse("<!-- agent:exchange -->\n" + exchange + "<!-- /agent:exchange -->\n")
	}
	const old, answered = "❯ How?\n\n### Re: how\n\nThus.\n", "❯ Why?\n### Re: why\nSo.\n<!-- agent:boundary:0000000a -->\n"
	got := snapshot.Restore(document(old+answered), nil, false).Merge(document(old), document("Why?\n"), document(answered))
	if got.Text() != document(answered).Text() {
		t.Errorf("the commit is\n%s", got.Text())
	}
}
