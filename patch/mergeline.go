package patch

import (
	"slices"
	"strings"
)

// mergeByLine merges a cluster in which the two sides have changed different lines, or a line in the same way.
func (m threeWay) mergeByLine(c cluster) (edits []Edit, ok bool) {
	if !m.byLine || slices.ContainsFunc(slices.Concat(c.ours, c.theirs), m.mayBeOtherCode) {
		return nil, false
	}
	ours, theirs := m.piecesOf(m.ours, c.ours), m.piecesOf(m.theirs, c.theirs)
	grown := c.Ours.Start - c.Base.Start // the lines that ours has gained above the next piece
	passOurs := func() {
		grown += ours[0].New.Len() - ours[0].Old.Len()
		ours = ours[1:]
	}
	for _, their := range theirs {
		for len(ours) > 0 && ours[0].Old.End <= their.Old.Start && ours[0].Old != their.Old {
			passOurs()
		}
		edit := Edit{their.Old.Start + grown, their.Old.Len(), m.theirs.Lines(their.New)}
		if len(ours) == 0 || ours[0].Old != their.Old && their.Old.End <= ours[0].Old.Start {
			edits = append(edits, edit)
			continue
		}

		our := ours[0]
		samePlace, ourText := our.Old == their.Old, m.ours.Lines(our.New)
		bothAdd := samePlace && our.Old.Len() == 0
		switch {
		case samePlace && ourText == edit.Text:
		case !bothAdd:
			return m.mergeInPlace(c)
		case m.ours.partsCode(our.New) || m.theirs.partsCode(their.New):
			return nil, false
		case extends(ourText, edit.Text):
		case extends(edit.Text, ourText):
			edits = append(edits, Edit{our.New.Start, our.New.Len(), edit.Text})
		case wouldPart(ourText, edit.Text):
			edits = append(edits, insertion(our.New.Start, edit.Text))
		default:
			edits = append(edits, insertion(our.New.End, edit.Text))
		}
		passOurs()
	}
	return edits, true
}

// mergeInPlace is for a cluster in which neither side has changed the number of lines, however unlike the new ones are.
func (m threeWay) mergeInPlace(c cluster) (edits []Edit, ok bool) {
	movesLines := func(r sideRun) bool { return r.whole || r.Old.Len() != r.New.Len() }
	if slices.ContainsFunc(slices.Concat(c.ours, c.theirs), movesLines) {
		return nil, false
	}
	for n := range c.Base.Len() {
		old, our, their := m.base.Line(c.Base.Start+n), m.ours.Line(c.Ours.Start+n), m.theirs.Line(c.Theirs.Start+n)
		switch {
		case their == old || their == our:
		case our == old:
			edits = append(edits, Edit{c.Ours.Start + n, 1, their + "\n"})
		default:
			return nil, false
		}
	}
	return edits, true
}

// mayBeOtherCode reports whether a change that seems to be made inside a code block may as well be a block of its own.
func (m threeWay) mayBeOtherCode(r sideRun) bool {
	return r.reach != r.Old && (m.base.splitsCode(r.Old.Start) || m.base.splitsCode(r.Old.End))
}

// partsCode reports whether a span has one end of a code block and not the other.
func (d *Document) partsCode(s Span) bool { return d.splitsCode(s.Start) != d.splitsCode(s.End) }

// wouldPart reports whether, of two texts added at one place and in this order,
// one is a paragraph of its own that would part the other from the paragraph that it extends.
func wouldPart(first, second string) bool {
	startsApart := func(text string) bool { return strings.HasPrefix(text, "\n") }
	endsApart := func(text string) bool { return strings.HasSuffix(text, "\n\n") }
	return endsApart(second) && !endsApart(first) || startsApart(first) && !startsApart(second)
}

// extends reports whether a text starts or ends with all the lines of another, which is not blank.
func extends(text, part string) bool {
	text, part = "\n"+strings.Trim(text, "\n")+"\n", "\n"+strings.Trim(part, "\n")+"\n"
	return part != "\n\n" && (strings.HasPrefix(text, part) || strings.HasSuffix(text, part))
}

