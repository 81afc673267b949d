package snapshot

import (
	"slices"
	"strings"

	"docsync/patch"
)

// Merge returns what closeout commits: the snapshot, with every edit that both
// the committed version and the live text have gained, as it was committed. So
// nothing is committed that was only typed, and nothing that someone committed
// is taken back. before is what was committed when the snapshot was last in step with git.
func (s Snapshot) Merge(before, head, live *patch.Document) *patch.Document {
	if head == nil || live.Text() == s.doc.Text() || before != nil && before.Text() == head.Text() {
		return s.doc
	}
	mine, theirs, now := lines(s.doc), lines(head), lines(live)
	addedInHead, goneFromHead, drifted := make([]bool, len(theirs)), make([]bool, len(mine)), make([]bool, len(now)+1)
	for _, run := range patch.Diff(mine, theirs) {
		fill(addedInHead, run.New)
		fill(goneFromHead, run.Old)
	}
	drift := patch.Diff(mine, now)
	for _, run := range drift {
		fill(drifted, run.New)
	}
	wasCommitted, old := make([]bool, len(mine)), make([]bool, len(theirs))
	if before != nil {
		same(lines(before), mine, func(_, j int) { wasCommitted[j] = true })
		same(lines(before), theirs, func(_, j int) { old[j] = true })
	}

	// committed holds, for each line that live has gained, what head has in its place.
	committed := make([]string, len(now)+1)
	same(theirs, now, func(i, j int) {
		if addedInHead[i] && drifted[j] && !isBoundary(live, j) {
			committed[j] = live.Line(j) + "\n"
		}
	})
	for _, run := range patch.Diff(theirs, now) {
		var changedSince strings.Builder
		for i := run.Old.Start; i < run.Old.End; i++ {
			if addedInHead[i] && !old[i] && !isBoundary(head, i) {
				changedSince.WriteString(head.Line(i) + "\n")
			}
		}
		if n := slices.Index(drifted[run.New.Start:run.New.End], true); n >= 0 {
			committed[run.New.Start+n] = changedSince.String()
		} else if above := run.New.Start - 1; above >= 0 && committed[above] != "" {
			committed[above] += changedSince.String()
		} else if committed[run.New.End] != "" {
			committed[run.New.End] = changedSince.String() + committed[run.New.End]
		}
	}

	var edits []patch.Edit
	for _, run := range drift {
		text := strings.Join(committed[run.New.Start:run.New.End], "")
		edit, replaced := patch.Edit{Line: run.Old.Start}, strings.TrimSpace(text) != ""
		for i := run.Old.Start; i < run.Old.End; i++ {
			if goneFromHead[i] && (wasCommitted[i] || replaced) && !isBoundary(s.doc, i) {
				edit.Delete++
			} else {
				edits, edit = append(edits, edit), patch.Edit{Line: i + 1}
			}
		}
		edit.Text = text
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
