package merge

import (
	"regexp"
	"strings"
	"testing"

	"docsync/patch"
)

var (
	turnWord = regexp.MustCompile(`\bT(\w+)`)
	idWord   = regexp.MustCompile(`@(\w+)`)
	derived  = regexp.MustCompile(`boundary:[0-9a-f]{8}`)
)

// spell writes out a text in which "|" parts paragraphs and "/" lines. Ta is the turn a, and @x the boundary x.
func spell(text string) string {
	text = turnWord.ReplaceAllString(text, "❯ ask $1|### Re: $1|Answer $1./More on $1.")
	text = idWord.ReplaceAllString(text, "<!-- agent:boundary:$1 -->")
	return strings.NewReplacer("|", "\n\n", "/", "\n", "SUMMARY", summaryHeading, "LINK", "[Earlier turns](a.archive.md)").Replace(text) + "\n"
}

// conversation puts a text into an exchange. What stands before a ">>" goes above that.
func conversation(text string) string {
	above, exchange, found := strings.Cut(text, ">>")
	if !found {
		above, exchange = "---|# Plan|", text
	}
	return "---\nagent_doc_session: s\n" + spell(above+"<!-- agent:exchange -->") + spell(exchange) + "<!-- /agent:exchange -->\n"
}

// A mergeCase wants "conflict" for any conflict, and has @new for a new boundary.
type mergeCase struct{ base, ours, theirs, want string }

func (c mergeCase) check(t *testing.T, file func(string) string) {
	base, ours, theirs := []byte(file(c.base)), []byte(file(c.ours)), []byte(file(c.theirs))
	result, ok := Files(base, ours, theirs, Style{})
	got := derived.ReplaceAllString(string(result.Content), "boundary:new")
	switch {
	case !ok:
		t.Fatal("it was left to git")
	case (c.want == "conflict") != (len(result.Conflicts) > 0), c.want != "conflict" && got != file(c.want):
		t.Fatalf("got\n%s", got)
	case c.want == "conflict":
		if line := patch.Parse(got).Line(result.Conflicts[0] - 1); line != "<<<<<<< ours" {
			t.Errorf("the conflict is said to start at %q", line)
		}
		return
	}
	if again, _ := Files(base, result.Content, theirs, Style{}); string(again.Content) != string(result.Content) {
		t.Errorf("merging again gives\n%s", again.Content)
	}
}

