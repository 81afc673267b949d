package snapshot

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"docsync/patch"
	"docsync/repair"
)

// answered returns a conversation of one turn.
func answered(prompt, answer string) string {
	return "<!-- agent:exchange -->\n" + prompt + "\n\n### Re: topic\n\n" + answer + "\n\n<!-- agent:boundary:1 -->\n\n<!-- /agent:exchange -->\n"
}

func baselineOf(seen, live string) Baseline {
	return Restore(patch.Parse(seen), nil, false).Baseline(repair.Repair(patch.Parse(live), repair.Evidence{}), nil)
}

func TestWhatParsesTheSameStartsNoTurn(t *testing.T) {
	for _, c := range [][2]string{
		{"Run:\n\n    bake now", "Run:\n\n```\nbake now\n```"},
		{"```\na\n```\n\n    b\n\nOr:\n\n```\nc\n```", "```\na\n```\n\n```\nb\n```\n\nOr:\n\n~~~\nc\n~~~"},
		{"See https://example.com/a_b_ now.", "See <https://example.com/a_b>\\_ now."},
		{"Salt &amp; pepper &copy; [1]", "Salt & pepper © \\[1\\]"},
		{"``` a ``` and ``b`c``", "`a` and `` b`c ``"},
		{"<https://example.com/café>", "<https://example.com/caf%C3%A9>"},
		{"Title\n=====", "# Title"},
		{"1. a\n    - b\n1. c", "1) a\n\n   * b\n\n2) c"},
		{"- [X] done ~one~", "- [x] done ~~one~~"},
		{"Use `bake --fast` [here](<a b.md> 'The title').", "Use `bake\n--fast`\n[here](a%20b.md \"The title\")."},
		{"> one\ntwo three", "> one two\n> three"},
		{"Hello world again\n\nHello world", "Hello world\nagain\n\nHello world"},
		{"a b\na", "a\nb a"},
		{"烤箱要预热，再放进去。", "烤箱要预\n热，再放进去。"},
		{"See [A].\n\n[A]: /a\n[unused]: /b\n\nMore.", "See [A].\n\nMore.\n\n[a]: /a"},
		{"See [a] now.\n\nMore.\n\n[a]: https://example.com/a/long/way/off 'T'", "See [a](https://example.com/a/long/way/off 'T')\nnow.\n\nMore.\n\n[a]: https://example.com/a/long/way/off 'T'"},
		{"Hot.[^1]\n\n[^1]: One.\n\n    Two three.", "Hot.[^1]\n\n[^1]:\n    One.\n\n    Two\n    three."},
		{"Hot.[^1]\n\n[^1]: One two.\n\nMore.", "Hot.[^1]\n\nMore.\n\n[^1]: One\n    two."},
		{"one two", "one\n\ntwo"},
	} {
		for _, pair := range [][2]string{c, {c[1], c[0]}} {
			if strings.Contains(pair[1], "[unused]") {
				continue // to add that is to type something
			}
			seen, live := answered("❯ Why?", pair[0]), answered("❯ Why?", pair[1])
			if b := baselineOf(seen, live); b.Changed {
				t.Errorf("%q for %q starts a turn on %q", pair[1], pair[0], prompts(b))
			}
			if b := baselineOf(seen, strings.ReplaceAll(live, "\n", "\r\n")); b.Changed {
				t.Errorf("%q for %q, with CRLF, starts a turn on %q", pair[1], pair[0], prompts(b))
			}
		}
	}
}

func TestWrappingMayJoinAndMoveMarks(t *testing.T) {
	seen := answered("❯ Which oven?\n❯ Be brief.", "Fan.")
	for _, prompt := range []string{"❯ Which oven? ❯ Be brief.", "❯ Which oven? ❯\nBe brief.", "❯ Which\noven? ❯ Be\nbrief."} {
		if b := baselineOf(seen, answered(prompt, "Fan.")); b.Changed {
			t.Errorf("%q starts a turn on %q", prompt, prompts(b))
		}
	}
}

