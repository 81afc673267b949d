package live

import (
	"slices"

	"docsync/internal/turn"
	"docsync/patch"
)

// A pin costs some work at each patch, so one that no request comes for does not stay for good.
const (
	mostPins       = 8
	mostPinPatches = 1000
)

// A pin is a buffer as it was at the run key. It goes with its mirror, and so at the next "editor/open", unless that is a reload that docsync asked for.
type pin struct {
	turn.Pin
	patches int // how many have been carried over to it
}

// pin keeps the buffer as it is, if that is the one with this number.
func (e *editor) pin(seq int) {
	if !e.trusted() || seq != e.seq {
		return
	}
	e.pins = append(e.pins, pin{Pin: turn.Pin{Seq: seq, Text: e.document()}})
	e.pins = slices.Delete(e.pins, 0, max(0, len(e.pins)-mostPins))
}

// findPin returns the index of a pin with that number, or -1.
func (e *editor) findPin(seq int) int {
	return slices.IndexFunc(e.pins, func(p pin) bool { return p.Seq == seq })
}

// carryToPins gives the pins a patch that has landed in the buffer.
func (e *editor) carryToPins(from *patch.Document, edits []patch.Edit) {
	e.pins = slices.DeleteFunc(e.pins, func(p pin) bool { return p.patches >= mostPinPatches })
	for n, p := range e.pins {
		e.pins[n] = pin{Pin: p.After(from, edits), patches: p.patches + 1}
	}
}

// inheritPins keeps the pins across a reload that docsync has asked for, which may come just after the run key.
// The reload brings only the file's change, so it is carried over as a merge's patch would be.
func (e *editor) inheritPins(previous *editor) {
	if previous == nil || !previous.trustedOn(e.peer) || !previous.merge.refreshing {
		return
	}
	if previous.modified() || !sameLines(e.document(), previous.merge.refreshedFor) {
		return
	}
	// An editor may start its numbers again, and would then reach that of an old pin.
	e.pins = slices.DeleteFunc(slices.Clone(previous.pins), func(p pin) bool { return p.Seq > e.seq })
	if len(e.pins) > 0 {
		e.carryToPins(previous.document(), previous.document().Edits(e.document()))
	}
}

// pinned returns the pins for a step, which reads them without the lock.
func (e *editor) pinned() (pins []turn.Pin) {
	for _, p := range e.pins {
		pins = append(pins, p.Pin)
	}
	return pins
}

// PinFor returns the pin that a request with this number is to name. It pins the owner's
// buffer if that still has the number. It returns nil, which stands for the live text,
// if the request has no number or comes from a second editor, whose buffer is never read.
func (f *File) PinFor(seq *int) (pin *int, isLost bool) {
	if seq == nil {
		return nil, false
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	owner := f.owner()
	if owner == nil {
		return seq, true
	}
	if owner.findPin(*seq) >= 0 {
		return seq, false
	}
	if slices.ContainsFunc(f.editors[1:], func(second *editor) bool { return second.findPin(*seq) >= 0 }) {
		return nil, false
	}
	owner.pin(*seq)
	return seq, owner.findPin(*seq) < 0
}

// Unpin lets go of a pin that has been used. The key may have been pressed twice, so an equal one stays.
func (f *File) Unpin(seq *int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	owner := f.owner()
	if seq == nil || owner == nil {
		return
	}
	if n := owner.findPin(*seq); n >= 0 {
		owner.pins = slices.Delete(owner.pins, n, n+1)
	}
}
