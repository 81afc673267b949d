package snapshot

import (
	"slices"
	"strings"

	"docsync/patch"
	"docsync/repair"
)

// Prompt is a run of new lines in the exchange, without marks and comments. For a reply
// that was added to a line of a response, it is only the words that were added.
type Prompt struct {
	Line int    // where it starts in the live text, counting from 1
	Text string // its lines, joined by "\n"
}

// Baseline is what a turn would be about.
type Baseline struct {
	// Draft is the live text as a snapshot, with its new lines unanswered.
	Draft Snapshot
	// Changed is false if nothing here starts a turn.
	Changed bool
	// Prompts are the draft's unanswered lines in the exchange. A change elsewhere starts a turn without any.
	Prompts []Prompt
	// Diff is unified, by line, against the snapshot less its unanswered lines.
	// It is "" unless Changed.
	Diff string
	// InResponse lists, in order, the unanswered lines that stand inside a response or share a line with its words.
	// They must get no mark, which would claim the agent's words or end the response there.
	InResponse []int
	// Stray is the lines of a prompt that was typed just below the exchange's closing marker, if
	// nothing else has changed. They are among the Prompts, and belong above the marker.
	Stray patch.Span
}

// Baseline compares the live text with the snapshot. Comments, blank lines, the frontmatter,
// deleting whole turns and whatever leaves the parsed text the same start no turn.
//
// asked lists, in order, lines of the snapshot that are known to be prompts.
// One without a mark would otherwise pass for the end of the response above it.
func (s Snapshot) Baseline(live repair.Repaired, asked []int) Baseline {
	doc := live.Document()
	c := s.compare(doc, asked)
	b := Baseline{Draft: Snapshot{doc: doc, whole: s.whole}}
	for line, waits := range c.unanswered {
		if waits {
			b.Draft.unanswered = append(b.Draft.unanswered, line)
		}
	}
	b.Changed = s.whole || c.gained || len(b.Draft.unanswered) > 0
	if !b.Changed && c.deleted {
		b.Changed = !s.lostOnlyWholeTurns(doc)
	}
	if b.Changed {
		b.InResponse, b.Stray = c.insideAnswers(doc, b.Draft.unanswered), c.belowExchange()
		body, _ := doc.Exchange()
		body.End = max(body.End, b.Stray.End)
		b.Prompts, b.Diff = b.Draft.prompts(body, c.replies), s.diff(doc)
	}
	return b
}

func (s Snapshot) hasUnanswered(lines patch.Span) bool {
	n, _ := slices.BinarySearch(s.unanswered, lines.Start)
	return n < len(s.unanswered) && s.unanswered[n] < lines.End
}

func (s Snapshot) isUnanswered(line int) bool {
	_, found := slices.BinarySearch(s.unanswered, line)
	return found
}

func within(spans []patch.Span, line int) bool {
	n, _ := slices.BinarySearchFunc(spans, line+1, func(s patch.Span, end int) int { return s.End - end })
	return n < len(spans) && spans[n].Has(line)
}

// prompts returns the unanswered lines of a span, joined where only blank lines part them.
// Of the lines that a reply shares with a response, it returns only the reply.
func (s Snapshot) prompts(body patch.Span, replies []reply) []Prompt {
	d := s.doc.Visible()
	prompts, replied := []Prompt{}, []patch.Span{}
	for _, r := range replies {
		prompts, replied = append(prompts, Prompt{r.lines.Start + 1, r.text}), append(replied, r.lines)
	}
	waiting := slices.DeleteFunc(slices.Clone(s.unanswered), func(line int) bool { return !body.Has(line) || within(replied, line) })
	for n := 0; n < len(waiting); n++ {
		first := waiting[n]
		for n+1 < len(waiting) && d.Trim(patch.Span{Start: waiting[n] + 1, End: waiting[n+1]}).Len() == 0 {
			n++
		}
		prompts = append(prompts, Prompt{first + 1, linesOf(d, patch.Span{Start: first, End: waiting[n] + 1})})
	}
	slices.SortStableFunc(prompts, func(a, b Prompt) int { return a.Line - b.Line })
	return prompts
}

// linesOf joins the words of some lines, as in a [Prompt].
func linesOf(d *patch.Document, s patch.Span) string {
	lines := make([]string, 0, s.Len())
	for i := s.Start; i < s.End; i++ {
		words := d.Words(i)
		if d.Kind(i) == patch.Heading {
			words = strings.TrimRight(d.Line(i), " \t") // Words leaves out a closing " (HEAD)", which here the person has typed.
		}
		lines = append(lines, words)
	}
	return strings.Join(lines, "\n")
}
