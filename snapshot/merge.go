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
	mine, theirs, now := bareLines(s.doc), bareLines(head), bareLines(live)
	var earlier []string
	if before != nil {
		earlier = bareLines(before)
	}
	drift := editsOf(mine, now)
	s.setNewResponsesApart(mine, now, slices.Concat(earlier, theirs))
	m := merge{head: head, live: live, theirs: theirs, now: now, matchedByChance: make([]bool, len(theirs)),
		addedInHead: make([]bool, len(theirs)), inBefore: make([]bool, len(theirs)), drifted: make([]bool, len(now))}
	goneFromHead, wasCommitted := make([]bool, len(mine)), make([]bool, len(mine))
	for _, run := range editsOf(mine, theirs) {
		fill(goneFromHead, run.Old)
		fill(m.addedInHead, run.New)
	}
	for _, run := range drift {
		fill(m.drifted, run.New)
	}
	same(earlier, mine, func(_, j int) { wasCommitted[j] = true })
	same(earlier, theirs, func(_, j int) { m.inBefore[j] = true })

	isInNewText := insideNewText(goneFromHead, wasCommitted)
	same(mine, theirs, func(i, j int) { m.matchedByChance[j] = isInNewText[i] })

	m.newInPrompts = map[string]bool{}
	for _, turn := range s.doc.Turns() {
		for i := turn.Prompt.Start; i < turn.Prompt.End; i++ {
			if goneFromHead[i] && !wasCommitted[i] && strings.TrimSpace(mine[i]) != "" {
				m.newInPrompts[mine[i]] = true
			}
		}
	}

	committed := m.committed()
	var edits []patch.Edit
	for _, run := range drift {
		text := strings.Join(committed[run.New.Start:run.New.End], "")
		edit, replaced := patch.Edit{Line: run.Old.Start}, strings.TrimSpace(text) != ""
		for i := run.Old.Start; i < run.Old.End; i++ {
			// A line that HEAD never had is no committed deletion, unless a committed line replaces it.
			deletionIsCommitted := goneFromHead[i] && (wasCommitted[i] || replaced)
			if deletionIsCommitted && !isBoundary(s.doc, i) {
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

// setNewResponsesApart changes the lines of each response whose heading was never committed, in mine and in now, so that they
// equal none of head's. Otherwise a response's fences would pair up with those of a block that was committed meanwhile.
func (s Snapshot) setNewResponsesApart(mine, now, committed []string) {
	isCommitted := map[string]bool{}
	for _, line := range committed {
		isCommitted[line] = true
	}
	isApart := make([]bool, len(mine))
	for _, turn := range s.doc.Turns() {
		if turn.Response.Len() > 0 && !isCommitted[mine[turn.Response.Start]] {
			fill(isApart, turn.Response)
		}
	}
	same(mine, now, func(i, j int) {
		if isApart[i] {
			now[j] += "\n"
		}
	})
	for i := range mine {
		if isApart[i] {
			mine[i] += "\n"
		}
	}
}

// A merge is what Merge knows of the lines of head (theirs) and of the live text (now).
type merge struct {
	head, live  *patch.Document
	theirs, now []string
	addedInHead []bool // of theirs: the snapshot lacks it
	inBefore    []bool // of theirs: it was committed already
	drifted     []bool // of now: the snapshot lacks it

	matchedByChance []bool // of theirs: the snapshot has it only inside a text that head lacks
	// newInPrompts has the lines of the snapshot's prompts that were never committed in their place. Head may have one
	// elsewhere: a prompt that was committed below a response, which a retry has since taken out.
	newInPrompts map[string]bool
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
	same(m.theirs, m.now, func(i, j int) {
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
	committed := make([]string, len(m.now)+1)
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
	for _, run := range patch.Diff(m.theirs, m.now) {
		var changedSince strings.Builder
		for i := run.Old.Start; i < run.Old.End; i++ {
			hasMovedUp := exchange.Has(i) && m.newInPrompts[m.theirs[i]]
			if m.addedInHead[i] && !hasMovedUp && !m.inBefore[i] && !isBoundary(m.head, i) {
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
