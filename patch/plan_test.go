package patch

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func allLines(d *Document) (lines []int) {
	for i := range d.Len() {
		lines = append(lines, i)
	}
	return lines
}

func TestWhereTheResponseGoes(t *testing.T) {
	const r = "|### Re: t||a||@2|"
	for _, c := range []struct{ name, draft, live, want string }{
		{"nothing typed", "<|p|>", "<|p|>", "<|❯ p|" + r + "|>"},
		{"typed below", "<|p||>", "<|p|q|>", "<|❯ p|" + r + "|q|>"},
		{"an equal line typed", "<|@1|go|>", "<|@1|go|go|>", "<|❯ go|" + r + "|go|>"},
		{"typed above", "<|p|>", "x|<|o|p|>", "x|<|o|❯ p|" + r + "|>"},
		{"still typing on the line", "<|p|>", "<|p and|q|>", "<|p and|" + r + "|q|>"},
		{"a trailing space", "<|p|>", "<|p |>", "<|❯ p |" + r + "|>"},
		{"wrapped anew", "<|p q|>", "<|p|q|r|>", "<|p|q|" + r + "|r|>"},
		{"the prompt deleted", "<|o|p|>", "<|o|>", "<|❯ o|" + r + "|>"},
		{"only plain lines are marked", "<|p||- l||```|c|```|# h|>", "<|p||- l||```|c|```|# h|>", "<|❯ p||- l||```|c|```|# h|" + r + "|>"},
		{"a fence typed around the prompt", "<|p|>", "<|```|p|```|>", "<|```|p|```|" + r + "|>"},
		{"no components", "## User|p", "## User|p|q", "## User|p||## Assistant||a||## User||q"},
		{"no components, an open fence", "## User|```|p", "## User|```|p", "## User|```|p|```||## Assistant||a||## User|"},
	} {
		draft := doc(c.draft)
		plan, err := PlanWrite(draft, doc(c.live), Write{Text: "a", Topic: "t", Prompts: allLines(draft), ID: "2"})
		if err != nil || plan.Live.Text() != spell(c.want) {
			t.Errorf("%s: %v\n%+v", c.name, err, plan.LiveEdits)
		} else if shown := plan.Draft.Lines(plan.Shown); !strings.HasPrefix(shown, "##") || !strings.HasSuffix(shown, "\n\na\n") {
			t.Errorf("%s: shown is %q", c.name, shown)
		}
	}
}

func TestHalfTypedFenceHoldsAWrite(t *testing.T) {
	for draft, live := range map[string]string{"<|p|>": "<|p|```|>", "<|@1|```|c|```|p|>": "<|````|@1|```|c|````|p|>", "## User|p": "## User|```|p"} {
		if _, err := PlanWrite(doc(draft), doc(live), Write{Text: "a", ID: "2"}); !strings.HasPrefix(code(err), "broken_markers") {
			t.Errorf("%q: %v", live, err)
		}
	}
}

func TestRebase(t *testing.T) {
	base := doc("deploy to staging|b|c")
	edits := []Edit{{0, 1, "deployed\n"}, {2, 0, "new\n"}}
	for live, want := range map[string]string{
		"x|deploy to staging|b|y|c": "x|deployed|b|new|y|c",
		"deploy to production|b|c":  "deploy to production|b|new|c",
	} {
		rebased, conflicts := Rebase(base, edits, doc(live))
		if got := doc(live).Apply(rebased).Text(); got != spell(want) || len(rebased)+len(conflicts) != 2 {
			t.Errorf("%q: %q", live, got)
		}
	}
	if _, conflicts := Rebase(base, []Edit{{1, 2, ""}}, doc("deploy to staging|b|typed|c")); len(conflicts) != 1 {
		t.Error("a line typed between two deleted ones went with them")
	}
}

func TestApplyKeepsBytes(t *testing.T) {
	got := Parse("a\r\nb\nc\r\nd").Apply([]Edit{{1, 1, "B\n"}, {2, 0, "x\n"}, {4, 0, "y\n"}}).Text()
	if got != "a\r\nB\nx\r\nc\r\nd\r\ny\r\n" {
		t.Errorf("%q", got)
	}
}

