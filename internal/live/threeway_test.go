package live

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"docsync/patch"
)

// The buffer has an edit of its own, and perhaps the file's too, as after a save that was never reported.
func TestMergeLeavesEachLineOnce(t *testing.T) {
	doc := func(lines []string) *patch.Document { return patch.Parse(strings.Join(lines, "\n") + "\n") }
	merges, tries := 0, uint64(20_000)
	for seed := range tries {
		r := rand.New(rand.NewPCG(seed, 1))
		edit := func(lines []string, word string) []string {
			at := r.IntN(len(lines))
			if added := [][]string{{word, ""}, {"", word}, {word}, {""}, nil}[r.IntN(5)]; added != nil {
				return slices.Insert(slices.Clone(lines), at, added...)
			}
			return slices.Delete(slices.Clone(lines), at, at+1)
		}
		base := []string{"A", "", "B", "", "x", "x", "", "C", "", "D"}
		file := edit(base, "theirs")
		shared := seed%2 == 0
		buffer := edit(map[bool][]string{true: file, false: base}[shared], "mine")
		edits, ok := threeWay(doc(base), doc(buffer), doc(file))
		if !ok {
			continue
		}
		merges++
		merged := strings.Fields(doc(buffer).Apply(edits).Text())
		for _, word := range []string{"mine", "theirs", "A", "B", "C", "D"} {
			want := slices.Contains(buffer, word) && slices.Contains(file, word) || len(word) > 1 && slices.Contains(slices.Concat(buffer, file), word)
			if shared && word == "theirs" && !slices.Contains(buffer, word) {
				continue // the person deleted it, which looks like never having had it
			}
			if got := strings.Count(" "+strings.Join(merged, "  ")+" ", " "+word+" "); got > 1 || want != (got == 1) {
				t.Fatalf("seed %d: %q and %q give %q", seed, buffer, file, merged)
			}
		}
	}
	if merges < int(tries)*8/10 {
		t.Errorf("only %d of %d merge", merges, tries)
	}
}

func TestMergeOfEqualLines(t *testing.T) {
	doc := func(words string) *patch.Document { return patch.Parse(strings.ReplaceAll(words, " ", "\n") + "\n") }
	for _, c := range []struct{ base, buffer, file, want string }{
		{"A B C", "A w B C m", "A w B C", "A w B C m"},
		{"A B C", "w A B C", "A B C w", ""},
		{"x x", "x x w x x", "x w x x", "x x w x x"},
		{"A B C", "--- A B C", "A B C ---", "--- A B C ---"},
		{"A B C", "A mine C", "A C", ""},
	} {
		edits, ok := threeWay(doc(c.base), doc(c.buffer), doc(c.file))
		if ok != (c.want != "") || ok && doc(c.buffer).Apply(edits).Text() != doc(c.want).Text() {
			t.Errorf("%v gives %v, %v", c, edits, ok)
		}
	}
}
