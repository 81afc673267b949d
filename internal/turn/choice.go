package turn

import (
	"slices"

	"docsync/ipc"
	"docsync/patch"
	"docsync/repair"
	"docsync/snapshot"
)

// A Choice is given the new prompts, and returns the lines of the repaired live text that a
// turn is to be about. Every other change stays drift. With no lines, the turn takes all that is new.
type Choice func(prompts []ipc.Line) []patch.Span

// Deferred is what a snapshot had unanswered when a turn opened on something else.
type Deferred struct {
	Lines []int `json:"lines,omitempty"`
	Whole bool  `json:"whole,omitempty"` // as in [snapshot.Snapshot.Whole]
}

// A subject is what a turn would be about.
type subject struct {
	snapshot.Baseline
	deferred Deferred
	isNarrow bool // it leaves some change out
	// restIsQueuedOrLater says that the person expects as much: the rest is queued, or was typed after the key.
	restIsQueuedOrLater bool
}

func (s *step) subjectOf(live repair.Repaired, e Preflight) subject {
	all := s.Version.baseline(live)
	prompts := promptsOf(all)
	var again []patch.Span
	responseWasTakenOut := !s.Before.IsZero() && !s.Version.hasAnswer()
	if e.Again && responseWasTakenOut {
		again = s.Version.waitingIn(live.Document())
	}
	if len(again) > 0 {
		prompts = slices.DeleteFunc(prompts, func(prompt ipc.Line) bool { return !anyHas(again, linesOfPrompt(prompt).Start) })
	}
	if e.About != nil {
		if chosen := e.About(prompts); len(chosen) > 0 {
			return s.Version.narrow(all, chosen, false)
		}
	}
	if e.Role == AheadOfQueue && s.Queue.Len() > 0 && len(again) == 0 {
		return s.aheadOfQueue(subject{Baseline: all}, live)
	}
	return s.Version.narrow(all, again, true)
}

// waitingIn returns the version's unanswered lines as they now read: with what replaces
// them, and with what has been added beside them, unless that is below the last boundary.
func (v Version) waitingIn(live *patch.Document) (lines []patch.Span) {
	align := patch.Align(v.Doc(), live)
	for _, i := range v.Snapshot.Unanswered() {
		if j, kept := align.Line(i); kept {
			lines = append(lines, patch.Span{Start: j, End: j + 1})
		}
	}
	boundary, hasBoundary := lastBoundaryLine(live)
	for _, run := range align.Runs() {
		replaces := slices.ContainsFunc(v.Snapshot.Unanswered(), run.Old.Has)
		isBeside := v.isUnanswered(v.lineAbove(run.Old.Start)) || v.isUnanswered(run.Old.End)
		// With no boundary, nothing parts a line beside the prompt from the next question.
		extends := isBeside && hasBoundary
		if hasBoundary {
			run.New.End = min(run.New.End, boundary)
		}
		if run.New.End > run.New.Start && (replaces || extends) {
			lines = append(lines, run.New)
		}
	}
	return lines
}

// lineAbove returns the nearest line above that is not blank, or -1.
func (v Version) lineAbove(line int) int {
	above := line - 1
	for above >= 0 && isBlank(v.Doc().Line(above)) {
		above--
	}
	return above
}

// narrow returns the part of a baseline that lies in the chosen lines. It returns all
// of it if they cannot be parted from the rest, as when they are inside a new component.
// With allWaiting, the turn is about every unanswered line, and so about the deletion of any.
func (v Version) narrow(all snapshot.Baseline, chosen []patch.Span, allWaiting bool) subject {
	everything := subject{Baseline: all}
	if len(chosen) == 0 {
		return everything
	}
	live := all.Draft.Document()
	isChosen := func(line int) bool { return anyHas(chosen, line) }
	if slices.ContainsFunc(promptsOf(all), func(p ipc.Line) bool { return isChosen(p.Line-1) && sharesItsLine(live, p) }) {
		return everything // the response's line would be there twice, with the reply and without
	}
	// A chosen line stands in for an unanswered one in its place, which is an earlier wording of it.
	drops := func(line int, besideNew bool) bool { return (besideNew || allWaiting) && v.isUnanswered(line) }
	part, ok := v.partOf(all, isChosen, drops, allWaiting)
	if !ok {
		return everything
	}
	leavesNothing := len(part.deferred.Lines) == 0 && !part.deferred.Whole && readsTheSame(part.Draft.Document(), live)
	if leavesNothing {
		return everything
	}
	return part
}

// partOf returns the part of a baseline that [graft] takes with these tests. It is false if that cannot be parted from the rest.
func (v Version) partOf(all snapshot.Baseline, isChosen func(int) bool, drops func(int, bool) bool, allWaiting bool) (subject, bool) {
	live := all.Draft.Document()
	edits, ok := graft(v.Doc(), live, isChosen, drops)
	if !ok {
		return subject{}, false
	}

	deferred := Deferred{Whole: v.Snapshot.Whole()}
	align := patch.Align(v.Doc(), live)
	for _, i := range v.Snapshot.Unanswered() {
		isInTurn := allWaiting // for a line that has been deleted
		if j, kept := align.Line(i); kept {
			isInTurn = isChosen(j)
		}
		if !isInTurn {
			deferred.Lines = append(deferred.Lines, i)
		}
	}
	deferred.Lines = patch.Shift(deferred.Lines, edits)
	part := v.baselineLess(v.Doc().Apply(edits), deferred)
	asksTheSame := slices.Equal(unansweredWords(part.Draft, nil), unansweredWords(all.Draft, isChosen))
	return subject{Baseline: part, deferred: deferred, isNarrow: true}, asksTheSame
}

// baselineLess compares a draft with the version as if what the draft defers had been answered.
func (v Version) baselineLess(draft *patch.Document, deferred Deferred) snapshot.Baseline {
	waiting := v.Snapshot.Unanswered()
	if len(deferred.Lines) > 0 {
		align := patch.Align(v.Doc(), draft)
		waiting = slices.DeleteFunc(slices.Clone(waiting), func(i int) bool {
			j, kept := align.Line(i)
			return kept && slices.Contains(deferred.Lines, j)
		})
	}
	seen := snapshot.Restore(v.Doc(), waiting, v.Snapshot.Whole() && !deferred.Whole)
	return seen.Baseline(asRepaired(draft), v.Asked)
}

// withDeferredWaiting returns a draft as a snapshot, in which what it deferred is unanswered again.
func (v Version) withDeferredWaiting() Version {
	waiting := v.Snapshot.Unanswer(v.Deferred.Lines)
	v.Snapshot = snapshot.Restore(v.Doc(), waiting.Unanswered(), waiting.Whole() || v.Deferred.Whole)
	v.Deferred = Deferred{}
	return v
}

// readsTheSame reports whether two texts differ only in comments, blank lines and format.
func readsTheSame(a, b *patch.Document) bool {
	return !slices.ContainsFunc(patch.Align(a.Visible(), b.Visible()).Runs(), func(run patch.Run) bool { return !run.Format })
}

// unansweredWords lists a snapshot's unanswered lines, or those of them that pass a test.
func unansweredWords(s snapshot.Snapshot, passes func(line int) bool) (words []string) {
	for _, i := range s.Unanswered() {
		if passes == nil || passes(i) {
			words = append(words, s.Document().Visible().Words(i))
		}
	}
	return words
}
