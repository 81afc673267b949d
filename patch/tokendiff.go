package patch

import "slices"

// A tokenDiff turns the differences between two lists of tokens into runs of whole lines.
type tokenDiff struct {
	old, new *Document
	runs     []Run
	changed  int // the tokens in the runs that are not Format
}

// addGap cuts two spans wherever their tokens agree and both are between two lines.
// Each piece is a run, which is Format if its tokens are the same.
func (d *tokenDiff) addGap(x, y Span, old, new tokens) {
	line := func(i, j int) (int, int) { return old.lineOf(i, x.End), new.lineOf(j, y.End) }
	var fromI, fromJ int // the tokens at which the piece starts
	top, newTop := line(0, 0)
	d.add(Run{Old: Span{x.Start, top}, New: Span{y.Start, newTop}, Format: true})

	open := Run{Old: Span{top, top}, New: Span{newTop, newTop}} // changed pieces in a row make one run
	isOpen := false
	cutAt := func(i, j int) {
		oldEnd, newEnd := line(i, j)
		if slices.Equal(old.keys[fromI:i], new.keys[fromJ:j]) {
			if isOpen {
				d.add(open)
			}
			d.add(Run{Old: Span{open.Old.End, oldEnd}, New: Span{open.New.End, newEnd}, Format: true})
			open.Old.Start, open.New.Start, isOpen = oldEnd, newEnd, false
		} else {
			d.changed += i - fromI + j - fromJ
			isOpen = true
		}
		open.Old.End, open.New.End = oldEnd, newEnd
		fromI, fromJ = i, j
	}

	i, j := 0, 0
	pastTheEnd := Run{Old: Span{len(old.keys), len(old.keys)}, New: Span{len(new.keys), len(new.keys)}}
	for _, r := range append(Diff(old.keys, new.keys), pastTheEnd) {
		r = slideToLineStart(r, i, old, new)
		for ; i <= r.Old.Start; i, j = i+1, j+1 {
			isEmpty := i == fromI && j == fromJ
			if !isEmpty && old.startsLine(i) && new.startsLine(j) {
				cutAt(i, j)
			}
		}
		i, j = r.Old.End, r.New.End
	}
	if isOpen {
		d.add(open)
	}
}

// add leaves out a run of formatting that has only blank lines.
func (d *tokenDiff) add(r Run) {
	r.Old, r.New = d.old.Trim(r.Old), d.new.Trim(r.New)
	if !r.Format || r.Old.Len()+r.New.Len() > 0 {
		d.runs = append(d.runs, r)
	}
}

// slideToLineStart moves tokens that were only added, or only removed, back to the start of a line if
// they could as well stand there, but not past the old token limit. A diff puts them later when
// they start with the same words as the text below them.
func slideToLineStart(r Run, limit int, old, new tokens) Run {
	if (r.Old.Len() == 0) == (r.New.Len() == 0) {
		return r
	}
	for moved := r; ; {
		if old.startsLine(moved.Old.Start) && new.startsLine(moved.New.Start) {
			return moved
		}
		if moved.Old.Start == limit || old.keys[moved.Old.End-1] != new.keys[moved.New.End-1] {
			return r
		}
		moved.Old, moved.New = Span{moved.Old.Start - 1, moved.Old.End - 1}, Span{moved.New.Start - 1, moved.New.End - 1}
	}
}
