package patch

import (
	"cmp"
	"slices"
	"strings"
)

// Parsed returns the alignment as the Markdown parser judges it. [Align] goes by a line at a time, which is
// quick, and enough to find a line again. Here a run is Format only if its two sides parse the same.
// Only the blocks around a difference are parsed, and none for lines that were only added.
//
// The frontmatter is left out. A run that is not Format may have lines that [Alignment.Line] still pairs,
// as when one was only indented. It has no lines at all if only a blank line in code has come or gone.
func (a *Alignment) Parsed() *Alignment {
	if a.old == a.new {
		return a
	}
	j := judge{
		Alignment: Alignment{old: a.old, new: a.new, forward: slices.Clone(a.forward)},
		oldLinks:  definitions{doc: a.old},
		newLinks:  definitions{doc: a.new},
	}
	runs := a.runs
	for _, r := range a.regions() {
		n := 0
		for n < len(runs) && (runs[n].Old.Start < r.Old.End || runs[n].New.Start < r.New.End) {
			n++
		}
		j.judgeRegion(r.Old, r.New, runs[:n])
		runs = runs[n:]
	}
	return &j.Alignment
}

const (
	// usualRegion is the size, in bytes, at which a region ends if it can.
	usualRegion = 32 << 10
	// largestRegion is the most that is parsed. In a larger one, the judgement by lines stands.
	largestRegion = 256 << 10
)

// regions lists the stretches of whole top-level blocks whose bytes differ. Neighbours are
// joined, since wrapping can make a block start with the same line as another.
func (a *Alignment) regions() (regions []Run) {
	var piece Run
	mayJoin := false
	endPiece := func(i, j int) {
		piece.Old.End, piece.New.End = i, j
		switch last := len(regions) - 1; {
		case a.old.raw(piece.Old) == a.new.raw(piece.New):
			mayJoin = false
		case mayJoin && len(a.old.raw(regions[last].Old)) < usualRegion:
			regions[last].Old.End, regions[last].New.End = i, j
		default:
			regions, mayJoin = append(regions, piece), true
		}
		piece.Old.Start, piece.New.Start = i, j
	}
	for i, j := range a.forward {
		if j < 0 || !a.old.startsRegion(i) || !a.new.startsRegion(int(j)) {
			continue
		}
		endPiece(i, int(j))
		if a.old.sourceTrait(i).has(structural) {
			mayJoin = false // text that has crossed a marker has changed
		}
	}
	endPiece(a.old.Len(), a.new.Len())
	return regions
}

// sourceTrait is a line's trait before any comment was taken out of it.
func (d *Document) sourceTrait(i int) trait { return cmp.Or(d.source, d).traits[i] }

// startsRegion leaves out code, since one fence is much like another.
func (d *Document) startsRegion(i int) bool {
	return d.sourceTrait(i).has(startsBlock|structural) && d.Kind(i) != Code
}

// A judge builds the result of [Alignment.Parsed].
type judge struct {
	Alignment
	oldLinks, newLinks definitions
}

// judgeRegion adds the runs of a region, given those that were found by lines.
func (j *judge) judgeRegion(x, y Span, byLines []Run) {
	x, y = j.old.belowFrontmatter(x), j.new.belowFrontmatter(y)
	inDoubt := j.mayBeMisjudged(byLines) || j.blanksMayMatter(x)
	if !inDoubt || !j.old.canBeParsed(x) || !j.new.canBeParsed(y) {
		for _, r := range byLines {
			r.Old, r.New = j.old.belowFrontmatter(r.Old), j.new.belowFrontmatter(r.New)
			if r.Old.Len()+r.New.Len() > 0 {
				j.runs = append(j.runs, r)
			}
		}
		return
	}
	// Formatters drop a definition that no link uses.
	old := tokenize(j.old, x, &j.oldLinks, func(d definition) bool { return !j.newLinks.has(d) && j.oldLinks.isUsed(d) })
	new := tokenize(j.new, y, &j.newLinks, func(d definition) bool { return !j.oldLinks.has(d) })

	// The lines that are paired already say which of two equal lines is the new one. But
	// wrapping can make lines equal by chance, and then the words alone find fewer changes.
	anchors := j.anchors(x, y, old, new)
	found := j.diffBetween(anchors, x, y, old, new)
	if found.changed > 0 && len(anchors) > 0 {
		byWords := j.diffBetween(nil, x, y, old, new)
		if byWords.changed < found.changed {
			found = byWords
		}
	}
	for _, r := range found.runs {
		j.unpairAcross(r)
	}
	j.runs = append(j.runs, found.runs...)
}

