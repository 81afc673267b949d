package turn

import (
	"cmp"
	"slices"

	"docsync/patch"
)

// restoration returns the edits that give live what target has gained and lost since base.
func restoration(base *patch.Document, target Version, live *patch.Document) []patch.Edit {
	doc := target.Doc()
	bare := blanked(doc, make([]bool, doc.Len()))
	replaced := retried(blanked(base, make([]bool, base.Len())), bare)
	gained, sinceBase := make([]bool, doc.Len()), patch.Align(blanked(base, replaced), bare)
	for _, run := range sinceBase.Runs() {
		for i := run.New.Start; i < run.New.End && !run.Format; i++ {
			gained[i] = doc.Words(i) != ""
		}
	}
	// Responses and boundaries are kept out of the comparison: a line
	// that the person typed must not pass for an equal line of a response.
	missing := make([]bool, doc.Len())
	for _, response := range append(doc.Responses(), target.Answer) {
		for i := response.Start; i < response.End; i++ {
			missing[i] = gained[i] || gained[response.Start] && doc.Words(i) != ""
		}
	}
	for _, i := range slices.Concat(target.Asked, target.Snapshot.Unanswered()) {
		missing[i] = false
	}
	dropped, toLive := make([]bool, live.Len()), patch.Align(base, live)
	for i := range base.Len() {
		if j, there := toLive.Line(i); there && replaced[i] {
			dropped[j] = true
		}
	}
	for _, b := range doc.Boundaries() {
		missing[b.Line] = true
	}
	for _, b := range live.Boundaries() {
		dropped[b.Line] = true
	}
	align := patch.Align(blanked(doc, missing), blanked(live, dropped))
	var edits []patch.Edit
	needed := make([]bool, live.Len())
	for i := range doc.Len() {
		j, kept := align.Line(i)
		if missing[i] = missing[i] || gained[i] && !align.Kept(i); kept {
			needed[j] = true
		}
		if kept && doc.Marked(i) && !live.Marked(j) {
			edits = append(edits, patch.Edit{Line: j, Delete: 1, Text: patch.Mark + live.Line(j) + "\n"})
		}
	}
	for i := range base.Len() {
		if j, there := toLive.Line(i); there && !sinceBase.Kept(i) && !needed[j] && base != live {
			dropped[j] = true
		}
	}
	for j, drop := range dropped {
		if drop {
			edits = append(edits, patch.Edit{Line: j, Delete: 1})
		}
	}
	for i := 0; i < doc.Len(); i++ {
		if !missing[i] {
			continue
		}
		lines := patch.Span{Start: doc.Trim(patch.Span{End: i}).End, End: i + 1}
		for ; i < doc.Len() && (missing[i] || doc.Words(i) == ""); i++ {
			if missing[i] {
				lines.End = i + 1
			}
		}
		edits = append(edits, patch.Edit{Line: align.Position(lines.Start), Text: doc.Lines(lines)})
	}
	slices.SortStableFunc(edits, func(a, b patch.Edit) int { return cmp.Or(a.Line-b.Line, a.Delete-b.Delete) })
	return edits
}

// retried picks the lines of an old text's last response, if a retry has since taken it out.
// The one in its place may start alike, but it stands below prompts that the old text lacks.
func retried(old, doc *patch.Document) []bool {
	lines, responses := make([]bool, old.Len()), old.Responses()
	if len(responses) == 0 {
		return lines
	}
	last, align := responses[len(responses)-1], patch.Align(old, doc)
	heading, kept := align.Line(last.Start)
	above := doc.Trim(patch.Span{End: max(heading, 0)}).End - 1
	if !kept || slices.ContainsFunc(align.Runs(), func(r patch.Run) bool { return !r.Format && r.New.Has(above) }) {
		for i := last.Start; i < last.End; i++ {
			lines[i] = true
		}
	}
	return lines
}

// blanked empties some lines, and takes the marks off the others.
func blanked(d *patch.Document, lines []bool) *patch.Document {
	var edits []patch.Edit
	for i, blank := range lines {
		if blank {
			edits = append(edits, patch.Edit{Line: i, Delete: 1, Text: "\n"})
		} else if d.Marked(i) {
			edits = append(edits, patch.Edit{Line: i, Delete: 1, Text: d.Words(i) + "\n"})
		}
	}
	return d.Apply(edits)
}
