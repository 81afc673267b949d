package layout

import (
	"docsync/ipc"
	"docsync/patch"
)

// The kinds of span.
const (
	person = "person"
	agent  = "agent"
	marker = "marker"
)

// spans joins the lines of one kind, with the blank lines between them.
func spans(doc *patch.Document, persons []int) []ipc.LayoutSpan {
	all := []ipc.LayoutSpan{}
	previous := ""
	for line, kind := range kinds(doc, persons) {
		if doc.Kind(line) == patch.Blank {
			continue
		}
		switch kind {
		case "":
		case previous:
			all[len(all)-1].End = line + 1
		default:
			all = append(all, ipc.LayoutSpan{Range: ipc.Range{Start: line, End: line + 1}, Kind: kind})
		}
		previous = kind
	}
	return all
}

// kinds returns each line's kind of span, or "" for ordinary text.
func kinds(doc *patch.Document, persons []int) []string {
	kinds := make([]string, doc.Len())
	paint := func(lines patch.Span, kind string) {
		for line := lines.Start; line < lines.End; line++ {
			kinds[line] = kind
		}
	}
	for _, t := range doc.Turns() {
		paint(t.Prompt, person)
		paint(t.Response, agent)
	}
	for _, line := range persons {
		if kinds[line] == agent {
			kinds[line] = person
		}
	}
	for line := range kinds {
		switch {
		case doc.Kind(line) == patch.Marker || doc.Kind(line) == patch.Frontmatter:
			kinds[line] = marker
		case doc.Marked(line):
			kinds[line] = person
		}
	}
	return kinds
}