func TestWhatParsesOtherwiseStartsATurnAndIsNoPrompt(t *testing.T) {
	for _, c := range [][2]string{
		{"[a](one.md)", "[a](two.md)"},
		{"[a](one_a_.md)", "[a](onea.md)"},
		{"[a]\n\nMore.\n\n[a]: /one", "[a]\n\nMore.\n\n[a]: /two"},
		{"a[^1]\n\n[^1]: One two.", "a[^1]\n\n[^1]: One too."},
		{"- [ ] a\n- [ ] b", "- [x] a\n- [x] b"},
		{"- a\n- b", "1. a\n2. b"},
		{"One. Use it.", "One. Never Use it."},
		{"- [ ] a", "- [x] a"},
		{"a b", "a ~~b~~"},
		{"- a\n- b", "- a\n  - b"},
		{"- a", "1. a"},
		{"a", "> a"},
		{"#### a", "##### a"},
		{"now here", "nowhere"},
		{"`a b`", "`a  b`"},
		{"rm -rf /tmp", "rm -rf / tmp"},
		{"```\nif a:\n  b\nc\n```", "```\nif a:\n  b\n  c\n```"},
		{"```\n\ta\n```", "```\n    a\n```"},
		{"```\na\nb\n```", "```\na\n\nb\n```"},
		{"```js\nif(a){f(b,c)}\n```", "```js\nif (a) {\n  f(b, c);\n}\n```"},
		{"```js\nf(a, b);\ng(\n  c,\n);\n```", "```js\nf(\n  a,\n  b,\n);\ng(c);\n```"},
		{"```yaml\na: b\n```", "```yaml\na: \"b\"\n```"},
		{"Use the small oven for the bread.", "Use the large\noven for\nthe bread."},
		{"Use grep here.", "Use GNU grep here."},
		{"- Use grep", "- Use grep."},
		{"Text\n    more", "Text\n\n    more"},
		{"Text\n\n---\nmore", "Text\n---\nmore"},
		{"a | b\n--|--\n1 | 2", "a | b\n--|--\n\n1 | 2"},
		{"```\nlet y = bar(a, b)\n```", "```\nlet y = bar(a as Int?, b)\n```"},
		{"See a.md now.", "See a.test.md now."},
	} {
		for _, pair := range [][2]string{c, {c[1], c[0]}} {
			if got := prompts(baselineOf(answered("❯ Why?", pair[0]), answered("❯ Why?", pair[1]))); got != "" {
				t.Errorf("%q for %q: %q", pair[1], pair[0], got)
			}
		}
	}
}

func TestAReplyInsideAnAnswer(t *testing.T) {
	const answer = "1. Use grep.\n2. Use an index.\n\nUse `rg` here. Use it often.\n\nPrompts or answers?"
	for _, c := range []struct {
		edits  []string // pairs of old and new
		want   string
		marked string // the lines that may get a mark
	}{
		{[]string{"index.\n", "index.\nNo, too heavy.\n"}, "No, too heavy.", ""},
		{[]string{"often.\n", "often.\n\nWhy?\n"}, "Why?", ""},
		{[]string{"answers?", "answers? Both."}, "Both.", ""},
		{[]string{"answers?", "answers?Both, **please**"}, "Both, **please**", ""},
		{[]string{"answers?", "answers? 👍"}, "👍", ""},
		{[]string{"here.", "here. (Why `rg`?)"}, "(Why `rg`?)", ""},
		{[]string{"Prompts or", "Not so\nfast. Prompts\nor"}, "Not so|fast.", ""},
		{[]string{"`rg` here", "`rg` (why that?) here"}, "(why that?)", ""},
		{[]string{"here.", "here. Use what?"}, "Use what?", ""},
		{[]string{"grep.", "grep. Slow?", "index.", "index. Large?"}, "Slow?,Large?", ""},
		{[]string{"often.\n", "often.\nHow often?\n", "answers?", "answers? Both."}, "How often?,Both.", ""},
		{[]string{"here. Use it often.", "here. Use\nit often. How\noften?"}, "How|often?", ""},
		{[]string{"here. Use it", "here.\nUse it", "Prompts or answers?", "Prompts?\n\nPrompts\nor answers?"}, "Prompts?", ""},
		{[]string{"answers?", "answers? Both.\n\nAnd then?"}, "Both.||And then?", "And then?"},
		{[]string{"answers?", "answers?\nBoth."}, "Both.", "Both."},
	} {
		b := baselineOf(answered("❯ Options?", answer), answered("❯ Options?", strings.NewReplacer(c.edits...).Replace(answer)))
		var marked []string
		for _, line := range b.Draft.Unanswered() {
			if !slices.Contains(b.InResponse, line) {
				marked = append(marked, b.Draft.Document().Line(line))
			}
		}
		if prompts(b) != c.want || strings.Join(marked, ",") != c.marked {
			t.Errorf("%q: the prompts are %q, with marks for %q", c.edits, prompts(b), marked)
		}
	}
}

