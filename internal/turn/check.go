package turn

import (
	"errors"
	"fmt"
	"slices"
)

// Check verifies the invariants that are listed above [State], and returns those that are broken.
func (s State) Check() error {
	var broken []error
	for _, rule := range slices.Concat(s.invariants(), s.Queue.invariants(s)) {
		if !rule.kept {
			broken = append(broken, errors.New(rule.says))
		}
	}
	if s.WriteInFlight() {
		landed := s
		landed.Ledger, landed.Pending = s.Pending.Next, Pending{}
		if err := landed.Check(); err != nil {
			broken = append(broken, fmt.Errorf("once the write in flight has landed: %w", err))
		}
	}
	return errors.Join(broken...)
}

type invariant struct {
	says string
	kept bool
}

func (s State) invariants() []invariant {
	implies := func(condition, consequence bool) bool { return !condition || consequence }
	t, owes := s.Turn, len(s.Owed) > 0
	hasWork := s.Phase() != Idle || s.writeWaits()
	hasShown := s.ShownRevision > 0 || s.ShownBytes > 0 || s.Complete
	hasProgress := hasShown || s.PatchesTried > 0 || len(s.Spilled) > 0
	jobIsQueued := slices.ContainsFunc(s.Jobs, func(job Job) bool { return job.Key == s.Pending.Job })
	return []invariant{
		{"work needs a snapshot", implies(hasWork, !s.Version.IsZero())},
		{"a snapshot needs a known text", implies(!s.Version.IsZero(), s.Known != nil)},
		{"there is a draft exactly while the turn is active and not complete", s.Draft.IsZero() != (t.Active() && !s.Complete)},
		{"only a captured turn has progress", implies(hasProgress, t.Phase == Captured)},
		{"progress is never ahead of the response", s.ShownRevision <= t.Revision},
		{"a complete turn is final", implies(s.Complete, t.Final)},
		{"an open turn is not final", implies(t.Phase == Open, !t.Final)},
		{"a turn that ended early says why", implies(t.Cancelled || t.Phase == Abandoned, t.Cut != nil)},
		{"an active turn that is cut is final", implies(t.Active() && t.Cut != nil, t.Final)},
		{"a written turn is the last that is owed", implies(t.Phase == Written, owes && s.Owed[len(s.Owed)-1].ID == t.ID)},
		{"owed turns make the ledger dirty", implies(owes, s.Dirty)},
		{"only owed turns close out by themselves", implies(s.Auto, owes)},
		{"the job of the write in flight is queued", implies(s.Pending.Job != "", jobIsQueued)},
		{"a version names only its own lines", s.Version.linesExist() && s.Before.linesExist() && s.Draft.linesExist()},
	}
}

// linesExist reports whether every line that the version names is in its text.
func (v Version) linesExist() bool {
	lines := slices.Concat(v.Asked, v.Bare, v.Deferred.Lines, v.Snapshot.Unanswered())
	if v.hasAnswer() {
		lines = append(lines, v.Answer.Start, v.Answer.End-1)
	}
	if len(lines) == 0 {
		return true
	}
	return !v.IsZero() && slices.Min(lines) >= 0 && slices.Max(lines) < v.Doc().Len()
}
