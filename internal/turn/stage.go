package turn

// Stage is where a document stands, more finely than its [Phase]. It is worked
// out from the state, and is not stored.
//
// In any stage but the first, jobs may be queued, a write may be in flight
// ([State.WriteInFlight]) and an editor may owe a save ([State.EditorOwesSave]).
// Written turns may still be owed a commit while the next turn is active.
type Stage string

// The stages, in the order of a turn.
const (
	// StageUnseen is before first contact: there is no snapshot.
	StageUnseen Stage = "unseen"
	// StageIdle has no active turn, and none that is owed a commit.
	StageIdle Stage = "idle"
	// StageOpen has taken a baseline, and waits for the response.
	StageOpen Stage = "open"
	// StageStreaming has stored the start of the response, and more is to come.
	StageStreaming Stage = "streaming"
	// StageWriting has stored the whole response, and has yet to write its last batch.
	StageWriting Stage = "writing"
	// StageCuttingShort has yet to write what a failed agent sent, with a note that it was cut short.
	StageCuttingShort Stage = "cutting short"
	// StageCancelling has yet to write that note under what was shown before the person cancelled.
	StageCancelling Stage = "cancelling"
	// StageAwaitingSave has the last batch in an editor, and waits for the file to hold it.
	StageAwaitingSave Stage = "awaiting the editor's save"
	// StageClosingOut has written turns or a compaction, and commits them by itself.
	StageClosingOut Stage = "closing out"
	// StageAwaitingCommit has written turns, whose commit is left to the person.
	StageAwaitingCommit Stage = "awaiting a commit"
)

// Stage returns where the document stands.
func (s State) Stage() Stage {
	switch {
	case s.Turn.Phase == Open:
		return StageOpen
	case s.Turn.Phase == Captured:
		return s.capturedStage()
	case len(s.Owed) > 0 && s.Auto:
		return StageClosingOut
	case len(s.Owed) > 0:
		return StageAwaitingCommit
	case s.Compacted:
		return StageClosingOut
	case s.Version.IsZero():
		return StageUnseen
	}
	return StageIdle
}

func (s State) capturedStage() Stage {
	switch {
	case s.Complete:
		return StageAwaitingSave
	case s.Turn.Cancelled:
		return StageCancelling
	case s.Turn.Cut != nil:
		return StageCuttingShort
	case s.Turn.Final:
		return StageWriting
	}
	return StageStreaming
}

// Phase returns the document's state as users see it.
func (s State) Phase() Phase {
	switch {
	case s.Turn.Active():
		return s.Turn.Phase
	case len(s.Owed) > 0:
		return Written
	}
	return Idle
}

// WriteInFlight reports whether a write has been asked for, and no step has yet seen what became of it.
func (s State) WriteInFlight() bool { return !s.Pending.IsZero() }

// EditorOwesSave reports whether the last write went to an editor, and the file has not been seen to hold it.
func (s State) EditorOwesSave() bool { return s.Unsaved != "" }

// Waits reports whether the document has work that goes on by itself.
func (s State) Waits() bool {
	// The middle of a stream is not saved, so no save is waited for there.
	saveWaits := s.EditorOwesSave() && s.Turn.Phase != Captured
	return s.writeWaits() || saveWaits || s.Stage() == StageClosingOut
}

// writeWaits reports whether anything is still to be written, or to be seen in the file.
func (s State) writeWaits() bool {
	if s.WriteInFlight() || len(s.Jobs) > 0 {
		return true
	}
	if s.Stage() == StageStreaming {
		return s.ShownRevision < s.Turn.Revision
	}
	return s.Turn.Phase == Captured
}

// lastBatchIsToCome reports whether a response has been captured, and is not yet whole in the live text.
func (s State) lastBatchIsToCome() bool {
	return s.Turn.Phase == Captured && s.Stage() != StageAwaitingSave
}

// firstTextIsToCome reports whether a response has been captured, and none of its text is in the live text.
func (s State) firstTextIsToCome() bool { return s.lastBatchIsToCome() && !s.Draft.hasAnswer() }

// responseHasBegunToLand reports whether the draft has any of the response's text or patches.
func (l Ledger) responseHasBegunToLand() bool { return l.Draft.hasAnswer() || l.PatchesTried > 0 }
