package turn

import (
	"slices"

	"docsync/ipc"
	"docsync/patch"
)

// A place is where a text stands in the conversation. The boundary id says so,
// since it is new for each write. HEAD moving says nothing by itself: people
// squash and amend, and agents commit in the middle of a turn.
type place int

const (
	current   place = iota // it has seen the last write
	fellBack               // it is from before one of the writes
	elsewhere              // it is from another line of history
)

// placeOf says where a text stands. There must be a snapshot.
func (s *step) placeOf(doc *patch.Document) place {
	id := s.Latest().Doc().ID()
	switch {
	case id != "" && doc.HasID(id):
		return current
	case s.namesAnotherSession(doc):
		return elsewhere
	case doc.ID() == "":
		return s.placeByTurns(doc)
	case s.Past.Precedes(doc.ID(), id):
		return fellBack
	}
	return elsewhere
}

// namesAnotherSession reports whether a text's frontmatter says that it is another
// conversation. The snapshot's frontmatter may lag, so the known text must differ too.
func (s *step) namesAnotherSession(doc *patch.Document) bool {
	if !sessionsDiffer(doc, s.Latest().Doc()) {
		return false
	}
	return s.Known == nil || sessionsDiffer(doc, s.Known)
}

// placeByTurns places a text that has no boundary, by the turns that it holds.
func (s *step) placeByTurns(doc *patch.Document) place {
	if at := s.placeByCompaction(doc); at != current {
		return at
	}
	latest := s.Latest()
	if latest.hasAnswer() && !latest.answerIsIn(doc) {
		return fellBack
	}
	// Once a retry has taken the last response out, the turn before it has to tell.
	afterRetry := !latest.hasAnswer() && !s.Before.IsZero() && latest.Doc().ID() != ""
	if afterRetry && diffTurns(latest.Doc(), doc).lostLast() {
		return fellBack
	}
	if !isInline(doc) {
		return current
	}
	if diffTurns(latest.Doc(), doc).gainedAny() {
		return elsewhere
	}
	// A branch with as many turns differs from an edit in that HEAD has changed too.
	if latest.InHead && latest.lastTurnDiffersIn(doc) && latest.lastTurnDiffersIn(s.Past.Head()) {
		return elsewhere
	}
	return current
}

// gitTookTurnAway reports whether it was git, and not a stale editor, that made the live text fall back.
func (s *step) gitTookTurnAway() bool {
	head := s.Past.Head()
	if head == nil || head.ID() != s.Live.Doc.ID() || s.Version.lastWriteIsIn(head) {
		return false
	}
	return s.replacesOnlyAFailure(head) || s.Version.InHead || s.earlierHeadHadLastWrite()
}

// turnsBranchWasLeft reports whether the live text is that of another branch than the unfinished turn's.
func (s *step) turnsBranchWasLeft() bool {
	if s.Phase() == Idle || s.Past.Branch() == s.Turn.Branch {
		return false
	}
	head := s.Past.Head()
	return head != nil && head.ID() == s.Live.Doc.ID()
}

// whyFellBack explains a live text that has fallen back, and that cannot be followed.
func (s *step) whyFellBack() *ipc.Error {
	if !s.turnsBranchWasLeft() {
		if s.lacksOnlyTheCompaction() {
			return errMissedCompaction()
		}
		return errFellBack()
	}
	if !s.Turn.Active() {
		return errOtherVersion("another branch is checked out, and the last turn is not yet committed to its own")
	}
	return errDriftOnOtherBranch("it has an earlier version of the conversation")
}

// replacesOnlyAFailure reports whether going back to HEAD's version undoes a turn that failed, and loses no answer.
func (s *step) replacesOnlyAFailure(head *patch.Document) bool {
	if s.Turn.Phase != Abandoned || len(s.Owed) > 0 {
		return false
	}
	endsInAnAnswer := s.Version.hasAnswer() && !s.Version.hasUnanswered()
	return !endsInAnAnswer && !diffTurns(s.Version.Doc(), head).lostAny()
}

func (s *step) earlierHeadHadLastWrite() bool {
	return slices.ContainsFunc(s.Past.EarlierHeads(), s.Version.lastWriteIsIn)
}

// gitMergedAnotherTurn reports whether git has brought in another branch's turn beside ours.
func (s *step) gitMergedAnotherTurn() bool {
	for _, boundary := range s.Live.Doc.Boundaries() {
		if s.Version.Doc().HasID(boundary.ID) {
			continue
		}
		head := s.Past.Head()
		if s.Version.lastWriteIsIn(head) && head.HasID(boundary.ID) {
			return true
		}
	}
	return false
}
