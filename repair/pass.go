package repair

import (
	"slices"

	"docsync/patch"
)

// A pass looks through a text once.
type pass struct {
	Evidence
	doc    *patch.Document
	origin []int
	// Worked out on first need, since most texts have no two copies side by side.
	sinceKnown, sinceSnapshot []history
}

func (p *pass) original(line int) int {
	if p.origin == nil {
		return line
	}
	return p.origin[line]
}

// history is how a line came to be in a text, since an older one.
type history uint8

const (
	wasThere history = iota
	inserted
	reworded
)

func histories(old, doc *patch.Document) []history {
	lines := make([]history, doc.Len())
	for _, run := range patch.Align(old, doc).Runs() {
		for i := run.New.Start; i < run.New.End && !run.Format; i++ {
			if lines[i] = inserted; run.Old.Len() > 0 {
				lines[i] = reworded
			}
		}
	}
	return lines
}

func (p *pass) typed(block patch.Span) bool {
	for i := block.Start; i < block.End && p.Typed != nil; i++ {
		if p.doc.Words(i) != "" && p.Typed(p.original(i)) {
			return true
		}
	}
	return false
}

// surplus says how many of the copies that fill a block are proved surplus. It
// counts lines, because no diff can tell which of two equal copies is the new one.
func (p *pass) surplus(block patch.Span, copies int) int {
	if p.Known == nil || p.Snapshot == nil || p.typed(block) {
		return 0
	}
	if p.sinceKnown == nil {
		p.sinceKnown, p.sinceSnapshot = histories(p.Known, p.doc), histories(p.Snapshot, p.doc)
	}
	var lines, unseen int
	var count [reworded + 1]int
	for i := block.Start; i < block.End; i++ {
		if p.doc.Words(i) != "" {
			lines++
			count[p.sinceKnown[i]]++
			if p.sinceSnapshot[i] != wasThere {
				unseen++
			}
		}
	}
	each := lines / copies
	if count[wasThere] < each {
		return 0
	}
	return min(count[inserted], unseen) / each
}

// longestPrompt is the most lines that a doubled prompt is looked for in.
const longestPrompt = 200

// prompts finds the surplus lines among repeated prompts.
func (p *pass) prompts() (surplus []int) {
	d := p.doc
	body, _ := d.Exchange()
	responses := d.Responses()
	for i := body.Start; i < body.End; i++ {
		if !d.Marked(i) || d.Words(i) == "" {
			continue
		}
		if gone, end := p.copiesOf(i, body, responses); len(gone) > 0 {
			surplus = append(surplus, gone...)
			body.Start, i = end, end-1
		}
	}
	return surplus
}

// copiesOf looks for copies of a prompt that starts at a marked line. It
// returns the surplus lines and the end of the last copy.
func (p *pass) copiesOf(start int, body patch.Span, responses []patch.Span) (surplus []int, end int) {
	d := p.doc
	for n := 1; n <= longestPrompt && start+n <= body.End && p.inPrompt(start+n-1, responses); n++ {
		if d.Words(start+n-1) == "" {
			continue
		}
		count := func(step int, marked bool) (copies int) {
			for at := start + step; at >= body.Start && at+n <= body.End && p.isCopy(start, at, n, marked); at += step {
				copies++
			}
			return copies
		}
		if above, below := count(-n, false), count(n, false); above+below > 0 {
			block := patch.Span{Start: start - above*n, End: start + n + below*n}
			extra := above + below
			if !p.FirstContact || p.typed(block) {
				extra = p.surplus(block, 1+above+below)
			}
			below = min(below, extra)
			if extra > 0 {
				return slices.Concat(lines(start-(extra-below)*n, start), lines(start+n, start+n+below*n)), block.End
			}
		}
		if start-n >= body.Start && p.isCopy(start, start-n, n, true) {
			return nil, 0 // these copies were counted from the first of them
		}
		if below := count(n, true); below > 0 {
			block := patch.Span{Start: start, End: start + n + below*n}
			if extra := p.surplus(block, 1+below); extra > 0 && p.aboveResponse(block.End, responses) {
				return lines(block.End-extra*n, block.End), block.End
			}
		}
	}
	return nil, 0
}

func (p *pass) inPrompt(line int, responses []patch.Span) bool {
	_, starts := firstFrom(responses, line)
	kind := p.doc.Kind(line)
	return !starts && kind != patch.Code && kind != patch.Marker && kind != patch.Table
}

func firstFrom(responses []patch.Span, line int) (int, bool) {
	return slices.BinarySearchFunc(responses, line, func(s patch.Span, line int) int { return s.Start - line })
}

// isCopy reports whether the n lines at one place repeat those at another,
// with the same marks or with none.
func (p *pass) isCopy(of, at, n int, marked bool) bool {
	d := p.doc
	for k := range n {
		if d.Marked(at+k) != (marked && d.Marked(of+k)) || d.Words(at+k) != d.Words(of+k) ||
			d.Kind(at+k) == patch.Code || d.Kind(at+k) == patch.Table {
			return false
		}
	}
	return true
}

func (p *pass) aboveResponse(line int, responses []patch.Span) bool {
	n, _ := firstFrom(responses, line)
	return n < len(responses) && !slices.ContainsFunc(p.doc.Boundaries(), func(b patch.Boundary) bool {
		return line <= b.Line && b.Line < responses[n].Start
	})
}

// responses finds the surplus lines among repeated responses.
func (p *pass) responses() (surplus []int) {
	all := p.doc.Responses()
	for n := 0; n < len(all); n++ {
		first := n
		for n+1 < len(all) && p.repeats(all[n], all[n+1]) {
			n++
		}
		if n > first {
			extra := p.surplus(patch.Span{Start: all[first].Start, End: all[n].End}, n+1-first)
			surplus = append(surplus, lines(all[n-extra].End, all[n].End)...)
		}
	}
	return surplus
}

func (p *pass) repeats(a, b patch.Span) bool {
	if a.Len() != b.Len() || p.doc.Trim(patch.Span{Start: a.End, End: b.Start}).Len() > 0 {
		return false
	}
	for k := range a.Len() {
		if p.doc.Words(a.Start+k) != p.doc.Words(b.Start+k) {
			return false
		}
	}
	return true
}

func lines(from, to int) (list []int) {
	for ; from < to; from++ {
		list = append(list, from)
	}
	return list
}