func TestConversations(t *testing.T) {
	const a, list = "❯ ask 1|### Re: 1|", "- one/- two|### Re: list|Listed."
	for name, c := range map[string]mergeCase{
		"a turn each":                 {"T1|@o|", "T1|Ta|@a|", "T1|Tb|Tc|@b|", "T1|Ta|Tb|Tc|@new|"},
		"the first turns":             {"", "Ta|@a|", "Tb|@b|", "Ta|Tb|@new|"},
		"a turn and a draft":          {"T1|@o|", "T1|@o|mine", "T1|Tb|@b|", "T1|Tb|@b|mine"},
		"two drafts":                  {"T1|@o|", "T1|Ta|@a|mine", "T1|Tb|@b|other", "T1|Ta|Tb|@new|mine|other"},
		"a draft answered":            {"T1|@o|ask a", "T1|Ta|@a|", "T1|@o|ask a/and more", "T1|Ta|@a|and more"},
		"answered by both":            {"T1|@o|ask a", "T1|Ta|@a|", "T1|❯ ask a|### Re: x|X.|@b|", "T1|Ta|❯ ask a|### Re: x|X.|@new|"},
		"answered, and asked again":   {"T1|@o|ask a", "T1|Ta|@a|ask a", "T1|❯ ask a|### Re: x|X.|@b|", "T1|Ta|❯ ask a|### Re: x|X.|@new|ask a"},
		"reworded while answered":     {"T1|@o|ask a", "T1|Ta|@a|", "T1|@o|ask it better", "T1|Ta|@a|ask it better"},
		"the rest of a draft edited":  {"T1|@o|ask a|one/two", "T1|Ta|@a|one/two", "T1|@o|ask a|ONE/two", "T1|Ta|@a|ONE/two"},
		"the rest of it indented":     {"T1|@o|ask a|- x/- y", "T1|Ta|@a|- x/- y", "T1|@o|ask a|- x/  - y", "T1|Ta|@a|- x/  - y"},
		"drafts of code":              {"T1|@o|", "T1|@o|```/x/```", "T1|@o|```/x/y/```", "T1|@o|```/x/```|```/x/y/```"},
		"a note that both extend":     {"T1|@o|<!--/n/-->", "T1|@o|<!--/n/a/-->", "T1|@o|<!--/n/b|c/-->", "T1|@o|<!--/n/a/-->|<!--/n/b|c/-->"},
		"a note, and a turn below it": {"T1|@o|<!--/n/-->", "T1|<!--/n/-->|Ta|@a|", "T1|@o|<!--/n/b/-->", "T1|<!--/n/-->|Ta|@a|<!--/n/b/-->"},
		"one turn picked by both":     {"T1|@o|", "T1|Ta|Tx|@a|", "T1|Tx|Tb|@b|", "T1|Ta|Tx|Tb|@new|"},
		"a cherry-pick":               {"T1|Tb|@b|", "T1|Ta|@a|", "T1|Tb|Tc|@c|", "T1|Ta|Tc|@new|"},
		"a rebase's second commit":    {"T1|Tb|@b|", "T1|Ta|Tb|@a|", "T1|Tb|Tc|@c|", "T1|Ta|Tb|Tc|@new|"},
		"a revert":                    {"T1|T2|@o|", "T1|T2|Ta|@a|", "T1|@b|", "T1|Ta|@new|"},
		"prompts with no mark":        {"T1|@o|", "T1|Ta|@a|", "T1|" + list + "|@b|", "T1|Ta|" + list + "|@new|"},
		"the same, in another order":  {"T1|Ta|" + list + "|@o|", "T1|Ta|" + list + "|Tc|@a|", "T1|" + list + "|Ta|Td|@b|", "T1|" + list + "|Ta|Tc|Td|@new|"},
		"equal prompts":               {"T1|@o|", "T1|❯ go|### Re: go|A.|@a|", "T1|❯ go|### Re: go|B.|@b|", "T1|❯ go|### Re: go|A.|❯ go|### Re: go|B.|@new|"},
		"equal answers":               {"T1|@o|", "T1|- a|### Re: x|Done.|@a|", "T1|- b|### Re: x|Done.|@b|", "T1|- a|### Re: x|Done.|- b|### Re: x|Done.|@new|"},
		"comments on one answer":      {"T1|@o|", a + "Answer 1./❯ why/More on 1.|### Re: why|So.|@a|", a + "Answer 1./how/More on 1.|Tb|@b|", a + "Answer 1./❯ why/how/More on 1.|### Re: why|So.|Tb|@new|"},
		"an answer's end deleted":     {"T1|@o|", "T1|Ta|@a|", a + "Answer 1.|Tb|@b|", a + "Answer 1.|Ta|Tb|@new|"},
		"one line, two ways":          {"T1|@o|", a + "Answer one./More on 1.|@o|", a + "Answer I./More on 1.|@o|", "conflict"},
		"an answer cut short":         {"T1|@o|", "T1|Ta|_This response was cut short._|@a|", "T1|Tb|@b|", "T1|Tb|Ta|_This response was cut short._|@new|"},
		"a boundary left by hand":     {"T1|@x|T2|@o|", "T1|@x|T2|@o|mine", "T1|T2|Tb|@b|", "T1|T2|Tb|@b|mine"},
		"one compacted":               {"T1|T2|@o|", "SUMMARY|One.|LINK|T2|@a|", "T1|T2|Tb|@b|", "SUMMARY|One.|LINK|T2|Tb|@new|"},
		"all compacted":               {"T1|@o|", "T1|Ta|@a|", "SUMMARY|One.|LINK|@b|", "SUMMARY|One.|LINK|Ta|@new|"},
		"both compacted":              {"SUMMARY|Old.|LINK|T1|T2|T3|@o|", "SUMMARY|One.|LINK|T2|T3|@a|", "SUMMARY|Two.|LINK|T3|Tb|@b|", "SUMMARY|One.|Two.|LINK|T3|Tb|@new|"},
		"an archived turn edited":     {"T1|T2|@o|", "SUMMARY|One.|LINK|T2|@a|", a + "Answer 1!/More on 1.|T2|@o|", "conflict"},
		"an archived turn formatted":  {"T1|T2|@o|", "SUMMARY|One.|LINK|T2|@a|", a + "Answer 1. More on 1.|T2|@o|", "SUMMARY|One.|LINK|T2|@a|"},
		"a summary edited two ways":   {"SUMMARY|Old.|LINK|T1|@o|", "SUMMARY|One.|LINK|T1|@o|", "SUMMARY|Two.|LINK|T1|@o|", "conflict"},
		"neighbouring lines above":    {"---|a/b|>>T1|@o|", "---|A/b|>>T1|Ta|@a|", "---|a/B|>>T1|Tb|@b|", "---|A/B|>>T1|Ta|Tb|@new|"},
		"one key set two ways":        {"---|>>T1|@o|", "agent: a/---|>>T1|@o|", "agent: b/---|>>T1|@o|", "conflict"},
	} {
		t.Run(name, func(t *testing.T) { c.check(t, conversation) })
	}
}

