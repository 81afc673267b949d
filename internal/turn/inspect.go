package turn

import (
	"cmp"

	"docsync/ipc"
)

// Report is what can be said of a document without changing anything.
type Report struct {
	Change  *ipc.Change // what the next turn would see
	Repairs []ipc.Line  // what repair would remove
	Drift   int
	// Err is why there is no such report, and Residue what closeout would refuse.
	Err, Residue *ipc.Error
}

// Inspect reports on a document. With diff false, it leaves Change out.
func Inspect(state State, world World, diff bool) Report {
	// The step's state and effects are thrown away. It must not share the caller's jobs, which a step changes in place.
	s := &step{State: state, World: world}
	s.Jobs, s.Repairs = nil, nil
	if v := s.settle(); v.stops() {
		return Report{Err: cmp.Or(v.refusal, v.hold)}
	}
	s.takeInToolText()
	for _, prepare := range []func() verdict{s.requireText, s.locate} {
		if v := prepare(); v.stops() {
			return Report{Err: cmp.Or(v.refusal, v.hold)}
		}
	}
	live, latest := s.withoutDuplicates(), s.Latest()
	report := Report{
		Repairs: s.removedLines(live),
		Drift:   latest.Snapshot.Drift(live.Document()),
		Residue: ipc.AsError(live.Residue(latest.Doc())),
	}
	if !diff {
		return report
	}
	report.Change = s.describe(latest.baseline(live))
	return report
}
