package turn

import (
	"testing"

	"docsync/patch"
)

func TestOnlyAMissingLineUndoesASave(t *testing.T) {
	before, saved := patch.Parse("Old.\n"), patch.Parse("Old.\n\n* one *thing*\n* two\n")
	for file, want := range map[string]bool{
		"Old.\n":                                   true,
		"Old.\n\n* one *thing*\n":                  true,
		"* one *thing*\n* two\n":                   false,
		"Old.\n\n- one _thing_\n- two\n":           false,
		"Old.\n\n* one *thing*\nBetween.\n* two\n": false,
	} {
		if got := IsUndone(before, saved, patch.Parse(file)); got != want {
			t.Errorf("%q: undone is %t", file, got)
		}
	}
}

func TestOnlyHiddenLinesCountAsRepeats(t *testing.T) {
	saved, hidden := patch.Parse("Staged.\nHidden.\n"), []string{"Hidden.", "Deleted since."}
	for file, want := range map[string]bool{
		"Staged.\nHidden.\nHidden.\n":          true,
		"Staged.\nHidden.\n":                   false,
		"Staged.\nStaged.\nHidden.\n":          false,
		"Hidden.\nHidden.\n":                   false,
		"Staged.\nHidden.\nHidden.\nNew.\n":    false,
		"Staged.\nHidden.\nHidden.\nHidden.\n": false,
		"Staged.\nHidden.\nDeleted since.\n":   false,
	} {
		if got := OnlyRepeats(patch.Parse(file), saved, hidden); got != want {
			t.Errorf("%q: only repeats is %t", file, got)
		}
	}
}

func TestADeletedRepeatNeverTakesTheLastCopy(t *testing.T) {
	const once = "A\nTwin\nB\n"
	for _, at := range []int{1, 2} {
		typing := Typing{Around: patch.Parse("A\nTwin\nTwin\nB\n"), Pieces: []Piece{{Replaces: patch.Span{Start: at, End: at + 1}}}}
		for _, text := range []*patch.Document{typing.Around, patch.Parse(once)} {
			edits, _ := typing.Into(text)
			if got := text.Apply(edits).Text(); got != once {
				t.Errorf("deleting line %d turns %q into %q", at, text.Text(), got)
			}
		}
	}
}

func TestARepeatIsDeletedBesideALineThatHasChanged(t *testing.T) {
	const start, end = "<!-- agent:exchange -->\nfirst\n\n", "<!-- /agent:exchange -->\n\nTwin\n"
	typing := FindTyping(patch.Parse(start+"Half\n\nTwin\n"+end), patch.Parse(start+"Half\n"+end), func(int) bool { return false })
	text := patch.Parse(start + "Whole\n\nTwin\n" + end)
	edits, certain := typing.Into(text)
	if got := text.Apply(edits).Text(); got != start+"Whole\n"+end || !certain {
		t.Errorf("%+v gives %q", typing.Pieces, got)
	}
}
