package ipc

import (
	"encoding/json"
	"time"

	"docsync/patch"
)

// Protocol is the version of the wire protocol. It rises only for a change that old clients would misread.
const Protocol = 1

// Endpoint says how to reach a daemon.
type Endpoint struct {
	URL   string `json:"url"`
	Token string `json:"token"`
	PID   int    `json:"pid"`
	Root  string `json:"root"` // the work tree that it serves
}

// HelloParams is for the method "hello".
type HelloParams struct {
	// Env, as NAME=VALUE, is the environment for the agents, signers and tmux
	// that this connection's requests start. It is never stored.
	Env []string `json:"env,omitempty"`
}

// HelloResult answers "hello".
type HelloResult struct {
	Protocol int    `json:"protocol"`
	Version  string `json:"version"`
	Root     string `json:"root"`
}

// Wait is how long a request stays held before it fails with the code "held".
// In JSON it is a duration such as "5s", or a number of seconds.
type Wait string

// UnmarshalJSON accepts a string or a number.
func (w *Wait) UnmarshalJSON(data []byte) error {
	var seconds *float64
	if json.Unmarshal(data, &seconds) == nil && seconds != nil {
		*w = Wait(time.Duration(*seconds * float64(time.Second)).String())
		return nil
	}
	return json.Unmarshal(data, (*string)(w))
}

// Params holds the parameters of every "doc/" method and of "send". Each
// method takes those that its command has as arguments and flags.
type Params struct {
	Path           string `json:"path,omitempty"`
	IdempotencyKey string `json:"idempotency_key,omitempty"`
	Wait           Wait   `json:"wait,omitempty"`

	Title    string `json:"title,omitempty"`
	Prompt   string `json:"prompt,omitempty"`
	Worktree string `json:"worktree,omitempty"`
	Agent    string `json:"agent,omitempty"`
	Fresh    bool   `json:"fresh,omitempty"`

	Turn     string        `json:"turn,omitempty"`
	Response string        `json:"response,omitempty"`
	Patches  []patch.Patch `json:"patches,omitempty"`
	Stream   bool          `json:"stream,omitempty"`
	Offset   *int          `json:"offset,omitempty"` // bytes of the response before this piece
	Final    bool          `json:"final,omitempty"`
	NoCommit bool          `json:"no_commit,omitempty"`

	Component string `json:"component,omitempty"`
	Mode      string `json:"mode,omitempty"`
	StageOnly bool   `json:"stage_only,omitempty"`
	DryRun    bool   `json:"dry_run,omitempty"`

	Request string `json:"request,omitempty"`
	Option  string `json:"option,omitempty"`
	Deny    bool   `json:"deny,omitempty"`

	Accept    bool   `json:"accept,omitempty"`
	ForceDisk bool   `json:"force_disk,omitempty"`
	Outcome   string `json:"outcome,omitempty"`
	Landed    bool   `json:"landed,omitempty"`
	Retry     bool   `json:"retry,omitempty"`

	Pane   string `json:"pane,omitempty"`
	Socket string `json:"socket,omitempty"`
	Text   string `json:"text,omitempty"`

	Run bool `json:"run,omitempty"`
}

// Receipt is in the result of every method that changes something.
type Receipt struct {
	Key      string `json:"key"`
	Replayed bool   `json:"replayed"`
}

// Warning is something to know about a request that succeeded.
type Warning struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// Line is some of a document's text, with where it starts, counting from 1.
type Line struct {
	Line int    `json:"line"`
	Text string `json:"text"`
}

// Component describes one of a document's components.
type Component struct {
	Name       string            `json:"name"`
	Mode       string            `json:"mode"`
	Line       int               `json:"line"` // of its opener, counting from 1
	Attributes map[string]string `json:"attributes"`
}

// Conflict names a component that the person edited while a response replaced it.
type Conflict struct {
	Component string `json:"component"`
}

// Change is what a turn is about. It answers "doc/diff".
type Change struct {
	NoChanges  bool        `json:"no_changes"`
	Diff       string      `json:"diff"`
	Prompts    []Line      `json:"prompts"`
	Components []Component `json:"components"`
	Warnings   []Warning   `json:"warnings"`
}

// PreflightResult answers "doc/preflight".
type PreflightResult struct {
	Receipt
	Turn *string `json:"turn"` // null if nothing is new
	Change
}

// TurnResult answers "doc/respond", "doc/run" and "doc/retry".
type TurnResult struct {
	Receipt
	Turn       *string    `json:"turn"`
	NoChanges  bool       `json:"no_changes"`
	Commit     *string    `json:"commit"` // null if nothing was committed
	DriftBytes int        `json:"drift_bytes"`
	Conflicts  []Conflict `json:"conflicts"`
	Warnings   []Warning  `json:"warnings"`
}

