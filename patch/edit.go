package patch

import (
	"slices"
	"strconv"
	"strings"
)

// Edit says: at the start of line Line, delete Delete whole lines and insert
// Text, whose lines each end in "\n". A list of edits ascends, does not
// overlap, and counts lines as they are before any of them is applied.
type Edit struct {
	Line   int
	Delete int
	Text   string
}

func (e Edit) span() Span { return Span{e.Line, e.Line + e.Delete} }

func (e Edit) inserted() int { return strings.Count(e.Text, "\n") }

// Apply returns the edited document. Every byte outside the edits is kept. A
// line that replaces another takes its line end, or lack of one; other new
// lines get the line end that most lines have.
func (d *Document) Apply(edits []Edit) *Document {
	if len(edits) == 0 {
		return d
	}
	usual := "\n"
	if strings.IndexByte(d.text, '\r') >= 0 && 2*strings.Count(d.text, "\r\n") > strings.Count(d.text, "\n") {
		usual = "\r\n"
	}
	var out strings.Builder
	size := len(d.text)
	for _, e := range edits {
		size += len(e.Text) + e.inserted() + 1
	}
	out.Grow(size)
	at := 0
	for _, e := range edits {
		out.WriteString(d.text[d.starts[at]:d.starts[e.Line]])
		at = e.Line
		for line := range strings.Lines(e.Text) {
			if text := out.String(); text != "" && text[len(text)-1] != '\n' {
				out.WriteString(usual)
			}
			out.WriteString(strings.TrimSuffix(line, "\n"))
			if at < e.Line+e.Delete {
				out.WriteString(d.text[int(d.starts[at])+len(d.Line(at)) : d.starts[at+1]])
				at++
			} else {
				out.WriteString(usual)
			}
		}
		at = e.Line + e.Delete
	}
	out.WriteString(d.text[d.starts[at]:])
	return d.Reparse(out.String())
}

// Shift says where lines, given in ascending order, are after the edits. A
// replaced line is at its replacement, and a deleted one is left out.
func Shift(lines []int, edits []Edit) []int {
	shifted := make([]int, 0, len(lines))
	by := 0
	for _, line := range lines {
		for len(edits) > 0 && edits[0].span().End <= line {
			by += edits[0].inserted() - edits[0].Delete
			edits = edits[1:]
		}
		if len(edits) == 0 || line < edits[0].Line || line-edits[0].Line < edits[0].inserted() {
			shifted = append(shifted, line+by)
		}
	}
	return shifted
}

// ordered sorts edits by line. At one line, insertions come first and keep their order.
func ordered(edits []Edit) []Edit {
	edits = slices.DeleteFunc(edits, func(e Edit) bool { return e.Delete == 0 && e.Text == "" })
	slices.SortStableFunc(edits, func(a, b Edit) int {
		if a.Line != b.Line {
			return a.Line - b.Line
		}
		return min(a.Delete, 1) - min(b.Delete, 1)
	})
	return edits
}

// replace returns the smallest single edit that turns a span into the text.
func (d *Document) replace(s Span, text string) Edit {
	lines := slices.Collect(strings.Lines(text))
	same := func(i int, line string) bool { return d.Line(i) == line[:len(line)-1] }
	for s.Len() > 0 && len(lines) > 0 && same(s.Start, lines[0]) {
		s.Start, lines = s.Start+1, lines[1:]
	}
	for s.Len() > 0 && len(lines) > 0 && same(s.End-1, lines[len(lines)-1]) {
		s.End, lines = s.End-1, lines[:len(lines)-1]
	}
	return Edit{s.Start, s.Len(), strings.Join(lines, "")}
}

func (d *Document) mark(line int) Edit { return Edit{line, 1, Mark + d.Line(line) + "\n"} }

// quote makes a name that anyone may have chosen safe to show.
func quote(name string) string {
	if len(name) > 60 {
		name = strings.ToValidUTF8(name[:60], "") + "…"
	}
	return strconv.Quote(name)
}
