package turn

import (
	"cmp"
	"maps"
	"slices"

	"docsync/repair"
)

// Enqueue queues what is new and in no turn or entry, and has a paused queue go on. It writes
// nothing, so it need not wait for a stream, a save or a commit.
//
// New prompts that have a queued one between them become an entry each. The last of those gets the ID.
type Enqueue struct {
	Queued
	// Pin, if set, names the only text that is taken.
	Pin *int
	// Repeats says that an earlier try has queued this ID. What has been typed below it since is not this request's.
	Repeats bool
}

func (e Enqueue) apply(s *step) verdict {
	if v := s.awaitQueueable(); v.stops() {
		return v
	}
	live := s.withoutDuplicates()
	text, v := s.textAtKey(live, e.Pin)
	if v.stops() {
		return v
	}
	s.reviewQueue(live)
	s.resumeQueue(e.Queued)
	s.fx.Accepted = true

	list, lacking := s.claimed(text)
	laterKeyCameFirst := len(lacking) > 0 || s.seen().hasLaterTyping(text.Document(), live.Document())
	if laterKeyCameFirst {
		return goOn // That request has taken all that this one would.
	}
	groups := s.groupsOfNew(list, text)
	if e.Repeats {
		maps.DeleteFunc(groups, func(ahead int, _ []int) bool { return ahead > s.Queue.Index(e.ID) })
	}
	for n, ahead := range slices.Backward(slices.Sorted(maps.Keys(groups))) {
		entry := e.Queued
		if e.Repeats || n < len(groups)-1 {
			entry.ID = s.NewID() + s.NewID()
		}
		for _, i := range groups[ahead] {
			list[i].entry = entry.ID
		}
		s.Queue.Entries = slices.Insert(slices.Clone(s.Queue.Entries), ahead, entry)
		s.log("queued", map[string]any{"turn": entry.ID})
	}
	if len(groups) > 0 {
		s.storeQueue(list)
	}
	return goOn
}

// awaitQueueable goes on once the live text can be compared with what the agent has seen.
func (s *step) awaitQueueable() verdict {
	if v := s.settle(); v.stops() {
		return v
	}
	if v := s.requireText(); v.stops() {
		return v
	}
	snapshotMustStay := s.Committing || s.Turn.Active() || s.writeWaits()
	if !snapshotMustStay {
		return s.locate()
	}
	if s.placeOf(s.Live.Doc) != current {
		return hold(errCheckedOut())
	}
	return goOn
}

// resumeQueue ends a pause. An agent or a model that the request names replaces the entries' own, which may be what failed.
func (s *step) resumeQueue(by Queued) {
	if s.Queue.Paused == "" {
		return
	}
	s.Queue.Paused, s.Queue.Entries = "", slices.Clone(s.Queue.Entries)
	for n := range s.Queue.Entries {
		entry := &s.Queue.Entries[n]
		if by.Agent != "" && by.Agent != entry.Agent {
			entry.Agent, entry.Model = by.Agent, ""
		}
		entry.Model = cmp.Or(by.Model, entry.Model)
	}
	s.log("queue_resumed", nil)
}

// groupsOfNew divides the lines that are in no turn or entry by how many entries are to go ahead of them.
// It gives their indexes in the list. Changes that are no prompts go with the first group.
func (s *step) groupsOfNew(list unsent, text repair.Repaired) map[int][]int {
	ends := s.Queue.promptEnds(list)
	groups := map[int][]int{}
	var others []int
	for _, together := range list.runsOfNew() {
		last := list[together[0] : together[len(together)-1]+1].lastPrompt()
		if last < 0 {
			others = append(others, together...)
			continue
		}
		ahead := slices.IndexFunc(ends, func(end int) bool { return end > last })
		if ahead < 0 {
			ahead = len(ends)
		}
		groups[ahead] = append(groups[ahead], together...)
	}
	if len(groups) > 0 {
		first := slices.Min(slices.Collect(maps.Keys(groups)))
		groups[first] = append(groups[first], others...)
	} else if s.seen().startsATurn(list.where(unsentLine.isNew), text) {
		groups[len(ends)] = others
	}
	return groups
}

// promptEnds returns the last line of each entry's prompts, or -1 for an entry that has none.
func (q Queue) promptEnds(list unsent) (ends []int) {
	for _, entry := range q.Entries {
		ends = append(ends, list.of(entry.ID).lastPrompt())
	}
	return ends
}

// isNew reports whether a line is in no turn or entry.
func (l unsentLine) isNew() bool { return l.entry == "" && !l.inTurn }

// runsOfNew lists the indexes of such lines, grouped as they stand together.
func (u unsent) runsOfNew() (runs [][]int) {
	for i, l := range u {
		if !l.isNew() {
			continue
		}
		if !l.joined || !u[i-1].isNew() {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], i)
	}
	return runs
}

// startsATurn reports whether some changes would do so by themselves, which a comment does not.
func (v Version) startsATurn(changes unsent, text repair.Repaired) bool {
	if len(changes) == 0 {
		return false
	}
	takes, drops := changes.selector()
	edits, ok := graft(v.Doc(), text.Document(), takes, drops)
	return ok && v.Snapshot.Answered().Baseline(asRepaired(v.Doc().Apply(edits)), v.Asked).Changed
}

// Awaited returns what a request that has given [Enqueue] this ID waits for: its own entry,
// else the last one, else the active turn. It is "" if there is none of them.
func (s State) Awaited(id string) string {
	switch {
	case s.Queue.Index(id) >= 0:
		return id
	case s.Queue.Len() > 0:
		return s.Queue.Entries[s.Queue.Len()-1].ID
	case s.Turn.Active():
		return s.Turn.ID
	}
	return ""
}
