package turn

import (
	"slices"
	"strings"

	"docsync/internal/errcode"
	"docsync/ipc"
	"docsync/repair"
)

// A Queue is the prompts that wait for turns of their own. Its slices are never changed in place.
//
// Every step keeps these invariants, which [State.Check] verifies:
//
//  1. A queue with no entries is the zero Queue. One with entries needs a snapshot.
//  2. Each entry has its own id, which is not the latest turn's, and at least one passage.
//
// Entries are in the order in which their prompts stand in the document, since an answer goes below all
// that its agent has seen. An entry leaves by becoming the turn with its id, or else leaves a Turn under
// that id which says what became of it.
type Queue struct {
	Entries []Queued `json:"entries,omitempty"`
	// Passages is all that was unsent when the queue last changed.
	Passages []passage `json:"passages,omitempty"`
	// Paused is why no entry opens before the next run. It is "" while the queue goes on by itself.
	Paused string `json:"paused,omitempty"`
}

// Queued is an entry of the queue, with what its run asked for.
type Queued struct {
	ID    string `json:"id"`
	Agent string `json:"agent,omitempty"`
	Model string `json:"model,omitempty"`
	Fresh bool   `json:"fresh,omitempty"`
}

// Unqueued is the code of the warning that a queued prompt was not sent, and is a draft again.
const Unqueued = "unqueued"

// DaemonRestarted is why a new daemon pauses the queue: it lacks the environments of those who queued.
const DaemonRestarted = "the daemon has stopped since the prompt was queued"

// WasUnqueued reports whether this is the record of an entry that became a draft again.
func (t Turn) WasUnqueued() bool { return t.Cut != nil && t.Cut.Code == Unqueued }

// Len counts the entries.
func (q Queue) Len() int { return len(q.Entries) }

// Index returns how many entries are ahead of one, or -1 if it is not queued.
func (q Queue) Index(id string) int {
	return slices.IndexFunc(q.Entries, func(e Queued) bool { return e.ID == id })
}

// hasLine reports whether an entry has a line with this [lineKey].
func (q Queue) hasLine(key string) bool {
	isIt := func(words string) bool { return strings.Join(strings.Fields(words), " ") == key }
	return slices.ContainsFunc(q.Passages, func(p passage) bool { return q.Index(p.Owner) >= 0 && slices.ContainsFunc(p.Keys, isIt) })
}

// GoesOn reports whether an entry is to open as soon as it can.
func (q Queue) GoesOn() bool { return q.Len() > 0 && q.Paused == "" }

// ErrQueuePaused is what those who wait for an entry of a paused queue are told.
func ErrQueuePaused(entry, why string) *ipc.Error {
	held := Held("`docsync run FILE` goes on with it. To take a prompt out of the queue, edit or delete it.", "the queue is paused: "+why)
	held.Turn = entry
	return held
}

func (q Queue) invariants(s State) []invariant {
	isEmpty := q.Len() == 0
	ownIDs, havePassages := true, true
	for n, entry := range q.Entries {
		ownIDs = ownIDs && q.Index(entry.ID) == n && entry.ID != s.Turn.ID
		havePassages = havePassages && slices.ContainsFunc(q.Passages, func(p passage) bool { return p.Owner == entry.ID })
	}
	return []invariant{
		{"an empty queue holds nothing else", !isEmpty || len(q.Passages) == 0 && q.Paused == ""},
		{"a queue needs a snapshot", isEmpty || !s.Version.IsZero()},
		{"each queued entry has its own id", ownIDs},
		{"each queued entry has text", havePassages},
	}
}

// PauseQueue keeps every entry from opening until the next run.
type PauseQueue struct{ Why string }

func (e PauseQueue) apply(s *step) verdict {
	s.pauseQueue(e.Why)
	return goOn
}

func (s *step) pauseQueue(why string) {
	if s.Queue.GoesOn() {
		s.Queue.Paused = why
		s.log("queue_paused", map[string]any{"reason": why})
	}
}

// Unqueue takes an entry out of the queue, if it is there. Its text stays, as a draft.
type Unqueue struct{ ID string }

