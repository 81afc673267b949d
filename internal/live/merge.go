package live

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"

	"docsync/internal/turn"
	"docsync/ipc"
	"docsync/patch"
)

// A merge brings a change that another program made to the file into a buffer.
// It has up to three steps, and a turn waits until the buffer holds the change:
//
//  1. Refresh. The editor is flushed, since the change may be its own save, not
//     yet reported. If its buffer is unmodified it reloads, and that is all.
//  2. Patch. A modified buffer is sent the file's change.
//  3. Save. The editor overwrites the file with the two together.
type merge struct {
	refreshing   bool            // a flush, and perhaps a reload, is under way
	refreshedFor *patch.Document // the file's text when the last refresh began

	patchID     string          // the last patch that was sent for a merge
	patchedFrom *patch.Document // the file's text that this patch brings in
}

// landedUnreported reports whether the merge's patch was applied without docsync hearing
// of it: the editor names it as its last patch, but the buffer's base never moved.
func (m merge) landedUnreported(lastPatch string, base *patch.Document) bool {
	return m.patchID != "" && m.patchID == lastPatch && !sameLines(m.patchedFrom, base)
}

// advanceMerge takes the next step of a merge, and returns what to wait for.
func (f *File) advanceMerge(e *editor) *ipc.Error {
	waiting := heldByEditor("Wake the editor, or reload the file in it.", "the file has changed under the editor, which has not taken that in yet")
	if e.merge.refreshing || f.patchInFlight() {
		return waiting
	}
	if e.merge.refreshedFor != f.disk.doc {
		f.refresh(e, reloadIfUnmodified)
		return waiting
	}
	f.rewind(e)
	edits, ok := f.mergeEdits(e)
	switch {
	case !ok:
		return turn.Held("In the editor, either save over the file or reload it.", "another program changed the file in lines that are also changed, unsaved, in the editor")
	case len(edits) == 0:
		f.finishMerge(e, f.disk.doc)
		f.announce()
	case !e.busy:
		f.sendMergePatch(e, edits)
	}
	return waiting
}

// mergeEdits returns the edits that bring the file's change into a buffer, unless the two are in conflict.
func (f *File) mergeEdits(e *editor) (edits []patch.Edit, ok bool) {
	if e.backupOf != nil {
		return f.editsForBackup(e), true
	}
	return threeWay(cmp.Or(e.base, patch.Parse("")), e.document(), f.disk.doc)
}

// A reloadRule says when a refresh asks the editor to reload.
type reloadRule int

const (
	// reloadIfUnmodified asks only if the mirror shows an unmodified buffer whose file has changed.
	reloadIfUnmodified reloadRule = iota
	// alwaysReload is for when the mirror cannot tell. An editor does not reload a modified buffer.
	alwaysReload
)

// refresh starts the first step of a merge.
func (f *File) refresh(e *editor, rule reloadRule) {
	peer, file := e.peer, f.disk.doc
	request := ipc.EditorRequest{Path: e.path}
	e.merge.refreshing, e.merge.refreshedFor = true, file
	f.inBackground("refresh the buffer", func() {
		defer f.endRefresh(e)
		// The merge goes on if either request fails: its patch is a compare and swap, and so loses no typing.
		f.callAndWait(peer, "editor/flush", request)
		if f.shouldReload(e, file, rule) {
			f.callAndWait(peer, "editor/reload", request)
		}
	})
}

// shouldReload takes the lock, and decides whether a buffer that has been flushed is to load the file.
func (f *File) shouldReload(e *editor, file *patch.Document, rule reloadRule) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !slices.Contains(f.editors, e) {
		return false // it has closed the buffer, or opened it again
	}
	if rule == alwaysReload {
		return true
	}
	// The flush may have brought the reports of two saves, of which the file now holds the second.
	wasOwnSave := sameLines(e.base, file) || f.matchesDisk(e.base)
	return !wasOwnSave && !e.modified()
}

// endRefresh takes the lock, and lets the merge go on.
func (f *File) endRefresh(e *editor) {
	f.mu.Lock()
	defer f.mu.Unlock()
	e.merge.refreshing = false
	f.announce()
}

// sendMergePatch is the second step of a merge.
func (f *File) sendMergePatch(e *editor, edits []patch.Edit) {
	e.merge.patchID = strings.ToLower(rand.Text()[:12])
	e.merge.patchedFrom = f.disk.doc
	if !f.lastWrite.isMerge {
		f.displacedWrite = f.lastWrite
	}
	f.lastWrite = write{id: e.merge.patchID, result: e.document().Apply(edits), isMerge: true}
	f.sendPatch(e, edits, "")
}

// finishMerge is the third step, for a buffer that now holds a text of the file.
// Until the editor saves, it takes the file for changed behind its back. If the
// file has changed yet again, a save would overwrite that, so another merge comes first.
func (f *File) finishMerge(e *editor, file *patch.Document) {
	e.takeIn(file)
	f.readDisk()
	if f.matchesDisk(file) {
		f.askToSave(e)
	}
}

// retryOverwrite repeats the third step for an owner that declined to save the last time.
func (f *File) retryOverwrite(e *editor) {
	if e != f.owner() || !e.mustOverwrite {
		return
	}
	if e.saving != nil {
		e.overwriteAgain = true
		return
	}
	f.finishMerge(e, e.base)
}
