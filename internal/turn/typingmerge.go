package turn

import (
	"cmp"
	"slices"
	"strings"

	"docsync/patch"
)

// IsIn reports whether a text has all of the typed lines.
func (t Typing) IsIn(text *patch.Document) bool {
	m := newTypingMerge(t, text)
	return !slices.ContainsFunc(t.Pieces, func(p Piece) bool { return !isBlank(p.Text) && !m.containsPiece(p) })
}

// Into returns the edits that give a text the typing that it lacks. They remove only
// lines that the person had removed, or the beginning of a piece that they complete.
//
// The result is certain if the text is the same conversation, gone on or not,
// and no one has written anything else where the typing goes.
func (t Typing) Into(text *patch.Document) (edits []patch.Edit, certain bool) {
	m := newTypingMerge(t, text)
	onlyDeletes := t.Text() == "" // A deletion is made only where its lines are as they were.
	certain = onlyDeletes || m.continuesConversation()
	var wanted []patch.Edit
	for _, piece := range t.Pieces {
		if !isBlank(piece.Text) && m.containsPiece(piece) {
			continue
		}
		edit, undisputed := m.editFor(piece)
		certain = certain && undisputed
		if edit.Delete > 0 || edit.Text != "" {
			wanted = append(wanted, edit)
		}
	}

	// Pieces whose neighbours have gone can come to share a place. They then follow each other.
	slices.SortStableFunc(wanted, func(a, b patch.Edit) int { return cmp.Compare(a.Line, b.Line) })
	reached := 0
	for _, edit := range wanted {
		if edit.Line < reached {
			edit.Line, edit.Delete = reached, 0
		}
		edits, reached = append(edits, edit), edit.Line+edit.Delete
	}
	return edits, certain
}

// A typingMerge finds the places of typing in a text.
type typingMerge struct {
	Typing
	text   *patch.Document
	align  *patch.Alignment // of Around with the text
	origin map[int]int      // for a line of the text, the line of Around that it is
	// wasPrompt and prompt are where the next prompt goes, in Around and in the text.
	wasPrompt, prompt patch.Span
	responses         []patch.Span
}

func newTypingMerge(t Typing, text *patch.Document) typingMerge {
	m := typingMerge{Typing: t, text: text, align: alignWords(t.Around, text), origin: map[int]int{}, responses: text.Responses()}
	for i := range t.Around.Len() {
		if j, found := m.align.Line(i); found {
			m.origin[j] = i
		}
	}
	m.wasPrompt, m.prompt = belowLastResponse(t.Around), belowLastResponse(text)
	if pending, known := text.Pending(); known {
		m.prompt = pending
	}
	return m
}

func belowLastResponse(doc *patch.Document) patch.Span {
	turns := doc.Turns()
	return turns[len(turns)-1].Prompt
}

// continuesConversation reports whether the text has every line of the exchange that was around the typing.
func (m typingMerge) continuesConversation() bool {
	exchange, _ := m.Around.Exchange() // A document without one has no line to lose.
	for i := exchange.Start; i < exchange.End; i++ {
		if isBlank(m.Around.Line(i)) || isBoundaryLine(m.Around, i) || m.align.Kept(i) {
			continue
		}
		if !slices.ContainsFunc(m.Pieces, func(p Piece) bool { return p.Replaces.Has(i) }) {
			return false
		}
	}
	return !sessionsDiffer(m.text, m.Around)
}

// isPrompt reports whether a piece was typed below the last response.
func (m typingMerge) isPrompt(p Piece) bool {
	_, hasExchange := m.text.Exchange()
	return hasExchange && m.wasPrompt.Start <= p.Replaces.Start && p.Replaces.End <= m.wasPrompt.End
}

// placeBelowNeighbour returns the place in the text below the nearest line that stood above a piece.
func (m typingMerge) placeBelowNeighbour(p Piece) int {
	for i := p.Replaces.Start - 1; i >= 0; i-- {
		if j, found := m.align.Line(i); found {
			return j + 1
		}
	}
	return 0
}

// stoodAround reports whether a line of the text is one that was there beside a piece.
func (m typingMerge) stoodAround(p Piece, line int) bool {
	was, found := m.origin[line]
	return found && !p.Replaces.Has(was)
}

// gap returns the lines of the text that stand where a piece stood. For a prompt
// that is below any answer that has arrived since, or it would pass for answered.
func (m typingMerge) gap(p Piece) patch.Span {
	start := m.placeBelowNeighbour(p)
	if m.isPrompt(p) {
		start = max(start, m.prompt.Start)
	}
	end := start
	for end < m.text.Len() && !m.stoodAround(p, end) && !isBoundaryLine(m.text, end) {
		end++
	}
	return patch.Span{Start: start, End: end}
}

