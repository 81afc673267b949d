package turn

import (
	"cmp"

	"docsync/patch"
)

// awaitWritable holds a write until the live text has seen the last one and is repaired.
func (s *step) awaitWritable() verdict {
	if v := s.awaitText(); v.stops() {
		return v
	}
	switch s.placeOf(s.Live.Doc) {
	case fellBack:
		if s.fellBackUnsaved() {
			return s.restore("")
		}
		if s.turnsBranchWasLeft() {
			return hold(s.whyFellBack())
		}
		return hold(Held("Bring the newer text back (redo, `git stash pop`), or let `docsync recover FILE` do so; `docsync cancel FILE` gives up.",
			"what docsync wrote last is missing from the text"))
	case elsewhere:
		return hold(errCheckedOut())
	}
	_, v := s.repairFirst()
	return v
}

// write records the intent to write, and asks for the edits. If the file
// exists and needs none, the write lands at once and the step goes on.
func (s *step) write(edits []patch.Edit, result *patch.Document, p Pending) verdict {
	p.Next.Known = result
	if len(edits) == 0 && s.Live.Doc != nil {
		s.land(p)
		return goOn
	}
	if s.Live.Busy != nil {
		return hold(s.Live.Busy)
	}
	p.ID, p.From = s.NewID(), s.Live.Doc
	p.Editor, p.Last = s.Live.Editor, s.Live.Last
	p.Next.Unsaved = ""
	if s.Live.hasEditor() {
		p.Next.Unsaved = s.Live.File
	}
	s.Pending = p
	w := &Write{ID: p.ID, Edits: edits, Result: result}
	if s.Turn.Phase == Captured {
		w.Turn = s.Turn.ID
	}
	return writeFirst(w)
}

// land takes the ledger of a write that is now in the live text.
func (s *step) land(p Pending) {
	before := s.Latest().Doc()
	s.Ledger, s.Pending = p.Next, Pending{}
	s.Wrote = cmp.Or(p.ID, s.Wrote)
	s.fx.Log = append(s.fx.Log, p.Log...)
	s.noteApplied(p.Job)
	latest := s.Latest()
	if latest.Doc() == before {
		return
	}
	kept := Kept{Version: latest, Partial: s.Draft.hasAnswer()}
	if latest.Doc().ID() != before.ID() {
		kept.Parent = before.ID()
	}
	s.keep(kept)
}
