package engine

import (
	"context"

	"docsync/internal/live"
	"docsync/internal/turn"
	"docsync/ipc"
	"docsync/patch"
)

// OpenBuffer attaches an editor's buffer. It never waits for the document's lock.
func (e *Engine) OpenBuffer(peer *ipc.Conn, b ipc.Buffer) (ipc.OpenResult, error) {
	name, err := e.tree.Document(b.Path)
	if err != nil {
		return ipc.OpenResult{}, err
	}
	file := e.file(name)
	role, err := file.Attach(peer, b, func() *patch.Document {
		_, state, _ := e.store.Load(name)
		return state.Known
	})
	if err != nil {
		return ipc.OpenResult{}, err
	}
	e.mu.Lock()
	first := e.peers[peer] == nil
	if first {
		e.peers[peer] = map[string]buffer{}
	}
	e.peers[peer][b.Path], e.files[name] = buffer{name, file}, file
	e.mu.Unlock()
	if first {
		e.spawn(func() { e.awaitDisconnect(peer) })
	}
	e.watch.watcher.Keep(name)
	e.spawn(func() {
		if d, err := e.document(e.ctx, name); err == nil {
			d.mu.Lock()
			d.shown = ipc.Status{}
			d.mu.Unlock()
			d.wake()
			d.release()
		}
	})
	return ipc.OpenResult{Role: role}, nil
}

// A buffer is one file that an editor has open.
type buffer struct {
	name string
	file *live.File
}

// Report takes an editor's notification. A keystroke touches only the mirror.
func (e *Engine) Report(peer *ipc.Conn, method string, b ipc.Buffer) {
	e.mu.Lock()
	open, ok := e.peers[peer][b.Path]
	if method == "editor/close" {
		delete(e.peers[peer], b.Path)
	}
	e.mu.Unlock()
	if !ok {
		name, err := e.tree.Document(b.Path)
		if err != nil {
			return
		}
		open = buffer{name, e.file(name)}
	}
	if method == "editor/close" {
		e.noticeUndo(open.name) // after the close, nothing says that it was typed
	}
	open.file.Report(peer, method, b)
	if method == "editor/saved" || method == "editor/close" || b.Patch != "" && method == "editor/change" {
		e.spawn(func() { e.observe(open.name) })
	}
}

// unread warns of text that the person may think an agent will see.
func (d *document) unread() []ipc.Warning {
	if !d.file().Unread() {
		return nil
	}
	return []ipc.Warning{{Code: "second_editor", Message: "a second editor has unsaved text, which is not read until it is saved there"}}
}

// noticeUndo has a document look at its text at once, unless it is in the middle of something.
func (e *Engine) noticeUndo(name string) {
	ctx, cancel := context.WithTimeout(e.ctx, editorGrace)
	defer cancel()
	if d, err := e.named(ctx, name); err == nil {
		defer d.release()
		if !d.published.Load().Waits() {
			_, _ = d.do(ctx, &order{event: turn.Observe{}, env: e.env})
		}
	}
}

func (e *Engine) awaitDisconnect(peer *ipc.Conn) {
	select {
	case <-peer.Done():
	case <-e.ctx.Done():
		return
	}
	e.mu.Lock()
	open := e.peers[peer]
	delete(e.peers, peer)
	e.mu.Unlock()
	for _, b := range open {
		e.noticeUndo(b.name)
		b.file.Disconnect(peer)
	}
}
