package live

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"docsync/internal/turn"
	"docsync/ipc"
	"docsync/patch"
)

// A merge brings a change that another program made to the file into a buffer.
type merge struct {
	asking bool            // a flush, and perhaps a reload, is under way
	asked  *patch.Document // the file's text when that was last begun
	id     string          // of the patch that carries file
	file   *patch.Document
}

// reconcile takes the next step of a merge, and returns what to wait for.
func (f *File) reconcile(e *editor) *ipc.Error {
	waiting := turn.Held("Wake the editor, or reload the file in it.", "the file has changed under the editor, which has not taken that in yet")
	waiting.Phase = turn.PhaseEditor
	if e.merge.asking || f.write.outcome == turn.InFlight {
		return waiting
	}
	if e.merge.asked != f.disk.doc {
		f.ask(e, false)
		return waiting
	}
	buffer := e.document()
	edits, ok := threeWay(cmp.Or(e.base, patch.Parse("")), buffer, f.disk.doc)
	switch {
	case !ok:
		return turn.Held("In the editor, either save over the file or reload it.", "another program changed the file in lines that are also changed, unsaved, in the editor")
	case len(edits) == 0:
		f.merged(e, f.disk.doc)
		f.announce()
	case !e.busy:
		e.merge.id, e.merge.file = strings.ToLower(rand.Text()[:12]), f.disk.doc
		if !f.write.merges {
			f.earlier = f.write
		}
		f.write = write{id: e.merge.id, result: buffer.Apply(edits), merges: true}
		f.send(e, edits, "")
	}
	return waiting
}

// merged has the editor save, since until it does, it takes the file for changed behind its back.
func (f *File) merged(e *editor, file *patch.Document) {
	e.base, e.force = file, true
	if f.readDisk(); sameLines(f.disk.doc, file) {
		f.askToSave(e)
	}
}

// ask flushes first, since the change may be the editor's own save, not yet reported.
// Then it has an unmodified buffer reloaded, or one that may be.
func (f *File) ask(e *editor, mayBeUnmodified bool) {
	peer, file, request := e.peer, f.disk.doc, ipc.EditorRequest{Path: e.name}
	e.merge.asking, e.merge.asked = true, file
	go func() {
		_ = peer.Call(context.Background(), "editor/flush", request, nil)
		f.mu.Lock()
		defer f.mu.Unlock()
		if slices.Contains(f.editors, e) && (mayBeUnmodified || !sameLines(e.base, file) && sameLines(e.document(), e.base)) {
			f.mu.Unlock()
			_ = peer.Call(context.Background(), "editor/reload", request, nil)
			f.mu.Lock()
		}
		e.merge.asking = false
		f.announce()
	}()
}
