package turn

import "docsync/ipc"

// A write to an editor is safe only once the file holds it. Until then the editor
// may be closed or reloaded, and the rules here tell that from the person's undo.

// PhaseEditor marks the holds that are part of every write to an editor.
const PhaseEditor = "editor"

func errAwaitingEditor(hint, message string) *ipc.Error {
	e := Held(hint+" `docsync recover FILE --force-disk` gives up on it.", message)
	e.Phase = PhaseEditor
	return e
}

// noticeSave sees that the file holds the last write, as when the person saves in the middle of a stream.
func (s *step) noticeSave() {
	if s.EditorOwesSave() && s.Live.OnDisk && sameText(s.Live.Doc, s.Known) {
		s.Unsaved = ""
	}
}

// awaitSave holds until the file has what was written to an editor.
func (s *step) awaitSave() verdict {
	if !s.EditorOwesSave() {
		return goOn
	}
	if IsHeld(s.Live.Err) {
		return hold(s.Live.Err)
	}
	hasFallenBack := s.Live.isSound() && s.placeOf(s.Live.Doc) == fellBack
	if hasFallenBack && s.fellBackUnsaved() {
		return s.restore("")
	}
	// The person may have typed on since the save, so that the buffer differs from the file again.
	savedSinceWrite := s.Live.Saved && !s.fileIsAsBeforeWrite()
	isSaved := s.Live.OnDisk || savedSinceWrite
	if s.Live.hasEditor() && !isSaved {
		v := hold(errAwaitingEditor("Save the document in the editor.", "the editor has not saved the new text yet"))
		v.save = true
		return v
	}
	s.Unsaved = ""
	return goOn
}

// fileIsAsBeforeWrite reports whether the file has not changed since a write went to an editor.
func (s *step) fileIsAsBeforeWrite() bool { return s.EditorOwesSave() && s.Unsaved == s.Live.File }

// undoneInEditor reports whether the person took the last write out by hand, in
// an attached editor: the buffer had it, and has not been loaded since.
func (s *step) undoneInEditor() bool {
	if !s.Live.hasEditor() {
		return false
	}
	if s.Live.Last != "" && s.Live.Last == s.Wrote {
		return true
	}
	return s.Live.Loaded != nil && s.placeOf(s.Live.Loaded) == current
}

// fellBackUnsaved reports whether a text has fallen back because an editor never
// saved the write, and not by an undo, or by git putting HEAD's version there.
func (s *step) fellBackUnsaved() bool {
	if !s.EditorOwesSave() || s.undoneInEditor() {
		return false
	}
	return s.fileIsAsBeforeWrite() || !s.liveIsHead()
}

// editorDiscardedWrite reports whether an editor took a write and then let it go, by
// reloading or leaving. It needs no boundary, so it also serves for a patch, which has none.
func (s *step) editorDiscardedWrite() bool {
	live := s.Live
	isTheOldFile := live.Doc != nil && live.OnDisk && s.fileIsAsBeforeWrite()
	if !isTheOldFile || sameText(live.Doc, s.Known) {
		return false
	}
	return !live.hasEditor() || sameText(live.Loaded, live.Doc)
}
