package turn

import (
	"slices"

	"docsync/internal/errcode"
	"docsync/ipc"
	"docsync/patch"
	"docsync/repair"
)

// A QueueRole says what a [Preflight] does about the queue.
type QueueRole int

const (
	// TakesQueue opens on the queued prompts along with the rest. Their entries become part of its turn.
	TakesQueue QueueRole = iota
	// AheadOfQueue leaves out the queued prompts, and whatever has been typed below the first.
	AheadOfQueue
	// FromQueue opens the first entry if that has the preflight's ID, and otherwise nothing.
	FromQueue
)

// openEntry is the end of a preflight [FromQueue]. list is from [step.reviewQueue].
func (s *step) openEntry(e Preflight, live repair.Repaired, list unsent) {
	s.fx.Change, s.fx.Accepted = &ipc.Change{NoChanges: true}, true
	if !s.Queue.GoesOn() || s.Queue.Index(e.ID) != 0 {
		return
	}
	own := list.of(e.ID)
	about, ok := s.Version.subjectOfLines(own, live)
	if ok && e.About != nil && len(e.About(promptsOf(about.Baseline))) > 0 {
		about, ok = s.Version.subjectOfLines(own.where(func(l unsentLine) bool { return l.prompt }), live)
	}
	if !ok || !about.Changed {
		// A turn on everything, as for any other choice that fails, would send what was typed after the key.
		s.withdraw(e.ID, errUnqueued("it cannot be parted from the text around it"))
		s.storeQueue(list)
		return
	}
	s.fx.Change = s.describe(about.Baseline)
	s.openTurn(e, about)
	s.takeFromQueue(list, live)
}

// subjectOfLines returns a turn on just these lines. It is false if they cannot be parted
// from the rest, or if an equal line of a draft above them would get their mark, and perhaps their answer.
func (v Version) subjectOfLines(lines unsent, live repair.Repaired) (subject, bool) {
	takes, drops := lines.selector()
	about, ok := v.partOf(v.baseline(live), takes, drops, false)
	about.restIsQueuedOrLater = true
	if !ok {
		return about, false
	}
	align := patch.Align(about.Draft.Document(), live.Document())
	isTakenForAnother := func(line int) bool {
		at, kept := align.Line(line)
		return kept && !takes(at)
	}
	return about, !slices.ContainsFunc(about.Draft.Unanswered(), isTakenForAnother)
}

// aheadOfQueue narrows a turn that is about everything. It leaves it as it is if the queue cannot be parted from the rest.
func (s *step) aheadOfQueue(everything subject, text repair.Repaired) subject {
	list, _ := s.claimed(text)
	first := slices.IndexFunc(list, func(l unsentLine) bool { return l.prompt && l.entry != "" })
	left := list.where(func(l unsentLine) bool {
		isTypedBelow := l.prompt && first >= 0 && l.line > list[first].line
		return l.entry != "" || isTypedBelow
	})
	isLeft, _ := left.selector()
	// The list may count the lines of an open turn's draft, so a deleted line is known by its words.
	drops := func(line int, _ bool) bool {
		return !slices.ContainsFunc(left, func(l unsentLine) bool { return l.deleted && l.words == s.Version.Doc().Words(line) })
	}
	part, ok := s.Version.partOf(everything.Baseline, func(line int) bool { return !isLeft(line) }, drops, true)
	if !ok {
		return everything
	}
	part.restIsQueuedOrLater = true
	return part
}

// takeFromQueue ends the entries that a turn which has just opened is about. before is what was unsent until then.
func (s *step) takeFromQueue(before unsent, live repair.Repaired) {
	if s.Queue.Len() == 0 {
		return
	}
	list := s.unsentIn(live)
	list.inherit(before)
	for _, entry := range s.Queue.Entries {
		own := list.of(entry.ID)
		isInTurn := len(own) == 0 || slices.ContainsFunc(own, func(l unsentLine) bool { return l.inTurn })
		switch {
		case entry.ID == s.Turn.ID:
			s.removeEntry(entry.ID)
		case isInTurn:
			s.removeEntry(entry.ID)
			why := ipc.Errorf(errcode.Cancelled, "See that turn.", "its prompt was sent with turn %s", s.Turn.ID)
			s.fx.Turns = append(s.fx.Turns, Turn{ID: entry.ID, Phase: Abandoned, Cut: why, SentWith: s.Turn.ID})
		}
	}
	s.storeQueue(list)
}

// inherit gives each line the entry that it has in another list, which was made of the same text.
func (u unsent) inherit(before unsent) {
	ofAdded, ofDeleted := map[int]string{}, map[string]string{}
	for _, l := range before {
		if l.deleted {
			ofDeleted[l.words] = l.entry
		} else {
			ofAdded[l.line] = l.entry
		}
	}
	for n, l := range u {
		if l.deleted {
			u[n].entry = ofDeleted[l.words]
		} else {
			u[n].entry = ofAdded[l.line]
		}
	}
}
