package live

import (
	"slices"
	"strings"

	"docsync/internal/turn"
	"docsync/ipc"
	"docsync/patch"
)

// send gives the editor f.write, whose edits were planned on its buffer as it now is.
func (f *File) send(e *editor, edits []patch.Edit, turnID string) {
	message := ipc.EditorPatch{Path: e.name, Patch: f.write.id, Base: e.seq, Turn: turnID, Edits: wireEdits(e.doc, edits, f.write.result, e.eol)}
	if e.peer.Notify("editor/patch", message) == nil {
		f.write.outcome, f.write.base = turn.InFlight, e.seq
	}
}

// wireEdits spells edits out as the exact text that an editor inserts. It
// takes that from the result, which has settled what happens to a last line
// without an end and to a carriage return that the editor shows as text.
func wireEdits(doc *patch.Document, edits []patch.Edit, result *patch.Document, eol string) (wire []ipc.Edit) {
	rest, at, shift := result.Text(), 0, 0
	take := func(lines int) string {
		n := 0
		for ; lines > 0 && n < len(rest); lines-- {
			if end := strings.IndexByte(rest[n:], '\n'); end >= 0 {
				n += end + 1
			} else {
				n = len(rest)
			}
		}
		taken := rest[:n]
		rest = rest[n:]
		return taken
	}
	openEnded := doc.Text() != "" && !strings.HasSuffix(doc.Text(), "\n")
	for _, e := range edits {
		inserted := strings.Count(e.Text, "\n")
		take(e.Line + shift - at)
		text := strings.ReplaceAll(take(inserted), eol, "\n")
		at, shift = e.Line+shift+inserted, shift+inserted-e.Delete
		if openEnded && e.Line == doc.Len() {
			text = "\n" + text
		}
		openEnded = openEnded && e.Line+e.Delete < doc.Len()
		if n := len(wire) - 1; n >= 0 && wire[n].Line == e.Line {
			wire[n].Delete, wire[n].Text = e.Delete, wire[n].Text+text
		} else {
			wire = append(wire, ipc.Edit{Component: componentAt(doc, e.Line), Line: e.Line, Delete: e.Delete, Text: text})
		}
	}
	return wire
}

func componentAt(doc *patch.Document, line int) *string {
	for _, c := range slices.Backward(doc.Components()) {
		if c.Body.Start <= line && line <= c.Body.End {
			return &c.Name
		}
	}
	return nil
}
