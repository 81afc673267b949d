package turn

import (
	"slices"

	"docsync/patch"
	"docsync/snapshot"
)

// mostBareLines bounds [Version.Bare], which is stored at each step and could otherwise hold a pasted log.
const mostBareLines = 500

// PersonsLines lists lines of a text that are known to be the person's although they have no mark, such as a reply
// inside a response. A line that the person shares with the agent is not among them.
func (s State) PersonsLines(doc *patch.Document) []int {
	if !s.Pending.IsZero() {
		s.Ledger = s.Pending.Next // the text may have that write already
	}
	seen := s.seen()
	if seen.IsZero() {
		return nil
	}
	lines := carryLines(seen.Bare, seen.Doc(), doc)
	// Under another boundary the text is another version, whose answers would look like typing.
	if doc.ID() == seen.Doc().ID() && doc.Err() == nil {
		lines = append(lines, barePromptLines(seen.Snapshot.Answered().Baseline(asRepaired(doc), seen.Asked))...)
	}
	return lines
}

// bareLinesWith returns [Version.Bare] for the draft of a turn that opens on a baseline.
func (v Version) bareLinesWith(b snapshot.Baseline) []int {
	draft := b.Draft.Document()
	lines := carryLines(linesInResponses(v.Doc(), v.Bare), v.Doc(), draft)
	// A reply that is asked again comes as its whole line, whoever wrote the rest of it.
	askedAgain := carryLines(linesInResponses(v.Doc(), v.Snapshot.Unanswered()), v.Doc(), draft)
	for _, line := range barePromptLines(b) {
		_, isAskedAgain := slices.BinarySearch(askedAgain, line)
		_, getsNoMark := slices.BinarySearch(b.InResponse, line)
		if !isAskedAgain && (getsNoMark || draft.Kind(line) != patch.Plain) {
			lines = append(lines, line)
		}
	}
	slices.Sort(lines)
	lines = slices.Compact(lines)
	return lines[max(0, len(lines)-mostBareLines):]
}

// barePromptLines lists the unmarked lines of the prompts, less those of a prompt that shares a line with a response.
func barePromptLines(b snapshot.Baseline) (lines []int) {
	doc := b.Draft.Document()
	for _, prompt := range promptsOf(b) {
		if sharesItsLine(doc, prompt) {
			continue
		}
		span := linesOfPrompt(prompt)
		for line := span.Start; line < span.End; line++ {
			if doc.Words(line) != "" && !doc.Marked(line) {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

// linesInResponses returns those of some lines, which are in order, that are inside a response.
func linesInResponses(doc *patch.Document, lines []int) (inside []int) {
	if len(lines) == 0 {
		return nil
	}
	for _, response := range doc.Responses() {
		from, _ := slices.BinarySearch(lines, response.Start)
		to, _ := slices.BinarySearch(lines, response.End)
		inside = append(inside, lines[from:to]...)
	}
	return inside
}

// carryLines returns where some lines of one text are in another, less those that have changed.
func carryLines(lines []int, from, to *patch.Document) (carried []int) {
	if len(lines) == 0 {
		return nil
	}
	align := patch.Align(from, to)
	for _, line := range lines {
		if at, kept := align.Line(line); kept {
			carried = append(carried, at)
		}
	}
	return carried
}
