package turn

import (
	"fmt"
	"slices"
	"strings"

	"docsync/internal/archive"
	"docsync/patch"
)

// A prefix is the earlier summary and the first turns of a conversation, which a compaction can move.
type prefix struct {
	turns            int
	inSnapshot, live patch.Span
	// hindrance says what keeps a later turn in place. It is nil if as many move as were asked for.
	hindrance *hindrance
}

// A hindrance to moving a turn, in words for the person.
type hindrance struct{ cause, remedy string }

// unansweredAt quotes the text, since a compaction changes the line's number.
func unansweredAt(live *patch.Document, line int) *hindrance {
	below := live.Visible().Lines(patch.Span{Start: min(line, live.Len()), End: live.Len()})
	where := "at the end"
	if words := FirstWords(strings.TrimPrefix(below, patch.Mark)); words != "" {
		where = fmt.Sprintf("at %q", words)
	}
	return &hindrance{"what you wrote or changed " + where + " is not answered yet", "Have it answered with `docsync run FILE`, then compact."}
}

// movablePrefix returns the longest prefix of at most so many turns in which nothing is unanswered or unseen.
func movablePrefix(v Version, live *patch.Document, most int) (p prefix) {
	doc, turns := v.Doc(), v.Doc().Turns()
	start, align := firstMovableLine(doc), patch.Align(doc.Visible(), live.Visible())
	unseen, structure := firstUnseenLine(v, start, align), firstFixedLine(doc, start)
	for n := min(most, len(turns)-1); n > 0; n-- {
		end, isKnown := endOfTurn(doc, turns, n-1, v.Asked)
		liveEnd := align.Position(end)
		below := live.Trim(patch.Span{Start: liveEnd, End: live.Len()}).Start
		isReply := func(run patch.Run) bool { return run.Old.Len() == 0 && run.New.Has(below) }
		switch {
		case !isKnown:
			p.hindrance = &hindrance{"a prompt has no ❯, so nothing shows where the answer above it ends", "Give another --keep; 0 moves every turn."}
		case end > structure:
			p.hindrance = &hindrance{"a turn holds a component or the boundary", "Move that out of the turn, then compact."}
		case end > unseen:
			p.hindrance = unansweredAt(live, live.Trim(patch.Span{Start: align.Position(unseen), End: live.Len()}).Start)
		case slices.ContainsFunc(align.Runs(), isReply):
			p.hindrance = unansweredAt(live, below)
		default:
			p.turns, p.inSnapshot = n, patch.Span{Start: start, End: end}
			p.live = patch.Span{Start: firstMovableLine(live), End: liveEnd}
			return p
		}
	}
	return p
}

// firstMovableLine returns where a text's summary starts, else its first turn. A text with no components keeps its title.
func firstMovableLine(doc *patch.Document) int {
	if summary := doc.Summary(); summary.Len() > 0 {
		return summary.Start
	}
	first := doc.Turns()[0]
	if !isInline(doc) {
		return doc.Trim(patch.Span{Start: first.Prompt.Start, End: first.Response.End}).Start
	}
	for i := first.Prompt.Start; i < first.Prompt.End; i++ {
		if doc.Kind(i) == patch.Heading && doc.Words(i) == userHeading {
			return i
		}
	}
	return first.Response.Start
}

// firstUnseenLine returns the first line of the snapshot, from start on, that is unanswered or that the person has changed.
func firstUnseenLine(v Version, start int, toLive *patch.Alignment) int {
	first := v.Doc().Len()
	for _, line := range v.Snapshot.Unanswered() {
		if line >= start {
			first = min(first, line)
		}
	}
	top := v.Doc().Trim(patch.Span{End: start}).End // what is typed above the first turn may be part of it
	for _, run := range toLive.Runs() {
		reachesTurns := run.Old.End > start || run.Old.Start >= top
		if reachesTurns && !run.Format {
			first = min(first, run.Old.Start)
		}
	}
	return first
}

// firstFixedLine returns the first line, from start on, that has to stay: the boundary, or the opener of a component.
func firstFixedLine(doc *patch.Document, start int) int {
	first := doc.Len()
	if boundary, found := lastBoundaryLine(doc); found {
		first = boundary
	}
	for _, component := range doc.Components() {
		if opener := component.Body.Start - 1; opener >= start {
			first = min(first, opener)
		}
	}
	return first
}

// endOfTurn returns the line below an answered turn. A prompt that has no mark, such as a list, looks like the
// end of the answer above it. So the end is known only from a byline, a mark, or the lines that were last asked.
func endOfTurn(doc *patch.Document, turns []patch.Turn, n int, asked []int) (end int, isKnown bool) {
	response := turns[n].Response
	lines := patch.Span{Start: response.Start, End: turns[n+1].Response.Start}
	above := func(line int) int { return doc.Trim(patch.Span{Start: lines.Start, End: line}).End }
	if isInline(doc) {
		return response.End, true
	}
	if isLast := n == len(turns)-2; isLast {
		for _, boundary := range slices.Backward(doc.Boundaries()) {
			if lines.Has(boundary.Line) {
				return above(boundary.Line), true
			}
		}
		return response.End, true
	}
	for i := lines.End - 1; i > lines.Start; i-- {
		if doc.Kind(i) == patch.Plain && !doc.Marked(i) && IsByline(doc.Words(i)) {
			return i + 1, true
		}
	}
	start, isKnown := archive.PromptStart(doc, lines)
	for slices.Contains(asked, above(start)-1) && above(start) > lines.Start+1 {
		start, isKnown = above(start)-1, true
	}
	return above(start), isKnown
}

// bytesOf returns some lines as the file has them, less any boundary, and with a line end after the last.
func bytesOf(doc *patch.Document, lines patch.Span) string {
	var out strings.Builder
	for i, line := range slices.Collect(strings.Lines(doc.Text()))[:lines.End] {
		if i >= lines.Start && doc.Kind(i) != patch.Marker {
			out.WriteString(line)
		}
	}
	if !strings.HasSuffix(out.String(), "\n") {
		out.WriteString("\n")
	}
	return out.String()
}
