package patch

import (
	"slices"
	"strings"
)

// Overlap is a place that both sides of a merge have changed, each in its own way. It has that place in all three texts.
type Overlap struct{ Base, Ours, Theirs Span }

// Merge returns the edits that give ours what theirs has gained since base, and the
// places where that cannot be done, which the edits leave alone. Changes to
// different lines are merged, even if those are neighbours. Where both sides have
// added text at one place, ours comes first. Line ends are not compared.
func Merge(base, ours, theirs *Document) (edits []Edit, overlaps []Overlap) {
	return threeWay{base: base, ours: ours, theirs: theirs, mergesNeighbours: true}.merge()
}

// MergeApart is [Merge] for texts that may be half typed, in which two additions at one
// place may be the same one. Changes that have no certain order are an overlap.
func MergeApart(base, ours, theirs *Document) (edits []Edit, overlaps []Overlap) {
	return threeWay{base: base, ours: ours, theirs: theirs}.merge()
}

// A threeWay merges in three steps. Each side is compared with base, which gives its runs. Runs that are
// too close to have a certain order are put into one cluster. A cluster that only theirs has changed
// becomes an edit, and one that both have changed is left to [threeWay.mergeByLine], or is an overlap.
type threeWay struct {
	base, ours, theirs *Document
	// mergesNeighbours is true for [Merge], and false for [MergeApart].
	mergesNeighbours bool
}

// A sideRun is one side's change, with the lines of base among which it may really have been made.
type sideRun struct {
	Run
	reach Span
	// isRewrite says that it replaces one text by another, which shares some lines with base only by chance.
	isRewrite bool
}

// A cluster is a change of one side, or changes of both that are too close to have a certain order.
type cluster struct {
	Overlap
	ours, theirs []sideRun
}

func (m threeWay) merge() (edits []Edit, overlaps []Overlap) {
	// A rewording replaces lines that ours has left alone, so it cannot be misplaced, and keepsLineCounts need not check it.
	var rewordings []Edit
	clusters := m.clusters()
	for _, c := range clusters {
		switch {
		case len(c.theirs) == 0:
			// Ours has its own change already.
		case len(c.ours) == 0:
			edit := Edit{c.Ours.Start, c.Ours.Len(), m.theirs.Lines(c.Theirs)}
			edits = append(edits, edit)
			if m.mergesNeighbours && m.rewordsEachLine(m.theirs, Run{Old: c.Base, New: c.Theirs}) {
				rewordings = append(rewordings, edit)
			}
		case m.ours.Lines(c.Ours) == m.theirs.Lines(c.Theirs):
			// Both have made the same change.
		default:
			if finer, ok := m.mergeByLine(c); ok {
				edits = append(edits, finer...)
			} else {
				overlaps = append(overlaps, c.Overlap)
			}
		}
	}
	if len(edits) == 0 || keepsLineCounts(m.ours.Apply(rewordings), m.theirs, m.ours.Apply(edits)) {
		return edits, overlaps
	}
	// Nothing shows which edit is misplaced, so everything that has changed is one overlap.
	first, last := clusters[0], clusters[len(clusters)-1]
	return nil, []Overlap{{first.Base.through(last.Base), first.Ours.through(last.Ours), first.Theirs.through(last.Theirs)}}
}

// through returns the smallest span that has both.
func (s Span) through(other Span) Span { return Span{min(s.Start, other.Start), max(s.End, other.End)} }

// clusters lists the changes of both sides, from the top down.
func (m threeWay) clusters() (all []cluster) {
	ours, theirs := m.runsOf(m.ours), m.runsOf(m.theirs)
	oursGrew, theirsGrew := 0, 0 // by the lines that the clusters so far have added
	for len(ours)+len(theirs) > 0 {
		nOurs, nTheirs := m.nextCluster(ours, theirs)
		c := cluster{ours: ours[:nOurs], theirs: theirs[:nTheirs]}
		ours, theirs = ours[nOurs:], theirs[nTheirs:]

		runs := slices.Concat(c.ours, c.theirs)
		c.Base = runs[0].Old
		for _, r := range runs {
			c.Base = c.Base.through(r.Old)
		}
		c.Ours, oursGrew = placeInSide(c.Base, c.ours, oursGrew)
		c.Theirs, theirsGrew = placeInSide(c.Base, c.theirs, theirsGrew)
		all = append(all, c)
	}
	return all
}