// joinRewrites makes one run of those that only blank or common lines part. A text that
// replaces another may have such lines by chance, and nothing must be put into it there.
func (m threeWay) joinRewrites(side *Document, runs []sideRun) (joined []sideRun) {
	uses := map[string]int{}
	for i := range m.base.Len() {
		uses[m.base.Line(i)]++
	}
	isParted := func(above, below sideRun) bool {
		for i := above.Old.End; i < below.Old.Start; i++ {
			if line := m.base.Line(i); uses[line] == 1 && isLineOfWords(line) {
				return true
			}
		}
		return m.rewordsEachLine(side, above.Run) && m.rewordsEachLine(side, below.Run)
	}
	for _, r := range runs {
		if len(joined) == 0 || isParted(joined[len(joined)-1], r) {
			joined = append(joined, r)
			continue
		}
		last := &joined[len(joined)-1]
		*last = sideRun{Run: Run{Old: last.Old.through(r.Old), New: last.New.through(r.New)}, reach: last.reach.through(r.reach), whole: true}
	}
	return joined
}

// rewordsEachLine reports whether a run leaves each line at its place, and much as it was.
func (m threeWay) rewordsEachLine(side *Document, r Run) bool {
	if r.Old.Len() != r.New.Len() {
		return false
	}
	for n := range r.Old.Len() {
		if likeness(m.base.Line(r.Old.Start+n), side.Line(r.New.Start+n)) <= leastLikeness {
			return false
		}
	}
	return true
}

// piecesOf cuts runs into the changes that they make to single lines, as far as it can be told which those are.
// A text that replaces another stays in one piece, so that nothing comes between its lines.
func (m threeWay) piecesOf(side *Document, runs []sideRun) (pieces []Run) {
	for _, r := range runs {
		switch {
		case r.whole:
			pieces = append(pieces, r.Run)
		case r.New.Len() == 0:
			pieces = append(pieces, m.deletedPieces(r.Run)...)
		default:
			pieces = append(pieces, m.rewordedPieces(side, r.Run)...)
		}
	}
	return pieces
}

// deletedPieces cuts a deletion into its lines, unless what was added between them would lose its code block, comment or component.
func (m threeWay) deletedPieces(r Run) (pieces []Run) {
	for i := r.Old.Start; i < r.Old.End; i++ {
		hasComment := m.base.Visible().Line(i) != m.base.Line(i)
		if kind := m.base.Kind(i); kind == Code || kind == Marker || hasComment {
			return []Run{r}
		}
		pieces = append(pieces, Run{Old: lineSpan(i), New: r.New})
	}
	return pieces
}

// mostPairs bounds the work of rewordedPieces, which compares each old line with each new one.
const mostPairs = 250_000

// rewordedPieces pairs each old line of a run with the new line that is most like it, if any is.
func (m threeWay) rewordedPieces(side *Document, r Run) (pieces []Run) {
	if r.Old.Len()*r.New.Len() > mostPairs {
		return []Run{r}
	}
	add := func(old, new Span) {
		if old.Len()+new.Len() > 0 {
			pieces = append(pieces, Run{Old: old, New: new})
		}
	}
	rest := r
	for i := r.Old.Start; i < r.Old.End; i++ {
		if j, found := side.mostLike(m.base.Line(i), m.base.Kind(i), rest.New); found {
			add(Span{rest.Old.Start, i}, Span{rest.New.Start, j})
			add(lineSpan(i), lineSpan(j))
			rest.Old.Start, rest.New.Start = i+1, j+1
		}
	}
	add(rest.Old, rest.New)
	return pieces
}

// leastLikeness is what two lines must exceed to be one line reworded, as when a box is ticked.
const leastLikeness = 2.0 / 3

// mostLike finds the line of a span that is most likely another one reworded.
func (d *Document) mostLike(line string, kind Kind, within Span) (at int, found bool) {
	best := leastLikeness
	for j := within.Start; j < within.End; j++ {
		if share := likeness(line, d.Line(j)); share > best && d.Kind(j) == kind {
			at, found, best = j, true, share
		}
	}
	return at, found
}

// likeness returns how much of the longer of two lines is a start and an end that both have, from 0 to 1.
func likeness(a, b string) float64 {
	shorter, head, tail := min(len(a), len(b)), 0, 0
	for head < shorter && a[head] == b[head] {
		head++
	}
	for head+tail < shorter && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return float64(head+tail) / float64(max(len(a), len(b), 1))
}
