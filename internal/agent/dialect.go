package agent

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/coder/acp-go-sdk"

	"docsync/internal/edit"
)

// A dialect is what is peculiar to one ACP agent. Each has a file of its own, and
// nothing else in the package names an agent. Every field may be left empty: the
// zero dialect is the plain protocol.
type dialect struct {
	// names are what the agent calls itself in its reply to initialize. That also
	// identifies one that runs behind a wrapper, or under another name in the settings.
	names []string
	// read says what an update means beyond the protocol.
	read func(acp.SessionUpdate) meaning
	// readExtension does the same for a notification that the protocol does not have.
	readExtension func(method string, params json.RawMessage) meaning
	// retries says that one of those can return retrying.
	retries bool
	// plan returns the plan that a tool call asks approval for, or "".
	plan func(tool) string
	// changes returns what a tool would do to files, or nil if the protocol's own reading is right.
	changes func(tool) []edit.Change
	// edits returns what a call has done to files, for an agent whose diffs do not say that.
	edits func(tool, toolResult) []edit.Change
	// fullContext is in the agent's error when the session no longer fits the model.
	fullContext string
	// steps returns the list of things to do that a tool call sets, for an agent that sends no plan.
	steps func(tool) []acp.PlanEntry
	// wakesAfterCommand says that the agent starts a turn of its own when a command in the background ends.
	wakesAfterCommand bool
	// ownProgram is a part of the agent that it starts beside its first command, and keeps.
	ownProgram string
	// losesImagesBesideResources says that the model gets no image from a prompt that also has a resource.
	losesImagesBesideResources bool
	// sessionMeta is sent when a session is started or resumed.
	sessionMeta acp.Meta
}

// A meaning is what an agent tells in a way of its own.
type meaning int

const (
	asTheProtocolSays meaning = iota
	notTheAnswer              // the update is to be passed over
	subagentsTool             // the call is a subagent's, and can come in the middle of a message
	replyCounted              // if the count of tokens is new, the message so far is whole, and no retry is of it
	messageWhole              // no retry is of the message so far
	retrying                  // the message so far will be sent again
	failing                   // the text that follows is an error, whatever the stop reason
	recovering                // a failure is over
)

func (d *dialect) meaningOf(u acp.SessionUpdate) meaning {
	if d.read == nil {
		return asTheProtocolSays
	}
	return d.read(u)
}

func (d *dialect) planIn(t tool) string {
	if d.plan == nil {
		return ""
	}
	return d.plan(t)
}

func (d *dialect) changesBy(t tool) (changes []edit.Change) {
	if d.changes != nil {
		changes = d.changes(t)
	}
	if changes == nil {
		changes = plainChanges(t)
	}
	return withUntold(changes, t)
}

// withRemedy corrects the hint of a failure that running again would only repeat.
func (d *dialect) withRemedy(failure *Error) *Error {
	if d.fullContext != "" && strings.Contains(failure.Message, d.fullContext) {
		failure.Hint = "The agent's session is full. `docsync run FILE --fresh` starts a new one. If that is full too, move old turns to another file."
	}
	return failure
}

// readMeta fills a struct from an update's _meta. Fields that are missing or of another type stay empty.
func readMeta(meta acp.Meta, into any) {
	if data, err := json.Marshal(meta); err == nil {
		_ = json.Unmarshal(data, into)
	}
}

// textOf returns the text of a block, or "" for one of another kind.
func textOf(block acp.ContentBlock) string { return deref(block.Text).Text }

// dialectOf returns the dialect of the agent that introduced itself so. It is never nil.
func dialectOf(info *acp.Implementation) *dialect {
	for _, d := range []*dialect{&claude, &codex, &gemini, &opencode} {
		if slices.Contains(d.names, deref(info).Name) {
			return d
		}
	}
	return &dialect{}
}