// nextCluster says how many of each side's first runs belong together.
func (m threeWay) nextCluster(ours, theirs []sideRun) (nOurs, nTheirs int) {
	switch {
	case len(theirs) == 0:
		return 1, 0
	case len(ours) == 0:
		return 0, 1
	case m.isAbove(ours[0].reach, theirs[0].reach):
		return 1, 0
	case m.isAbove(theirs[0].reach, ours[0].reach):
		return 0, 1
	}
	// The first two collide. The cluster grows while either side's next run collides with the other's so far.
	oursReach, theirsReach := ours[0].reach, theirs[0].reach
	for nOurs, nTheirs = 1, 1; ; {
		switch {
		case nOurs < len(ours) && !m.isAbove(theirsReach, ours[nOurs].reach):
			oursReach = oursReach.through(ours[nOurs].reach)
			nOurs++
		case nTheirs < len(theirs) && !m.isAbove(oursReach, theirs[nTheirs].reach):
			theirsReach = theirsReach.through(theirs[nTheirs].reach)
			nTheirs++
		default:
			return nOurs, nTheirs
		}
	}
}

// placeInSide says where lines of base are in a side that has grown by so many lines above them, and how much it has grown below them.
func placeInSide(inBase Span, runs []sideRun, grown int) (Span, int) {
	start := inBase.Start + grown
	for _, r := range runs {
		grown += r.New.Len() - r.Old.Len()
	}
	return Span{start, inBase.End + grown}, grown
}

func (m threeWay) runsOf(side *Document) (runs []sideRun) {
	for _, r := range Diff(m.base.lineList(), side.lineList()) {
		runs = append(runs, sideRun{Run: r, reach: reach(m.base, side, r)})
	}
	if m.mergesNeighbours {
		return m.joinRewrites(side, runs)
	}
	return runs
}

// isAbove reports whether a comes wholly before b. Two that start at one line have no order.
// For [Merge], two that touch have none either, since both may end or start with the same addition.
func (m threeWay) isAbove(a, b Span) bool {
	if m.mergesNeighbours {
		return a.End < b.Start
	}
	return a.Start < b.Start && a.End <= b.Start
}

// reach returns the lines of base among which a change may really have been made. A text
// that is added or removed beside lines equal to its own ends, such as fences, could be in
// several places, and another author's text in one of those might end up inside it.
func reach(base, side *Document, r Run) Span {
	place := r.Old
	if r.Old.Len() > 0 && r.New.Len() > 0 {
		return place
	}
	// The text can slide up past a line that equals its last, and then has that line as its first. Likewise down.
	lines := strings.Split(strings.TrimSuffix(base.Lines(r.Old)+side.Lines(r.New), "\n"), "\n")
	for n := 0; place.Start > 0 && base.Line(place.Start-1) == lines[len(lines)-1-n%len(lines)]; n++ {
		place.Start--
	}
	for n := 0; place.End < base.Len() && base.Line(place.End) == lines[n%len(lines)]; n++ {
		place.End++
	}
	return place
}

// keepsLineCounts reports whether a merge has each line of words no more often than one side has it,
// and no less often than the other. Beside blank or equal lines, two diffs can put one change in two
// places, and the merge would then double a line or delete two.
func keepsLineCounts(ours, theirs, merged *Document) bool {
	const inOurs, inTheirs, inMerged = 0, 1, 2
	counts := map[string][3]int{}
	for side, doc := range [...]*Document{inOurs: ours, inTheirs: theirs, inMerged: merged} {
		for i := range doc.Len() {
			if line := doc.Words(i); isLineOfWords(line) {
				n := counts[line]
				n[side]++
				counts[line] = n
			}
		}
	}
	for _, n := range counts {
		fewest, most := min(n[inOurs], n[inTheirs]), max(n[inOurs], n[inTheirs])
		if n[inMerged] < fewest || n[inMerged] > most {
			return false
		}
	}
	return true
}

// isLineOfWords leaves out blank lines, rules and fences, which both sides may well add one of each.
func isLineOfWords(line string) bool {
	return strings.ContainsFunc(line, isWordRune) && !strings.HasPrefix(line, "```")
}
