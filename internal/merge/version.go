package merge

import (
	"slices"
	"strings"

	"docsync/internal/archive"
	rules "docsync/internal/turn"
	"docsync/patch"
)

const (
	userHeading    = "## User"
	summaryHeading = "### Session Summary"
)

// A version is one of the three texts, taken apart. The parts are in the order of the text.
type version struct {
	doc    *patch.Document
	inline bool // its turns stand under "## User" and "## Assistant"

	above   string // down to the exchange's opener, or an archive's header
	intro   part   // what the exchange has above its summary or its first "## User"
	summary part
	turns   []*turn
	// separator is the boundary, or the last "## User". It may be missing.
	separator part
	draft     string
	below     string // from the exchange's closer

	top       int // the first line that is the file's own
	turnLines patch.Span
}

// A part is some lines with no blank ones at their ends, and the number of blank lines above them.
type part struct {
	text   string
	blanks int
}

func isInline(doc *patch.Document) bool { return len(doc.Components()) == 0 }

func span(start, end int) patch.Span { return patch.Span{Start: start, End: end} }

func readConversation(doc *patch.Document) *version {
	v := &version{doc: doc, inline: isInline(doc)}
	body, _ := doc.Exchange()
	v.above, v.below = v.text(span(0, body.Start)), v.text(span(body.End, doc.Len()))

	summary, draftStart := doc.Summary(), v.draftStart(body)
	answeredEnd := draftStart
	if draftStart > body.Start && v.isSeparator(draftStart-1) {
		answeredEnd--
		v.separator = part{doc.Line(answeredEnd) + "\n", answeredEnd - doc.Trim(span(body.Start, answeredEnd)).End}
	}
	v.draft = v.text(span(draftStart, body.End))

	var headings []int
	for _, response := range doc.Responses() {
		headings = append(headings, response.Start)
	}
	if summary.Len() == 0 && v.inline {
		introEnd := v.firstUserHeading(span(body.Start, append(headings, answeredEnd)[0]))
		summary = span(introEnd, introEnd)
	}
	intro := span(body.Start, max(body.Start, doc.Trim(span(body.Start, summary.Start)).End))
	v.intro, v.summary = v.part(intro), v.part(span(intro.End, summary.End))
	start := intro.End
	if v.summary.text != "" {
		start = summary.End
	}
	if len(headings) == 0 {
		v.keepWithoutTurns(span(start, max(start, answeredEnd)))
	}
	v.readTurns(span(start, answeredEnd), headings)
	return v
}

// keepWithoutTurns keeps answered text that no response's heading stands over, such as a note from `patch`.
func (v *version) keepWithoutTurns(lines patch.Span) {
	rest, last := v.part(lines), &v.summary
	if v.summary.text == "" {
		last = &v.intro
	}
	switch {
	case rest.text == "":
	case last.text == "":
		*last = rest
	default:
		last.text += strings.Repeat("\n", rest.blanks) + rest.text
	}
}

// draftStart returns where the unanswered end of the exchange starts. No response is below it.
func (v *version) draftStart(body patch.Span) int {
	answered := v.doc.Summary()
	if responses := v.doc.Responses(); len(responses) > 0 {
		answered = responses[len(responses)-1]
	}
	pending, known := v.doc.Pending()
	switch {
	case v.inline && answered.Len() == 0 && pending.Start == body.Start:
		return body.End // It is an ordinary text so far, which merges by line.
	case known && pending.Start >= answered.End:
		return pending.Start
	}
	return max(answered.End, body.Start)
}

func readArchive(file *patch.Document) *version {
	header, _ := archive.Split(file.Text())
	body := "\n" + file.Text()[len(header):] // A rule at the top must not be read as frontmatter.
	v := &version{doc: patch.Parse(body), top: 1, above: strings.ReplaceAll(header, "\r", "")}
	v.inline = len(v.doc.Responses()) > 0
	var headings []int
	for i := range v.doc.Len() {
		line := v.doc.Words(i)
		startsAnswer := strings.HasPrefix(line, "### Re:")
		if v.inline {
			startsAnswer = line == "## Assistant"
		}
		if v.doc.Kind(i) != patch.Code && (startsAnswer || line == summaryHeading) {
			headings = append(headings, i)
		}
	}
	if len(headings) == 0 {
		v.above += v.text(span(1, v.doc.Len()))
	}
	v.readTurns(span(1, v.doc.Len()), headings)
	return v
}

