package turn

import (
	"slices"

	"docsync/patch"
)

// pickLostTexts picks, whole, each prompt or other text that the target has gained and the live text does not
// hold. Were they merged by line, a later prompt that shares a fence with one would end up inside it.
func (r *restorer) pickLostTexts(docToLive *patch.Alignment) {
	for _, text := range r.gainedTexts() {
		if r.liveContains(text, docToLive) {
			continue
		}
		for i := r.endOfSavedStart(text, docToLive); i < text.End; i++ {
			r.missing[i] = r.gained[i]
		}
	}
}

// gainedTexts returns the stretches of gained lines that are not picked yet. A blank line does not end one.
func (r *restorer) gainedTexts() (texts []patch.Span) {
	exchange, _ := r.doc.Exchange()
	inText := false
	for i := range r.doc.Len() {
		if r.doc.Words(i) == "" {
			continue
		}
		// With no base every line counts as gained, and only in the exchange do texts have known ends.
		known := r.base.Len() > 0 || exchange.Has(i)
		wasInText := inText
		inText = known && r.gained[i] && r.canBeInText(i)
		switch {
		case inText && wasInText:
			texts[len(texts)-1].End = i + 1
		case inText:
			texts = append(texts, patch.Span{Start: i, End: i + 1})
		}
	}
	return texts
}

// canBeInText leaves out the lines that are picked already, and those that give the document its structure.
func (r *restorer) canBeInText(i int) bool {
	opensComponent := slices.ContainsFunc(r.doc.Components(), func(c patch.Component) bool { return c.Body.Start == i+1 })
	isStructure := opensComponent || r.doc.Kind(i) == patch.Marker || r.doc.Words(i) == userHeading
	return !r.missing[i] && !isStructure
}

// liveContains reports whether the lines that the live text shares with a text of the target are that text. One of the
// two must contain the other: the person has typed on, or saved before they had finished. Otherwise they are two texts.
func (r *restorer) liveContains(text patch.Span, docToLive *patch.Alignment) bool {
	if r.quotedInLive(text, docToLive) {
		return false
	}
	kept, all := countKept(r.doc, text, docToLive)
	switch {
	case kept == all && all == 1:
		return !r.insideTypedBlock(text.Start, docToLive)
	case kept == all:
		// Fences are no evidence, so one line between them counts only if nothing else is typed there.
		inside := patch.Span{Start: text.Start + 1, End: text.End - 1}
		return countWithWords(r.doc, text) > 1 || !typedAt(inside, docToLive)
	}
	// One line counts only as the start of the text, and with nothing else typed there.
	isDraft := kept > 1 || docToLive.Kept(text.Start)
	return isDraft && !typedAt(r.withMargins(text), docToLive)
}

// endOfSavedStart returns the line up to which the live text has the start of a text, as after a save while that
// was being typed. It takes two lines of words to show this, and the place must cut no code or list on either side.
func (r *restorer) endOfSavedStart(text patch.Span, docToLive *patch.Alignment) int {
	above := patch.Span{Start: r.withMargins(text).Start, End: text.Start}
	if typedAt(above, docToLive) {
		return text.Start
	}
	end, linesOfWords := text.Start, 0
	next := -1 // the line of the live text that would go on with the start
	for i := text.Start; i < text.End; i++ {
		if r.doc.Words(i) == "" {
			continue
		}
		j, kept := docToLive.Line(i)
		goesOn := kept && (next < 0 || j == next)
		if !goesOn || r.doc.Kind(i) != r.live.Kind(j) {
			break
		}
		next = r.live.Trim(patch.Span{Start: j + 1, End: r.live.Len()}).Start
		if hasWords(r.doc, i) {
			linesOfWords++
		}
		if linesOfWords > 1 && canEndAt(r.doc, i) && canEndAt(r.live, j) {
			end = i + 1
		}
	}
	return end
}

// canEndAt reports whether a line is plain text, or the last of its block.
func canEndAt(doc *patch.Document, line int) bool {
	if doc.Kind(line) == patch.Plain || line+1 == doc.Len() {
		return true
	}
	return doc.Kind(line+1) == patch.Blank || doc.Kind(line+1) == patch.Marker
}

// withMargins adds to a span the lines around it that the alignment does not see.
func (r *restorer) withMargins(s patch.Span) patch.Span {
	unseen := func(i int) bool { return r.missing[i] || r.doc.Words(i) == "" }
	for s.Start > 0 && unseen(s.Start-1) {
		s.Start--
	}
	for s.End < r.doc.Len() && unseen(s.End) {
		s.End++
	}
	return s
}

// insideTypedBlock reports whether a line has matched one in the middle of a typed list, quote or table.
func (r *restorer) insideTypedBlock(line int, docToLive *patch.Alignment) bool {
	j, kept := docToLive.Line(line)
	isTyped := func(j int) bool {
		inRun := slices.ContainsFunc(docToLive.Runs(), func(run patch.Run) bool { return run.New.Has(j) })
		return inRun && !r.dropped[j]
	}
	inBlock := kept && r.live.Kind(j) != patch.Plain
	return inBlock && isTyped(j-1) && isTyped(j+1)
}

// quotedInLive reports whether a line of the text that is not code has matched one that is.
func (r *restorer) quotedInLive(text patch.Span, docToLive *patch.Alignment) bool {
	for i := text.Start; i < text.End; i++ {
		j, kept := docToLive.Line(i)
		if kept && r.doc.Kind(i) != patch.Code && r.live.Kind(j) == patch.Code {
			return true
		}
	}
	return false
}

// typedAt reports whether the new text has lines of its own in or beside a span of the old one.
func typedAt(old patch.Span, align *patch.Alignment) bool {
	return slices.ContainsFunc(align.Runs(), func(run patch.Run) bool {
		touches := run.Old.Start <= old.End && run.Old.End >= old.Start
		return touches && !run.Format && run.New.Len() > 0
	})
}

func countWithWords(doc *patch.Document, lines patch.Span) (count int) {
	for i := lines.Start; i < lines.End; i++ {
		if hasWords(doc, i) {
			count++
		}
	}
	return count
}
