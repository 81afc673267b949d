package patch

import "sort"

// Diff compares two lists of lines exactly, and returns where they differ.
func Diff(old, new []string) []Run {
	head, tail := 0, 0
	for head < min(len(old), len(new)) && old[head] == new[head] {
		head++
	}
	for head+tail < min(len(old), len(new)) && old[len(old)-1-tail] == new[len(new)-1-tail] {
		tail++
	}
	a, b := old[head:len(old)-tail], new[head:len(new)-tail]
	var runs []Run
	i, j := head, head
	for _, p := range append(match(a, b), pair{int32(len(a)), int32(len(b))}) {
		x, y := head+int(p.a), head+int(p.b)
		if x > i || y > j {
			runs = append(runs, Run{Old: Span{i, x}, New: Span{j, y}})
		}
		i, j = x+1, y+1
	}
	return runs
}

// Edits returns the edits that turn d's lines into another document's. Line
// ends are not compared; everything else is.
func (d *Document) Edits(to *Document) (edits []Edit) {
	list := func(d *Document) []string {
		lines := make([]string, d.Len())
		for i := range lines {
			lines[i] = d.Line(i)
		}
		return lines
	}
	for _, r := range Diff(list(d), list(to)) {
		edits = append(edits, Edit{r.Old.Start, r.Old.Len(), to.Lines(r.New)})
	}
	return edits
}

// Rebase carries edits made for base over to live, a later version of it.
//
// An insertion goes below the line that it followed and above lines added
// there since. An edit that deletes lines is a conflict unless live still has
// them, unchanged and together. Conflicts are returned as they were given.
func Rebase(base *Document, edits []Edit, live *Document) (rebased, conflicts []Edit) {
	a := Align(base, live)
	for _, e := range edits {
		if moved, ok := a.move(e); ok {
			rebased = append(rebased, moved)
		} else {
			conflicts = append(conflicts, e)
		}
	}
	return disjoint(rebased), conflicts
}

func (a *Alignment) move(e Edit) (Edit, bool) {
	old := a.old.Trim(e.span())
	if old.Len() == 0 {
		at := a.Position(e.Line)
		return Edit{at, a.new.blanksFrom(at, e.Delete), e.Text}, true
	}
	first, ok1 := a.Line(old.Start)
	last, ok2 := a.Line(old.End - 1)
	if !ok1 || !ok2 || a.changedWithin(old) {
		return Edit{}, false
	}
	for i := e.Line; i < old.Start && first > 0 && a.new.blank(first-1); i++ {
		first--
	}
	return Edit{first, last + 1 - first + a.new.blanksFrom(last+1, e.span().End-old.End), e.Text}, true
}

// changedWithin reports whether a line of the span was changed, or one added between two of them.
func (a *Alignment) changedWithin(old Span) bool {
	n := sort.Search(len(a.runs), func(n int) bool { return a.runs[n].Old.End > old.Start })
	for ; n < len(a.runs) && a.runs[n].Old.Start < old.End; n++ {
		if !a.runs[n].Format {
			return true
		}
	}
	return false
}

func (d *Document) blanksFrom(line, most int) (n int) {
	for n < most && line+n < d.Len() && d.blank(line+n) {
		n++
	}
	return n
}

// disjoint orders edits, and settles which of two gets the blank lines that both would delete.
func disjoint(edits []Edit) []Edit {
	edits = ordered(edits)
	for n := 1; n < len(edits); n++ {
		if over := edits[n-1].span().End - edits[n].Line; over > 0 {
			edits[n].Line, edits[n].Delete = edits[n].Line+over, max(0, edits[n].Delete-over)
		}
	}
	return edits
}
