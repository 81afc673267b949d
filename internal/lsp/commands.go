package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"go.lsp.dev/protocol"

	"docsync/internal/errcode"
	"docsync/ipc"
)

const (
	runCommand       = "docsync.run"
	interruptCommand = "docsync.interrupt"
	retryCommand     = "docsync.retry"
	cancelCommand    = "docsync.cancel"
	undoCommand      = "docsync.undo"
	redoCommand      = "docsync.redo"
	allowCommand     = "docsync.allow"
	denyCommand      = "docsync.deny"
	adoptCommand     = "docsync.adopt"
)

// commands are called with the buffer's lock, in the order of the editor's messages. They do not wait.
var commands = map[string]func(b *buffer, c choice){
	runCommand:       func(b *buffer, c choice) { b.run(ipc.Params{Queue: true, Agent: c.Agent}) },
	interruptCommand: func(b *buffer, _ choice) { b.run(ipc.Params{Now: true}) },
	retryCommand:     func(b *buffer, _ choice) { go b.request("doc/retry", ipc.Params{}) },
	cancelCommand:    func(b *buffer, _ choice) { go b.request("doc/cancel", ipc.Params{}) },
	undoCommand:      func(b *buffer, c choice) { go b.request("doc/undo", ipc.Params{Turn: c.Turn, All: c.All}) },
	redoCommand:      func(b *buffer, _ choice) { go b.request("doc/redo", ipc.Params{}) },
	denyCommand:      func(b *buffer, c choice) { go b.request("doc/approve", ipc.Params{Request: c.Request, Deny: true}) },
	allowCommand:     (*buffer).allow,
	adoptCommand:     (*buffer).adopt,
}

// ExecuteCommand answers at once, since editors give up on a request long before a turn ends.
func (s *server) ExecuteCommand(_ context.Context, p *protocol.ExecuteCommandParams) (protocol.LSPAny, error) {
	var document string
	var chosen choice
	for n, into := range []any{&document, &chosen} {
		if n < len(p.Arguments) && json.Unmarshal(p.Arguments[n], into) != nil {
			return nil, errors.New("the first argument must be the document's name")
		}
	}
	command := commands[p.Command]
	if command == nil {
		return nil, errors.New("docsync has no such command")
	}
	if b, err := s.bufferNamed(document); err != nil {
		go s.say(protocol.MessageTypeError, err.Error()) // Helix would only log an error in the answer
	} else {
		b.update(func() {
			b.used, b.failure, b.remedies = time.Now(), nil, nil
			command(b, chosen)
		})
	}
	return protocol.LSPAny("null"), nil
}

// run sends the text as it is at this command, whatever is typed before the daemon has it.
func (b *buffer) run(p ipc.Params) {
	if !b.isSourceOfTurns() {
		go b.request("doc/run", p)
		return
	}
	key := &runKey{text: b.text, send: func(seq int) {
		p.Path, p.Seq = b.name, &seq
		answer := b.conn.Start("doc/run", p)
		go b.conclude(p, answer)
	}}
	b.keys = append(b.keys, key)
	go b.update(func() {
		if _, err := b.awaitLink(b.ctx); err != nil {
			b.keys = nil // a prompt must not be sent long after the person was told that it failed
			b.fail(err)
		}
	})
}

// isSourceOfTurns reports whether turns are about this buffer, and not about its file or another editor's buffer.
func (b *buffer) isSourceOfTurns() bool { return b.server.profile.streams && b.role != "second" }

// allow has no default for the request or the option, so that no key which is bound to it can answer a request that the person has not seen.
func (b *buffer) allow(c choice) {
	if c.Request == "" || c.Option == "" {
		b.fail(ipc.Errorf(errcode.BadRequest, "Choose it among the code actions.", "an answer must name its request"))
		return
	}
	go b.request("doc/approve", ipc.Params{Request: c.Request, Option: c.Option})
}

func (b *buffer) adopt(choice) {
	if err := b.checkSaved(); err != nil {
		b.fail(err)
		return
	}
	b.adopting = true
	go b.request("doc/new", ipc.Params{Adopt: true})
}

// checkSaved fails if docsync would work on another text than the one that the person sees.
func (b *buffer) checkSaved() error {
	if b.isSourceOfTurns() {
		return nil
	}
	if hasFile := b.rereadDisk(); hasFile && b.equalsDisk() {
		return nil
	}
	return ipc.Errorf(errcode.BadRequest, "Save it first. If an answer has been written to the file, reload it instead.", "the buffer differs from its file, which is what docsync reads")
}

// request takes the lock, makes a request about the document, and tells the person what came of it.
func (b *buffer) request(method string, p ipc.Params) {
	b.mu.Lock()
	defer b.unlock()
	conn, err := b.awaitLink(b.ctx)
	startsTurn := method == "doc/run" || method == "doc/retry"
	if err == nil && startsTurn {
		err = b.checkSaved()
	}
	if err != nil {
		b.fail(err)
		return
	}
	p.Path = b.name
	answer := conn.Start(method, p)
	go b.conclude(p, answer)
}
