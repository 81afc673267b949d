// Package errcode names the codes of docsync's errors. Programs go by them, so
// a value never changes. docs/errors.md gives each one's cause and remedy.
package errcode

// A wait. The command exits with 75.
const (
	Held = "held"
)

// Refusals, which exit with 3. Package gitclose has git's.
const (
	UnsafeDrift            = "unsafe_drift"
	BrokenMarkers          = "broken_markers"
	PromptResidue          = "prompt_residue"
	NoOpenTurn             = "no_open_turn"
	Conflict               = "conflict"
	AmbiguousComponent     = "ambiguous_component"
	NestedComponent        = "nested_component"
	KeyConflict            = "key_conflict"
	OutcomeUnknown         = "outcome_unknown"
	AlreadyExists          = "already_exists"
	Gone                   = "gone"
	CopiedTree             = "copied_tree"
	Renamed                = "renamed"
	StalePin               = "stale_pin"
	NoResponse             = "no_response"
	NoRecord               = "no_record"
	NoRepository           = "no_repository"
	Unattributed           = "unattributed"
	NoRequest              = "no_request"
	AlreadyRunning         = "already_running"
	CommitCheckFailed      = "commit_check_failed"
	FullContentIPCDisabled = "full_content_ipc_disabled"
)

// What `check` and `status` report.
const (
	TurnUnfinished  = "turn_unfinished"
	RepairDue       = "repair_due"
	TypingKept      = "typing_kept"
	DeliveryFailed  = "delivery_failed"
	DeliveryRefused = "delivery_refused"
)

// Bad input, which exits with 2.
const (
	BadRequest    = "bad_request"
	BadPath       = "bad_path"
	NoDocument    = "no_document"
	NoComponent   = "no_component"
	BadEncoding   = "bad_encoding"
	BadSettings   = "bad_settings"
	TooLarge      = "too_large"
	EmptyResponse = "empty_response"
	NoAgent       = "no_agent"
	NoPane        = "no_pane"
)

// Failures, which exit with 1.
const (
	NoDaemon       = "no_daemon"
	AgentFailed    = "agent_failed"
	AgentTimeout   = "agent_timeout"
	Cancelled      = "cancelled"
	WorktreeFailed = "worktree_failed"
	StoreCorrupt   = "store_corrupt"
	NewerStore     = "newer_store"
	UnknownMethod  = "unknown_method"
	Failed         = "failed"
)
