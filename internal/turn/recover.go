package turn

import (
	"slices"

	"docsync/internal/errcode"
	"docsync/ipc"
	"docsync/patch"
)

// Recover queues putting back what the live text has lost, if anything.
type Recover struct{ Key string }

func (e Recover) apply(s *step) verdict {
	if v := s.settle(); v.stops() {
		return v
	}
	if s.fileIsGone() {
		return s.queueRestore(e.Key)
	}
	if v := s.requireText(); v.stops() {
		return v
	}
	if s.Stage() == StageUnseen {
		return s.acceptAsDone(e.Key)
	}
	switch s.placeOf(s.Live.Doc) {
	case fellBack:
		if s.Turn.Active() || !s.gitTookTurnAway() {
			return s.queueRestore(e.Key)
		}
	case current:
		if s.responseLacksItsPrompt() {
			return s.queueRestore(e.Key)
		}
	case elsewhere:
		if s.writeWaits() {
			return refuse(errOtherVersion("the text that waits to be written belongs to another version of the document"))
		}
	}
	return s.acceptAsDone(e.Key)
}

// fileIsGone reports whether the file of a document that has a snapshot is missing.
func (s *step) fileIsGone() bool { return s.Stage() != StageUnseen && s.Live.fileIsMissing() }

// queueRestore puts a restore at the head of the queue, since the other writes are waiting for it.
func (s *step) queueRestore(key string) verdict {
	s.Jobs = slices.Insert(s.Jobs, 0, Job{Key: key, Kind: jobRestore})
	s.fx.Accepted = true
	return s.advance()
}

func (s *step) runRestore(job Job) verdict {
	v := s.restore(job.Key)
	if v.refusal != nil {
		return s.failJob(job, v.refusal)
	}
	return v
}

// restore writes what the live text lacks of the latest version, keeping all
// that was typed in it. job is the key of the job that asks for it, or "".
func (s *step) restore(job string) verdict {
	live := s.Live.Doc
	pending := Pending{Next: s.Ledger, Job: job, Log: []Entry{{Event: "restored"}}}
	textIsBlank := live != nil && isBlank(live.Text())
	if textIsBlank || s.Live.fileIsMissing() {
		return s.restoreWhole(pending)
	}
	if v := s.awaitText(); v.stops() {
		return v
	}
	if s.placeOf(live) == elsewhere {
		return hold(errCheckedOut()) // The job has waited, and this is no longer the text that it was asked about.
	}
	// An old copy may have a duplicate that has been removed since.
	if _, v := s.repairFirst(); v.stops() {
		return v
	}

	s.doubtArchive()
	target := s.restoreTarget()
	base, compacted := s.recompacted(s.restoreBase(), live)
	edits := restoration(base, target, compacted)
	if compacted != live {
		edits = live.Edits(compacted.Apply(edits))
	}
	result := live.Apply(edits)
	if len(patch.Align(target.Doc(), result).Runs()) == 0 {
		edits = live.Edits(target.Doc()) // Nothing was typed, so the blank lines can be as they were too.
		result = live.Apply(edits)
	}
	if result.Err() != nil || s.placeOf(result) != current {
		return refuse(ipc.Errorf(errcode.BrokenMarkers, "Take the text as it is with `docsync recover FILE --accept`, and copy the response from git or from `docsync log`.",
			"the turn cannot be put back without breaking the markers"))
	}
	return s.write(edits, result, pending)
}

// restoreWhole fills a file that is missing or blank. It prefers the last known text, which also has what was typed.
func (s *step) restoreWhole(pending Pending) verdict {
	whole := s.Latest().Doc()
	if s.placeOf(s.Known) == current {
		whole = s.Known
	}
	live := s.Live.Doc
	if live == nil {
		return s.write(nil, whole, pending)
	}
	edits := live.Edits(whole)
	if s.Live.hasEditor() {
		whole = live.Apply(edits) // The result then has the buffer's line ends.
	}
	return s.write(edits, whole, pending)
}

// restoreBase returns the version that the live text went its own way from, or an empty text if that is not known.
func (s *step) restoreBase() *patch.Document {
	live := s.Live.Doc
	if s.placeOf(live) == current {
		return live // Only the prompt is gone.
	}
	if stored, ok := s.Past.Stored(live.ID()); ok {
		return stored.Doc()
	}
	before := s.Before.Doc()
	if before == nil {
		return patch.Parse("")
	}
	if live.ID() != "" && live.ID() != before.ID() && s.Past.Precedes(live.ID(), before.ID()) {
		return rebuiltVersion(live, s.restoreTarget().Doc())
	}
	lacksComponents := isInline(live) && !isInline(before)
	if lacksComponents || diffTurns(before, live).lostLast() {
		return patch.Parse("") // The live text is older still.
	}
	return before
}

// rebuiltVersion stands in for a version from the middle of an earlier stream, of which only the id is stored.
// It is the live text less what may have been typed: what the target lacks, and what follows the boundary.
// So a merge from it takes no line out of the live text.
func rebuiltVersion(live, target *patch.Document) *patch.Document {
	exchange, _ := live.Exchange()
	boundary, _ := lastBoundaryLine(live) // It has an id, and so a boundary.
	var below []patch.Edit
	if exchange.Has(boundary + 1) {
		below = []patch.Edit{{Line: boundary + 1, Delete: exchange.End - boundary - 1}}
	}
	above := live.Apply(below)
	align := patch.Align(above, target)
	var typed []patch.Edit
	for i := range above.Len() {
		if i != boundary && above.Words(i) != "" && !align.Kept(i) {
			typed = append(typed, patch.Edit{Line: i, Delete: 1})
		}
	}
	return above.Apply(typed)
}

// restoreTarget returns the version to put back. While a turn has written no
// text that is its draft, which has its prompt, with the previous answer located in it.
func (s *step) restoreTarget() Version {
	if s.Draft.IsZero() || s.Draft.hasAnswer() {
		return s.Latest()
	}
	draft := s.Draft
	if s.Version.hasAnswer() {
		align := patch.Align(s.Version.Doc(), draft.Doc())
		first, hasFirst := align.Line(s.Version.Answer.Start)
		last, hasLast := align.Line(s.Version.Answer.End - 1)
		if hasFirst && hasLast {
			draft.Answer = patch.Span{Start: first, End: last + 1}
		}
	}
	return draft
}
