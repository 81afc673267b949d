package tracker

import (
	"context"
	"slices"
	"time"

	"docsync/internal/document"
	"docsync/internal/kept"
	"docsync/internal/live"
	"docsync/internal/turn"
	"docsync/ipc"
	"docsync/patch"
)

// A buffer is one file that an editor has open.
type buffer struct {
	name string
	file *live.File
}

// OpenBuffer attaches an editor's buffer. It never waits for the document's lock.
func (t *Tracker) OpenBuffer(editor *ipc.Conn, b ipc.Buffer) (ipc.OpenResult, error) {
	name, err := t.Tree.Document(b.Path)
	if err != nil {
		return ipc.OpenResult{}, err
	}
	file := t.Live(name)
	role, err := file.Attach(editor, b, func() *patch.Document { return t.lastKnown(name) })
	if err != nil {
		return ipc.OpenResult{}, err
	}
	t.mu.Lock()
	isNewEditor := t.buffers[editor] == nil
	if isNewEditor {
		t.buffers[editor] = map[string]buffer{}
	}
	t.buffers[editor][b.Path] = buffer{name, file}
	t.files[name] = file // it may have been evicted before the editor was attached
	t.mu.Unlock()

	if isNewEditor {
		t.Tasks.Go(func() { t.awaitDisconnect(editor) })
	}
	t.Follow(name)
	reloaded := t.reviewOpened(name, b, role == live.RoleOwner)
	t.Tasks.Go(func() { t.greet(name, reloaded) })
	if role == live.RoleSecond {
		t.Tasks.Go(func() { t.releaseAbandoned(buffer{name, file}, editor) })
	}
	return ipc.OpenResult{Role: role}, nil
}

// releaseAbandoned lets a window that has crashed and come back take its document over from its old self.
func (t *Tracker) releaseAbandoned(b buffer, second *ipc.Conn) {
	const patience = 10 * time.Second
	ctx, cancel := context.WithTimeout(t.Tasks.Context(), patience)
	defer cancel()
	released := b.file.ReleaseAbandoned(ctx, second)
	if released {
		t.Journal.Event(b.name, "editor_given_up", nil)
	}
}

// lastKnown returns the text that docsync last saw under a name, or nil.
func (t *Tracker) lastKnown(name string) *patch.Document {
	_, state, err := t.Store.Load(name)
	t.Journal.Error(name, "reading the last known text", err)
	return state.Known
}

// greet tells a new editor where its document stands, and gives it the typing that it lost by a reload.
func (t *Tracker) greet(name string, reloaded []kept.Copy) {
	d, err := t.Find(t.Tasks.Context(), name)
	if err != nil {
		t.Journal.Error(name, "loading the document", err)
		return
	}
	defer d.Release()
	d.Greet()
	for _, lost := range slices.Backward(reloaded) {
		t.PutBack(d, lost)
	}
}

// Report takes an editor's notification. A keystroke touches only the mirror.
func (t *Tracker) Report(editor *ipc.Conn, method string, b ipc.Buffer) {
	closes := method == "editor/close"
	t.mu.Lock()
	open, isOpen := t.buffers[editor][b.Path]
	if closes {
		delete(t.buffers[editor], b.Path)
	}
	t.mu.Unlock()
	if !isOpen {
		name, err := t.Tree.Document(b.Path)
		if err != nil {
			return // its editor/open was refused for the same reason
		}
		open = buffer{name, t.Live(name)}
	}
	if closes {
		t.noticeUndo(open.name)
	}
	if method == "editor/saved" {
		t.guardSave(editor, open, b.Backdated)
	}
	open.file.Report(editor, method, b)
	appliedPatch := method == "editor/change" && b.Patch != ""
	if appliedPatch || closes || method == "editor/saved" {
		t.Tasks.Go(func() { t.wake(open.name) })
	}
}

// noticeUndo has a document look at a buffer that is about to go, unless it is in the middle
// of something. Afterwards nothing says that a response was taken out by the person's own undo.
func (t *Tracker) noticeUndo(name string) {
	const patience = time.Second / 2 // the editor's later messages wait meanwhile
	ctx, cancel := context.WithTimeout(t.Tasks.Context(), patience)
	defer cancel()
	d, err := t.Named(ctx, name)
	if err != nil {
		t.Journal.Error(name, "loading the document", err)
		return
	}
	defer d.Release()
	if d.State().Waits() {
		return
	}
	fx, err := d.Do(ctx, &document.Order{Event: turn.Observe{}, Env: t.Services.Env})
	if fx.Err == nil { // a refusal shows in the status
		t.Journal.Error(name, "looking at a buffer that closes", err)
	}
}

func (t *Tracker) awaitDisconnect(editor *ipc.Conn) {
	select {
	case <-editor.Done():
	case <-t.Tasks.Context().Done():
		return
	}
	t.mu.Lock()
	open := t.buffers[editor]
	delete(t.buffers, editor)
	t.mu.Unlock()
	for _, b := range open {
		t.noticeUndo(b.name)
		b.file.Disconnect(editor)
		t.Tasks.Go(func() { t.announceLoss(b.name) })
	}
}
