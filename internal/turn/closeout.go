package turn

import (
	"slices"

	"docsync/internal/errcode"
	"docsync/ipc"
	"docsync/patch"
	"docsync/repair"
)

// Closeout repairs, measures drift and asks for a commit if one is due.
type Closeout struct {
	// StageOnly leaves the commit to the person. The turn ends once HEAD holds it.
	StageOnly bool
	// Insist makes a closeout that is refused go on by itself later.
	Insist bool
	// IfDue is for a closeout that no one has asked for. It does nothing outside [StageClosingOut]:
	// the document may have been forgotten since, or a later turn may leave the commit to the person.
	IfDue bool
}

// Commit is a text to commit, or to stage.
type Commit struct {
	Text     *patch.Document
	Encoding patch.Encoding
	Target   Target
	New      bool // the target lacks the document
	Boundary string
	Turns    []Turn
	Result   ipc.CommitResult
	Archive  *ArchiveCommit // nil unless a compaction, or its undo, is part of the commit

	from State // as Closeout left it
}

func (e Closeout) apply(s *step) verdict {
	if e.IfDue && s.Stage() != StageClosingOut {
		return goOn
	}
	if e.StageOnly && s.Turn.Phase == Captured {
		s.fx.Closeout = &ipc.CommitResult{} // An agent is committing its own work in the middle of its turn.
		return goOn
	}
	if v := s.advance(); v.stops() {
		return v
	}
	if s.Stage() == StageStreaming {
		return hold(errStreaming())
	}
	if e.StageOnly || len(s.Owed) == 0 {
		s.Auto = false
	} else if e.Insist {
		s.Auto = true
	}
	for _, prepare := range []func() verdict{s.requireText, s.requireTurnsVersion, s.locate} {
		if v := prepare(); v.stops() {
			return v
		}
	}
	live, v := s.repairFirst()
	if v.stops() {
		return v
	}
	return e.commit(s, live)
}

// requireTurnsVersion refuses a live text that a turn which is active or owed does
// not belong to. Following that text would end the turn unanswered or uncommitted.
func (s *step) requireTurnsVersion() verdict {
	if s.Phase() == Idle {
		return goOn
	}
	at := s.placeOf(s.Live.Doc)
	if at == current {
		return goOn
	}
	s.noticeCommit()
	leavesActiveTurn := s.Turn.Active() && !s.undoneInEditor()
	leavesOwedTurn := len(s.Owed) > 0 && at == elsewhere
	if leavesActiveTurn || leavesOwedTurn {
		return refuse(errNotTurnsVersion())
	}
	return goOn
}

// commit asks for the commit of the snapshot, or closes at once if none is to be made.
func (e Closeout) commit(s *step, live repair.Repaired) verdict {
	target, committed := s.Past.Target()
	reachesGit := target != Nowhere || e.StageOnly
	residue := live.Residue(s.Version.Doc())
	if reachesGit && residue != nil {
		return refuse(residue)
	}

	// The snapshot takes the live text only where that adds nothing typed.
	snapshot, updated := s.Version.Snapshot.Adopt(live)
	c := &Commit{
		Text:     snapshot.Document(),
		Encoding: s.Encoding,
		Target:   target,
		New:      committed == nil,
		Boundary: snapshot.Document().ID(),
		Turns:    s.Owed,
		Result:   ipc.CommitResult{Repaired: s.Repairs, SnapshotUpdated: updated, DriftBytes: snapshot.Drift(live.Document())},
		Archive:  s.archiveCommit(target, committed),
		from:     s.State,
	}
	if target == Branch || e.StageOnly {
		c.Text = snapshot.Merge(s.Version.Synced, s.Past.Head(), live.Document())
	}
	if c.Text.Err() != nil {
		return refuse(ipc.Errorf(errcode.BrokenMarkers, "Commit the file yourself, or run the next turn.",
			"an edit that was committed during the turn cannot be kept without breaking the markers"))
	}
	archiveHasChanged := c.Archive != nil && s.OwesArchive()
	hasChanged := s.Dirty || len(s.Owed) > 0 || archiveHasChanged
	isDue := hasChanged || c.New || s.RenamedFrom != ""
	if isDue && reachesGit {
		s.fx.Commit = c
		return goOn
	}
	return Closed{Commit: c}.apply(s)
}

