package patch

// joinRewrites makes one run of those that have only blank or repeated lines between them. A text that
// replaces another may share such lines with it by chance, and the other side's changes must not be put into it there.
func (m threeWay) joinRewrites(side *Document, runs []sideRun) (joined []sideRun) {
	uses := map[string]int{}
	for i := range m.base.Len() {
		uses[m.base.Line(i)]++
	}
	areSeparateChanges := func(above, below sideRun) bool {
		for i := above.Old.End; i < below.Old.Start; i++ {
			if line := m.base.Line(i); uses[line] == 1 && isLineOfWords(line) {
				return true
			}
		}
		return m.rewordsEachLine(side, above.Run) && m.rewordsEachLine(side, below.Run)
	}
	for _, r := range runs {
		if len(joined) == 0 || areSeparateChanges(joined[len(joined)-1], r) {
			joined = append(joined, r)
			continue
		}
		last := &joined[len(joined)-1]
		last.Old, last.New = last.Old.through(r.Old), last.New.through(r.New)
		last.reach, last.isRewrite = last.reach.through(r.reach), true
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
		case r.isRewrite:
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
