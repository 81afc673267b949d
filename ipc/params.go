package ipc

import (
	"encoding/json"
	"time"

	"docsync/patch"
)

// Wait is how long a request stays held before it fails with the code "held".
// In JSON it is a duration such as "5s", or a number of seconds.
type Wait string

// UnmarshalJSON accepts a string or a number. The daemon checks that it is a duration.
func (w *Wait) UnmarshalJSON(data []byte) error {
	var seconds *float64
	if json.Unmarshal(data, &seconds) == nil && seconds != nil {
		*w = Wait(time.Duration(*seconds * float64(time.Second)).String())
		return nil
	}
	return json.Unmarshal(data, (*string)(w))
}

// Params holds the parameters of every "doc/" method and of "send". Each
// method takes those that its command has as arguments and flags, and ignores the rest.
type Params struct {
	Path           string `json:"path,omitempty"`            // the document: absolute, or relative to the work tree
	IdempotencyKey string `json:"idempotency_key,omitempty"` // 1 to 128 bytes; a request repeated with it takes effect once
	Wait           Wait   `json:"wait,omitempty"`            // "" means five seconds

	Title    string `json:"title,omitempty"`    // new: the document's heading
	Prompt   string `json:"prompt,omitempty"`   // new: the first prompt
	Worktree string `json:"worktree,omitempty"` // new: a branch, to make the document in a new git worktree
	Agent    string `json:"agent,omitempty"`    // new, run, retry, watch: an agent's name
	Fresh    bool   `json:"fresh,omitempty"`    // run: start the agent's conversation anew

	Turn     string        `json:"turn,omitempty"`      // respond: the id that preflight gave
	Response string        `json:"response,omitempty"`  // respond: Markdown, which may hold patch blocks
	Patches  []patch.Patch `json:"patches,omitempty"`   // respond, patch: they land together or not at all
	Stream   bool          `json:"stream,omitempty"`    // respond: this is a piece of a stream, as it is with any Offset
	Offset   *int          `json:"offset,omitempty"`    // respond: bytes of the response before this piece
	Final    bool          `json:"final,omitempty"`     // respond: this piece ends the stream
	NoCommit bool          `json:"no_commit,omitempty"` // respond: leave the turn written until commit

	Component string `json:"component,omitempty"`  // patch, read: a component's name
	Mode      string `json:"mode,omitempty"`       // patch: replace, append or prepend
	StageOnly bool   `json:"stage_only,omitempty"` // commit: return the files in place of committing them
	DryRun    bool   `json:"dry_run,omitempty"`    // repair: only report what would go

	Request string `json:"request,omitempty"` // approve: the id of a [Permission]
	Option  string `json:"option,omitempty"`  // approve: the id of one of its options
	Deny    bool   `json:"deny,omitempty"`    // approve: refuse it

	Accept    bool   `json:"accept,omitempty"`     // recover: take the text as it is
	ForceDisk bool   `json:"force_disk,omitempty"` // recover: give up on the attached editor
	Outcome   string `json:"outcome,omitempty"`    // recover: the key of an unknown outcome or a failed delivery
	Landed    bool   `json:"landed,omitempty"`     // recover: that outcome took effect
	Retry     bool   `json:"retry,omitempty"`      // recover: it did not, so do it again

	Pane   string `json:"pane,omitempty"`   // send: a tmux target, such as %3
	Socket string `json:"socket,omitempty"` // send: the tmux server's socket
	Text   string `json:"text,omitempty"`   // send: what to paste; patch: the content for Component

	Run bool `json:"run,omitempty"` // watch: start a turn when a saved prompt ends in /send

	Default string `json:"default,omitempty"` // agents: the name to set as the user's default

	Model string `json:"model,omitempty"` // run, retry: the agent's model, for this turn only

	Adopt bool `json:"adopt,omitempty"` // new: make a conversation of the file that is there

	Create bool `json:"create,omitempty"` // patch: add each component that the document lacks

	Paths    []string `json:"paths,omitempty"`    // changes, undo: files or folders, absolute or relative to the work tree
	Contents bool     `json:"contents,omitempty"` // changes: give each text file's texts too
	All      bool     `json:"all,omitempty"`      // undo, retry: take back the changes by someone unknown too
	Undo     bool     `json:"undo,omitempty"`     // retry: first take back what the last turn changed

	Queue bool `json:"queue,omitempty"` // run: after the turns that are under way or queued
	Now   bool `json:"now,omitempty"`   // run: interrupt the agent first
	Seq   *int `json:"seq,omitempty"`   // run: the number of an "editor/pin", whose text is all that is sent

	Keep    *int   `json:"keep,omitempty"`    // compact: how many of the last turns stay; nil means 3
	Summary string `json:"summary,omitempty"` // compact: the summary; "" has an agent write one
	New     string `json:"new,omitempty"`     // fork: the new document, named like Path
	At      *int   `json:"at,omitempty"`      // fork: how many of the first turns it holds; nil means all
}
