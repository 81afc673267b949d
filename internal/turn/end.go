package turn

import (
	"cmp"
	"fmt"
	"slices"

	"docsync/internal/errcode"
	"docsync/ipc"
	"docsync/patch"
)

// endWriting ends the active turn once the file holds its last batch. The turn
// is then owed a commit, or abandoned if it was cut short.
func (s *step) endWriting() {
	t := &s.Turn
	for _, spill := range s.Spilled {
		if spill.Code == errcode.Conflict {
			t.Conflicts = append(slices.Clip(t.Conflicts), ipc.Conflict{Component: spill.Patch.Component})
		}
		t.Warnings = append(slices.Clip(t.Warnings), ipc.Warning{Code: spill.Code, Message: spill.Message + "; the patch is at the end of the response"})
	}
	t.Warnings = slices.Concat(t.Warnings, s.takeRepairWarnings())
	if t.Cut != nil {
		s.abandon(t.Cut.Message)
		return
	}
	s.dropDraft()
	t.Phase = Written
	response := patch.ParseResponse(t.Response)
	t.Topic = excerpt(cmp.Or(response.Topic(), t.Topic))
	for _, name := range response.Hidden() {
		message := fmt.Sprintf("the patch for %.40q was not applied: a code fence above it is nested or left open, so it is in the response as code", name)
		t.Warnings = append(slices.Clip(t.Warnings), ipc.Warning{Code: "patch_in_code", Message: message})
	}
	s.notify(Written)
	s.log("response_written", map[string]any{"turn": t.ID, "boundary": s.Version.Doc().ID()})
	s.Owed = append(slices.Clip(s.Owed), Turn{ID: t.ID, Topic: t.Topic, Author: t.Author})
	s.Auto = !t.NoCommit
	if t.NoCommit {
		// Where nothing is ever committed, a turn that waited for the person's commit would wait for good.
		if target, _ := s.Past.Target(); target == Nowhere {
			s.finishOwed("", s.Version.Snapshot.Drift(s.Known), nil)
		}
	}
}

// dropDraft forgets the draft, and how far the response had got.
func (l *Ledger) dropDraft() {
	l.Draft, l.Complete = Version{}, false
	l.ShownRevision, l.ShownBytes = 0, 0
	l.PatchesTried, l.Spilled = 0, nil
}

// abandon ends the active turn with its prompts unanswered. What landed of it enters the snapshot.
func (s *step) abandon(why string) {
	if !s.Complete && s.responseHasBegunToLand() {
		s.promote(false)
	}
	endedByThePerson := s.Turn.Cancelled || s.Turn.Interrupted
	if endedByThePerson && s.Turn.Session.ID != "" {
		s.Session = s.Turn.Session
	}
	s.dropDraft()
	s.Pending.Next.dropDraft() // A patch or repair in flight must not bring the draft back when it lands.
	s.Turn.Phase = Abandoned
	s.Turn.Cut = cmp.Or(s.Turn.Cut, &ipc.Error{Code: errcode.Cancelled, Message: why, Hint: "Run the turn again."})
	s.log("turn_abandoned", map[string]any{"turn": s.Turn.ID, "reason": why})
	s.notify(Abandoned)
	if !s.Turn.Interrupted {
		s.pauseQueue("the turn before it ended with no answer: " + excerpt(why))
	}
}

// Failure returns why a turn has ended unanswered, or nil if it has not or was only cancelled.
func (t Turn) Failure() *ipc.Error {
	if t.Phase != Abandoned || t.Cut == nil || t.Cut.Code == errcode.Cancelled {
		return nil
	}
	return t.Cut
}

// Cut ends a turn whose agent failed. What it had sent is written, and marked as cut short.
type Cut struct {
	Turn string
	Why  *ipc.Error
	// Session brings the one that the turn resumed up to date. A failed turn keeps no other.
	Session Session
}

func (e Cut) apply(s *step) verdict {
	awaitsAgent := s.Stage() == StageOpen || s.Stage() == StageStreaming
	if s.Turn.ID != e.Turn || !awaitsAgent {
		return goOn
	}
	s.updateSession(e.Session)
	s.Turn.Cut, s.Turn.Final = e.Why, true
	s.Turn.Revision++
	s.fx.Accepted = true
	if s.Stage() == StageOpen {
		s.abandon(e.Why.Message)
	}
	return s.advance()
}

// Cancel ends the active turn, and drops the writes that wait.
type Cancel struct {
	// Turn, if set, is the only turn that it may end.
	Turn string
	// Session, if set, is that of the turn's agent, which the next turn can resume.
	Session Session
}

func (e Cancel) apply(s *step) verdict {
	if v := s.settle(); v.stops() {
		if v.hold.Code != errcode.OutcomeUnknown {
			return v
		}
		s.Pending = Pending{} // The person gives the write up, whatever became of it.
	}
	for _, job := range s.takeJobs(s.canBeCancelled) {
		s.reportJob(job, ipc.Errorf(errcode.Cancelled, "Ask again with a new key.", "the change was cancelled before it was written"))
	}
	namesAnotherTurn := e.Turn != "" && e.Turn != s.Turn.ID
	if namesAnotherTurn || !s.Turn.Active() {
		return s.tendArchive() // A compaction that is dropped may have written that already.
	}
	if e.Session.ID != "" && !s.Turn.Final {
		s.Turn.Session = e.Session
	}
	return s.cancelTurn()
}

// canBeCancelled reports whether dropping a job leaves nothing of it behind. Typing goes into
// the live text alone. Any other job is in the snapshot once it is applied, and would be committed.
func (s *step) canBeCancelled(job Job) bool {
	if job.Kind == jobTyping {
		return s.needsWriting(job)
	}
	return !job.Applied
}

func (s *step) cancelTurn() verdict {
	if s.Stage() == StageAwaitingSave {
		// All of the response is in the editor. It is too late to cancel it, but not to stop waiting for the save.
		s.Turn.NoCommit = true
		s.endWriting()
		return goOn
	}
	if !s.Turn.Cancelled {
		s.Turn.Cut = cmp.Or(s.Turn.Cut, ipc.Errorf(errcode.Cancelled, "The prompt is still unanswered: run the turn again.", "it was cancelled"))
		s.Turn.Cancelled, s.Turn.Final = true, true
		s.Turn.Revision++
	}
	// Nothing of an open turn has been shown, nor of one that was captured during a commit, so no note is due.
	if s.Stage() == StageOpen || s.Committing {
		s.abandon(s.Turn.Cut.Message)
		return goOn
	}

	v := s.advance()
	noteIsStuck := s.Stage() == StageCancelling && v.stops() && v.write == nil
	editorIsOnlyBusy := s.Live.hasEditor() && s.Live.Busy != nil
	if !noteIsStuck || editorIsOnlyBusy {
		return v
	}
	// The note that the response was cut short cannot be written, and that must not keep the turn alive.
	s.abandon(s.Turn.Cut.Message)
	v.hold = nil
	return v
}
