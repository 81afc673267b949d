package snapshot

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"docsync/patch"
)

// A word is a run of letters and digits, or one other character that is not markup. So a text has
// the same words after a formatter. They are found in the lines as typed, from which a reply is then cut.
type word struct {
	text       string
	line       int
	start, end int // bytes of the line
}

// wordPattern matches one word. It is compiled on first use, since Unicode classes would slow the start of every command.
var wordPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("[\\p{Han}\\p{Hiragana}\\p{Katakana}]|[^\\PL\\p{Han}\\p{Hiragana}\\p{Katakana}]+|\\pN+|[^\\s*_`\\\\<>#+|~\\[\\]()❯-]")
})

// itemLead matches a list item's bullet or number, and its box.
var itemLead = regexp.MustCompile(`^[\s>]*(([-+*]|\d+[.)])\s+)+(\[[ xX]\])?`)

func wordsOf(d *patch.Document, lines patch.Span) (words []word, texts []string) {
	for i := lines.Start; i < lines.End; i++ {
		line := d.Line(i)
		lead := len(itemLead.FindString(line))
		for _, at := range wordPattern().FindAllStringIndex(line, -1) {
			if at[0] < lead {
				continue
			}
			words, texts = append(words, word{line[at[0]:at[1]], i, at[0], at[1]}), append(texts, line[at[0]:at[1]])
		}
	}
	return words, texts
}

func (w word) isPunctuation() bool {
	r, _ := utf8.DecodeRuneInString(w.text)
	return unicode.IsPunct(r)
}

// A reply is a prompt that was typed into a response's own lines.
type reply struct {
	lines      patch.Span
	text       string // from its first word to its last
	sharesLine bool   // its first or last line has words of the response too
}

// A rewording compares, word by word, some lines of a response with what has become of them.
type rewording struct {
	live     *patch.Document
	old, new []word
	runs     []patch.Run // of those words
}

// largestRewording bounds, in bytes, what is compared word by word.
const largestRewording = 64 << 10

func newRewording(seen, live *patch.Document, run patch.Run) rewording {
	r := rewording{live: live}
	if len(seen.Lines(run.Old))+len(live.Lines(run.New)) > largestRewording {
		return r
	}
	var oldTexts, newTexts []string
	r.old, oldTexts = wordsOf(seen, run.Old)
	r.new, newTexts = wordsOf(live, run.New)
	r.runs = patch.Diff(oldTexts, newTexts)
	return r
}

// A share counts a line's words, less punctuation, and those of them that a response had.
type share struct{ all, kept int }

// shares returns the share of each new line. inResponse is asked about old lines.
func (r rewording) shares(inResponse func(line int) bool) map[int]share {
	shares := map[int]share{}
	count := func(w word, isKept bool) {
		if w.isPunctuation() {
			return
		}
		s := shares[w.line]
		s.all++
		if isKept {
			s.kept++
		}
		shares[w.line] = s
	}
	i, j := 0, 0
	pastTheEnd := patch.Run{Old: patch.Span{Start: len(r.old)}, New: patch.Span{Start: len(r.new)}}
	for _, run := range append(slices.Clip(r.runs), pastTheEnd) {
		for ; j < run.New.Start; i, j = i+1, j+1 {
			count(r.new[j], inResponse(r.old[i].line))
		}
		for ; j < run.New.End; j++ {
			count(r.new[j], false)
		}
		i = run.Old.End
	}
	return shares
}

// replies finds the words that were added after a sentence or a line of a response, with none taken away.
// Words that replace others are a correction, and so are those in the middle of a sentence, unless they are a question.
func (r rewording) replies(inResponse func(line int) bool) (replies []reply) {
	limit := 0 // the end of the run before, in the old words
	for _, run := range r.runs {
		if run.Old.Len() == 0 {
			after, added, found := r.slideToSentenceEnd(run.Old.Start, run.New, limit)
			if !found && run.Old.Start > 0 && r.isQuestion(run.New) {
				after, added, found = run.Old.Start-1, run.New, true
			}
			followsResponse := found && inResponse(r.old[after].line)
			if followsResponse && r.saysSomething(added) && r.standsApart(added) {
				replies = append(replies, r.cut(added))
			}
		}
		limit = run.Old.End
	}
	return replies
}

// slideToSentenceEnd moves added words back, as far as they could as well stand there, until they follow the end of a
// sentence or a line, or come first. It returns the old word beside them. A diff puts them later when they start like the text below.
func (r rewording) slideToSentenceEnd(at int, added patch.Span, limit int) (after int, _ patch.Span, found bool) {
	for ; at > limit; at-- {
		last := r.old[at-1]
		endsLine := at == len(r.old) || r.old[at].line != last.line
		// A dot with no space after it is part of a name or a number.
		endsSentence := !endsLine && strings.Contains(".?!:", last.text) && r.old[at].start > last.end
		if endsLine || endsSentence || strings.Contains("。？！", last.text) {
			return at - 1, added, true
		}
		if last.text != r.new[added.End-1].text {
			break
		}
		added = patch.Span{Start: added.Start - 1, End: added.End - 1}
	}
	return 0, added, at == 0 && len(r.old) > 0
}

// isQuestion is false in a code block, where a question mark is an operator.
func (r rewording) isQuestion(added patch.Span) bool {
	if added.Len() < 2 {
		return false
	}
	last := r.new[added.End-1]
	return strings.Contains("?？", last.text) && r.live.Kind(last.line) != patch.Code
}

// standsApart is false for words that lead into the text after them, as when a sentence gets another start.
// Whatever follows a question is taken for its answer.
func (r rewording) standsApart(added patch.Span) bool {
	last := r.new[added.End-1]
	endsLine := added.End == len(r.new) || r.new[added.End].line != last.line
	followsQuestion := added.Start > 0 && r.new[added.Start-1].text == "?"
	return endsLine || followsQuestion || strings.Contains(".?!。？！", last.text)
}

// saysSomething is false for a missing full stop, semicolon or quotation mark that has been put in.
func (r rewording) saysSomething(added patch.Span) bool {
	for _, w := range r.new[added.Start:added.End] {
		if !strings.Contains(`.,;:"'{}`, w.text) {
			return true
		}
	}
	return false
}

// cut returns some added words with the markup around them.
func (r rewording) cut(added patch.Span) reply {
	first, last := r.new[added.Start], r.new[added.End-1]
	lines := strings.Split(strings.TrimSuffix(r.live.Lines(patch.Span{Start: first.line, End: last.line + 1}), "\n"), "\n")
	sharesFirst := added.Start > 0 && r.new[added.Start-1].line == first.line
	sharesLast := added.End < len(r.new) && r.new[added.End].line == last.line
	if sharesLast {
		line := lines[len(lines)-1][:r.new[added.End].start]
		markup, _, _ := strings.Cut(line[last.end:], " ")
		lines[len(lines)-1] = line[:last.end] + markup
	}
	if sharesFirst {
		before := r.new[added.Start-1]
		// What is joined to the old word, such as a closing backtick, is the response's.
		space := strings.IndexAny(lines[0][before.end:first.start], " \t")
		if space < 0 {
			space = first.start - before.end
		}
		lines[0] = lines[0][before.end+space:]
	}
	text := strings.TrimPrefix(strings.TrimSpace(strings.Join(lines, "\n")), patch.Mark)
	if isTableRow := strings.HasPrefix(r.live.Words(last.line), "|"); isTableRow && sharesFirst {
		text = strings.TrimRight(text, "| ")
	}
	return reply{patch.Span{Start: first.line, End: last.line + 1}, text, sharesFirst || sharesLast}
}
