package live

import (
	"cmp"
	"slices"

	"docsync/internal/turn"
	"docsync/ipc"
	"docsync/patch"
)

// Lost is the mirror of a modified buffer that docsync has lost touch with. Its JSON is a stored format.
type Lost struct {
	Editor string `json:"editor"`
	Window string `json:"window,omitempty"`
	Saved  string `json:"saved"` // the file's text that the buffer was an edit of
	Buffer string `json:"buffer"`
	Typed  []int  `json:"typed"` // the lines of the buffer that the person typed, in order
	// Exposure is the same for exposed saves in a row, each of which holds all that the one before did.
	Exposure string `json:"exposure,omitempty"`
	// Undone says that the buffer was saved, and that another program took the save back.
	Undone bool `json:"undone,omitempty"`
	// Hidden is the lines of Saved that a hook manager had put aside when the buffer was saved.
	Hidden []string `json:"hidden,omitempty"`
}

// Typing returns what was typed in the buffer since it was saved.
func (l Lost) Typing() turn.Typing {
	saved := patch.Parse(l.Saved)
	return turn.FindTyping(saved, saved.Reparse(l.Buffer), func(line int) bool {
		_, found := slices.BinarySearch(l.Typed, line)
		return found
	})
}

// A Keeper keeps lost buffers. Its methods run under the file's lock, so that no editor can
// come back before its buffer is kept. They must not call the file's methods.
type Keeper interface {
	// Keep takes a buffer that may have gone without the person having discarded it.
	Keep(Lost)
	// Discard forgets an editor's last buffer, since the editor still has it or has closed it.
	Discard(editor string)
	// Latest returns the last buffer that was lost in a window.
	Latest(window string) (lost Lost, found bool)
}

// SetKeeper must be called before any editor attaches. Without it nothing is kept.
func (f *File) SetKeeper(k Keeper) { f.keeper = k }

// keepBuffer is for a connected editor whose reports are about to end without an "editor/close".
func (f *File) keepBuffer(e *editor) {
	if f.keeper == nil || e.reconnecting() || !e.modified() {
		return
	}
	f.readDisk()
	if f.matchesDisk(e.document()) {
		return // it saved, and could not say so
	}
	f.keeper.Keep(e.lostSince(cmp.Or(e.base, patch.Parse(""))))
	e.kept = true
}

// lostSince returns the buffer as an edit of a saved text.
func (e *editor) lostSince(saved *patch.Document) Lost {
	lost := Lost{Editor: e.ID, Window: e.window, Saved: saved.Text(), Buffer: e.document().Text()}
	for line, typed := range e.typed {
		if typed {
			lost.Typed = append(lost.Typed, line)
		}
	}
	return lost
}

func (f *File) discardKept(e *editor) {
	if e.kept {
		f.keeper.Discard(e.ID)
	}
}

// noteReturn is for an editor that opens a buffer. If it has carried the buffer
// through a gap in its reports, whatever that lacks was taken out by the person.
func (f *File) noteReturn(e, previous *editor) {
	sameConnection := previous != nil && previous.peer == e.peer
	if sameConnection {
		return
	}
	// Only a buffer that has never been loaded again can name a patch.
	carriedOn := e.lastPatch != "" || e.modified()
	switch {
	case previous != nil && carriedOn:
		f.discardKept(previous)
	case previous != nil:
		f.keepBuffer(previous) // the end of its old connection may not have been noticed yet
	}
}

// recognizeBackup is for a modified buffer whose editor cannot say what it is an
// edit of. It may be the editor's own backup of a buffer that was lost, with part of
// an answer in it. Taken for an edit of today's file, it would undo the rest of that answer.
func (f *File) recognizeBackup(e, previous *editor, b ipc.Buffer) {
	mayBeBackup := b.Window != "" && b.Saved == nil && b.Last == ""
	if !mayBeBackup || f.keeper == nil || f.disk.doc == nil {
		return
	}
	var lost Lost
	var found bool
	if previous != nil && previous.backupOf != nil {
		lost, found = *previous.backupOf, true
	} else {
		lost, found = f.keeper.Latest(b.Window)
	}
	if !found {
		return
	}
	saved := f.disk.doc.Reparse(lost.Saved)
	if turn.IsBackupOf(e.document(), saved.Reparse(lost.Buffer), saved, f.disk.doc) {
		e.base, e.backupOf = saved, &lost
		e.inferTyped(lost.Typing().Around)
	}
}

// editsForBackup returns the edits that make a backup the file's text, with the backup's typing in it.
// A three-way merge would find the two parts of one answer in conflict.
func (f *File) editsForBackup(e *editor) []patch.Edit {
	buffer := e.document()
	edits, _ := turn.FindTyping(e.base, buffer, e.typedLines()).Into(f.disk.doc) // both texts are kept in any case
	return buffer.Edits(f.disk.doc.Apply(edits))
}

// KeepErased keeps lines that the person had saved and an agent's tool has removed, as it would a save that was undone.
func (f *File) KeepErased(erased turn.Erasure) {
	var cuts []patch.Edit
	for _, line := range erased.Lines {
		cuts = append(cuts, patch.Edit{Line: line, Delete: 1})
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.keeper != nil {
		f.keeper.Keep(Lost{Saved: erased.File.Apply(cuts).Text(), Buffer: erased.File.Text(), Typed: erased.Lines, Undone: true})
	}
}