// containsPiece reports whether the text has gained a piece's lines, all together, at its place. The
// last of them may have been typed on. An agent's equal words are not the person's.
func (m typingMerge) containsPiece(p Piece) bool {
	var gained []string
	for i, end := m.placeBelowNeighbour(p), m.gap(p).End; i < end; i++ {
		isAgents := !p.InResponse && anyHas(m.responses, i)
		if !m.stoodAround(p, i) && !isAgents {
			gained = appendWords(gained, m.text, patch.Span{Start: i, End: i + 1})
		}
	}
	all, typed := "\n"+strings.Join(gained, "\n")+"\n", wordsOf(patch.Parse(p.Text))
	if strings.Contains(all, "\n"+typed+"\n") {
		return true
	}
	// One word proves nothing about a line that starts with it, and a shortened line is a beginning of its old self.
	mayBeContinued := strings.ContainsAny(typed, " \n") && !strings.Contains(m.replacedWords(p), typed)
	return mayBeContinued && strings.Contains(all, "\n"+typed)
}

func (m typingMerge) replacedWords(p Piece) string {
	return strings.Join(appendWords(nil, m.Around, p.Replaces), "\n")
}

// editFor returns the edit for a piece that the text lacks, and whether nothing else is in its place.
func (m typingMerge) editFor(p Piece) (edit patch.Edit, undisputed bool) {
	if isBlank(p.Text) {
		if m.hasLostACopy(p) {
			return patch.Edit{}, true
		}
		if lines, found := m.repeatedLines(p); found {
			return patch.Edit{Line: lines.Start, Delete: lines.Len(), Text: p.Text}, true
		}
	}
	gap := m.gap(p)
	there, replaced := strings.Join(appendWords(nil, m.text, gap), "\n"), m.replacedWords(p)
	wholeGap := patch.Edit{Line: gap.Start, Delete: gap.Len(), Text: p.Text}
	typed := patch.Parse(p.Text)
	switch {
	case there == replaced:
		return wholeGap, true
	case isBlank(p.Text):
		return patch.Edit{}, true // What was deleted has gone or has changed, and is left as it is.
	case strings.HasPrefix(wordsOf(typed), there):
		return wholeGap, true // An editor's own backup ends earlier.
	}
	lines := typed.Lines(typed.Trim(patch.Span{End: typed.Len()}))
	if old, found := m.replacedLines(p, gap); found {
		return patch.Edit{Line: old.Start, Delete: old.Len(), Text: lines}, false
	}
	return patch.Edit{Line: m.text.Trim(gap).Start, Text: lines + "\n"}, false
}

// replacedLines finds the lines that a piece replaces, if they start its gap, unchanged and together.
func (m typingMerge) replacedLines(p Piece, gap patch.Span) (lines patch.Span, found bool) {
	start := m.text.Trim(gap).Start
	lines = patch.Span{Start: start, End: start + p.Replaces.Len()}
	if lines.Len() == 0 || lines.End > gap.End {
		return lines, false
	}
	return lines, m.text.Lines(lines) == m.Around.Lines(p.Replaces)
}

func wordsOf(doc *patch.Document) string {
	return strings.Join(allWords(doc), "\n")
}

// appendWords appends the words of each line that has any.
func appendWords(list []string, doc *patch.Document, lines patch.Span) []string {
	for i := lines.Start; i < lines.End; i++ {
		if words := doc.Words(i); words != "" {
			list = append(list, words)
		}
	}
	return list
}

// hasLostACopy reports whether the text has fewer copies than it had of a line that a piece
// deletes. Someone else has then made the deletion, and the copy that is left must stay.
func (m typingMerge) hasLostACopy(p Piece) bool {
	lost := LinesBeyond(m.Around, m.text)
	return slices.ContainsFunc(appendWords(nil, m.Around, p.Replaces), func(line string) bool { return slices.Contains(lost, line) })
}

// repeatedLines finds the lines that a piece deletes, with the blank ones on either side, if they are as
// they were, and the text has each of them elsewhere too. What stands beside them may have changed.
func (m typingMerge) repeatedLines(p Piece) (lines patch.Span, found bool) {
	old := m.Around.Trim(p.Replaces)
	start, found := m.align.Line(old.Start)
	lines = patch.Span{Start: start, End: start + old.Len()}
	if !found || lines.End > m.text.Len() {
		return lines, false
	}
	deleted := appendWords(nil, m.text, lines)
	elsewhere := without(allWords(m.text), deleted)
	return withBlankLines(m.text, lines), m.text.Lines(lines) == m.Around.Lines(old) && without(deleted, elsewhere) == nil
}
