package patch

import (
	"slices"
	"strings"
)

const (
	summaryHeading = "### Session Summary"
	// compactedNote starts what agent-doc leaves in place of archived turns. Its older releases put no heading above it.
	compactedNote = "*Compacted. Content archived"
)

// Summary returns the lines that stand for archived turns, or none. They start at a
// "### Session Summary" heading above the first response, and end with the link to the archive.
// agent-doc's have no such link, and end like a response or at a "## User" heading.
// A summary is neither a prompt nor one of the [Document.Responses].
func (d *Document) Summary() Span {
	body, _ := d.Exchange()
	for i := body.Start; i < body.End && !d.startsResponse(i); i++ {
		if !d.startsSummary(i) {
			continue
		}
		if link, found := d.archiveLinkBelow(i, body); found {
			return Span{i, link + 1}
		}
		end := i + 1
		for end < body.End && !d.endsResponse(end) && !d.isUserHeading(end) {
			end++
		}
		return d.Trim(Span{i, end})
	}
	return Span{body.Start, body.Start}
}

func (d *Document) startsSummary(i int) bool {
	if d.Kind(i) == Code {
		return false
	}
	words := d.Words(i)
	return words == summaryHeading || strings.HasPrefix(words, compactedNote)
}

// Pending returns the lines that the text itself shows to be unanswered: all of an exchange
// that holds no answer or summary, else what follows the last boundary or the last "## User".
// It is false if the text cannot tell.
func (d *Document) Pending() (Span, bool) {
	body, hasExchange := d.Exchange()
	if d.isInline() {
		return d.pendingInline(body), hasExchange
	}
	boundary, hasBoundary := d.lastBoundaryIn(body)
	isAnswered := len(d.Responses()) > 0 || d.Summary().Len() > 0 || d.holdsAnswer(Span{body.Start, boundary})
	if !isAnswered {
		return body, hasExchange
	}
	if !hasBoundary {
		return Span{body.End, body.End}, false
	}
	if heading, found := d.userHeadingAbove(boundary, body); found {
		return Span{heading + 1, body.End}, true
	}
	return Span{boundary + 1, body.End}, true
}

func (d *Document) pendingInline(body Span) Span {
	answeredTo := d.Summary().End
	if responses := d.Responses(); len(responses) > 0 {
		answeredTo = responses[len(responses)-1].End
	}
	for i := body.End - 1; i >= answeredTo; i-- {
		if d.isUserHeading(i) {
			return Span{i + 1, body.End}
		}
	}
	return Span{answeredTo, body.End}
}

// lastBoundaryIn returns the line of a span's last boundary or, if it has none, its start.
func (d *Document) lastBoundaryIn(s Span) (line int, found bool) {
	for _, b := range slices.Backward(d.boundaries) {
		if s.Has(b.Line) {
			return b.Line, true
		}
	}
	return s.Start, false
}

// holdsAnswer looks for an answer with no "### Re:" heading, which agent-doc allows: one under
// "## Assistant", or a bare paragraph below a marked one. A prompt's paragraphs all get their marks at once.
func (d *Document) holdsAnswer(s Span) bool {
	followsMark := false
	for i := s.Start; i < s.End; i++ {
		switch {
		case d.traits[i].has(startsReply):
			return true
		case d.Marked(i):
			followsMark = true
		case followsMark && d.Kind(i) == Plain && d.traits[i].has(startsBlock):
			return true
		}
	}
	return false
}

// userHeadingAbove finds a "## User" heading whose section ends at the boundary. agent-doc moves the
// boundary to just below the question when it opens a turn, and that turn may never have ended.
// docsync leaves a blank line above its boundary, so there such a section is part of the response.
func (d *Document) userHeadingAbove(boundary int, body Span) (line int, found bool) {
	if d.blank(boundary - 1) {
		return 0, false
	}
	for i := boundary - 1; i >= body.Start; i-- {
		if d.Kind(i) == Heading || d.traits[i].has(startsReply) {
			return i, d.isUserHeading(i)
		}
	}
	return 0, false
}
