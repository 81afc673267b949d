//go:build editors && unix

package scenarios

import (
	"encoding/json"
	"io"
	"net"
	"os"
	"testing"
)

const agentArgument = "scenario-agent"

// BeAgent must be the first call of the driver's TestMain. The daemon starts the test's own program as the
// scripted agent. In that process BeAgent only joins the daemon to the running scenario, and never returns.
func BeAgent() {
	if len(os.Args) != 3 || os.Args[1] != agentArgument {
		return
	}
	scenario, err := net.Dial("tcp", os.Args[2])
	if err != nil {
		os.Exit(1)
	}
	go func() {
		_, _ = io.Copy(scenario, os.Stdin)
		os.Exit(0)
	}()
	_, _ = io.Copy(os.Stdout, scenario)
	os.Exit(0)
}

// agents speaks the Agent Client Protocol for every agent that the daemon starts.
type agents struct {
	address string
	turns   chan *turn
}

// A turn is a prompt that an agent has been sent. The scenario gives the answer.
type turn struct {
	prompt  string // as JSON
	id      json.RawMessage
	daemon  net.Conn
	choices chan string // the options that were chosen for its requests
}

type object = map[string]any

func listenForAgents(t *testing.T) *agents {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	need(t, err)
	t.Cleanup(func() { listener.Close() })
	a := &agents{address: listener.Addr().String(), turns: make(chan *turn, 16)}
	go func() {
		for {
			daemon, err := listener.Accept()
			if err != nil {
				return
			}
			go a.serve(daemon)
		}
	}()
	return a
}

func (a *agents) serve(daemon net.Conn) {
	defer daemon.Close()
	current := &turn{daemon: daemon}
	for in := json.NewDecoder(daemon); ; {
		var message struct {
			ID     json.RawMessage
			Method string
			Params struct{ Prompt json.RawMessage }
			Result struct{ Outcome struct{ OptionID string } }
		}
		if in.Decode(&message) != nil {
			return
		}
		switch message.Method {
		case "initialize":
			current.send(object{"id": message.ID, "result": object{"protocolVersion": 1}})
		case "session/new":
			current.send(object{"id": message.ID, "result": object{"sessionId": "s"}})
		case "session/prompt":
			current = &turn{prompt: string(message.Params.Prompt), id: message.ID, daemon: daemon, choices: make(chan string, 16)}
			a.turns <- current
		case "session/cancel":
			current.stop("cancelled")
		case "":
			current.choices <- message.Result.Outcome.OptionID
		}
	}
}

// send drops a message that the daemon no longer listens for, as after a cancel.
func (t *turn) send(message object) {
	message["jsonrpc"] = "2.0"
	_ = json.NewEncoder(t.daemon).Encode(message)
}

func (t *turn) update(update object) {
	t.send(object{"method": "session/update", "params": object{"sessionId": "s", "update": update}})
}

func (t *turn) stop(reason string) {
	t.send(object{"id": t.id, "result": object{"stopReason": reason}})
}

func (t *turn) say(text string) {
	t.update(object{"sessionUpdate": "agent_message_chunk", "content": object{"type": "text", "text": text}})
}

// finish says the rest of the answer.
func (t *turn) finish(text string) {
	t.say(text)
	t.stop("end_turn")
}

// The labels of the options that a request should offer. Their ids are "yes" and "no".
const (
	allow  = "Go ahead"
	reject = "Rather not"
)

// request asks for permission to run a command.
func (t *turn) request(command string) {
	t.requestCall(object{"toolCallId": "command", "title": requestTitle, "kind": "execute", "rawInput": object{"command": command}})
}

// requestCall asks for permission for a tool call, with two ways to deny it.
func (t *turn) requestCall(call object) {
	t.send(object{"id": call["toolCallId"], "method": "session/request_permission", "params": object{
		"sessionId": "s",
		"toolCall":  call,
		"options": []object{
			{"optionId": "yes", "name": allow, "kind": "allow_once"},
			{"optionId": "never", "name": "Never", "kind": "reject_always"},
			{"optionId": "no", "name": reject, "kind": "reject_once"},
		},
	}})
}