// StillApplies reports whether [Closed] may be given to a state: whether what
// Closed reads and changes is as [Closeout] left it. Whatever goes on under
// [World.Committing] keeps that so; forgetting or renaming the document does not.
// If it is false, step Closeout again, which finds the commit made.
func (c *Commit) StillApplies(s State) bool {
	from := c.from
	sameTexts := sameText(s.Version.Doc(), from.Version.Doc()) && sameText(s.Known, from.Known)
	sameTurns := slices.EqualFunc(s.Owed, from.Owed, func(a, b Turn) bool { return a.ID == b.ID })
	noWriteSince := !s.WriteInFlight() && s.Wrote == from.Wrote && s.Dirty == from.Dirty
	sameConversation := sameTexts && sameTurns && noWriteSince
	return sameConversation && s.RenamedFrom == from.RenamedFrom
}

// Closed reports that the commit which [Closeout] asked for is made, or staged.
// It is given with the same live text.
type Closed struct {
	Commit   *Commit
	ID       string // "" if there was nothing to commit
	Staged   bool
	Warnings []ipc.Warning
}

func (e Closed) apply(s *step) verdict {
	result := e.Commit.Result
	result.Warnings = e.Warnings
	s.Version.Snapshot, _ = s.Version.Snapshot.Adopt(s.withoutDuplicates())
	if s.Repaired {
		s.log("commit_pre_stage_prompt_duplicate_repaired", map[string]any{"snapshot_updated": result.SnapshotUpdated})
	}
	if result.DriftBytes > 0 {
		s.log("out_of_band_write", map[string]any{"drift_bytes": result.DriftBytes})
	}
	if e.ID != "" {
		result.Commit = &e.ID
		s.log("committed", map[string]any{"commit": e.ID})
	}
	warnings := slices.Concat(e.Warnings, s.takeRepairWarnings())
	s.Repaired = false
	s.fx.Closeout = &result
	if !e.Staged {
		wasDue := s.Dirty || e.ID != ""
		if wasDue && e.Commit.Target == Branch {
			s.Version.Synced, s.Version.InHead = s.Version.Doc(), true
		}
		s.RenamedFrom = ""
		s.noteArchiveCommitted(e)
		s.finishOwed(e.ID, result.DriftBytes, warnings)
	}
	s.keep(Kept{Version: s.Version})
	return goOn
}

// finishOwed ends the written turns.
func (s *step) finishOwed(commit string, drift int, warnings []ipc.Warning) {
	for _, owed := range s.Owed {
		t := s.turnByID(owed.ID)
		t.Phase, t.Commit, t.Drift = Finished, commit, drift
		t.Warnings = slices.Concat(t.Warnings, warnings)
		if t.ID == s.Turn.ID {
			s.Turn = t
		} else {
			s.fx.Turns = append(s.fx.Turns, t)
		}
	}
	s.Owed, s.Dirty, s.Auto = nil, false, false
	s.Compacted = false
}

// noticeCommit ends the written turns if the person has committed them.
func (s *step) noticeCommit() {
	if len(s.Owed) == 0 {
		return
	}
	isCurrent := s.placeOf(s.Live.Doc) == current
	if s.Auto && isCurrent {
		return // Their own closeout is coming, and will name the commit.
	}
	isCommitted := s.Version.lastWriteIsIn(s.Past.Head())
	if !isCommitted && !isCurrent {
		isCommitted = s.earlierHeadHadLastWrite() // The person may have committed, and then checked something else out.
	}
	if isCommitted {
		s.Version.InHead = true
		s.finishOwed("", 0, nil)
		s.keep(Kept{Version: s.Version})
	}
}
