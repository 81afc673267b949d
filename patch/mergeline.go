package patch

import (
	"slices"
	"strings"
)

// mergeByLine merges a cluster in which the two sides have changed different lines, or a line in the same way.
// It cuts both sides' changes into pieces, and finds a place in ours for each piece of theirs.
func (m threeWay) mergeByLine(c cluster) (edits []Edit, ok bool) {
	if !m.mergesNeighbours || slices.ContainsFunc(slices.Concat(c.ours, c.theirs), m.mayBeOwnCodeBlock) {
		return nil, false
	}
	ours, theirs := m.piecesOf(m.ours, c.ours), m.piecesOf(m.theirs, c.theirs)
	grown := c.Ours.Start - c.Base.Start // the lines that ours has gained above its next piece
	passOurs := func() {
		grown += ours[0].New.Len() - ours[0].Old.Len()
		ours = ours[1:]
	}
	for _, their := range theirs {
		for len(ours) > 0 && comesBefore(ours[0], their) {
			passOurs()
		}
		theirText := m.theirs.Lines(their.New)
		if len(ours) == 0 || comesBefore(their, ours[0]) {
			edits = append(edits, Edit{their.Old.Start + grown, their.Old.Len(), theirText})
			continue
		}

		our := ours[0]
		samePlace := our.Old == their.Old
		bothAdd := samePlace && our.Old.Len() == 0
		switch {
		case samePlace && m.ours.Lines(our.New) == theirText:
			// Ours has this change already.
		case !bothAdd:
			return m.mergeInPlace(c)
		case m.ours.hasHalfOfCode(our.New) || m.theirs.hasHalfOfCode(their.New):
			return nil, false // One addition would end up inside the other's code block.
		default:
			edits = append(edits, m.joinAdditions(our.New, theirText)...)
		}
		passOurs()
	}
	return edits, true
}

// comesBefore reports whether one piece changes base wholly above another. Two additions at one place have no order.
func comesBefore(a, b Run) bool { return a.Old != b.Old && a.Old.End <= b.Old.Start }

// joinAdditions returns the edit, if any is needed, for a text that theirs has added where ours has added some lines.
func (m threeWay) joinAdditions(ourLines Span, theirText string) []Edit {
	ourText := m.ours.Lines(ourLines)
	switch {
	case extends(ourText, theirText):
		return nil
	case extends(theirText, ourText):
		return []Edit{{ourLines.Start, ourLines.Len(), theirText}}
	case readsBetterSwapped(ourText, theirText):
		return []Edit{insertion(ourLines.Start, theirText)}
	}
	return []Edit{insertion(ourLines.End, theirText)}
}

// mergeInPlace is for pieces that collide. If neither side has changed the number of lines, it pairs
// the lines by their position, however unlike they are. It fails if both have changed one differently.
func (m threeWay) mergeInPlace(c cluster) (edits []Edit, ok bool) {
	movesLines := func(r sideRun) bool { return r.isRewrite || r.Old.Len() != r.New.Len() }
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

// mayBeOwnCodeBlock reports whether a change that seems to be made inside a code block may as well be a block of its own.
func (m threeWay) mayBeOwnCodeBlock(r sideRun) bool {
	return r.reach != r.Old && (m.base.splitsCode(r.Old.Start) || m.base.splitsCode(r.Old.End))
}

// hasHalfOfCode reports whether a span has one end of a code block and not the other.
func (d *Document) hasHalfOfCode(s Span) bool { return d.splitsCode(s.Start) != d.splitsCode(s.End) }

// readsBetterSwapped takes two texts that were added at one place. It reports whether, in this
// order, one that is a paragraph of its own would come between the other and the paragraph which that extends.
func readsBetterSwapped(first, second string) bool {
	firstExtendsBelow := !strings.HasSuffix(first, "\n\n") && strings.HasSuffix(second, "\n\n")
	secondExtendsAbove := strings.HasPrefix(first, "\n") && !strings.HasPrefix(second, "\n")
	return firstExtendsBelow || secondExtendsAbove
}

// extends reports whether a text starts or ends with all the lines of another, which is not blank.
func extends(text, part string) bool {
	text, part = "\n"+strings.Trim(text, "\n")+"\n", "\n"+strings.Trim(part, "\n")+"\n"
	return part != "\n\n" && (strings.HasPrefix(text, part) || strings.HasSuffix(text, part))
}
