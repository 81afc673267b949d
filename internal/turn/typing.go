package turn

import (
	"strings"

	"docsync/patch"
)

// Typing is what a person typed in a buffer and did not save. It is told apart
// from what docsync wrote there, so that it can go into a later text of the document.
type Typing struct {
	// Around is the buffer without the typing.
	Around *patch.Document
	// Pieces ascend, and do not overlap.
	Pieces []Piece
}

// A Piece is one stretch of typing. It goes back whole or not at all.
type Piece struct {
	// Replaces is the lines of Around that were typed over or deleted. If there are none, it only marks the place.
	Replaces patch.Span `json:"replaces"`
	// Text is the typed lines with the blank ones on either side. It is blank for a deletion.
	Text string `json:"text"`
	// InResponse says that it stood inside a response.
	InResponse bool `json:"in_response,omitempty"`
}

// FindTyping compares a buffer with the text that it was last loaded or saved as.
// typed says which of its lines came from the person, at any time.
func FindTyping(saved, buffer *patch.Document, typed func(line int) bool) Typing {
	var around strings.Builder
	var pieces []Piece
	copied, length := 0, 0 // the lines taken from the buffer, and those given to around
	responses := buffer.Responses()
	for _, run := range alignWords(saved, buffer).Runs() {
		spans := typedSpans(buffer, run.New, typed)
		if run.New.Len() == 0 {
			spans = []patch.Span{run.New}
		}
		for n, span := range spans {
			replaced := ""
			if n == len(spans)-1 { // docsync writes above what is being typed
				replaced = withoutBoundaries(saved, run.Old)
			}
			if span.Len() == 0 && isBlank(replaced) {
				continue
			}
			around.WriteString(buffer.Lines(patch.Span{Start: copied, End: span.Start}) + replaced)
			start := length + span.Start - copied
			copied, length = span.End, start+strings.Count(replaced, "\n")
			pieces = append(pieces, Piece{
				Replaces:   patch.Span{Start: start, End: length},
				Text:       buffer.Lines(withBlankLines(buffer, span)),
				InResponse: anyHas(responses, span.Start),
			})
		}
	}
	around.WriteString(buffer.Lines(patch.Span{Start: copied, End: buffer.Len()}))
	return Typing{Around: buffer.Reparse(around.String()), Pieces: pieces}
}

// Text returns the typed lines, for a person to read. It is empty if lines were only deleted.
func (t Typing) Text() string {
	var texts []string
	for _, piece := range t.Pieces {
		if !isBlank(piece.Text) {
			texts = append(texts, strings.Trim(piece.Text, "\n"))
		}
	}
	return strings.Join(texts, "\n\n")
}

// IsBackupOf reports whether a buffer is an earlier state of one that was lost, as
// when an editor brings back its own copy. Both then started from saved. The buffer
// must lack no saved line that the lost one had, and hold none that only the file has.
func IsBackupOf(buffer, lost, saved, file *patch.Document) bool {
	savedInLost, savedInBuffer := alignWords(saved, lost), alignWords(saved, buffer)
	for i := range saved.Len() {
		if savedInLost.Kept(i) && !savedInBuffer.Kept(i) {
			return false
		}
	}
	inSaved, inLost, inFile := hasLineOf(saved, buffer), hasLineOf(lost, buffer), hasLineOf(file, buffer)
	for i := range buffer.Len() {
		if inFile(i) && !inSaved(i) && !inLost(i) {
			return false
		}
	}
	return true
}

// hasLineOf returns a test of whether a text has a line of another, at the same place.
func hasLineOf(text, other *patch.Document) func(line int) bool {
	align := alignWords(other, text)
	return func(line int) bool {
		_, found := align.Line(line)
		return found
	}
}

// alignWords aligns two texts without their marks. With them, a prompt that has
// been marked since would be taken for the same words typed again further down.
func alignWords(old, new *patch.Document) *patch.Alignment {
	unmarked := func(doc *patch.Document) *patch.Document {
		var text strings.Builder
		for i := range doc.Len() {
			line := doc.Line(i)
			if doc.Marked(i) {
				line = strings.TrimPrefix(line, patch.Mark)
			}
			text.WriteString(line + "\n")
		}
		return doc.Reparse(text.String())
	}
	return patch.Align(unmarked(old), unmarked(new))
}

// typedSpans divides lines into the stretches that were typed. Blank lines do not end one.
func typedSpans(doc *patch.Document, lines patch.Span, typed func(int) bool) (spans []patch.Span) {
	inStretch := false
	for i := lines.Start; i < lines.End; i++ {
		switch {
		case isBlank(doc.Line(i)):
		case !typed(i) || isBoundaryLine(doc, i):
			inStretch = false
		case inStretch:
			spans[len(spans)-1].End = i + 1
		default:
			spans, inStretch = append(spans, patch.Span{Start: i, End: i + 1}), true
		}
	}
	return spans
}

// isBoundaryLine goes by the words, since a text with a half-typed marker lists no boundaries.
func isBoundaryLine(doc *patch.Document, line int) bool {
	return doc.Kind(line) != patch.Code && strings.HasPrefix(doc.Line(line), "<!-- agent:boundary:")
}

func withoutBoundaries(doc *patch.Document, lines patch.Span) string {
	var text strings.Builder
	for i := lines.Start; i < lines.End; i++ {
		if !isBoundaryLine(doc, i) {
			text.WriteString(doc.Line(i) + "\n")
		}
	}
	return text.String()
}

func withBlankLines(doc *patch.Document, lines patch.Span) patch.Span {
	for lines.Start > 0 && isBlank(doc.Line(lines.Start-1)) {
		lines.Start--
	}
	for lines.End < doc.Len() && isBlank(doc.Line(lines.End)) {
		lines.End++
	}
	return lines
}
