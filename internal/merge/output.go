package merge

import (
	"cmp"
	"slices"
	"strings"

	"docsync/patch"
)

// Style is how a conflict is shown. The zero Style has git's usual markers.
type Style struct {
	Base, Ours, Theirs string // the labels
	MarkerSize         int
	ShowBase           bool // as under git's merge.conflictStyle = diff3
}

// An output is the merged text so far. Its lines end in "\n".
type output struct {
	style     Style
	texts     []string
	lines     int
	conflicts []int
}

func (o *output) text() string { return strings.Join(o.texts, "") }

func (o *output) clone() *output {
	clone := *o
	clone.texts, clone.conflicts = slices.Clone(o.texts), slices.Clone(o.conflicts)
	return &clone
}

func (o *output) write(text string) {
	o.texts = append(o.texts, text)
	o.lines += strings.Count(text, "\n")
}

func (o *output) writeBlanks(count int) { o.write(strings.Repeat("\n", count)) }

func (o *output) writePart(p part) {
	if p.text != "" {
		o.writeBlanks(p.blanks)
		o.write(p.text)
	}
}

func (o *output) mergePart(base, ours, theirs part) {
	merged := &output{style: o.style}
	merged.merge(patch.Merge, base.text, ours.text, theirs.text)
	if merged.lines == 0 {
		return
	}
	o.writeBlanks(changed(base.blanks, ours.blanks, theirs.blanks))
	for _, line := range merged.conflicts {
		o.conflicts = append(o.conflicts, o.lines+line)
	}
	o.write(merged.text())
}

// fragment parses some lines below a blank one, so that a rule at their top is not read as frontmatter.
func fragment(text string) *patch.Document { return patch.Parse("\n" + text) }

type lineMerge func(base, ours, theirs *patch.Document) ([]patch.Edit, []patch.Overlap)

// merge writes three texts merged by line.
func (o *output) merge(byLine lineMerge, baseText, ourText, theirText string) {
	if ourText == baseText || theirText == baseText || ourText == theirText {
		o.write(changed(baseText, ourText, theirText))
		return
	}
	base, ours, theirs := patch.Parse(baseText), patch.Parse(ourText), patch.Parse(theirText)
	edits, overlaps := byLine(base, ours, theirs)
	done := 0 // the lines of ours that are written or replaced
	for len(edits)+len(overlaps) > 0 {
		if editComesFirst(edits, overlaps) {
			o.write(ours.Lines(span(done, edits[0].Line)) + edits[0].Text)
			done, edits = edits[0].Line+edits[0].Delete, edits[1:]
			continue
		}
		place := overlaps[0]
		o.write(ours.Lines(span(done, place.Ours.Start)))
		o.conflict(base.Lines(place.Base), ours.Lines(place.Ours), theirs.Lines(place.Theirs))
		done, overlaps = place.Ours.End, overlaps[1:]
	}
	o.write(ours.Lines(span(done, ours.Len())))
}

func editComesFirst(edits []patch.Edit, overlaps []patch.Overlap) bool {
	if len(edits) == 0 || len(overlaps) == 0 {
		return len(edits) > 0
	}
	return edits[0].Line+edits[0].Delete <= overlaps[0].Ours.Start
}

// conflict writes git's markers.
func (o *output) conflict(base, ours, theirs string) {
	marker := func(sign string) string { return strings.Repeat(sign, cmp.Or(o.style.MarkerSize, 7)) }
	labelled := func(sign, label, standard string) string {
		return marker(sign) + " " + cmp.Or(strings.Join(strings.Fields(label), " "), standard) + "\n"
	}
	o.conflicts = append(o.conflicts, o.lines+1)
	o.write(labelled("<", o.style.Ours, "ours") + ours)
	if o.style.ShowBase {
		o.write(labelled("|", o.style.Base, "base") + base)
	}
	o.write(marker("=") + "\n" + theirs + labelled(">", o.style.Theirs, "theirs"))
}
