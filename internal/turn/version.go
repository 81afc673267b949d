package turn

import (
	"slices"

	"docsync/patch"
	"docsync/repair"
	"docsync/snapshot"
)

// Version is a snapshot as it is stored under its boundary id.
type Version struct {
	Snapshot snapshot.Snapshot `json:"-"`
	// Synced is HEAD's version when the snapshot was last in step with git.
	Synced *patch.Document `json:"-"`
	Answer patch.Span      `json:"answer,omitzero"` // the last response
	Asked  []int           `json:"asked,omitempty"` // the lines that it answers
	// Patched names the components that were patched under this boundary id.
	Patched []string `json:"patched,omitempty"`
	InHead  bool     `json:"in_head,omitempty"`
	// Deferred is what waits for an answer, and is not this turn's. Only a draft has any.
	Deferred Deferred `json:"deferred,omitzero"`
	// Bare lists, in order, lines of prompts that get no mark, and so would pass for part of a response. It only serves to show them.
	Bare []int `json:"bare,omitempty"`
}

// Doc returns the snapshot's text, or nil if there is no snapshot.
func (v Version) Doc() *patch.Document { return v.Snapshot.Document() }

// IsZero reports whether there is no snapshot.
func (v Version) IsZero() bool { return v.Doc() == nil }

// hasAnswer reports whether the version knows where its last response is.
func (v Version) hasAnswer() bool { return v.Answer.Len() > 0 }

// hasUnanswered reports whether any line of the version still waits for an answer.
func (v Version) hasUnanswered() bool { return len(v.Snapshot.Unanswered()) > 0 }

// baseline compares a text with the version, and says what a turn on that text would be about.
func (v Version) baseline(text repair.Repaired) snapshot.Baseline {
	return v.Snapshot.Baseline(text, v.Asked)
}

// Latest is the version that holds the last write.
func (s State) Latest() Version {
	if s.Draft.hasAnswer() {
		return s.Draft
	}
	return s.Version
}

// seen returns the text that the agent has been given, with as much of its answer as has landed.
func (s State) seen() Version {
	if s.Draft.IsZero() {
		return s.Version
	}
	return s.Draft
}

// edited returns the version after edits that need no answer. result is its text with those edits applied.
func (v Version) edited(edits []patch.Edit, result *patch.Document) Version {
	v.Snapshot = v.Snapshot.Edit(edits, result)
	v.Asked = patch.Shift(v.Asked, edits)
	if len(v.Bare) > 0 {
		v.Bare = patch.Shift(v.Bare, edits)
	}
	if len(v.Deferred.Lines) > 0 {
		v.Deferred.Lines = patch.Shift(v.Deferred.Lines, edits)
	}
	ends := patch.Shift([]int{v.Answer.Start, v.Answer.End - 1}, edits)
	if v.hasAnswer() && len(ends) == 2 {
		v.Answer = patch.Span{Start: ends[0], End: ends[1] + 1}
	} else {
		v.Answer = patch.Span{}
	}
	return v
}

// answerIsIn reports whether a text has the version's last response: its heading, or most of its lines.
func (v Version) answerIsIn(doc *patch.Document) bool {
	if doc == nil || !v.hasAnswer() {
		return false
	}
	align := patch.Align(v.Doc(), doc)
	if v.Doc().Kind(v.Answer.Start) == patch.Heading && align.Kept(v.Answer.Start) {
		return true
	}
	kept, all := countKept(v.Doc(), v.Answer, align)
	return 2*kept > all
}

// lastWriteIsIn reports whether a text has seen the version's last write. The
// boundary says so, or the response if the text has no boundary.
func (v Version) lastWriteIsIn(doc *patch.Document) bool {
	if doc == nil {
		return false
	}
	if id := v.Doc().ID(); id != "" && doc.HasID(id) {
		return true
	}
	return doc.ID() == "" && v.answerIsIn(doc)
}

// lastTurnDiffersIn reports whether a text has changed or lost a line of the version's last turn.
func (v Version) lastTurnDiffersIn(doc *patch.Document) bool {
	if doc == nil {
		return false
	}
	turn := v.Answer
	if len(v.Asked) > 0 {
		turn.Start = v.Asked[0]
	}
	return slices.ContainsFunc(patch.Align(v.Doc(), doc).Runs(), func(run patch.Run) bool {
		overlaps := run.Old.Len() > 0 && run.Old.Start < turn.End && run.Old.End > turn.Start
		return overlaps && !run.Format
	})
}

// isUnanswered reports whether a line of the version is unanswered.
func (v Version) isUnanswered(line int) bool {
	_, found := slices.BinarySearch(v.Snapshot.Unanswered(), line)
	return found
}
