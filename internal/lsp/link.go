package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"docsync/internal/backoff"
	"docsync/internal/errcode"
	"docsync/internal/task"
	"docsync/internal/workspace"
	"docsync/ipc"
)

// A link is a buffer's tie to the daemon of its work tree.
type link struct {
	standing standing
	// mayHaveBecomeConversation asks for another look at a plain file.
	mayHaveBecomeConversation bool
	// adopting has a plain file linked all the same.
	adopting bool
	// refusal is why a file is outside.
	refusal *ipc.Error

	tree workspace.Tree
	name string    // the document's, in the tree
	conn *ipc.Conn // nil while there is no daemon
	// linkErr is why the daemon cannot be reached, or has refused the buffer.
	linkErr *ipc.Error
	status  ipc.Status
	// polling keeps an older status from following a newer one. It is taken before the buffer's lock.
	polling sync.Mutex
}

// A standing says what a file is to docsync.
type standing int

const (
	unexamined standing = iota
	outside             // it cannot be a document, as in git's own folder
	plain
	conversation
)

const (
	firstRetry = 50 * time.Millisecond
	lastRetry  = 10 * time.Second
)

// stayLinked runs for as long as the buffer is open. It starts no daemon until the file is a conversation.
func (b *buffer) stayLinked() {
	tree, name, err := b.server.daemons.Find(b.ctx, b.path)
	if err != nil {
		b.update(func() { b.standing, b.refusal = outside, ipc.AsError(workspace.Refusal(err)) })
		return
	}
	b.update(func() { b.tree, b.name = tree, name })
	if !b.awaitConversation() {
		return
	}
	for pauses := 0; ; pauses++ {
		began := time.Now()
		b.connect()
		if time.Since(began) > lastRetry {
			pauses = 0
		}
		if !task.Sleep(b.ctx, backoff.Delay(firstRetry, lastRetry, pauses)) {
			return
		}
	}
}

// awaitConversation takes the lock. It reports false if the buffer is closed first.
func (b *buffer) awaitConversation() bool {
	for {
		isConversation := b.tree.IsConversation(b.name)
		b.mu.Lock()
		if isConversation || b.adopting {
			b.standing = conversation
			b.unlock()
			return true
		}
		b.standing = plain
		b.unlock()

		b.mu.Lock()
		isOpen := b.await(b.ctx, func() bool { return b.mayHaveBecomeConversation || b.adopting })
		b.mayHaveBecomeConversation = false
		b.mu.Unlock()
		if !isOpen {
			return false
		}
	}
}

// connect takes the lock, and returns when the connection has ended or could not be made.
func (b *buffer) connect() {
	conn, err := b.server.daemons.Connect(b.ctx, b.tree, b.hear)
	if err != nil {
		b.update(func() { b.linkErr = ipc.AsError(err) })
		return
	}
	defer conn.Close()
	b.update(func() {
		if b.ctx.Err() == nil {
			b.conn, b.linkErr, b.needsOpen = conn, nil, true
		}
	})
	b.pollStatus(b.ctx)
	select {
	case <-conn.Done():
	case <-b.ctx.Done():
	}
	b.update(func() { b.conn, b.status, b.role = nil, ipc.Status{}, "" })
}

// hear takes the lock, for a message from the daemon.
func (b *buffer) hear(ctx context.Context, conn *ipc.Conn, method string, raw json.RawMessage) (any, error) {
	b.mu.Lock()
	defer b.unlock()
	if conn != b.conn {
		return nil, ipc.ErrClosed
	}
	switch method {
	case "turn/progress":
		var progress ipc.Progress
		if json.Unmarshal(raw, &progress) == nil && progress.Text == "" {
			go b.pollStatus(b.ctx)
		}
		return nil, nil
	case "editor/status":
		b.status = ipc.Status{}
		return nil, json.Unmarshal(raw, &b.status)
	case "editor/reopen":
		b.needsOpen = true
		return nil, nil
	case "editor/patch":
		var p ipc.EditorPatch
		if err := json.Unmarshal(raw, &p); err != nil {
			return nil, err
		}
		b.takePatch(p)
		return nil, nil
	case "editor/flush":
		return nil, b.flush(ctx)
	case "editor/save":
		var request ipc.EditorRequest
		if err := json.Unmarshal(raw, &request); err != nil {
			return nil, err
		}
		return nil, b.save(ctx, request)
	case "editor/reload":
		return nil, b.awaitReload(ctx)
	}
	return nil, ipc.UnknownMethod(method)
}

// pollStatus takes the lock. It is for a buffer that is not attached, and so is sent no status.
func (b *buffer) pollStatus(ctx context.Context) {
	if b.server.profile.streams {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, requestPatience)
	defer cancel()
	b.polling.Lock()
	defer b.polling.Unlock()
	var result ipc.StatusResult
	if b.call(ctx, "doc/status", ipc.Params{Path: b.path}, &result) == nil && len(result.Documents) == 1 {
		b.update(func() { b.status = result.Documents[0] })
	}
}

// awaitLink waits until the daemon has all that the editor has reported, and returns the connection.
func (b *buffer) awaitLink(ctx context.Context) (*ipc.Conn, error) {
	isLinked := func() bool { return b.conn != nil && !b.holdsReports() }
	isFinal := func() bool { return b.linkErr != nil || b.isNoConversation() }
	isSettled := b.await(ctx, func() bool { return isLinked() || isFinal() })
	switch {
	case !isSettled:
		return nil, ipc.ErrClosed
	case b.linkErr != nil:
		return nil, b.linkErr
	case b.isNoConversation():
		return nil, b.errNoConversation()
	}
	return b.conn, nil
}

func (b *buffer) isNoConversation() bool {
	return b.standing == outside || b.standing == plain && !b.adopting
}

func (b *buffer) errNoConversation() error {
	if b.standing == outside {
		return b.refusal
	}
	return ipc.Errorf(errcode.BadRequest, "A code action makes it one.", "this file is not a conversation")
}

// call takes the lock, and makes a request of the daemon.
func (b *buffer) call(ctx context.Context, method string, params, result any) error {
	b.mu.Lock()
	conn, err := b.awaitLink(ctx)
	b.mu.Unlock()
	if err != nil {
		return err
	}
	return conn.Call(ctx, method, params, result)
}

// notify needs a connection. If that has just ended, the next one starts with the whole buffer.
func (b *buffer) notify(method string, params ipc.Buffer) {
	params.Path = b.name
	if err := b.conn.Notify(method, params); err != nil && !errors.Is(err, ipc.ErrClosed) {
		b.linkErr = ipc.AsError(err)
	}
}
