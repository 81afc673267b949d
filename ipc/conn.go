// Package ipc is docsync's socket: JSON-RPC 2.0 in websocket text frames, on
// loopback only. It holds the wire types, the server and a client.
//
// A client gets an [Endpoint] from `docsync endpoint FILE --json`, connects with
// [Dial] and calls "hello". docs/protocol.md describes the methods.
//
// No whole document is ever written over it. A message with a "fullContent"
// key is refused at either end, before any handler sees it.
package ipc

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"

	"docsync/internal/errcode"
)

// Handler answers a request, or takes a notification, whose result is dropped.
// ctx ends when the connection does.
//
// Notifications, "hello" and the "editor/" methods are handled one at a time,
// in order, and must not wait for the peer. Other requests run side by side,
// and so do "editor/paths" and "editor/quote".
type Handler func(ctx context.Context, c *Conn, method string, params json.RawMessage) (any, error)

// ErrClosed is the error of a call whose connection ended before the answer came,
// and of anything sent after that.
var ErrClosed = errors.New("the connection closed")

const (
	// maxMessage has room for the largest document, as JSON.
	maxMessage   = 64 << 20
	writeTimeout = time.Minute
)

// Conn is one end of a connection. Either end may call the other.
// Its methods are safe for concurrent use.
type Conn struct {
	socket    *websocket.Conn
	handle    Handler
	refused   func(method string, params json.RawMessage)
	ctx       context.Context
	cancel    context.CancelFunc
	active    sync.WaitGroup
	answering atomic.Int32  // requests whose answer is not yet queued
	wake      chan struct{} // tells write that the outbox has grown
	written   chan struct{} // closed when write has ended
	drained   chan struct{} // closed when read has taken its last message

	mu      sync.Mutex
	outbox  [][]byte
	backlog int // bytes not yet written
	lastID  int
	calls   map[string]chan message
}

func newConn(socket *websocket.Conn, handle Handler) *Conn {
	c := &Conn{socket: socket, handle: handle, wake: make(chan struct{}, 1), written: make(chan struct{}), drained: make(chan struct{}), calls: map[string]chan message{}}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	socket.SetReadLimit(maxMessage)
	go c.write()
	return c
}

// Done is closed when the connection has ended and its last notification has been handled.
func (c *Conn) Done() <-chan struct{} { return c.drained }

