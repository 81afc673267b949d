// Package snapshot keeps the text that an agent has seen, with the lines in it
// that are still unanswered, and compares a live text with it.
//
// A new text enters only as a [repair.Repaired], so no snapshot is taken of a
// text that has not been through repair.
package snapshot

import (
	"slices"

	"docsync/patch"
	"docsync/repair"
)

// Snapshot is a value: no method changes it. The zero Snapshot stands for none.
type Snapshot struct {
	doc        *patch.Document
	unanswered []int
	whole      bool
}

// Document returns the text, or nil for the zero Snapshot.
func (s Snapshot) Document() *patch.Document { return s.doc }

// Unanswered lists, in order, the lines that still wait for an answer. The caller must not change it.
func (s Snapshot) Unanswered() []int { return s.unanswered }

// Whole reports whether the next diff is the whole document, because nothing
// says which part of it is new.
func (s Snapshot) Whole() bool { return s.whole }

// Restore makes a stored snapshot again from what its three accessors returned.
func Restore(doc *patch.Document, unanswered []int, whole bool) Snapshot {
	return Snapshot{doc, unanswered, whole}
}

// CutShort is the last line of a response that leaves its prompts unanswered.
const CutShort = "_This response was cut short._"

// FirstContact makes the snapshot of a document of which none is stored. head
// is the committed version, or nil. It is taken unless the live text has
// moved to another turn.
func FirstContact(live, head *patch.Document) Snapshot {
	source := live
	if head != nil && head.Err() == nil {
		sameTurn := head.ID() == live.ID()
		if live.ID() == "" {
			had, has := len(head.Responses()), len(live.Responses())
			sameTurn = had == has || head.ID() != "" && had > has && has > 0
		}
		if sameTurn && (len(head.Components()) == 0) == (len(live.Components()) == 0) {
			source = head
		}
	}
	s := Snapshot{doc: repair.Repair(source, repair.Evidence{FirstContact: true}).Document()}
	pending, known := s.doc.Pending()
	visible, responses := s.doc.Visible(), s.doc.Responses()
	waiting := []patch.Span{pending}
	for n := len(responses) - 1; n >= 0 && s.doc.Words(responses[n].End-1) == CutShort; n-- {
		prompt, _ := s.doc.Exchange()
		if prompt.End = responses[n].Start; n > 0 {
			prompt.Start = responses[n-1].End
		}
		waiting = append(waiting, prompt)
	}
	for _, lines := range slices.Backward(waiting) {
		for i := lines.Start; i < lines.End; i++ {
			if visible.Words(i) != "" && s.doc.Kind(i) != patch.Marker {
				s.unanswered = append(s.unanswered, i)
			}
		}
	}
	s.whole = !known || head == nil && len(s.unanswered) == 0 && len(responses) > 0 && len(s.doc.Components()) > 0
	return s
}

// Edit returns the snapshot after docsync's own edits. result must be the
// snapshot's document with those edits applied.
func (s Snapshot) Edit(edits []patch.Edit, result *patch.Document) Snapshot {
	return Snapshot{result, patch.Shift(s.unanswered, edits), s.whole}
}

// Answered returns the snapshot with nothing left to answer.
func (s Snapshot) Answered() Snapshot { return Snapshot{doc: s.doc} }

// Unanswer returns the snapshot with these lines waiting for an answer too.
func (s Snapshot) Unanswer(lines []int) Snapshot {
	s.unanswered = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.unanswered, lines))))
	return s
}

// Adopt takes the live text as the snapshot if the two are the same bytes
// apart from marks, and reports whether that changed it.
func (s Snapshot) Adopt(live repair.Repaired) (Snapshot, bool) {
	doc := live.Document()
	if doc.Len() != s.doc.Len() || doc.Text() == s.doc.Text() || unmarked(doc) != unmarked(s.doc) {
		return s, false
	}
	return Snapshot{doc, s.unanswered, s.whole}, true
}

func unmarked(d *patch.Document) string {
	text, out := d.Text(), make([]byte, 0, len(d.Text()))
	for i := range d.Len() {
		end := len(d.Line(i))
		for end < len(text) && text[end] != '\n' {
			end++
		}
		end = min(end+1, len(text))
		if d.Marked(i) {
			out = append(out, text[len(patch.Mark):end]...)
		} else {
			out = append(out, text[:end]...)
		}
		text = text[end:]
	}
	return string(out)
}
