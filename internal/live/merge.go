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
	asked  *patch.Document // the file's text when that was last done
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
		e.merge.asking = true
		go f.ask(e, e.peer, f.disk.doc)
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

// ask flushes first, since the change may be the editor's own save, not yet
// reported. Then it has an unmodified buffer reloaded.
func (f *File) ask(e *editor, peer Peer, file *patch.Document) {
	request := ipc.EditorRequest{Path: e.name}
	_ = peer.Call(context.Background(), "editor/flush", request, nil)
	f.mu.Lock()
	defer f.mu.Unlock()
	if slices.Contains(f.editors, e) && !sameLines(e.base, file) && sameLines(e.document(), e.base) {
		f.mu.Unlock()
		_ = peer.Call(context.Background(), "editor/reload", request, nil)
		f.mu.Lock()
	}
	e.merge.asking, e.merge.asked = false, file
	f.announce()
}

// threeWay returns the edits that give the buffer what the file has gained
// since base. It fails where both changed the same place, unless the file's
// change there is only a formatter's, which is dropped.
func threeWay(base, buffer, file *patch.Document) (edits []patch.Edit, ok bool) {
	mine, shift := base.Edits(buffer), 0
	for _, theirs := range base.Edits(file) {
		end := theirs.Line + theirs.Delete
		for len(mine) > 0 && mine[0].Line+mine[0].Delete <= theirs.Line && mine[0].Line < theirs.Line {
			shift, mine = shift+strings.Count(mine[0].Text, "\n")-mine[0].Delete, mine[1:]
		}
		switch {
		case len(mine) == 0 || mine[0].Line >= end && mine[0].Line > theirs.Line:
			theirs.Line += shift
			edits = append(edits, theirs)
		case mine[0] != theirs && !onlyFormats(base, theirs):
			return nil, false
		}
	}
	return edits, true
}

func onlyFormats(base *patch.Document, e patch.Edit) bool {
	old := patch.Parse(base.Lines(patch.Span{Start: e.Line, End: e.Line + e.Delete}))
	return !slices.ContainsFunc(patch.Align(old, patch.Parse(e.Text)).Runs(), func(r patch.Run) bool { return !r.Format })
}
