package agent

import (
	"cmp"
	"encoding/json"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/acp-go-sdk"

	"docsync/internal/errcode"
	"docsync/internal/markup"
	"docsync/ipc"
)

// An acpTurn follows one session/prompt, from just before it is sent until its
// reply. It knows nothing of the connection, which may carry many turns.
type acpTurn struct {
	number  uint64
	began   time.Time
	session acp.SessionId
	dialect *dialect
	folder  string // the agent's
	// costBefore is the session's total before the turn, or nil if that is unknown.
	costBefore *float64
	// silentEnd, if set, is the answer of an agent that ends without a word.
	silentEnd string

	mu       sync.Mutex // held while the Observer is told of an update
	over     bool
	answer   *answer
	messages messages
	failure  *strings.Builder // what the agent has said since it began to fail, or nil
	denied   string           // the request that the person has denied, unless the agent has spoken since

	tools, ended map[acp.ToolCallId]*toolUse // those at work, and the others
	ranCommands  []period
	lateTool     time.Time // when the first tool was called after the turn was over

	usage     ipc.Usage
	tokens    *int64          // the session's last count, or nil if that is unknown
	aside     strings.Builder // the current message that is no part of the answer
	asideSize int             // of all such
}

var lastTurnNumber atomic.Uint64

func newACPTurn(session acp.SessionId, d *dialect, a *answer) *acpTurn {
	return &acpTurn{number: lastTurnNumber.Add(1), began: time.Now(), session: session, dialect: d, answer: a, messages: messages{answer: a, mayRetract: d.retries},
		tools: map[acp.ToolCallId]*toolUse{}, ended: map[acp.ToolCallId]*toolUse{}}
}

// update takes in one session/update. An error ends the turn.
func (t *acpTurn) update(n acp.SessionNotification) *Error {
	t.mu.Lock()
	defer t.mu.Unlock()
	u := n.Update
	if t.over {
		if u.ToolCall != nil && t.lateTool.IsZero() {
			t.lateTool = time.Now()
		}
		return nil
	}
	meaning := t.dialect.meaningOf(u)
	if meaning == notTheAnswer || n.SessionId != t.session { // Another session is a subagent's.
		t.saidAside(textOf(deref(u.AgentMessageChunk).Content))
		return nil
	}
	t.endAside()
	countIsNew := false
	if u.UsageUpdate != nil {
		countIsNew = t.used(u.UsageUpdate)
	}
	switch meaning {
	case subagentsTool:
		t.toolCalled(u.ToolCall, true)
	case replyCounted:
		if countIsNew {
			return t.messages.end()
		}
	case retrying:
		return t.retry(textOf(deref(u.AgentThoughtChunk).Content))
	case failing:
		t.failure = cmp.Or(t.failure, new(strings.Builder))
	case recovering:
		t.failure = nil
	case asTheProtocolSays:
		return t.follow(u)
	}
	return nil
}

// extension takes in a notification that the protocol does not have.
func (t *acpTurn) extension(method string, params json.RawMessage) *Error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.over || t.dialect.readExtension == nil {
		return nil
	}
	switch t.dialect.readExtension(method, params) {
	case messageWhole:
		t.messages.current.isWhole = t.messages.current.words() != ""
	case retrying:
		return t.retry("")
	}
	return nil
}

func (t *acpTurn) retry(why string) *Error {
	t.noticed(cmp.Or(why, "the model's reply failed, and the agent is trying again"))
	t.answer.doing("trying again")
	if t.messages.current.isWhole {
		return t.messages.end()
	}
	t.messages.retract()
	return nil
}

func (t *acpTurn) follow(u acp.SessionUpdate) *Error {
	switch {
	case u.AgentMessageChunk != nil:
		return t.said(string(deref(u.AgentMessageChunk.MessageId)), textOf(u.AgentMessageChunk.Content))
	case u.AgentThoughtChunk != nil:
		t.answer.doing("thinking")
	case u.Plan != nil:
		t.planned(u.Plan.Entries)
		return t.messages.finish()
	case u.Notice != nil:
		t.noticed(strings.TrimSuffix(u.Notice.Title+": "+deref(u.Notice.Description), ": "))
	case u.ToolCall != nil:
		err := t.messages.finish()
		t.toolCalled(u.ToolCall, false)
		return err
	case u.ToolCallUpdate != nil:
		t.toolUpdated(u.ToolCallUpdate)
	}
	return nil
}

func (t *acpTurn) said(messageID, text string) *Error {
	if text == "" {
		return nil
	}
	if t.failure != nil {
		t.failure.WriteString(text)
		return t.answer.count(text, "")
	}
	if strings.TrimSpace(text) != "" {
		t.denied = ""
	}
	return t.messages.add(messageID, text)
}

// asked takes in a permission request, and returns all that the agent has said of its tool call.
func (t *acpTurn) asked(call acp.ToolCallUpdate) (tool, *Error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	known := deref(t.tools[call.ToolCallId]).with(call.Title, call.Kind, call.RawInput, call.Content)
	if t.over || known.ofSubagent {
		return known, nil
	}
	if plan := t.dialect.planIn(known); plan != "" {
		return known, t.messages.addWhole(plan)
	}
	return known, t.messages.finish()
}

// decided takes in the person's answer to a request, before the agent has it.
func (t *acpTurn) decided(title string, allowed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.denied = title
	if allowed {
		t.denied = ""
	}
}

// abandon passes over all later updates, and reports whether a tool was at work.
func (t *acpTurn) abandon() (toolAtWork bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.over {
		t.endAside()
		_ = t.messages.end() // Text that was waiting is kept, and the turn has failed already.
	}
	t.over = true
	return len(t.tools) > 0
}

// calledToolLate reports whether the agent has called a tool since the turn was abandoned.
func (t *acpTurn) calledToolLate() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return !t.lateTool.IsZero()
}

// conclude ends the turn with the agent's reply to the prompt, or with the
// failure that came in its place, and says whether the turn failed. No update
// reaches the Observer once it has returned.
func (t *acpTurn) conclude(reply acp.PromptResponse, failure *Error) *Error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.over = true
	t.endAside()
	if t.failure != nil {
		failure = fail(errcode.AgentFailed, runAgain, "the agent failed: %.2000s", cmp.Or(messageIn(strings.TrimSpace(t.failure.String())), "it gave no reason"))
	}
	if failure := cmp.Or(failure, t.messages.end()); failure != nil {
		return t.dialect.withRemedy(failure)
	}
	stopped := reply.StopReason == acp.StopReasonEndTurn || reply.StopReason == acp.StopReasonCancelled
	if stopped && t.denied != "" {
		return t.messages.addWhole("*The agent stopped when you denied its request:* " + markup.CodeSpan(t.denied))
	}
	if reply.StopReason != acp.StopReasonEndTurn {
		return fail(errcode.AgentFailed, runAgain, "the agent stopped before the end of its turn: %s", reply.StopReason)
	}
	if t.silentEnd != "" && !t.answer.hasText {
		return t.messages.addWhole(t.silentEnd)
	}
	return nil
}
