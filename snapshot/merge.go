package snapshot

import (
	"slices"
	"strings"

	"docsync/patch"
)

// Merge returns what closeout commits: the snapshot, with every edit that both
// the committed version and the live text have gained, as it was committed. So
// nothing is committed that was only typed, and nothing that someone committed
// is taken back.
//
// head is the committed version, and before what was committed when the
// snapshot was last in step with git. Either is nil if there is none.
func (s Snapshot) Merge(before, head, live *patch.Document) *patch.Document {
	if head == nil || live.Text() == s.doc.Text() {
		return s.doc
	}
	if before != nil && before.Text() == head.Text() {
		return s.doc // No one has committed since.
	}
	return s.doc.Apply(newMerge(s, before, head, live).edits())
}

// A merge is what Merge knows of each line of the snapshot, of head and of the live text.
type merge struct {
	snapshot, head, live                *patch.Document
	snapshotLines, headLines, liveLines []string
	drift                               []patch.Run // from the snapshot to the live text

	// For each line of the snapshot:
	goneFromHead []bool // head lacks it
	wasCommitted []bool // before has it
	// For each line of head:
	addedInHead     []bool // the snapshot lacks it
	inBefore        []bool // it was committed already
	matchedByChance []bool // the snapshot has it only inside a text that head lacks
	// For each line of the live text:
	drifted []bool // the snapshot lacks it

	// newInPrompts has the lines of the snapshot's prompts that were never committed in their place. Head may have one
	// elsewhere: a prompt that was committed below a response, which a retry has since taken out.
	newInPrompts map[string]bool
}

func newMerge(s Snapshot, before, head, live *patch.Document) merge {
	m := merge{
		snapshot: s.doc, head: head, live: live,
		snapshotLines: bareLines(s.doc), headLines: bareLines(head), liveLines: bareLines(live),

		goneFromHead:    make([]bool, s.doc.Len()),
		wasCommitted:    make([]bool, s.doc.Len()),
		addedInHead:     make([]bool, head.Len()),
		inBefore:        make([]bool, head.Len()),
		matchedByChance: make([]bool, head.Len()),
		drifted:         make([]bool, live.Len()),
		newInPrompts:    map[string]bool{},
	}
	var beforeLines []string
	if before != nil {
		beforeLines = bareLines(before)
	}
	m.drift = editsOf(m.snapshotLines, m.liveLines)
	for _, run := range m.drift {
		fill(m.drifted, run.New)
	}

	m.setNewResponsesApart(slices.Concat(beforeLines, m.headLines))
	for _, run := range editsOf(m.snapshotLines, m.headLines) {
		fill(m.goneFromHead, run.Old)
		fill(m.addedInHead, run.New)
	}
	eachSharedLine(beforeLines, m.snapshotLines, func(_, j int) { m.wasCommitted[j] = true })
	eachSharedLine(beforeLines, m.headLines, func(_, j int) { m.inBefore[j] = true })
	isInNewText := insideNewText(m.goneFromHead, m.wasCommitted)
	eachSharedLine(m.snapshotLines, m.headLines, func(i, j int) { m.matchedByChance[j] = isInNewText[i] })

	for _, turn := range s.doc.Turns() {
		for i := turn.Prompt.Start; i < turn.Prompt.End; i++ {
			neverCommitted := m.goneFromHead[i] && !m.wasCommitted[i]
			if neverCommitted && strings.TrimSpace(m.snapshotLines[i]) != "" {
				m.newInPrompts[m.snapshotLines[i]] = true
			}
		}
	}
	return m
}

// setNewResponsesApart changes the lines of each response whose heading was never committed, in snapshotLines and liveLines,
// so that they equal none of head's. Otherwise a response's fences would pair up with those of a block that was committed meanwhile.
func (m merge) setNewResponsesApart(committed []string) {
	isCommitted := map[string]bool{}
	for _, line := range committed {
		isCommitted[line] = true
	}
	isApart := make([]bool, len(m.snapshotLines))
	for _, response := range m.snapshot.Responses() {
		if !isCommitted[m.snapshotLines[response.Start]] {
			fill(isApart, response)
		}
	}
	eachSharedLine(m.snapshotLines, m.liveLines, func(i, j int) {
		if isApart[i] {
			m.liveLines[j] += "\n"
		}
	})
	for i := range m.snapshotLines {
		if isApart[i] {
			m.snapshotLines[i] += "\n"
		}
	}
}

// edits gives the snapshot as much of the drift as has been committed.
func (m merge) edits() (edits []patch.Edit) {
	committed := m.committed()
	for _, run := range m.drift {
		text := strings.Join(committed[run.New.Start:run.New.End], "")
		edit, replaced := patch.Edit{Line: run.Old.Start}, strings.TrimSpace(text) != ""
		for i := run.Old.Start; i < run.Old.End; i++ {
			// A line that HEAD never had is no committed deletion, unless a committed line replaces it.
			deletionIsCommitted := m.goneFromHead[i] && (m.wasCommitted[i] || replaced)
			if deletionIsCommitted && !isBoundary(m.snapshot, i) {
				edit.Delete++
			} else {
				edits, edit = append(edits, edit), patch.Edit{Line: i + 1}
			}
		}
		edit.Text = text
		edits = append(edits, edit)
	}
	return edits
}

