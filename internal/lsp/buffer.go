package lsp

import (
	"context"
	"sync"
	"time"

	"github.com/google/uuid"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"docsync/ipc"
)

// A buffer is one file that the editor has open, from didOpen to didClose.
//
// mu guards every field below it, and is never held while waiting for the editor or the daemon.
// Methods expect it to be held, unless they take it themselves.
type buffer struct {
	server *server
	uri    uri.URI
	path   string
	id     string          // names this attachment to every daemon that it meets
	ctx    context.Context // ends when the buffer is closed
	cancel context.CancelFunc

	mu      sync.Mutex
	changed chan struct{} // closed and replaced by unlock
	text    string
	version int32
	used    time.Time // when it was last opened, typed in or given a command

	link
	mirror
	file
	rewinds
	display
}

func newBuffer(s *server, item protocol.TextDocumentItem) *buffer {
	b := &buffer{server: s, uri: item.URI, path: item.URI.FsPath(), id: "lsp-" + uuid.NewString(),
		changed: make(chan struct{}), text: item.Text, version: item.Version, used: time.Now()}
	b.ctx, b.cancel = context.WithCancel(s.ctx)
	if s.profile.streams {
		b.noteFirstText()
	}
	return b
}

// unlock ends any change to the buffer. It tells the daemon what can now be told, and wakes whoever waits.
func (b *buffer) unlock() {
	b.undoRewind()
	b.report()
	close(b.changed)
	b.changed = make(chan struct{})
	b.mu.Unlock()
}

// update takes the lock for a change.
func (b *buffer) update(change func()) {
	b.mu.Lock()
	defer b.unlock()
	change()
}

// await lets the lock go until a condition holds. It reports false if ctx ends or the buffer is closed first.
func (b *buffer) await(ctx context.Context, condition func() bool) bool {
	for !condition() {
		if ctx.Err() != nil || b.ctx.Err() != nil {
			return false
		}
		changed := b.changed
		b.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		case <-b.ctx.Done():
		}
		b.mu.Lock()
	}
	return true
}

// didChange takes the lock.
func (b *buffer) didChange(version int32, changes []protocol.TextDocumentContentChangeEvent) {
	b.mu.Lock()
	defer b.unlock()
	before := b.text
	b.text, b.version = afterChanges(b.text, changes), version
	if !b.server.profile.streams {
		b.used = time.Now()
		return
	}
	b.stalled = false
	b.rememberText()
	if b.flight != nil && b.hasLanded(b.flight) {
		b.land()
		return
	}
	b.used = time.Now()
	if mayBeRewind := b.noticeRewind(before); !mayBeRewind {
		b.noticeLoad()
	}
}

// didSave takes the lock.
func (b *buffer) didSave() {
	b.mu.Lock()
	defer b.unlock()
	b.mayHaveBecomeConversation = true
	if b.server.profile.streams {
		b.noticeSave()
	}
}

// close takes the lock. The daemon discards the unsaved typing, and writes to the file from now on.
//
// RACE: Helix opens a closed file again for an edit that is on its way. The edit is refused unless the buffer had never
// changed. If it lands, docsync has written it to the file as well, and waits for the person to save or reload.
func (b *buffer) close() {
	b.mu.Lock()
	conn := b.conn
	if conn != nil && b.server.profile.streams {
		b.notify("editor/close", ipc.Buffer{Editor: b.id})
	}
	b.conn = nil
	b.cancel()
	b.mu.Unlock()
	if conn != nil {
		conn.Close()
	}
}
