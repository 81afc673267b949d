package snapshot

import (
	"cmp"
	"slices"
	"strings"

	"docsync/patch"
)

// Drift returns the bytes of the lines that the live text has gained plus
// those that it has lost. Marks, boundaries, " (HEAD)" and line ends do not count.
func (s Snapshot) Drift(live *patch.Document) (bytes int) {
	if live.Text() == s.doc.Text() {
		return 0
	}
	old, new := withoutBoundaries(s.doc), withoutBoundaries(live)
	for _, run := range patch.Diff(old, new) {
		for _, line := range slices.Concat(old[run.Old.Start:run.Old.End], new[run.New.Start:run.New.End]) {
			bytes += len(line) + 1
		}
	}
	return bytes
}

func withoutBoundaries(d *patch.Document) []string {
	lines, from := bareLines(d), 0
	kept := lines[:0]
	for _, boundary := range d.Boundaries() {
		kept, from = append(kept, lines[from:boundary.Line]...), boundary.Line+1
	}
	return append(kept, lines[from:]...)
}

func bareLines(d *patch.Document) []string {
	lines := make([]string, d.Len())
	for i := range lines {
		lines[i] = bare(d, i)
	}
	return lines
}

// bare is a line without its mark and " (HEAD)", but with its trailing spaces.
func bare(d *patch.Document, i int) string {
	line := d.Line(i)
	if d.Marked(i) || strings.HasSuffix(line, " (HEAD)") {
		return d.Words(i) + line[len(strings.TrimRight(line, " \t")):]
	}
	return line
}

// diff is [Baseline.Diff].
func (s Snapshot) diff(live *patch.Document) string {
	old, oldAbove, _ := shown(s.doc, s.unanswered)
	new, newAbove, asTyped := shown(live, nil)
	if s.whole {
		old = nil
	}
	if s.whole || s.doc.ID() != live.ID() {
		oldAbove, newAbove = 0, 0
	}
	// Split at the boundary, a prompt that is asked again cannot pair with its answered twin.
	runs := patch.Diff(old[:oldAbove], new[:newAbove])
	for _, r := range patch.Diff(old[oldAbove:], new[newAbove:]) {
		runs = append(runs, patch.Run{Old: moved(r.Old, oldAbove), New: moved(r.New, newAbove)})
	}
	if len(runs) == 0 {
		return ""
	}
	for _, r := range runs {
		for i := r.New.Start; i < r.New.End && len(asTyped) > 0; i++ {
			new[i] = cmp.Or(asTyped[i], new[i])
		}
	}
	return "--- snapshot\n+++ document\n" + patch.Unified(old, new, runs)
}

func moved(s patch.Span, by int) patch.Span { return patch.Span{Start: s.Start + by, End: s.End + by} }

// shown lists the lines that a diff compares, less some that are given in
// order, and says how many of them stand above the last boundary.
// asTyped has, by their place in the list, the headings that are compared without their " (HEAD)".
func shown(d *patch.Document, without []int) (lines []string, above int, asTyped map[int]string) {
	asTyped = map[int]string{}
	visible, boundaries := d.Visible(), d.Boundaries()
	lines = make([]string, 0, d.Len())
	for i := range d.Len() {
		if len(boundaries) > 0 && boundaries[len(boundaries)-1].Line == i {
			above = len(lines)
		}
		if len(without) > 0 && without[0] == i {
			without = without[1:]
		} else if !hidden(d, visible, i) {
			line := bare(visible, i)
			if visible.Kind(i) == patch.Heading && line != visible.Line(i) {
				asTyped[len(lines)] = visible.Line(i)
			}
			lines = append(lines, line)
		}
	}
	return lines, above, asTyped
}

// hidden reports whether a line holds nothing but a comment or a boundary. visible is d.Visible().
func hidden(d, visible *patch.Document, line int) bool {
	return visible.Words(line) == "" && d.Words(line) != ""
}
