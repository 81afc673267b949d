package patch

import (
	"cmp"
	"sort"
	"strings"
)

// Run is a place where two documents differ: the lines Old became the lines
// New, either of which may be none. In an [Alignment], neither span starts or
// ends with a blank line.
type Run struct {
	Old, New Span
	// Format is true if the two differ only in marks, " (HEAD)" and what a
	// formatter changes: spaces, wrapping, bullets, emphasis, table padding.
	Format bool
}

// Alignment says which lines of an old document are which lines of a new one.
// It is exact, never fuzzy. It ignores blank lines and trailing spaces, splits
// at the markers that both hold, and matches the earliest of equal lines.
type Alignment struct {
	old, new *Document
	runs     []Run
	forward  []int32 // for each old line, the same line in the new document, or -1
}

// Align compares two documents.
func Align(old, new *Document) *Alignment {
	a := &Alignment{old: old, new: new, forward: make([]int32, old.Len())}
	for i := range a.forward {
		a.forward[i] = -1
	}
	var from pair
	for _, p := range sharedMarkers(old, new) {
		a.align(Span{int(from.a), int(p.a)}, Span{int(from.b), int(p.b)})
		a.forward[p.a] = p.b
		from = pair{p.a + 1, p.b + 1}
	}
	a.align(Span{int(from.a), old.Len()}, Span{int(from.b), new.Len()})
	return a
}

// sharedMarkers pairs the markers that the two documents have in common.
func sharedMarkers(old, new *Document) []pair {
	list := func(d *Document) (lines []int32, keys []string) {
		d = cmp.Or(d.source, d)
		for i, t := range d.traits {
			if t&structural != 0 {
				lines, keys = append(lines, int32(i)), append(keys, d.key(i))
			}
		}
		return lines, keys
	}
	x, a := list(old)
	y, b := list(new)
	pairs := match(a, b)
	for n, p := range pairs {
		pairs[n] = pair{x[p.a], y[p.b]}
	}
	return pairs
}

func (a *Alignment) align(x, y Span) {
	for x.Len() > 0 && y.Len() > 0 {
		old, new := a.old.key(x.Start), a.new.key(y.Start)
		if old != new && old != "" && new != "" {
			break
		}
		if old == new && old != "" {
			a.forward[x.Start] = int32(y.Start)
		}
		if old == new || old == "" {
			x.Start++
		}
		if old == new || new == "" {
			y.Start++
		}
	}
	// Lines that end both spans need no matching, but for a margin in which an earlier equal line may be the match.
	const margin = 64
	tail := 0
	for tail < min(x.Len(), y.Len()) && a.old.key(x.End-1-tail) == a.new.key(y.End-1-tail) {
		tail++
	}
	for ; tail > margin; tail-- {
		if x.End, y.End = x.End-1, y.End-1; !a.old.blank(x.End) {
			a.forward[x.End] = int32(y.End)
		}
	}
	a.between(x, y, matchKeys)
}

// matchKeys are tried in turn, each on the gaps that the one before leaves. The
// first already looks past formatting: else a formatter that changed one of two
// equal lines would make the other its match.
var matchKeys = []func(*Document, int) string{
	func(d *Document, i int) string {
		if d.Marked(i) {
			return Mark + d.gist(i)
		}
		return d.gist(i)
	},
	(*Document).Words,
	(*Document).gist,
}

// between matches the lines of two spans. Lines with an empty key take no part.
func (a *Alignment) between(x, y Span, keys []func(*Document, int) string) {
	if x, y = a.old.Trim(x), a.new.Trim(y); x.Len() == 0 || y.Len() == 0 || len(keys) == 0 {
		a.unwrap(x, y)
		return
	}
	oldLines, oldKeys := a.old.keys(x, keys[0])
	newLines, newKeys := a.new.keys(y, keys[0])
	for _, p := range match(oldKeys, newKeys) {
		i, j := int(oldLines[p.a]), int(newLines[p.b])
		a.between(Span{x.Start, i}, Span{y.Start, j}, keys[1:])
		if a.forward[i] = int32(j); a.old.key(i) != a.new.key(j) {
			a.runs = append(a.runs, Run{Span{i, i + 1}, Span{j, j + 1}, true})
		}
		x.Start, y.Start = i+1, j+1
	}
	a.between(x, y, keys[1:])
}