// readTurns makes a turn for each heading, and guesses where its prompt starts.
func (v *version) readTurns(lines patch.Span, headings []int) {
	v.turnLines = lines
	var previous *turn
	for _, heading := range headings {
		t := &turn{version: v, previous: previous, heading: heading, start: lines.Start, startIsKnown: true}
		if previous != nil {
			previous.next = t
			t.guessStart()
		}
		v.turns, previous = append(v.turns, t), t
	}
}

func (v *version) isBoundary(line int) bool {
	return v.doc.Kind(line) == patch.Marker && slices.ContainsFunc(v.doc.Boundaries(), func(b patch.Boundary) bool { return b.Line == line })
}

func (v *version) isUserHeading(line int) bool {
	return v.doc.Kind(line) == patch.Heading && v.doc.Words(line) == userHeading
}

func (v *version) isSeparator(line int) bool {
	return v.isBoundary(line) || v.inline && v.isUserHeading(line)
}

// firstUserHeading returns the end of the lines if they have none.
func (v *version) firstUserHeading(lines patch.Span) int {
	for i := lines.Start; i < lines.End; i++ {
		if v.isUserHeading(i) {
			return i
		}
	}
	return lines.End
}

// isBare reports whether a line is plain text with no mark, as a prompt seldom has.
func (v *version) isBare(line int) bool {
	return v.doc.Kind(line) == patch.Plain && !v.doc.Marked(line)
}

// text returns some lines without any boundary, each ending in "\n".
func (v *version) text(lines patch.Span) string {
	var text strings.Builder
	for i := lines.Start; i < lines.End; i++ {
		if !v.isBoundary(i) {
			text.WriteString(v.doc.Line(i) + "\n")
		}
	}
	return text.String()
}

func (v *version) wholeText() string { return v.doc.Lines(span(0, v.doc.Len())) }

func (v *version) part(lines patch.Span) part {
	filled := v.filled(lines)
	if len(filled) == 0 {
		return part{}
	}
	first, end := filled[0], v.pieceAt(filled[len(filled)-1]).End
	return part{v.text(span(first, end)), first - v.doc.Trim(span(v.top, first)).End}
}

// filled lists the lines of a span that are neither blank nor a boundary. A code block
// counts as its first line alone, since two texts that share only a fence share nothing.
func (v *version) filled(lines patch.Span) (filled []int) {
	for i := lines.Start; i < lines.End; i++ {
		if strings.TrimSpace(v.doc.Line(i)) != "" && !v.isBoundary(i) {
			filled = append(filled, i)
			i = v.pieceAt(i).End - 1
		}
	}
	return filled
}

// pieceAt returns a line, or the code block that starts there.
func (v *version) pieceAt(line int) patch.Span {
	end := line + 1
	for v.continuesCode(end) {
		end++
	}
	return v.doc.Trim(span(line, end))
}

func (v *version) continuesCode(line int) bool {
	betweenLines := 0 < line && line < v.doc.Len()
	return betweenLines && v.doc.Kind(line) == patch.Code && v.doc.Kind(line-1) == patch.Code
}

// words returns what the filled lines of a span say, without their marks.
func (v *version) words(lines patch.Span) (words []string) {
	for _, i := range v.filled(lines) {
		if piece := v.pieceAt(i); piece.Len() > 1 {
			words = append(words, v.doc.Lines(piece))
		} else {
			words = append(words, v.doc.Words(i))
		}
	}
	return words
}

func (v *version) isByline(line int) bool { return v.isBare(line) && rules.IsByline(v.doc.Words(line)) }

// addsTurn reports whether the version has a turn that no other has.
func (v *version) addsTurn() bool { return slices.ContainsFunc(v.turns, (*turn).isAlone) }