func (e Unqueue) apply(s *step) verdict {
	if s.Queue.Index(e.ID) >= 0 {
		s.withdraw(e.ID, ipc.Errorf(errcode.Cancelled, "It is still in the document: run the turn again to send it.", "the prompt was taken out of the queue"))
		s.fx.Accepted = true
	}
	return goOn
}

// withdraw ends an entry that has not been sent.
func (s *step) withdraw(id string, why *ipc.Error) {
	s.removeEntry(id)
	s.fx.Turns = append(s.fx.Turns, Turn{ID: id, Phase: Abandoned, Cut: why})
	s.log("unqueued", map[string]any{"turn": id, "reason": why.Message})
}

func (s *step) removeEntry(id string) {
	s.Queue.Entries = slices.DeleteFunc(slices.Clone(s.Queue.Entries), func(e Queued) bool { return e.ID == id })
	if s.Queue.Len() == 0 {
		s.Queue = Queue{}
	}
}

// dropQueue ends every entry, since the conversation that they belong to has ended.
func (s *step) dropQueue() {
	for _, entry := range s.Queue.Entries {
		s.withdraw(entry.ID, ipc.Errorf(errcode.Cancelled, "Look at the document, and ask again if that is still wanted.",
			"the document changed to another version while the prompt was queued"))
	}
}

func errUnqueued(why string) *ipc.Error {
	return ipc.Errorf(Unqueued, "Run the turn again to send it.", "a queued prompt was not sent, and is a draft again: %s", why)
}

// claimed lists what is unsent in a text, with each line's entry. edited has the entries whose prompts the text has changed or lost.
func (s State) claimed(text repair.Repaired) (list unsent, edited []string) {
	list = s.unsentIn(text)
	passages := s.Queue.Passages
	if turnIsAnswered := s.Turn.Cut == nil && s.Draft.IsZero() && s.Version.hasAnswer(); turnIsAnswered {
		// Its lines have left the list, and must not be matched with an equal prompt that is queued.
		passages = slices.DeleteFunc(slices.Clone(passages), func(p passage) bool { return p.Owner != "" && p.Owner == s.Turn.ID })
	}
	for n, place := range list.find(passages) {
		p := passages[n]
		if s.Queue.Index(p.Owner) < 0 {
			continue
		}
		if p.Prompt && place.Len() <= 0 {
			edited = append(edited, p.Owner)
		}
		for i := place.Start; i < place.End; i++ {
			list[i].entry = p.Owner
		}
	}
	// A change beside the prompts that has been edited again is only left out, unless it is all that its entry has.
	for _, entry := range s.Queue.Entries {
		if len(list.of(entry.ID)) == 0 {
			edited = append(edited, entry.ID)
		}
	}
	return list, edited
}

// reviewQueue makes drafts again of the queued prompts that have been edited. It returns what is
// unsent, with each line's entry, or nil if nothing was queued.
func (s *step) reviewQueue(live repair.Repaired) unsent {
	if s.Queue.Len() == 0 {
		return nil
	}
	list, edited := s.claimed(live)
	for _, entry := range s.Queue.Entries {
		if slices.Contains(edited, entry.ID) {
			s.withdraw(entry.ID, errUnqueued("it was edited while it waited"))
		}
	}
	if len(edited) > 0 {
		s.storeQueue(list)
	}
	return list
}

// noticeEditsToQueue reviews the queue between two turns' openings, so that the person hears of an edit at once.
func (s *step) noticeEditsToQueue() {
	if s.Queue.Len() == 0 {
		return
	}
	mayBeHalfASave := s.Live.Busy != nil || isBlank(s.Live.Doc.Text())
	if !mayBeHalfASave && s.placeOf(s.Live.Doc) == current {
		s.reviewQueue(s.withoutDuplicates())
	}
}

// storeQueue notes where the entries stand among all that is unsent. Lines whose entry has left become drafts, in the list too.
func (s *step) storeQueue(list unsent) {
	for n, l := range list {
		if s.Queue.Index(l.entry) < 0 {
			list[n].entry = ""
		}
	}
	if s.Queue.Len() > 0 {
		s.Queue.Passages = list.passages(s.Turn.ID)
	}
}