func (d *Document) keys(s Span, key func(*Document, int) string) (lines []int32, keys []string) {
	for i := s.Start; i < s.End; i++ {
		if k := key(d, i); k != "" {
			lines, keys = append(lines, int32(i)), append(keys, k)
		}
	}
	return lines, keys
}

// unwrap records a gap, after taking from each of its ends the lines that were only wrapped anew.
func (a *Alignment) unwrap(x, y Span) {
	var tail []Run
	for {
		i, j := a.sameWords(x, y, false)
		if i == 0 {
			break
		}
		a.runs = append(a.runs, Run{Span{x.Start, x.Start + i}, Span{y.Start, y.Start + j}, true})
		x, y = a.old.Trim(Span{x.Start + i, x.End}), a.new.Trim(Span{y.Start + j, y.End})
	}
	for {
		i, j := a.sameWords(x, y, true)
		if i == 0 {
			break
		}
		tail = append(tail, Run{Span{x.End - i, x.End}, Span{y.End - j, y.End}, true})
		x, y = a.old.Trim(Span{x.Start, x.End - i}), a.new.Trim(Span{y.Start, y.End - j})
	}
	if x.Len() > 0 || y.Len() > 0 {
		a.runs = append(a.runs, Run{x, y, a.old.gistless(x) && a.new.gistless(y)})
	}
	for n := len(tail) - 1; n >= 0; n-- {
		a.runs = append(a.runs, tail[n])
	}
}

// sameWords counts the fewest lines at one end of each span that spell the same, or none.
func (a *Alignment) sameWords(x, y Span, fromEnd bool) (i, j int) {
	cut := strings.CutPrefix
	next := func(d *Document, s Span, taken int) string { return d.gist(s.Start + taken) }
	if fromEnd {
		cut = strings.CutSuffix
		next = func(d *Document, s Span, taken int) string { return d.gist(s.End - 1 - taken) }
	}
	var old, new string
	for {
		for ; old == ""; i++ {
			if i == x.Len() || y.Len() == 0 {
				return 0, 0
			}
			old = next(a.old, x, i)
		}
		for ; new == ""; j++ {
			if j == y.Len() {
				return 0, 0
			}
			new = next(a.new, y, j)
		}
		if old == new {
			return i, j
		} else if rest, ok := cut(old, new); ok {
			old, new = rest, ""
		} else if rest, ok := cut(new, old); ok {
			old, new = "", rest
		} else {
			return 0, 0
		}
	}
}

// Runs lists the differences in order. The caller must not change it.
func (a *Alignment) Runs() []Run { return a.runs }

// Line returns where an old line is in the new document, if it is still one
// line that says the same.
func (a *Alignment) Line(old int) (int, bool) { return int(a.forward[old]), a.forward[old] >= 0 }

// Kept reports whether the new document still says what an old line said.
func (a *Alignment) Kept(old int) bool {
	r, ok := a.runAt(old)
	return !ok || r.Format
}

func (a *Alignment) runAt(old int) (Run, bool) {
	n := sort.Search(len(a.runs), func(n int) bool { return a.runs[n].Old.End > old })
	if n < len(a.runs) && a.runs[n].Old.Has(old) {
		return a.runs[n], true
	}
	return Run{}, false
}

// Position maps a place between two old lines to the new document: below what
// became of the line above it, and above any lines added there since. Within a
// changed run, old and new lines pair by position.
func (a *Alignment) Position(old int) int {
	above := a.old.Trim(Span{0, old}).End - 1
	at := 0
	if r, changed := a.runAt(above); changed && !r.Format {
		at = r.New.Start
		for i := r.Old.Start; i <= above && at < r.New.End; i++ {
			if !a.old.blank(i) {
				at = a.new.Trim(Span{at, r.New.End}).Start + 1
			}
		}
	} else if changed {
		at = r.New.End
	} else if above >= 0 {
		at = int(a.forward[above]) + 1
	}
	for i := above + 1; i < old && at < a.new.Len() && a.new.blank(at); i++ {
		at++
	}
	return at
}