// insideNewText marks the lines of the snapshot that were never committed, and stand between two that head lacks.
func insideNewText(goneFromHead, wasCommitted []bool) []bool {
	inside := make([]bool, len(goneFromHead))
	lastGone := -1
	for i, gone := range goneFromHead {
		if !gone {
			continue
		}
		if lastGone >= 0 && !slices.Contains(wasCommitted[lastGone+1:i], true) {
			fill(inside, patch.Span{Start: lastGone + 1, End: i})
		}
		lastGone = i
	}
	return inside
}

// A sharedLine is a line that both head and the live text have.
type sharedLine struct{ inHead, inLive int }

// sharedDrift returns the lines that the live text has gained and head has too, grouped as they stand together in head.
func (m merge) sharedDrift() (texts [][]sharedLine) {
	next := -1 // the line of head that would continue the last text
	eachSharedLine(m.headLines, m.liveLines, func(i, j int) {
		if !m.drifted[j] {
			return
		}
		if i != next {
			texts = append(texts, nil)
		}
		texts[len(texts)-1] = append(texts[len(texts)-1], sharedLine{i, j})
		next = i + 1
	})
	return texts
}

// committed returns, for each line that the live text has gained, what head has in its place.
func (m merge) committed() []string {
	committed := make([]string, len(m.liveLines)+1)
	for _, text := range m.sharedDrift() {
		// One line that the snapshot lacks vouches for its whole text, whose fences may well have matched the response's.
		if !slices.ContainsFunc(text, func(l sharedLine) bool { return m.addedInHead[l.inHead] }) {
			continue
		}
		for _, l := range text {
			// Any other line is in the snapshot already, and would be doubled.
			isNew := m.addedInHead[l.inHead] || m.matchedByChance[l.inHead]
			if isNew && !isBoundary(m.live, l.inLive) {
				committed[l.inLive] = m.live.Line(l.inLive) + "\n"
			}
		}
	}
	exchange, _ := m.head.Exchange()
	// A line that was committed and then reworded or cut goes with the nearest line that was gained.
	for _, run := range patch.Diff(m.headLines, m.liveLines) {
		var changedSince strings.Builder
		for i := run.Old.Start; i < run.Old.End; i++ {
			hasMovedUp := exchange.Has(i) && m.newInPrompts[m.headLines[i]]
			isNewlyCommitted := m.addedInHead[i] && !m.inBefore[i]
			if isNewlyCommitted && !hasMovedUp && !isBoundary(m.head, i) {
				changedSince.WriteString(m.head.Line(i) + "\n")
			}
		}
		if n := slices.Index(m.drifted[run.New.Start:run.New.End], true); n >= 0 {
			committed[run.New.Start+n] = changedSince.String()
		} else if above := run.New.Start - 1; above >= 0 && committed[above] != "" {
			committed[above] += changedSince.String()
		} else if committed[run.New.End] != "" {
			committed[run.New.End] = changedSince.String() + committed[run.New.End]
		}
	}
	return committed
}

// editsOf is a diff that keeps an edit in one run. A line that is edited until it
// equals its neighbour may come out as a deletion on one side of that neighbour
// and an insertion on the other, and taking only the insertion would double it.
func editsOf(old, new []string) (runs []patch.Run) {
	for _, next := range patch.Diff(old, new) {
		if len(runs) == 0 {
			runs = append(runs, next)
			continue
		}
		last := &runs[len(runs)-1]
		between := new[last.New.End:next.New.Start]
		switch {
		case shrinks(*last) && next.Old.Len() == 0 && slices.Equal(between, new[next.New.End-len(between):next.New.End]):
			last.New.End += next.New.Len()
		case shrinks(next) && last.Old.Len() == 0 && slices.Equal(between, new[last.New.Start:last.New.Start+len(between)]):
			next.New.Start -= last.New.Len()
			*last = next
		default:
			runs = append(runs, next)
		}
	}
	return runs
}

func shrinks(run patch.Run) bool { return run.Old.Len() > run.New.Len() }

func isBoundary(d *patch.Document, line int) bool {
	return d.Kind(line) == patch.Marker && d.Visible().Words(line) == ""
}

func fill(flags []bool, s patch.Span) {
	for i := s.Start; i < s.End; i++ {
		flags[i] = true
	}
}

// eachSharedLine calls visit for each pair of lines that the two lists share.
func eachSharedLine(a, b []string, visit func(i, j int)) {
	i, j := 0, 0
	end := patch.Run{Old: patch.Span{Start: len(a)}}
	for _, run := range append(patch.Diff(a, b), end) {
		for ; i < run.Old.Start; i, j = i+1, j+1 {
			visit(i, j)
		}
		i, j = run.Old.End, run.New.End
	}
}
