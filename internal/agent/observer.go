package agent

import (
	"context"
	"encoding/json"

	"github.com/coder/acp-go-sdk"

	"docsync/internal/edit"
	"docsync/ipc"
)

// Observer follows a run. Any field may be nil, and none is called after Run has
// returned. Permit is called for one request at a time, beside the others. The
// others are called one at a time, and the agent waits for them.
type Observer struct {
	// Text reports more of the answer, as process.Clean would leave it.
	Text func(chunk string)
	// Restart takes back the text so far: it was narration, or will be sent again.
	// A call of Text follows at once.
	Restart func()
	// Activity says in one clean line what the agent is doing.
	Activity func(what string)
	// Permit returns the ID of the option that the person chose. Anything else
	// denies, as does a nil Permit. It must return once ctx is done.
	// Each request has a new ID. All its text is safe for a terminal: control characters are spelled out, not dropped.
	Permit func(ctx context.Context, p ipc.Permission) (optionID string)
	// OnlyPathSent reports an attachment whose content this agent cannot be given.
	OnlyPathSent func(label, why string)

	// The rest is only for kind acp.

	// Said reports each message when it ends, whether or not it is in the answer.
	Said func(ipc.Said)
	// Tool reports a tool call whenever the agent says more of it.
	Tool func(ToolCall)
	// Notice reports a warning or a retry, in one clean line.
	Notice func(string)
	Plan   func([]ipc.Step)
	Usage  func(ipc.Usage)
	Model  func(name string)
	// Session is told, just before the prompt is sent, what holds for the session should the turn never end.
	Session func(Session)
}

// ToolCall is all that an agent has said so far of one use of a tool. Its text is not cleaned.
type ToolCall struct {
	ID, Title, Kind string
	Status          string   // pending, in_progress, completed or failed
	Paths           []string // absolute
	Input           json.RawMessage
	Diffs           []Diff
	Output          string
	// Edits is what the call does to files, if this report says. A later report that does takes its place.
	Edits []edit.Change
}

// IsCompleted reports whether the call has succeeded.
func (c ToolCall) IsCompleted() bool { return c.Status == string(acp.ToolCallStatusCompleted) }

// HasEnded reports whether the call has succeeded or failed.
func (c ToolCall) HasEnded() bool { return hasToolEnded(acp.ToolCallStatus(c.Status)) }

// A Diff is a file, or a part of one, before and after a call. Old is "" if the agent does not give it.
type Diff struct{ Path, Old, New string }

// tell calls one of the Observer's functions. The time that it takes is not the agent's silence.
func tell[T any](a *answer, observe func(T), value T) {
	if observe != nil {
		defer a.quiet.excuse()()
		observe(value)
	}
}
