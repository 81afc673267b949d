package turn

import (
	"fmt"
	"slices"

	"docsync/internal/errcode"
	"docsync/ipc"
	"docsync/patch"
)

// Retry queues taking the last response out, which leaves its prompt unanswered.
type Retry struct{ Key string }

func (e Retry) apply(s *step) verdict {
	if v := s.advance(); v.stops() {
		return v
	}
	if s.Stage() == StageStreaming || s.Running {
		return hold(errStreaming())
	}
	if v := s.requireText(); v.stops() {
		return v
	}
	if v := s.locate(); v.stops() {
		return v
	}
	// After a try that left nothing, the last response is an earlier turn's, and stays.
	if s.lastTryLeftNothing() && s.promptWaits() {
		return s.acceptAsDone(e.Key)
	}
	if len(answeredTurns(s.Version.Doc())) == 0 {
		return refuse(ipc.Errorf(errcode.NoResponse, "Use `docsync run FILE`.", "the document has no response to take out"))
	}
	if s.Turn.Active() {
		s.abandon("the turn before it is being retried")
	}
	return s.queueJob(Job{Key: e.Key, Kind: jobRetry, Target: s.Version.responseHash()})
}

// lastTryLeftNothing reports whether the snapshot holds no response to the prompt that was last tried.
func (s State) lastTryLeftNothing() bool {
	v := s.Version
	if s.Turn.Phase == Open || s.Turn.Phase == Abandoned {
		endsCutShort := v.hasAnswer() && v.hasUnanswered()
		return !endsCutShort
	}
	responseWasTakenOut := !v.hasAnswer() && v.hasUnanswered()
	return s.Turn.ID != "" && responseWasTakenOut
}

// promptWaits reports whether the live text has a prompt that the next turn would answer.
func (s *step) promptWaits() bool {
	return len(s.Version.baseline(s.withoutDuplicates()).Prompts) > 0
}

// lastResponse returns the lines that a retry would take out. They are empty if there is no response.
func (v Version) lastResponse() patch.Span {
	if v.hasAnswer() {
		return v.Answer
	}
	turns := answeredTurns(v.Doc())
	if len(turns) == 0 {
		return patch.Span{}
	}
	return turns[len(turns)-1].Response
}

// lastPrompt returns the lines that the last response answers. Where they were
// not recorded, they are the words between it and the response before.
func (v Version) lastPrompt() []int {
	if len(v.Asked) > 0 {
		return v.Asked
	}
	doc, response := v.Doc(), v.lastResponse()
	start := response.Start
	for _, turn := range doc.Turns() {
		if turn.Prompt.Start <= response.Start {
			start = turn.Prompt.Start
		}
	}
	var lines []int
	for i := start; i < response.Start; i++ {
		if doc.Visible().Words(i) != "" && doc.Words(i) != userHeading {
			lines = append(lines, i)
		}
	}
	return lines
}

// responseHash identifies the last response by its boundary, its place in the conversation and its text.
func (v Version) responseHash() string {
	doc := v.Doc()
	return digestOf(fmt.Sprintf("%s %d %s", doc.ID(), len(answeredTurns(doc)), doc.Lines(v.lastResponse())))
}

// isRetryTarget reports whether the snapshot's last response is the one that a retry was asked about.
func (s State) isRetryTarget(job Job) bool {
	if job.Target != "" {
		return job.Target == s.Version.responseHash()
	}
	// An earlier release stored no target, and kept the job when the conversation
	// changed. Such a change empties Before, and no turn can fill it again while a
	// job waits, so a response that has a Before is the one that was asked about.
	return !s.Before.IsZero() && s.Version.hasAnswer()
}

// runRetry takes the last response out. Lines that the person changed or added in it stay.
func (s *step) runRetry(job Job) verdict {
	if !s.isRetryTarget(job) {
		return s.failJob(job, ipc.Errorf(errcode.Conflict, "Look at the document, and retry with a new key if its last response is to go.",
			"nothing was taken out: the last response may no longer be the one that the retry was asked about"))
	}
	if v := s.awaitWritable(); v.stops() {
		return v
	}
	doc, live := s.Version.Doc(), s.Live.Doc
	response := s.Version.lastResponse()
	lines, id := withItsMargins(doc, response), s.NewID()
	edits := withNewBoundary(doc, []patch.Edit{{Line: lines.Start, Delete: lines.Len()}}, id)
	liveEdits := withNewBoundary(live, deletionIn(live, doc, lines), id)
	result := live.Apply(liveEdits)
	if result.Err() != nil {
		return hold(Held("Delete the response by hand, then run `docsync cancel FILE`.", "the response was edited so that taking it out would break the markers"))
	}

	reopened := s.Version
	reopened.Snapshot = reopened.Snapshot.Unanswer(s.Version.lastPrompt())
	reopened = reopened.edited(edits, doc.Apply(edits))
	reopened.Answer, reopened.Asked, reopened.InHead = patch.Span{}, nil, false
	next := s.Ledger
	next.Before, next.Version = s.Version, reopened
	next.Dirty, next.Session = true, Session{}
	entry := Entry{"response_removed", map[string]any{"text": doc.Lines(response)}}
	return s.write(liveEdits, result, Pending{Next: next, Job: job.Key, Log: []Entry{entry}})
}

// withItsMargins widens a response by what was written along with it: the blank
// line above and, in a text with no components, the "## User" below.
func withItsMargins(doc *patch.Document, response patch.Span) patch.Span {
	below := doc.Trim(patch.Span{Start: response.End, End: doc.Len()})
	if isInline(doc) && below.Len() > 0 && doc.Words(below.Start) == userHeading {
		response.End = below.Start + 1
	}
	if response.Start > 0 && doc.Words(response.Start-1) == "" {
		response.Start--
	}
	return response
}

// deletionIn returns the edits that delete some lines of doc from the live text, but for those that the person has changed.
func deletionIn(live, doc *patch.Document, lines patch.Span) []patch.Edit {
	edits, conflicts := patch.Rebase(doc, []patch.Edit{{Line: lines.Start, Delete: lines.Len()}}, live)
	if len(conflicts) == 0 {
		return edits
	}
	align := patch.Align(doc, live)
	for i := lines.Start; i < lines.End; i++ {
		if j, kept := align.Line(i); kept {
			edits = append(edits, patch.Edit{Line: j, Delete: 1})
		}
	}
	return edits
}

// withNewBoundary adds the edit that gives a text's last boundary a new id, unless the edits reach that far themselves.
func withNewBoundary(doc *patch.Document, edits []patch.Edit, id string) []patch.Edit {
	line, found := lastBoundaryLine(doc)
	if !found {
		return edits
	}
	if slices.ContainsFunc(edits, func(e patch.Edit) bool { return e.Line+e.Delete > line }) {
		return edits
	}
	return append(edits, patch.Edit{Line: line, Delete: 1, Text: patch.Boundary{ID: id}.String() + "\n"})
}
