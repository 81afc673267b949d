package live

import (
	"time"

	"docsync/internal/errcode"
	"docsync/internal/turn"
	"docsync/ipc"
	"docsync/patch"
)

// failedWritePause is how long writes are held after the disk has refused one.
const failedWritePause = time.Second / 2

// Read returns the live text now, and what became of the write with that id. If
// another program has changed the file under an editor, it also takes the merge one step on.
//
// Before that it calls unsettled, under the file's lock. If that reports true, the file may be halfway
// through the other program's operation. The change is then left out, and the buffer is the live text.
func (f *File) Read(pending string, unsettled func() bool) turn.Live {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.readDisk()
	f.dropDeadOwner()
	live := turn.Live{
		Encoding: f.disk.encoding,
		File:     f.disk.hash(),
		Err:      ipc.AsError(f.disk.err),
		Write:    f.outcomeOf(pending),
	}
	if owner := f.owner(); owner != nil {
		f.fillFromBuffer(&live, owner, unsettled)
	} else {
		f.fillFromDisk(&live)
	}
	return live
}

// Peek is Read for a caller that takes no step. It merges nothing, and has no
// text to give while a change to the file has yet to reach the editor.
func (f *File) Peek() turn.Live {
	changedUnderBuffer := false
	live := f.Read("", func() bool {
		changedUnderBuffer = true
		return true
	})
	if changedUnderBuffer && !live.OnDisk {
		live.Doc = nil
	}
	return live
}

// Sight returns the file and the owner's buffer as they are, even while the two have yet to be merged.
func (f *File) Sight() turn.Sighting {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.readDisk()
	sighting := turn.Sighting{File: f.disk.doc}
	if owner := f.owner(); owner != nil && owner.trusted() {
		sighting.Buffer, sighting.Typed = owner.document(), owner.typedLines()
	}
	return sighting
}

func (f *File) fillFromDisk(live *turn.Live) {
	live.Doc, live.OnDisk = f.disk.doc, true
	if f.formerOwner != nil && f.matchesDisk(f.formerOwner.document()) {
		live.Typed = f.formerOwner.typedLines()
	}
	if w := f.lastWrite; w.diskErr != nil && time.Since(w.began) < failedWritePause {
		live.Busy = turn.Held("Remove the cause; docsync then writes it by itself.", "the file cannot be written: "+w.diskErr.Error())
	}
}

func (f *File) fillFromBuffer(live *turn.Live, e *editor, unsettled func() bool) {
	live.Editor = e.ID
	if !e.trusted() {
		live.Err = turn.Held("Wake or restart the editor. `docsync recover FILE --force-disk` gives up on it.", "the editor that has this document is reconnecting")
		return
	}
	buffer := e.document()
	live.Last = e.lastPatch
	live.Saved = e.savedSincePatch
	live.Loaded = e.beforeTyping
	live.Typed = e.typedLines()
	live.Pins = e.pinned()
	live.OnDisk = f.matchesDisk(buffer)
	if e.busy {
		live.Busy = heldByEditor("Finish what you are doing in the editor, or show the document again. `docsync recover FILE --force-disk` gives up on it.", "the editor is busy")
	}
	fileHasChanged := !f.matchesDisk(e.base)
	ignoreFile := fileHasChanged && unsettled()
	if fileHasChanged && !ignoreFile {
		// The other program may have put the file back and left since it was read.
		seen := f.disk.doc
		f.readDisk()
		if f.disk.doc != seen {
			live.Err = turn.Held("It goes on in a moment.", "another program is changing the file")
			return
		}
	}
	if live.OnDisk && e.base != f.disk.doc && !ignoreFile {
		// Unless a save is reported, another program has written the same text as the buffer's.
		e.takeIn(f.disk.doc)
	}

	unreadable := live.Err != nil
	deleted := f.disk.doc == nil && e.base != nil
	if unreadable || deleted {
		return // live.Doc stays nil, as it would with no editor
	}
	if len(buffer.Text()) > patch.MaxDocument {
		live.Err = ipc.Errorf(errcode.TooLarge, "Move old turns or pasted logs to another file.", "the document is larger than 16 MiB")
		return
	}
	changedUnderBuffer := f.disk.doc != nil && !f.matchesDisk(e.base)
	mayYetReload := e.merge.refreshing && !live.OnDisk
	if !ignoreFile && (changedUnderBuffer || mayYetReload) {
		live.Err = f.advanceMerge(e)
		return
	}
	live.Doc = buffer
}

// heldByEditor is a wait for something that a connected editor has to do.
func heldByEditor(hint, message string) *ipc.Error {
	held := turn.Held(hint, message)
	held.Phase = turn.PhaseEditor
	return held
}