func (d *Document) belowFrontmatter(s Span) Span { return Span{clamp(d.front, s), s.End} }

// mayBeMisjudged is false if lines have only been added, or only been taken out, or only their marks differ.
// That is a change whatever the parse is, unless it is one half of moving a link definition.
func (j *judge) mayBeMisjudged(runs []Run) bool {
	var adds, removes bool
	for _, r := range runs {
		isOneLine := r.Old.Len() == 1 && r.New.Len() == 1
		if isOneLine && j.old.Words(r.Old.Start) == j.new.Words(r.New.Start) {
			continue
		}
		if strings.Contains(j.old.raw(r.Old), "]:") || strings.Contains(j.new.raw(r.New), "]:") {
			return true
		}
		adds, removes = adds || r.New.Len() > 0, removes || r.Old.Len() > 0
	}
	return adds && removes
}

// blanksMayMatter looks for what an alignment by lines passes over: any blank line in code, and one
// that parts or joins two old lines, which can end a table or turn a paragraph into code or a heading.
func (j *judge) blanksMayMatter(x Span) bool {
	above := -1 // the new place of the last old line with words
	for i := x.Start; i < x.End; i++ {
		if j.old.blank(i) {
			continue
		}
		line, kept := j.Line(i)
		if !kept {
			above = -1
			continue
		}
		oldBlanks, newBlanks := j.old.blanksAbove(i, i), j.new.blanksAbove(line, line)
		areStillNeighbours := above >= 0 && above == line-newBlanks-1
		changedInCode := j.old.splitsCode(i) && oldBlanks != newBlanks
		partedOrJoined := areStillNeighbours && (oldBlanks == 0) != (newBlanks == 0)
		if changedInCode || partedOrJoined {
			return true
		}
		above = line
	}
	return false
}

// canBeParsed is false for a pasted log, on which the parser may take quadratic time.
func (d *Document) canBeParsed(s Span) bool {
	if len(d.raw(s)) > largestRegion {
		return false
	}
	paragraph := 0 // its bytes so far
	for i := s.Start; i < s.End; i++ {
		kind, line := d.Kind(i), d.rawLine(i)
		lead := listOrQuote.FindString(line)
		if kind != Code && len(strings.Join(strings.Fields(lead), "")) > maxBlockDepth {
			return false
		}
		startsItem := strings.Trim(lead, "> \t\r\n") != ""
		if startsItem || kind != Plain && kind != Other {
			paragraph = 0
		}
		if kind != Code {
			paragraph += len(line)
		}
		if paragraph > longestParsed {
			return false
		}
	}
	return true
}

// anchors returns the paired lines of a region that also parse the same.
func (j *judge) anchors(x, y Span, old, new tokens) (anchors []pair) {
	for i := x.Start; i < x.End; i++ {
		line, kept := j.Line(i)
		if kept && y.Has(line) && slices.Equal(old.in(lineSpan(i)).keys, new.in(lineSpan(line)).keys) {
			anchors = append(anchors, pair{int32(i), int32(line)})
		}
	}
	return anchors
}

// diffBetween compares the tokens in each gap between the anchors.
func (j *judge) diffBetween(anchors []pair, x, y Span, old, new tokens) tokenDiff {
	diff := tokenDiff{old: j.old, new: j.new}
	for _, p := range anchors {
		gapX, gapY := Span{x.Start, int(p.a)}, Span{y.Start, int(p.b)}
		diff.addGap(gapX, gapY, old.in(gapX), new.in(gapY))
		if j.old.trimmed(int(p.a)) != j.new.trimmed(int(p.b)) {
			diff.runs = append(diff.runs, Run{Old: lineSpan(int(p.a)), New: lineSpan(int(p.b)), Format: true})
		}
		x.Start, y.Start = int(p.a)+1, int(p.b)+1
	}
	diff.addGap(x, y, old.in(x), new.in(y))
	return diff
}

// unpairAcross forgets that a line of a run was paired with one outside it.
func (j *judge) unpairAcross(r Run) {
	for i := r.Old.Start; i < r.Old.End; i++ {
		if !r.New.Has(int(j.forward[i])) {
			j.forward[i] = -1
		}
	}
}