// Close ends the connection, after a moment for what is still to be sent.
func (c *Conn) Close() error {
	c.cancel()
	select {
	case <-c.written:
	case <-time.After(time.Second):
	}
	if err := c.socket.Close(); err != nil && !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

// Call sends a request and decodes its result, if result is not nil. An error from the peer is an [*Error].
// After [ErrClosed] or the end of ctx, the request may or may not have taken effect.
func (c *Conn) Call(ctx context.Context, method string, params, result any) error {
	return c.Start(method, params)(ctx, result)
}

// Start is [Conn.Call] in two halves, for a request that must keep its place among notifications.
// It sends the request and never waits. Call the result once, to wait for the answer.
func (c *Conn) Start(method string, params any) (answer func(ctx context.Context, result any) error) {
	reply := make(chan message, 1)
	c.mu.Lock()
	c.lastID++
	id := strconv.Itoa(c.lastID)
	c.calls[id] = reply
	c.mu.Unlock()
	err := c.send(outgoing{ID: json.RawMessage(id), Method: method, Params: params})
	return func(ctx context.Context, result any) error {
		defer func() {
			c.mu.Lock()
			delete(c.calls, id)
			c.mu.Unlock()
		}()
		if err != nil {
			return err
		}
		return c.awaitReply(ctx, reply, result)
	}
}

func (c *Conn) awaitReply(ctx context.Context, reply <-chan message, result any) error {
	var m message
	select {
	case m = <-reply:
	case <-ctx.Done():
		return ctx.Err()
	case <-c.ctx.Done():
		select {
		case m = <-reply:
		default:
			return ErrClosed
		}
	}
	switch {
	case m.Error != nil:
		return m.Error.asError()
	case result == nil || m.Result == nil:
		return nil
	}
	return json.Unmarshal(m.Result, result)
}

// Notify sends a notification. It never waits: a peer that has stopped reading is dropped.
func (c *Conn) Notify(method string, params any) error {
	return c.send(outgoing{Method: method, Params: params})
}

func (c *Conn) send(m outgoing) error {
	m.JSONRPC = "2.0"
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(m); err != nil {
		return err
	}
	data := bytes.TrimSuffix(encoded.Bytes(), []byte("\n"))
	if len(data) > maxMessage {
		return Errorf(errcode.TooLarge, "Send or ask for less at once.", "the message is larger than %d MiB", maxMessage>>20)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.backlog > maxMessage {
		c.cancel()
		c.socket.Close()
	}
	if c.ctx.Err() != nil {
		return ErrClosed
	}
	c.outbox, c.backlog = append(c.outbox, data), c.backlog+len(data)
	select {
	case c.wake <- struct{}{}:
	default:
	}
	return nil
}

// write is the connection's one writer.
func (c *Conn) write() {
	defer close(c.written)
	defer c.socket.Close()
	for open := true; open; {
		select {
		case <-c.wake:
		case <-c.ctx.Done():
			open = false
		}
		c.mu.Lock()
		batch := c.outbox
		c.outbox = nil
		c.mu.Unlock()
		for _, data := range batch {
			_ = c.socket.SetWriteDeadline(time.Now().Add(writeTimeout))
			if c.socket.WriteMessage(websocket.TextMessage, data) != nil {
				c.cancel()
				return
			}
			c.mu.Lock()
			c.backlog -= len(data)
			c.mu.Unlock()
		}
	}
	_ = c.socket.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(websocket.CloseNormalClosure, ""), time.Now().Add(time.Second))
}

// read handles messages until the connection ends, and then waits for its handlers.
func (c *Conn) read() {
	defer c.active.Wait()
	defer close(c.drained)
	defer c.cancel()
	for {
		frame, data, err := c.socket.ReadMessage()
		if err != nil {
			return
		}
		m, fault := decode(data, frame == websocket.TextMessage)
		if fault != nil && fault.Data.Code == errcode.FullContentIPCDisabled && c.refused != nil {
			c.refused(m.Method, m.Params)
		}
		switch {
		case m.isResponse():
			c.deliver(m, fault)
		case fault != nil:
			_ = c.send(outgoing{ID: m.replyID(), Error: fault})
		case m.ID == nil || isAnsweredInOrder(m.Method):
			c.answer(m)
		default:
			c.answering.Add(1)
			c.active.Go(func() {
				defer c.answering.Add(-1)
				c.answer(m)
			})
		}
	}
}

// isAnsweredInOrder is false for the editor's requests that ask git, which must not hold up its keystrokes.
func isAnsweredInOrder(method string) bool {
	asksGit := method == "editor/paths" || method == "editor/quote"
	return method == "hello" || strings.HasPrefix(method, "editor/") && !asksGit
}

func (c *Conn) deliver(m message, fault *wireError) {
	if fault != nil {
		m.Error = fault
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if reply, ok := c.calls[string(m.ID)]; ok {
		delete(c.calls, string(m.ID))
		reply <- m
	}
}

func (c *Conn) answer(m message) {
	result, err := any(nil), error(UnknownMethod(m.Method))
	if c.handle != nil {
		result, err = c.handle(c.ctx, c, m.Method, m.Params)
	}
	if m.ID == nil {
		return
	}
	if err == nil {
		err = c.send(outgoing{ID: m.ID, Result: &result})
	}
	if err != nil {
		_ = c.send(outgoing{ID: m.ID, Error: wire(AsError(err))})
	}
}