// The archive has the turn as it was, so an edit that is taken for a formatter's is lost.
func TestEveryEditOfAnArchivedTurnIsAConflict(t *testing.T) {
	const compacted = "SUMMARY|One.|LINK|T2|@a|"
	answering := func(answer string) string { return "❯ ask 1|### Re: 1|" + answer + "|T2|@o|" }
	for name, c := range map[string]struct{ before, after, want string }{
		"an operator":         {"```/x = a + b/```", "```/x = a - b/```", "conflict"},
		"a sign":              {"Set it to -5.", "Set it to 5.", "conflict"},
		"indentation in code": {"```/if a:/  b/  c/```", "```/if a:/  b/c/```", "conflict"},
		"struck out":          {"Use it.", "~~Use it.~~", "conflict"},
		"another order":       {"- stop/- copy", "- copy/- stop", "conflict"},
		"a line repeated":     {"One.|Two.", "One.|ask 2|Two.", "conflict"},
		"comments swapped":    {"A.|❯ Why?|❯ How?|B.", "A.|❯ How?|❯ Why?|B.", compacted},
		"other bullets":       {"* a/* b", "- a/- b", compacted},
		"other emphasis":      {"It is *so*.", "It is _so_.", compacted},
	} {
		t.Run(name, func(t *testing.T) {
			mergeCase{answering(c.before), compacted, answering(c.after), c.want}.check(t, conversation)
		})
	}
}

// A question that is asked again may get the same answer.
func TestBylinesTellTurnsApart(t *testing.T) {
	const first, second = "❯ test it|### Re: tests|All pass.|_a · 2026-03-14 09:01 CET_", "❯ test it|### Re: tests|All pass.|_a · 2026-03-14 09:20 CET_"
	const again = "SUMMARY|One.|LINK|" + second + "|@a|"
	commented := strings.Replace(first, "pass.", "pass.|Why?", 1)
	for name, c := range map[string]mergeCase{
		"both archived the first": {first + "|@o|", again, "SUMMARY|Other.|LINK|@b|", "SUMMARY|One.|Other.|LINK|" + second + "|@new|"},
		"a comment on the first":  {first + "|@o|", again, commented + "|@o|", "conflict"},
		"a retry":                 {"T1|" + first + "|@o|", "T1|" + second + "|@a|", "T1|" + first + "|Tb|@b|", "T1|" + second + "|Tb|@new|"},
	} {
		t.Run(name, func(t *testing.T) { c.check(t, conversation) })
	}
	t.Run("each archived one", func(t *testing.T) { mergeCase{"", first, second, first + "|" + second}.check(t, archived) })
}

func TestDocumentsWithoutComponents(t *testing.T) {
	inline := func(text string) string {
		return spell(regexp.MustCompile(`\bU(\w)\b`).ReplaceAllString(text, "## User|ask $1|## Assistant|Answer $1."))
	}
	for name, c := range map[string]mergeCase{
		"a turn each":     {"# N|U1|## User", "# N|U1|Ua|## User|mine", "# N|U1|Ub|## User", "# N|U1|Ua|Ub|## User|mine"},
		"the first turns": {"# N", "# N|a?|## Assistant|A.|## User", "# N|b?|## Assistant|B.|## User", "# N|a?|## Assistant|A.|## User|b?|## Assistant|B.|## User"},
		"one compacted":   {"# N|U1|U2|## User", "# N|SUMMARY|One.|LINK|U2|## User", "# N|U1|U2|Ub|## User", "# N|SUMMARY|One.|LINK|U2|Ub|## User"},
	} {
		t.Run(name, func(t *testing.T) { c.check(t, inline) })
	}
}

func archived(text string) string {
	if text == "" {
		return ""
	}
	return spell("<!-- docsync:archive s -->|" + text)
}

