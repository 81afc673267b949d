package turn

import (
	"docsync/ipc"
	"docsync/patch"
)

// Effects is what a step asks for. The state, Log, Keep, Turns, Notices and
// Done are stored together, before anything else is done.
type Effects struct {
	Log     []Entry
	Keep    []Kept
	Turns   []Turn // earlier turns whose record changed
	Notices []Notice
	Done    []Done

	// Accepted says that the event is now in the state. [Advance] takes it from here.
	Accepted bool

	// Write is to be carried out, and the event given again.
	Write *Write
	// Archive is to be carried out likewise. A failure is reported with [ArchiveFailed].
	Archive *ArchiveWrite
	// Save asks the editor to save.
	Save bool
	// Commit is to be carried out and reported with [Closed].
	Commit *Commit

	// Hold says why the event cannot go on now. Giving it again later may do.
	Hold *ipc.Error
	// Err refuses the event.
	Err *ipc.Error

	Change   *ipc.Change       // from Preflight
	Opened   string            // from Preflight: the open turn, if there is one
	Closeout *ipc.CommitResult // from Closeout and Closed
	Repaired []ipc.Line        // from Repair
	Movable  *Movable          // from PlanCompaction
	Forked   *Forked           // from Fork
	// Replayed says that the response had been captured before.
	Replayed bool
}

// Entry is a line of the event log.
type Entry struct {
	Event  string         `json:"event"`
	Fields map[string]any `json:"fields,omitempty"`
}

// Kept is a snapshot to store under its boundary id.
type Kept struct {
	Version
	Parent string // the id before it; "" leaves a known one as it is
	// Partial is for the middle of a stream, which is kept for a turn only.
	Partial bool
}

// Notice tells the adapters that a turn began (Open), was answered (Written) or was Abandoned.
type Notice struct {
	Phase Phase
	Turn  Turn
}

// Done is the end of the job with that key.
type Done struct {
	Key string
	Err *ipc.Error
}

// Write is edits to the live text that the step saw.
type Write struct {
	ID     string
	Edits  []patch.Edit
	Result *patch.Document
	Turn   string
}
