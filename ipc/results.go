package ipc

import (
	"encoding/json"
)

// Receipt is in the result of every method that changes something.
type Receipt struct {
	Key      string `json:"key"`      // the idempotency key, given or generated
	Replayed bool   `json:"replayed"` // this is the result of an earlier request with that key
}

// Warning is something to know about a request that succeeded.
type Warning struct {
	Code    string `json:"code"`    // for a program to go by
	Message string `json:"message"` // for a person
}

// Line is some of a document's text.
type Line struct {
	Line int    `json:"line"` // where it starts, counting from 1
	Text string `json:"text"` // one line or several, without the last line end
}

// Component describes one of a document's components.
type Component struct {
	Name       string            `json:"name"`       // in lower case
	Mode       string            `json:"mode"`       // how a patch changes it: replace, append or prepend
	Line       int               `json:"line"`       // of its opener, counting from 1
	Attributes map[string]string `json:"attributes"` // those of its opener
}

// Conflict names a component that the person edited while a response replaced it.
type Conflict struct {
	Component string `json:"component"` // their text stays, and the agent's is at the end of the response
}

// Change is what a turn is about. It answers "doc/diff".
type Change struct {
	NoChanges  bool        `json:"no_changes"` // nothing starts a turn
	Diff       string      `json:"diff"`       // unified, against what the agent has seen and answered
	Prompts    []Line      `json:"prompts"`    // the unanswered lines of the exchange
	Components []Component `json:"components"` // what a response may patch
	Warnings   []Warning   `json:"warnings"`   // repairs made, and broken frontmatter
}

// PreflightResult answers "doc/preflight".
type PreflightResult struct {
	Receipt
	Turn *string `json:"turn"` // the id to respond to; null if nothing is new
	Change
	Mentions []Mention `json:"mentions,omitempty"` // the files that the prompts point at
}

// TurnResult answers "doc/respond", "doc/run" and "doc/retry".
type TurnResult struct {
	Receipt
	Turn       *string    `json:"turn"`            // the turn's id; null if none was taken
	NoChanges  bool       `json:"no_changes"`      // nothing was new, so no agent ran
	Commit     *string    `json:"commit"`          // the commit's id; null if nothing was committed
	DriftBytes int        `json:"drift_bytes"`     // bytes of the lines added and removed since the turn opened
	Conflicts  []Conflict `json:"conflicts"`       // patches that gave way to the person
	Warnings   []Warning  `json:"warnings"`        // none of them undoes the turn
	Usage      *Usage     `json:"usage,omitempty"` // if docsync's agent reported it
	// Uncommitted says why no turn of this document is committed. Its code is no_repository, ignored or off.
	Uncommitted *Warning `json:"uncommitted,omitempty"`
	// Changed counts the files of the work tree that changed while docsync's agent worked. ChangedFiles has the first five.
	Changed      int      `json:"changed,omitempty"`
	ChangedFiles []string `json:"changed_files,omitempty"`
}

// NewResult answers "doc/new". With an agent and a prompt it holds the first turn's result.
type NewResult struct {
	Path string `json:"path"` // relative to the work tree, or absolute if it is in a new one
	File string `json:"file"` // absolute
	// Adopted says that the file was there already.
	Adopted bool `json:"adopted,omitempty"`
	TurnResult
}

// CommitResult answers "doc/commit".
type CommitResult struct {
	Receipt
	Commit          *string   `json:"commit"`           // the commit's id; null if nothing was committed
	Repaired        []Line    `json:"repaired"`         // the duplicates that were removed first
	SnapshotUpdated bool      `json:"snapshot_updated"` // the snapshot took the repaired text, which differed only in marks
	DriftBytes      int       `json:"drift_bytes"`      // bytes of the lines added and removed that are left uncommitted
	Warnings        []Warning `json:"warnings"`         // such as hooks that did not run
	// Stage, after stage_only, is what the caller is to put into its own index.
	Stage []File `json:"stage,omitempty"`
}

// File is one path of a commit.
type File struct {
	Path    string `json:"path"`              // relative to the work tree
	Content []byte `json:"content,omitempty"` // as it would be in the work tree; base64 in JSON
	Remove  bool   `json:"remove,omitempty"`  // the path is to go
}

// RepairResult answers "doc/repair".
type RepairResult struct {
	Receipt
	Repaired []Line `json:"repaired"` // the duplicates that went, or in a dry run would go
}