// NewResult answers "doc/new". With an agent and a prompt it holds the first turn's result.
type NewResult struct {
	Path string `json:"path"` // relative to the work tree, or absolute if it is in a new one
	File string `json:"file"` // absolute
	TurnResult
}

// CommitResult answers "doc/commit".
type CommitResult struct {
	Receipt
	Commit          *string   `json:"commit"`
	Repaired        []Line    `json:"repaired"`
	SnapshotUpdated bool      `json:"snapshot_updated"`
	DriftBytes      int       `json:"drift_bytes"`
	Warnings        []Warning `json:"warnings"`
	// Stage, after stage_only, is what the caller is to put into its own index.
	Stage []File `json:"stage,omitempty"`
}

// File is one path of a commit.
type File struct {
	Path    string `json:"path"`
	Content []byte `json:"content,omitempty"`
	Remove  bool   `json:"remove,omitempty"`
}

// RepairResult answers "doc/repair".
type RepairResult struct {
	Receipt
	Repaired []Line `json:"repaired"`
}

// Outcome answers "doc/patch", "doc/cancel", "doc/approve" and "send".
type Outcome struct {
	Receipt
	Message string `json:"message"`
}

// ReadResult answers "doc/read".
type ReadResult struct {
	Text string `json:"text"`
	// PromptLine is the line, counting from 1, where the next prompt goes.
	PromptLine int `json:"prompt_line"`
}

// Status is where a document stands. It is also the notification "editor/status".
type Status struct {
	Path         string `json:"path"`
	State        string `json:"state"` // idle, open, captured or written
	Missing      bool   `json:"missing"`
	DriftBytes   int    `json:"drift_bytes"` // not measured in a notification
	Conversation bool   `json:"conversation"`
	Turn         string `json:"turn,omitempty"`
	Editor       bool   `json:"editor"` // one is attached
	// Waiting is why the document cannot go on.
	Waiting    *Error      `json:"waiting,omitempty"`
	Agent      string      `json:"agent,omitempty"` // the one that is running
	Activity   string      `json:"activity,omitempty"`
	Permission *Permission `json:"permission,omitempty"`
	Deliveries []Delivery  `json:"deliveries,omitempty"` // those not yet made
}

// Permission is an agent's request that waits for "doc/approve".
type Permission struct {
	ID      string   `json:"id"`
	Title   string   `json:"title"`
	Detail  string   `json:"detail"` // its command or diff
	Options []Option `json:"options"`
}

// Option is one answer to a Permission.
type Option struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Kind string `json:"kind"` // allow_once, allow_always, reject_once or reject_always
}

// Delivery is a message to an adapter that has not arrived.
type Delivery struct {
	Key      string `json:"key"`
	Turn     string `json:"turn"`
	Target   string `json:"target"`
	Attempts int    `json:"attempts"`
	Error    *Error `json:"error,omitempty"`
}

// StatusResult answers "doc/status".
type StatusResult struct {
	Documents []Status  `json:"documents"`
	Warnings  []Warning `json:"warnings"`
}

// CheckResult answers "doc/check".
type CheckResult struct {
	OK       bool    `json:"ok"`
	Problems []Error `json:"problems"`
}

// RecoverResult answers "doc/recover".
type RecoverResult struct {
	Outcome
	Waiting []Status `json:"waiting"`
	Unknown []Error  `json:"unknown"` // each has the key to settle
}

// ForgetResult answers "doc/forget".
type ForgetResult struct {
	Receipt
	Commits []Commit `json:"commits"`
}

// Commit names a git commit.
type Commit struct {
	Commit string `json:"commit"`
}

// LogResult answers "doc/log". Each event is an object with "time", "event" and "path".
type LogResult struct {
	Events []json.RawMessage `json:"events"`
}

// Progress is the notification "turn/progress", sent to each client that waits for an agent.
type Progress struct {
	Path       string      `json:"path"`
	File       string      `json:"file"` // absolute
	Turn       string      `json:"turn"`
	Text       string      `json:"text,omitempty"`    // more of the answer
	Restart    bool        `json:"restart,omitempty"` // the text so far was narration
	Activity   string      `json:"activity,omitempty"`
	Permission *Permission `json:"permission,omitempty"`
}

// WatchEvent is the notification "watch/event", sent after the request "watch".
type WatchEvent struct {
	Event   string `json:"event"` // ready, changed, removed, renamed, warning or turn
	Path    string `json:"path,omitempty"`
	From    string `json:"from,omitempty"`
	Message string `json:"message,omitempty"`
}