func TestMatchIsALongestCommonSubsequence(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for round := range 2000 {
		list := func() []string {
			keys := make([]string, r.IntN(20+1500*min(1, round%100/99)))
			for i := range keys {
				keys[i] = string(rune('a' + r.IntN(3+round%700)))
			}
			return keys
		}
		a, b := list(), list()
		pairs, last := match(a, b), pair{-1, -1}
		for _, p := range pairs {
			if p.a <= last.a || p.b <= last.b || a[p.a] != b[p.b] || slices.Contains(b[last.b+1:p.b], b[p.b]) {
				t.Fatalf("%v %v: %v", a, b, pairs)
			}
			last = p
		}
		best := make([]int, len(b)+1)
		for i := range a {
			diagonal := 0
			for j := range b {
				if diagonal++; a[i] != b[j] {
					diagonal = 0
				}
				diagonal, best[j+1] = best[j+1], max(diagonal, best[j], best[j+1])
			}
		}
		if max(len(a), len(b)) <= largestGap && len(pairs) != best[len(b)] {
			t.Fatalf("%v %v: %d of %d", a, b, len(pairs), best[len(b)])
		}
	}
}

func TestParseResponse(t *testing.T) {
	r := ParseResponse("a\r\n<!-- patch:S -->\r\nx\r\n<!-- /patch:s -->\r\n\r\n```\n<!-- patch:code -->\n```\n<!-- patch:one -->line<!-- /patch:one -->\n" +
		"<!-- patch:exchange -->\nb\n<!-- /patch:exchange -->\n<!-- patch:open create -->\ny")
	if r.Text != "a\n\n```\n<!-- patch:code -->\n```\n\nb\n\n" || !slices.Equal(r.Patches, []Patch{{"s", "x\n", "", false}, {"one", "line\n", "", false}}) || *r.Open != (Patch{"open", "y\n", "", true}) {
		t.Errorf("%#v", r)
	}
}

func TestMaxLinesSplitsNoFenceAndSparesEdits(t *testing.T) {
	const opener = "<!-- agent:a patch=append max_lines=2 -->|"
	for _, c := range [][3]string{{"1|```|c|```", "1|```|c|```", "```|c|```|new"}, {"1|2", "1 edited|2", "1 edited|2|new"}} {
		plan, err := PlanPatches(doc(opener+c[0]+"|a>"), doc(opener+c[1]+"|a>"), []Patch{{Component: "a", Content: "new"}}, "")
		if err != nil || plan.Live.Text() != spell(opener+c[2]+"|a>") {
			t.Errorf("%q: %v %+v", c, err, plan.LiveEdits)
		}
	}
}

func TestNoResponseChangesTheStructure(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 600 {
		checkResponse(t, strings.Join(randomLines(r, 12), "\n"))
	}
}

func FuzzResponse(f *testing.F) {
	f.Add(strings.Join(tricky, "\n"))
	f.Fuzz(checkResponse)
}

// checkResponse streams a response, a line at a time, and whole.
func checkResponse(t *testing.T, response string) {
	for _, start := range []*Document{doc("<a|old|a>|<!-- agent:b patch=append max_lines=3 -->|- item|b>|<|p||- list|>|after"), doc("## User|p")} {
		for _, step := range []int{1, len(response) + 1} {
			draft, lines := start, strings.SplitAfter(response, "\n")
			var shown Span
			for n, offered := 0, 0; n < len(lines) && n < 50; {
				n = min(n+step, len(lines))
				r := ParseResponse(strings.Join(lines[:n], ""))
				id := strings.Repeat("f", n)
				plan, err := PlanWrite(draft, draft, Write{Text: r.Text, Patches: r.Patches[min(offered, len(r.Patches)):], Shown: shown, ID: id})
				if err != nil {
					t.Fatalf("%q, after %d lines: %v", response, n, err)
				}
				draft, shown, offered = plan.Draft, plan.Shown, len(r.Patches)
				pending, _ := draft.Pending()
				if !slices.Equal(names(draft), names(start)) || draft.Trim(pending).Len() > 0 || len(start.Components()) > 0 && draft.ID() != id ||
					slices.ContainsFunc(allLines(draft), draft.Marked) || len(start.Components()) == 0 && len(draft.Responses()) != 1 {
					t.Fatalf("%q, after %d lines:\n%s", response, n, draft.Text())
				}
			}
		}
	}
}