func TestAReplyInATableLeavesOutTheEndOfItsRow(t *testing.T) {
	const table = "| a | b |\n|---|---|\n| x | fan%s |\n\nDone."
	if got := prompts(baselineOf(answered("❯ a", fmt.Sprintf(table, "")), answered("❯ a", fmt.Sprintf(table, " Why?")))); got != "Why?" {
		t.Errorf("the prompts are %q", got)
	}
}

func TestAPromptsHeadingMayEndInHead(t *testing.T) {
	seen := answered("❯ a", "r")
	b := baselineOf(seen, strings.Replace(seen, "\n<!-- /agent", "## After (HEAD)\n<!-- /agent", 1))
	if prompts(b) != "## After (HEAD)" || !strings.Contains(b.Diff, "+## After (HEAD)") {
		t.Errorf("the prompts are %q, and the diff is:\n%s", prompts(b), b.Diff)
	}
}

func TestAPromptBelowTheClosingMarker(t *testing.T) {
	for _, c := range [][3]string{
		{"", "Why?\n", "Why?"},
		{"", "\nWhy?\n\n- this\n", "Why?||- this"},
		{"\n## Notes\n", "Why?\n\n## Notes\n", "Why?"},
		{"", "## Notes\n\nNew.\n", ""},
		{"\nOld.\n", "\nNew.\nOld.\n", ""},
		{"\nOld.\n", "\nOld.\n\nNew.\n", ""},
		{"\nOld.\n", "\nWhy?\n\nChanged.\n", ""},
	} {
		b := baselineOf(answered("❯ a", "r")+c[0], answered("❯ a", "r")+c[1])
		if prompts(b) != c[2] || (b.Stray.Len() > 0) != (c[2] != "") {
			t.Errorf("%q for %q: %q in the lines %v", c[1], c[0], prompts(b), b.Stray)
		}
	}
}

func BenchmarkBaseline(b *testing.B) {
	var turns strings.Builder
	for n := range 5000 {
		fmt.Fprintf(&turns, "❯ Question %d?\n\n### Re: %[1]d\n\nAn *answer* with `code`, number %[1]d.\n\n- one\n- two\n\n", n)
	}
	seen := answered(turns.String()+"❯ Why?", "Fan.")
	for name, edit := range map[string][2]string{
		"question": {"\n<!-- /agent", "And?\n<!-- /agent"},
		"reply":    {"number 70.", "number 70. Why?"},
		"reformat": {"*answer* with", "_answer_\nwith"},
	} {
		snapshot := Restore(patch.Parse(seen), nil, false)
		live := repair.Repair(patch.Parse(strings.ReplaceAll(seen, edit[0], edit[1])), repair.Evidence{})
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				snapshot.Baseline(live, nil)
			}
		})
	}
}

func FuzzBaseline(f *testing.F) {
	f.Add("- [ ] a `b`\n\n    c\n\n[d]: /e\n\n| f |\n|---|\n| [d] |", "* [x] a\n`b`? So.\n```\nc\n\n```\n> [d][^g]\n\n[^g]: <h>")
	f.Fuzz(func(t *testing.T, old, new string) {
		b := baselineOf(answered("❯ Why?", old), answered("❯ Why?", new))
		if old == new && b.Changed {
			t.Fatal("the same text starts a turn")
		}
		// Whatever has become of the answer, a question below the boundary is asked.
		const question = "Which zxqv?"
		live := strings.Replace(answered("❯ Why?", new), "\n<!-- /agent:exchange", question+"\n<!-- /agent:exchange", 1)
		doc := patch.Parse(live)
		if doc.Err() != nil || doc.ID() != "1" || strings.Contains(old+new, "agent") || strings.Contains(old+new, question) {
			return
		}
		if got := prompts(baselineOf(answered("❯ Why?", old), live)); !strings.Contains(got, question) {
			t.Fatalf("the prompts are %q", got)
		}
	})
}

func TestANewLineMayStartLikeTheRewrappedOneBelowIt(t *testing.T) {
	b := baselineOf(answered("❯ Which oven is best?", "Fan."), answered("Which hob?\n\n❯ Which oven\nis best?", "Fan."))
	if prompts(b) != "Which hob?" {
		t.Errorf("the prompts are %q", prompts(b))
	}
}

func TestAPastedLogIsComparedByLines(t *testing.T) {
	log := strings.Repeat("[[a *b `c\n", 5000)
	if b := baselineOf(answered("❯ Why?", log+"d e"), answered("❯ Why?", log+"de")); b.Changed {
		t.Error("a paragraph too long for the parser was parsed")
	}
	if b := baselineOf(answered("❯ Why?", log+"d e"), answered("❯ Why?", log+"d f")); !b.Changed {
		t.Error("a changed word in it starts no turn")
	}
}
