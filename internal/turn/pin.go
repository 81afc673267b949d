package turn

import (
	"slices"

	"docsync/internal/errcode"
	"docsync/ipc"
	"docsync/patch"
	"docsync/repair"
)

// A Pin is an editor's buffer as it was at the run key, plus what docsync has
// written since. So it differs from the live text only by what was typed after the key.
type Pin struct {
	Seq  int // the buffer's number at the key
	Text *patch.Document
}

// After returns the pin with a write of docsync's carried over to it. from is the text that the edits were made to.
func (p Pin) After(from *patch.Document, edits []patch.Edit) Pin {
	// An edit conflicts where it changes a line that was typed after the key. The pin lacks that line, so the edit is left out.
	carried, _ := patch.Rebase(from, edits, p.Text)
	p.Text = p.Text.Apply(carried)
	return p
}

// ErrStalePin refuses a request whose text is not known. Taking the live text for it could send half a sentence.
func ErrStalePin() *ipc.Error {
	return ipc.Errorf(errcode.StalePin, "Run the turn again.", "nothing was sent: the document has moved on since you pressed the key")
}

// pinned returns the text of the pin with that number, or nil.
func (l Live) pinned(seq int) *patch.Document {
	n := slices.IndexFunc(l.Pins, func(pin Pin) bool { return pin.Seq == seq })
	if n < 0 {
		return nil
	}
	return l.Pins[n].Text
}

// firstContactAtKey keeps what was typed after the key out of a document's first snapshot.
func (s *step) firstContactAtKey(seq *int) {
	if seq == nil || s.Stage() != StageUnseen {
		return
	}
	if pinned := s.Live.pinned(*seq); pinned != nil && pinned.Err() == nil {
		s.firstContactWith(pinned, s.Past.Head())
	}
}

// subjectAtKey returns what a turn would have been about, had it opened at the key.
func (s *step) subjectAtKey(live repair.Repaired, e Preflight) (subject, verdict) {
	text, v := s.textAtKey(live, e.Pin)
	if v.stops() {
		return subject{}, v
	}
	if s.Version.hasLaterTyping(text.Document(), live.Document()) {
		return subject{}, refuse(ErrStalePin())
	}
	about := s.subjectOf(text, e)
	if !about.isNarrow && text.Document() != live.Document() {
		about.isNarrow, about.restIsQueuedOrLater = true, true
	}
	return about, goOn
}

// textAtKey returns the pinned text, or the live text if seq is nil. The live text needs no more repair.
func (s *step) textAtKey(live repair.Repaired, seq *int) (repair.Repaired, verdict) {
	if seq == nil {
		return live, goOn
	}
	pinned := s.Live.pinned(*seq)
	switch {
	case pinned == nil:
		return live, refuse(ErrStalePin())
	case sameText(pinned, s.Live.Doc):
		return live, goOn
	case pinned.Err() != nil:
		return live, refuse(pinned.Err())
	case pinned.ID() != s.Live.Doc.ID():
		return live, refuse(ErrStalePin())
	}
	return asRepaired(pinned), goOn
}

// hasLaterTyping reports whether the version holds a line that was typed after the key.
// A turn on the pinned text would take that line out of the conversation again.
func (v Version) hasLaterTyping(pinned, live *patch.Document) bool {
	if pinned == live {
		return false
	}
	inPinned, inLive := patch.Align(v.Doc(), pinned), patch.Align(v.Doc(), live)
	for _, run := range inPinned.Runs() {
		for i := run.Old.Start; i < run.Old.End && !run.Format; i++ {
			if hasWords(v.Doc(), i) && inLive.Kept(i) {
				return true
			}
		}
	}
	return false
}
