package turn

import (
	"crypto/sha256"

	"docsync/patch"
)

// A Mark narrows the search for the state that a text belongs to, so that the text need not be compared with every state.
type Mark struct {
	boundary, session string
	content           [sha256.Size]byte // only of a text that has neither
}

func markOf(doc *patch.Document, session string) Mark {
	m := Mark{boundary: doc.ID(), session: session}
	if m == (Mark{}) {
		m.content = sha256.Sum256([]byte(doc.Text()))
	}
	return m
}

// MarksOf returns the marks of which a state must have one, if it [State.Owns] the text.
func MarksOf(doc *patch.Document) []Mark {
	session := sessionOf(doc)
	if session == "" || doc.ID() == "" {
		return []Mark{markOf(doc, session)}
	}
	return []Mark{markOf(doc, session), markOf(doc, "")} // the session may have been added since
}

// Marks returns the state's own.
func (s State) Marks() (marks []Mark) {
	for _, possible := range s.withAndWithoutPendingWrite() {
		marks = append(marks, markOf(possible.Known, sessionOf(possible.Known)))
	}
	return marks
}

// Owns reports whether a text under another name is this document as it was last
// known, or an edit of that. A write that was in flight may have landed in it.
func (s State) Owns(doc *patch.Document) bool {
	for _, possible := range s.withAndWithoutPendingWrite() {
		if !possible.isContinuedBy(doc) || sessionsDiffer(possible.Known, doc) {
			continue
		}
		// A copy that has taken a turn shows that by its boundary, if it has one.
		if doc.ID() != "" || !diffTurns(possible.Known, doc).gainedAny() {
			return true
		}
	}
	return false
}

// IsForeign reports whether a text is known not to be this conversation: it has another session, or none
// and no other sign of it. Without a session there is no telling, and a blank text may be half a save.
func (s State) IsForeign(doc *patch.Document) bool {
	if s.SessionID() == "" || isBlank(doc.Text()) {
		return false
	}
	return sessionsDiffer(s.Known, doc) || !s.Is(doc)
}

// SessionID returns the name that the last known text gives its conversation, or "".
func (s State) SessionID() string {
	if s.Known == nil {
		return ""
	}
	return sessionOf(s.Known)
}

func (s State) withAndWithoutPendingWrite() (states []State) {
	if s.Known != nil {
		states = append(states, s)
	}
	if s.WriteInFlight() && s.Pending.Next.Known != nil {
		states = append(states, State{Ledger: s.Pending.Next})
	}
	return states
}