// Outcome answers "doc/patch", "doc/cancel", "doc/approve" and "send".
type Outcome struct {
	Receipt
	Message string `json:"message"` // what was done, for a person
}

// ReadResult answers "doc/read".
type ReadResult struct {
	Text string `json:"text"` // the live text, or the body of the component that was asked for
	// PromptLine is the line, counting from 1, where the next prompt goes.
	PromptLine int `json:"prompt_line"`
}

// Status is where a document stands. It is also the notification "editor/status".
type Status struct {
	Path         string `json:"path"`           // the document
	State        string `json:"state"`          // idle, open, captured or written
	Missing      bool   `json:"missing"`        // its file is gone, and no editor holds it
	DriftBytes   int    `json:"drift_bytes"`    // bytes of the lines added and removed since the snapshot; not measured in a notification
	Conversation bool   `json:"conversation"`   // it has an agent_doc_session or a stored turn
	Turn         string `json:"turn,omitempty"` // the id of the turn that is not finished
	Editor       bool   `json:"editor"`         // one is attached
	// Waiting is why the document cannot go on.
	Waiting    *Error      `json:"waiting,omitempty"`
	Agent      string      `json:"agent,omitempty"`      // the one that is running
	Activity   string      `json:"activity,omitempty"`   // what that agent last said it was doing
	Permission *Permission `json:"permission,omitempty"` // what that agent waits for
	Deliveries []Delivery  `json:"deliveries,omitempty"` // those not yet made
	// Kept says that typing was lost with its editor or by an undone save. "doc/recover" gives it back.
	Kept *Error `json:"kept,omitempty"`
	// Work is the running agent's plan, notice and usage, or else the usage of the last that this daemon ran.
	Work *Work `json:"work,omitempty"`
	// Failure is why the last turn failed, until the next opens.
	Failure *Error `json:"failure,omitempty"`
	// Queued counts the prompts that wait for turns of their own. While QueuePaused, they wait for the next run too.
	Queued      int  `json:"queued"`
	QueuePaused bool `json:"queue_paused,omitempty"`
	// Attention is approval, failed, held, answering, unanswered or answered. A file
	// that is no conversation has none, and neither has a notification.
	Attention string `json:"attention,omitempty"`
}

// Permission is an agent's request that waits for "doc/approve".
type Permission struct {
	ID      string   `json:"id"`      // for [Params.Request]
	Title   string   `json:"title"`   // what the agent wants to do
	Detail  string   `json:"detail"`  // its command or diff
	Options []Option `json:"options"` // the answers that it offers
}

// Option is one answer to a Permission.
type Option struct {
	ID   string `json:"id"`   // for [Params.Option]
	Name string `json:"name"` // for a person
	Kind string `json:"kind"` // allow_once, allow_always, reject_once or reject_always
}

// Delivery is a message to an adapter that has not arrived.
type Delivery struct {
	Key      string `json:"key"`             // for [Params.Outcome]
	Turn     string `json:"turn"`            // the turn that it tells of
	Target   string `json:"target"`          // names the adapter
	Attempts int    `json:"attempts"`        // how often it has been tried
	Error    *Error `json:"error,omitempty"` // why the last attempt failed
}

// StatusResult answers "doc/status".
type StatusResult struct {
	Documents []Status  `json:"documents"` // the one that was asked for, or all
	Warnings  []Warning `json:"warnings"`  // about the store and the watcher
}

// CheckResult answers "doc/check".
type CheckResult struct {
	OK       bool    `json:"ok"`       // there are no problems
	Problems []Error `json:"problems"` // an unfinished turn, or a repair that is due
}

// RecoverResult answers "doc/recover".
type RecoverResult struct {
	Outcome
	Waiting []Status `json:"waiting"` // the documents that cannot go on
	Unknown []Error  `json:"unknown"` // the unknown outcomes, each with the key to settle
}

// ForgetResult answers "doc/forget".
type ForgetResult struct {
	Receipt
	Commits []Commit `json:"commits"` // those that still hold the document
}

// Commit names a git commit.
type Commit struct {
	Commit string `json:"commit"` // its full id
}

// LogResult answers "doc/log". Each event is an object with "time", "event" and "path".
type LogResult struct {
	Events []json.RawMessage `json:"events"` // oldest first
}
