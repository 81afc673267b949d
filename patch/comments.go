package patch

import "strings"

// Visible returns the document as an agent is shown it: the same lines under
// the same numbers, with boundaries, ordinary HTML comments and "[//]: # (…)"
// lines emptied. A comment that is never closed stays, so it hides no prompt.
// The result is for reading and comparing, not for editing; [Align] still splits it at its boundary.
func (d *Document) Visible() *Document {
	d.visibleOnce.Do(func() {
		var out strings.Builder
		out.Grow(len(d.text) + 1)
		from := 0
		for _, c := range d.comments() {
			out.WriteString(d.text[from:c.Start])
			out.WriteString(strings.Repeat("\n", strings.Count(d.text[c.Start:c.End], "\n")))
			from = c.End
		}
		out.WriteString(d.text[from:])
		if d.text != "" && !strings.HasSuffix(d.text, "\n") {
			out.WriteByte('\n')
		}
		v := split(out.String())
		v.front, v.components, v.exchange, v.err = d.front, d.components, d.exchange, d.err
		for i, t := range d.traits {
			if d.Kind(i) == Code || !v.blank(i) {
				v.traits[i] = t
			}
		}
		d.visible, v.source = v, d
	})
	return d.visible
}

// comments lists the byte ranges that Visible leaves out.
func (d *Document) comments() []Span {
	var found []Span
	open, ownLine := -1, false
	for i := d.front; i < d.Len(); i++ {
		line, start := d.Line(i), int(d.starts[i])
		if d.Kind(i) == Code || d.traits[i]&structural != 0 || open >= 0 && !ownLine && d.blank(i) {
			open = -1
			if d.isBoundary(i) {
				found = append(found, Span{start, start + len(line)})
			}
			continue
		}
		if open < 0 && strings.HasPrefix(strings.TrimLeft(line, " "), "[//]: #") {
			found = append(found, Span{start, start + len(line)})
			continue
		}
		if open < 0 && !strings.Contains(line, "<!--") {
			continue
		}
		prose := withoutInlineCode(line)
		for at := 0; ; {
			if open < 0 {
				n := strings.Index(prose[at:], "<!--")
				if n < 0 {
					break
				}
				open, ownLine = start+at+n, strings.TrimSpace(line[:min(at+n, 8)]) == ""
				at += n + 2
			}
			n := strings.Index(line[at:], "-->")
			if n < 0 {
				break
			}
			at += n + 3
			found, open = append(found, Span{open, start + at}), -1
		}
	}
	return found
}

// withoutInlineCode overwrites a line's code spans with spaces.
func withoutInlineCode(line string) string {
	if !strings.Contains(line, "`") {
		return line
	}
	var runs []Span
	for i := 0; i < len(line); i++ {
		if line[i] == '`' {
			end := len(line) - len(strings.TrimLeft(line[i:], "`"))
			runs, i = append(runs, Span{i, end}), end
		}
	}
	closer := make([]int, len(runs)) // the next run of the same length, or 0
	latest := map[int]int{}
	for n := len(runs) - 1; n >= 0; n-- {
		closer[n], latest[runs[n].Len()] = latest[runs[n].Len()], n
	}
	out := []byte(line)
	for n := 0; n < len(runs); n++ {
		if closer[n] > 0 {
			for i := runs[n].Start; i < runs[closer[n]].End; i++ {
				out[i] = ' '
			}
			n = closer[n]
		}
	}
	return string(out)
}
