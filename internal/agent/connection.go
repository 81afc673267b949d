package agent

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"sync/atomic"

	"github.com/coder/acp-go-sdk"

	"docsync/internal/errcode"
	"docsync/internal/task"
)

// A connection speaks ACP to a process.
//
// The SDK hangs up when 1,024 notifications are queued, or on a line of over
// 10 MiB. So a reader stands in front of it, handles notifications itself at
// the Observer's pace, and passes on only replies and shortened requests.
type connection struct {
	agent *running
	site  site
	rpc   *acp.Connection
	toRPC *io.PipeWriter

	visitor atomic.Pointer[visit] // nil between turns
	replied atomic.Bool           // to the latest call
	drained chan struct{}         // the reader has finished
	// isBroken says that the agent has sent something that ends the connection.
	isBroken        atomic.Bool
	hasLeftByItself atomic.Bool
	// hasWorkedUnasked says that the agent has worked between turns, and isBeingStopped that it is being told to stop.
	hasWorkedUnasked, isBeingStopped atomic.Bool
	// newOptions are the session's, if the agent has changed them since they were last read.
	newOptions atomic.Pointer[[]acp.SessionConfigOption]

	dialect *dialect // known once the agent has replied to initialize
	offered slashCommands
}

const (
	longestLine    = 64 << 20
	longestRPCLine = 10<<20 - 1
)

type message struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method"`
	Params  any             `json:"params,omitempty"`
}

func newConnection(p *running, at site) *connection {
	c := &connection{agent: p, site: at, drained: make(chan struct{}), offered: slashCommands{known: make(chan struct{})}}
	fromReader, toRPC := io.Pipe()
	c.toRPC = toRPC
	c.rpc = acp.NewConnection(c.serve, p.stdin, fromReader)
	c.rpc.SetLogger(slog.New(slog.DiscardHandler))
	go func() {
		// Should the SDK stop reading, the reader must not wait for it.
		<-c.rpc.Done()
		fromReader.Close()
	}()
	return c
}

// listen starts to read what the agent sends.
func (c *connection) listen() {
	go func() {
		defer close(c.drained)
		c.guard(func() {
			if err := c.read(); err != nil {
				c.breakOff(err)
			}
		})
		// An agent that is being ended must not wait for its output to be read.
		_, _ = io.Copy(io.Discard, c.agent)
	}()
}

// guard runs work that deals with what the agent sent, on a goroutine other than Run's. A panic ends only the turn.
func (c *connection) guard(work func()) {
	if err := task.Try(work); err != nil {
		c.breakOff(err)
	}
}

// breakOff ends the turn, if there is one, and keeps the process from taking another.
func (c *connection) breakOff(cause error) {
	c.isBroken.Store(true)
	if v := c.visitor.Load(); v != nil {
		v.abort(cause)
	}
}

func (c *connection) isSound() bool { return !c.isBroken.Load() && !c.agent.ended.Load() }

// close ends the agent's process group. It may be called again.
func (c *connection) close() {
	c.agent.end()
	<-c.drained
	c.toRPC.Close()
	c.agent.closePipes()
}

// prompted returns the visit whose prompt has been sent, or nil. Anything that
// comes before the prompt is history being replayed, or left from an earlier turn.
func (c *connection) prompted() *visit {
	if v := c.visitor.Load(); v != nil && v.turn.Load() != nil {
		return v
	}
	return nil
}

// openTurn returns that visit's turn, or nil, and notes that the agent has been heard in it.
func (c *connection) openTurn() *acpTurn {
	v := c.prompted()
	if v == nil {
		return nil
	}
	v.wasHeard.Store(true)
	return v.turn.Load()
}

func (c *connection) read() *Error {
	// Not a bufio.Scanner, which takes quadratic time on a long line.
	output := bufio.NewReaderSize(c.agent, 64<<10)
	var line []byte
	for !c.isBroken.Load() {
		part, more, err := output.ReadLine()
		line = append(line, part...)
		if len(line) > longestLine {
			return tooLong(longestLine)
		}
		if more {
			continue
		}
		if failure := c.receive(line); failure != nil || err != nil {
			return failure
		}
		line = line[:0]
	}
	return nil
}

func tooLong(limit int) *Error {
	return fail(errcode.TooLarge, runAgain, "the agent sent a message of over %d bytes", limit)
}

func (c *connection) receive(line []byte) *Error {
	var params json.RawMessage
	m := message{Params: &params}
	isJSON := json.Unmarshal(line, &m) == nil
	hasID := len(m.ID) > 0 && string(m.ID) != "null"
	switch {
	case !isJSON || !hasID && m.Method == "":
		// Often a usage message or a call to log in, which explains a failure.
		c.agent.lastErrors.Add(line)
		c.agent.lastErrors.Add([]byte("\n"))
	case m.Method == "":
		if len(line) >= longestRPCLine {
			return tooLong(longestRPCLine)
		}
		c.replied.Store(true)
		c.forward(append(line, '\n'))
	case hasID:
		m.Params = nil
		if m.Method == acp.ClientMethodSessionRequestPermission {
			m.Params = c.question(params)
		}
		return c.forwardRequest(m)
	case m.Method == "$/cancel_request":
		return c.forwardRequest(m)
	case m.Method == acp.ClientMethodSessionUpdate:
		return c.update(params)
	default:
		if v := c.prompted(); v != nil {
			return v.turn.Load().extension(m.Method, params)
		}
	}
	return nil
}

func (c *connection) update(params json.RawMessage) *Error {
	var n acp.SessionNotification
	if understood := json.Unmarshal(params, &n) == nil; !understood {
		return nil
	}
	if advertised := n.Update.AvailableCommandsUpdate; advertised != nil {
		c.offered.set(advertised.AvailableCommands)
	} else if changed := n.Update.ConfigOptionUpdate; changed != nil {
		c.newOptions.Store(&changed.ConfigOptions)
	} else if turn := c.openTurn(); turn != nil {
		return turn.update(n)
	} else if c.visitor.Load() == nil {
		c.heardBetweenTurns(n)
	}
	return nil
}

// sendCancel waits if the agent has stopped reading, until its input is closed.
func (c *connection) sendCancel(session acp.SessionId) {
	_ = c.rpc.SendNotification(context.Background(), acp.AgentMethodSessionCancel, acp.CancelNotification{SessionId: session})
}

// forward hands the SDK a line. That fails only once the SDK has stopped reading,
// and then the call that is waiting for it fails too.
func (c *connection) forward(line []byte) { _, _ = c.toRPC.Write(line) }

func (c *connection) forwardRequest(m message) *Error {
	line, err := json.Marshal(m)
	if err != nil {
		return fail(errcode.AgentFailed, runAgain, "the agent's request %.100s cannot be passed on: %v", m.Method, err)
	}
	c.forward(append(line, '\n'))
	return nil
}

// serve answers the agent's requests.
func (c *connection) serve(ctx context.Context, method string, params json.RawMessage) (any, *acp.RequestError) {
	if method != acp.ClientMethodSessionRequestPermission {
		return nil, acp.NewMethodNotFound(method)
	}
	var q *question
	if json.Unmarshal(params, &q) != nil || q == nil {
		return nil, acp.NewInvalidParams(nil)
	}
	outcome := acp.NewRequestPermissionOutcomeCancelled()
	c.guard(func() { outcome = c.ask(ctx, *q) })
	return acp.RequestPermissionResponse{Outcome: outcome}, nil
}