func TestArchives(t *testing.T) {
	for name, c := range map[string]mergeCase{
		"made by both":         {"", "T1|T2|Ta", "T1|T2|Tb", "T1|T2|Ta|Tb"},
		"one has moved more":   {"T1", "T1|SUMMARY|Old.|LINK|T2", "T1|SUMMARY|Old.|LINK|T2|T3", "T1|SUMMARY|Old.|LINK|T2|T3"},
		"notes and no turn":    {"note", "note|mine", "note|other", "note|mine|other"},
		"edited, then by both": {"", "T1|T2", "❯ ask 1|### Re: 1|Answer 1./Why?/More on 1.|T2", "conflict"},
	} {
		t.Run(name, func(t *testing.T) { c.check(t, archived) })
	}
}

func TestBytesOfTheFile(t *testing.T) {
	c := mergeCase{"T1|@o|", "T1|@o|mine", "T1|Tb|@b|", "T1|Tb|@b|mine"}
	crlf := func(text string) string { return strings.ReplaceAll(conversation(text), "\n", "\r\n") }
	for name, file := range map[string]func(string) string{
		"CRLF":             crlf,
		"BOM":              func(text string) string { return string(patch.UTF8BOM.Encode(conversation(text))) },
		"UTF-16":           func(text string) string { return string(patch.UTF16LE.Encode(crlf(text))) },
		"no final newline": func(text string) string { return strings.TrimSuffix(conversation(text), "\n") },
		"mixed line ends": func(text string) string {
			return strings.Replace(conversation(text), "Answer 1.\n", "Answer 1.\r\n", 1)
		},
		"converted by theirs": func(text string) string {
			if strings.Contains(text, "Tb") {
				return crlf(text)
			}
			return conversation(text)
		},
	} {
		t.Run(name, func(t *testing.T) { c.check(t, file) })
	}
}

func TestWhatIsLeftToGit(t *testing.T) {
	base, ours := conversation("T1|@o|"), conversation("T1|Ta|@a|")
	for name, c := range map[string][3]string{
		"notes":               {"a\n", "b\n", "c\n"},
		"two conversations":   {"", ours, strings.Replace(base, "session: s", "session: t", 1)},
		"the archives of two": {"", archived("Ta"), strings.Replace(archived("Tb"), "archive s", "archive t", 1)},
		"broken markers":      {base, ours, strings.Replace(base, "<!-- /agent:exchange -->", "", 1)},
		"not text":            {base, ours, "\x00\xff"},
	} {
		if _, ok := Files([]byte(c[0]), []byte(c[1]), []byte(c[2]), Style{}); ok {
			t.Errorf("%s were merged", name)
		}
	}
}

func TestConflictStyle(t *testing.T) {
	file := func(word string) []byte { return []byte(conversation("---|" + word + "|>>T1|@o|")) }
	result, _ := Files(file("old"), file("mine"), file("other"), Style{Base: "was", Ours: "HEAD", Theirs: "a\nbranch", MarkerSize: 8, ShowBase: true})
	if want := "<<<<<<<< HEAD\nmine\n|||||||| was\nold\n========\nother\n>>>>>>>> a branch\n"; !strings.Contains(string(result.Content), want) {
		t.Error(string(result.Content))
	}
}

func FuzzFiles(f *testing.F) {
	f.Add(conversation("T1|T2|@o|x"), conversation("SUMMARY|One.|LINK|T2|Ta|@a|"), conversation("T1|T2|- b|### Re: b|@b|x/y"))
	f.Add("", spell("<!-- docsync:archive -->|T1|SUMMARY|LINK|T2"), spell("<!-- docsync:archive -->|T1|T3"))
	f.Add("a\n", spell("a|## Assistant|A.|## User"), spell("## User|b|## Assistant|B."))
	f.Fuzz(func(t *testing.T, base, ours, theirs string) {
		result, ok := Files([]byte(base), []byte(ours), []byte(theirs), Style{})
		if !ok {
			return
		}
		// A line that only one side has is that side's own work.
		merged, _ := decoded(result.Content)
		for _, side := range [][2]string{{ours, theirs}, {theirs, ours}} {
			doc, _ := decoded([]byte(side[0]))
			for i := range doc.Len() {
				words := strings.TrimSpace(doc.Words(i))
				isOwn := strings.Contains(side[0], words) && !strings.Contains(letters(base+side[1]), letters(words))
				isStructure := doc.Kind(i) == patch.Marker || strings.HasPrefix(words, linkStart) || i == 0
				if isOwn && !isStructure && !strings.Contains(merged.Text(), words) {
					t.Fatalf("%q is lost from\n%s", words, merged.Text())
				}
			}
		}
	})
}
