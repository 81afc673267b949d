package patch_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"docsync/internal/testing/prose"
	"docsync/patch"
)

func TestMerge(t *testing.T) {
	words := strings.NewReplacer(" ", "\n", "_", "", "o:", "- [ ] ", "x:", "- [x] ")
	doc := func(text string) *patch.Document { return patch.Parse(words.Replace(text) + "\n") }
	for name, c := range map[string]struct{ base, ours, theirs, want string }{
		"neighbours":                      {"o:a o:b", "x:a o:b", "o:a x:b", "x:a x:b"},
		"one line ticked by both":         {"o:a o:b o:c", "o:a x:b o:c", "x:a x:b x:c", "x:a x:b x:c"},
		"added between two ticked":        {"o:a o:b", "o:a o:new o:b", "x:a x:b", "x:a o:new x:b"},
		"added above one ticked":          {"o:a", "o:new o:a", "x:a", "o:new x:a"},
		"both add at the end":             {"o:a", "o:a o:mine", "x:a o:other", "x:a o:mine o:other"},
		"one adds what the other does":    {"A", "A B", "A B C", "A B C"},
		"one line deleted by both":        {"o:a o:b o:c", "o:a o:c", "o:c", "o:c"},
		"paragraphs deleted":              {"A _ B _ C", "B _ C", "A _ C", "C"},
		"equal items, one ticked by each": {"A o:t B o:t C", "A x:t B o:t C", "A o:t B x:t C o:new", "A x:t B x:t C o:new"},
		"one line, two ways":              {"o:a o:b", "x:a o:b", "o:aa o:b", ""},
		"reworded and deleted":            {"o:a o:b", "x:a o:b", "o:b", ""},
		"added inside a rewritten text":   {"one two", "one mine two", "quite different", ""},
		"added inside deleted code":       {"A ``` x y ```", "A ``` x mine y ```", "A", ""},
		"added inside a deleted note":     {"A <!-- x y -->", "A <!-- x mine y -->", "A", ""},
		"a block below changed code":      {"``` x ```", "``` x ``` _ ``` y ```", "``` z x ```", "``` z x ``` _ ``` y ```"},
		"a block above changed code":      {"``` x ```", "``` z x ```", "``` y ``` ``` x ```", ""},
		"one line added at two places":    {"A B", "w A B", "A B w", ""},
	} {
		ours := doc(c.ours)
		edits, overlaps := patch.Merge(doc(c.base), ours, doc(c.theirs))
		got := ours.Apply(edits).Text()
		if (len(overlaps) > 0) != (c.want == "") || c.want != "" && got != doc(c.want).Text() {
			t.Errorf("%s: %q, with overlaps %v", name, got, overlaps)
		}
	}
}

// Each side ticks, deletes or adds to some items of a checklist, and no item is changed in two ways.
func TestMergeOfChecklists(t *testing.T) {
	tasks := strings.Fields("build measure document announce translate profile review ship")
	merges, tries := 0, 2000
	for seed := range tries {
		r := rand.New(rand.NewPCG(uint64(seed), 2))
		var base, ours, theirs, want string
		for _, task := range tasks {
			item := "- [ ] " + task + "\n"
			changed := []string{"- [x] " + task + "\n", item + "- [ ] then " + strings.ToUpper(task) + "\n", ""}[r.IntN(3)]
			who := r.IntN(5)
			inOurs, inTheirs := who == 0 || who == 2, who == 1 || who == 2
			pick := map[bool]string{true: changed, false: item}
			base, ours, theirs, want = base+item, ours+pick[inOurs], theirs+pick[inTheirs], want+pick[inOurs || inTheirs]
		}
		edits, overlaps := patch.Merge(patch.Parse(base), patch.Parse(ours), patch.Parse(theirs))
		if len(overlaps) > 0 {
			continue
		}
		merges++
		if got := patch.Parse(ours).Apply(edits).Text(); got != want {
			t.Fatalf("seed %d:\n%s\nand\n%s\ngive\n%s", seed, ours, theirs, got)
		}
	}
	if merges < tries*8/10 { // An item that is added in the place of a deleted one looks like a rewording.
		t.Errorf("only %d of %d merge", merges, tries)
	}
}

// Each side adds a text, or puts one in place of another.
func TestMergeKeepsEachTextWhole(t *testing.T) {
	doc := func(texts []string) *patch.Document {
		return patch.Parse(strings.Join(slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return text == "" }), "\n"))
	}
	for seed := range 2 * prose.Seeds() {
		s := prose.New(seed)
		base := make([]string, 9) // The even slots are the places between its texts.
		for n := 1; n < len(base); n += 2 {
			base[n] = s.Text(fmt.Sprint("base ", n))
		}
		ours, theirs := slices.Clone(base), slices.Clone(base)
		mine, other := s.Text("mine"), s.Text("theirs")
		ours[s.IntN(len(base))], theirs[s.IntN(len(base))] = mine, other
		edits, overlaps := patch.Merge(doc(base), doc(ours), doc(theirs))
		merged := doc(ours).Apply(edits).Text()
		if err := errors.Join(prose.Whole(merged, mine), prose.Whole(merged, other)); err != nil && len(overlaps) == 0 {
			t.Fatalf("seed %d: %q and %q on %q: %v", seed, mine, other, base, err)
		}
	}
}
