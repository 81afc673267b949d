package snapshot

import (
	"strings"

	"docsync/patch"
)

// Merge returns what closeout commits: the snapshot, with every edit that both
// the committed version and the live text have gained. So nothing is committed
// that was only typed, and nothing that someone committed is taken back.
// before is what was committed when the snapshot was last in step with git.
func (s Snapshot) Merge(before, head, live *patch.Document) *patch.Document {
	if head == nil || live.Text() == s.doc.Text() || before != nil && before.Text() == head.Text() {
		return s.doc
	}
	mine, theirs, now := lines(s.doc), lines(head), lines(live)
	toHead := patch.Diff(mine, theirs)
	// An added line counts as committed only if head's copy of it is itself an addition.
	addedInHead, goneFromHead := make([]bool, len(theirs)), make([]bool, len(mine))
	for _, run := range toHead {
		fill(addedInHead, run.New)
		fill(goneFromHead, run.Old)
	}
	committed := make([]bool, len(now))
	same(theirs, now, func(i, j int) { committed[j] = addedInHead[i] })
	wasCommitted := make([]bool, len(mine))
	if before != nil {
		same(lines(before), mine, func(_, j int) { wasCommitted[j] = true })
	}

	var edits []patch.Edit
	for _, run := range patch.Diff(mine, now) {
		var text strings.Builder
		replaced := false
		for j := run.New.Start; j < run.New.End; j++ {
			if committed[j] && !isBoundary(live, j) {
				text.WriteString(live.Line(j) + "\n")
				replaced = replaced || live.Words(j) != ""
			}
		}
		edit := patch.Edit{Line: run.Old.Start}
		for i := run.Old.Start; i < run.Old.End; i++ {
			if goneFromHead[i] && (wasCommitted[i] || replaced) && !isBoundary(s.doc, i) {
				edit.Delete++
			} else {
				edits, edit = append(edits, edit), patch.Edit{Line: i + 1}
			}
		}
		edit.Text = text.String()
		edits = append(edits, edit)
	}
	return s.doc.Apply(edits)
}

func lines(d *patch.Document) []string {
	list := make([]string, d.Len())
	for i := range list {
		list[i] = bare(d, i)
	}
	return list
}

func isBoundary(d *patch.Document, line int) bool {
	return d.Kind(line) == patch.Marker && d.Visible().Words(line) == ""
}

func fill(flags []bool, s patch.Span) {
	for i := s.Start; i < s.End; i++ {
		flags[i] = true
	}
}

// same calls visit for each pair of lines that the two lists share.
func same(a, b []string, visit func(i, j int)) {
	i, j := 0, 0
	end := patch.Run{Old: patch.Span{Start: len(a)}}
	for _, run := range append(patch.Diff(a, b), end) {
		for ; i < run.Old.Start; i, j = i+1, j+1 {
			visit(i, j)
		}
		i, j = run.Old.End, run.New.End
	}
}
