package snapshot

import (
	"docsync/patch"
	"docsync/repair"
)

// CutShort is the last line of a response that leaves its prompts unanswered.
const CutShort = "_This response was cut short._"

// FirstContact makes the snapshot of a document of which none is stored. head
// is the committed version, or nil. It is taken unless the live text has
// moved to another turn. A boundary that has moved with no new answer is no such turn.
func FirstContact(live, head *patch.Document) Snapshot {
	source := live
	switch {
	case head == nil || head.Err() != nil:
	case atSameTurn(live, head):
		source = head
	case onlyBoundaryMoved(live, head):
		source = withBoundaryID(head, live.ID())
	}
	doc := repair.Repair(source, repair.Evidence{FirstContact: true}).Document()
	s, answered := Snapshot{doc: doc}, answeredTurns(doc)
	pending, pendingIsKnown := doc.Pending()
	for _, lines := range append(promptsCutShort(doc, answered), pending) {
		for i := lines.Start; i < lines.End; i++ {
			if doc.Visible().Words(i) != "" && doc.Kind(i) != patch.Marker {
				s.unanswered = append(s.unanswered, i)
			}
		}
	}
	// With nothing below the last response, what is new may be an edit anywhere above it, which only HEAD could show.
	endsAnswered := len(s.unanswered) == 0 && lastAnswer(doc).Len() > 0
	editsAreUnknown := head == nil && endsAnswered && hasComponents(doc)
	s.whole = !pendingIsKnown || editsAreUnknown
	return s
}

// promptsCutShort returns the prompts of the last turns, as far back as their responses were all cut short.
func promptsCutShort(doc *patch.Document, turns []patch.Turn) (prompts []patch.Span) {
	first := len(turns)
	for first > 0 && doc.Words(turns[first-1].Response.End-1) == CutShort {
		first--
	}
	for _, turn := range turns[first:] {
		prompts = append(prompts, turn.Prompt)
	}
	return prompts
}

// atSameTurn reports whether the live text is HEAD's version with edits, and has had no turn since.
func atSameTurn(live, head *patch.Document) bool {
	if hasComponents(live) != hasComponents(head) {
		return false
	}
	if live.ID() != "" {
		return live.ID() == head.ID()
	}
	// The turns are counted, and not compared: a turn that differs from HEAD's
	// is just the kind of edit that the agent must be shown.
	inHead, inLive := len(answeredTurns(head)), len(answeredTurns(live))
	deletedWithBoundary := head.ID() != "" && 0 < inLive && inLive < inHead
	return inLive == inHead || deletedWithBoundary
}

// onlyBoundaryMoved reports whether the live text has a new boundary and no new answer. agent-doc moves
// the boundary below the question when it opens a turn, and that turn may never have ended.
func onlyBoundaryMoved(live, head *patch.Document) bool {
	_, headHasExchange := head.Exchange()
	if live.ID() == "" || !headHasExchange || !hasComponents(head) {
		return false
	}
	if len(answeredTurns(live)) != len(answeredTurns(head)) || gainedAnswerWithoutHeading(live, head) {
		return false
	}
	// An answer that differs has been replaced, as by a retry.
	answer, align := lastAnswer(head), patch.Align(head, live)
	for i := answer.Start; i < answer.End; i++ {
		if !align.Kept(i) {
			return false
		}
	}
	if answer.Len() == 0 {
		return false
	}
	// A merge may have added as many turns below it as a compaction has taken from above.
	line, _ := align.Line(answer.Start)
	return line < 0 || line >= lastAnswer(live).Start
}

// gainedAnswerWithoutHeading goes by the marks, which a prompt gets when its answer is written.
func gainedAnswerWithoutHeading(live, head *patch.Document) bool {
	boundaries := live.Boundaries()
	above := live.Trim(patch.Span{End: boundaries[len(boundaries)-1].Line})
	endsBare := above.Len() > 0 && !live.Marked(above.End-1)
	return endsBare && countMarks(live) > countMarks(head)
}

func countMarks(doc *patch.Document) (count int) {
	for i := range doc.Len() {
		if doc.Marked(i) {
			count++
		}
	}
	return count
}

// lastAnswer returns the last response or, with none, the summary. It may be empty.
func lastAnswer(doc *patch.Document) patch.Span {
	if responses := doc.Responses(); len(responses) > 0 {
		return responses[len(responses)-1]
	}
	return doc.Summary()
}

// withBoundaryID gives a text's last boundary another id, or the text a boundary. The id names the snapshot.
func withBoundaryID(doc *patch.Document, id string) *patch.Document {
	exchange, _ := doc.Exchange()
	edit := patch.Edit{Line: exchange.End, Text: patch.Boundary{ID: id}.String() + "\n"}
	if boundaries := doc.Boundaries(); len(boundaries) > 0 {
		edit.Line, edit.Delete = boundaries[len(boundaries)-1].Line, 1
	}
	return doc.Apply([]patch.Edit{edit})
}

// answeredTurns lists a text's turns that have a response.
func answeredTurns(doc *patch.Document) []patch.Turn {
	turns := doc.Turns()
	return turns[:len(turns)-1]
}

func hasComponents(doc *patch.Document) bool { return len(doc.Components()) > 0 }
