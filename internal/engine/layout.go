package engine

import (
	"strings"

	"docsync/internal/errcode"
	"docsync/internal/layout"
	"docsync/ipc"
	"docsync/patch"
)

// Layout describes an editor's own buffer. It never waits for the document's lock.
func (e *Engine) Layout(editor *ipc.Conn, b ipc.Buffer) (ipc.Layout, error) {
	name, err := e.tree.Document(b.Path)
	if err != nil {
		return ipc.Layout{}, err
	}
	text, seq := e.documents.Live(name).Mirror(editor)
	if b.Lines != nil { // a buffer that is not attached
		text, seq = patch.Parse(strings.Join(b.Lines, "\n")), b.Seq
	}
	if text == nil {
		return ipc.Layout{}, ipc.Errorf(errcode.BadRequest, "Send editor/open, and ask again.", "this editor does not have %s open", name)
	}
	result := layout.Of(text, e.documents.Published(name))
	result.Seq = seq
	return result, nil
}
