package turn

import (
	"docsync/ipc"
	"docsync/patch"
)

// Live is the live text at one moment.
type Live struct {
	// Doc is nil if the file is missing or cannot be had; Err then says why, unless it is missing.
	Doc      *patch.Document
	Err      *ipc.Error
	Encoding patch.Encoding
	// Busy says why the text can be read but not written now.
	Busy *ipc.Error

	// Editor names the attached editor, if there is one. The fields below are about its buffer.
	Editor string
	Last   string          // the last patch that it applied
	Saved  bool            // it has saved since that patch
	Loaded *patch.Document // its text before the typing since its last load or patch
	Typed  func(line int) bool
	Pins   []Pin
	// File is a hash of the file's text, and OnDisk says that the live text is that text.
	File   string
	OnDisk bool

	// Write is what is known of the write in flight.
	Write Outcome
}

// fileIsMissing reports whether there is no text because there is no file.
func (l Live) fileIsMissing() bool { return l.Doc == nil && l.Err == nil }

// isSound reports whether there is a text, and its markers can be read.
func (l Live) isSound() bool { return l.Doc != nil && l.Doc.Err() == nil }

// hasEditor reports whether the text is an attached editor's buffer.
func (l Live) hasEditor() bool { return l.Editor != "" }

// Outcome is what became of a write.
type Outcome int

// The outcomes of a write.
const (
	Unsure   Outcome = iota // only the text can tell, as after a crash
	InFlight                // an editor has it, and has not answered yet
	Landed                  // it is in the live text
	Missed                  // it changed nothing, and must be planned again
)

// Past answers questions about git and the store. A step asks only what it needs.
type Past interface {
	// Head returns HEAD's version of the document, or nil.
	Head() *patch.Document
	// Target says where commits go, and returns the version there, or nil.
	Target() (Target, *patch.Document)
	// Branch names the branch that is checked out, and Stashed returns the latest stash's version, or nil.
	Branch() string
	Stashed() *patch.Document
	// OtherBranch names a branch that has the document if HEAD lacks it, and is otherwise "".
	OtherBranch() string
	// EarlierHeads returns the versions that HEAD has lately had.
	EarlierHeads() []*patch.Document
	// Stored returns the snapshot kept under a boundary id.
	Stored(id string) (Version, bool)
	// Committed returns the version in the closeout commit whose trailer names the id, or nil.
	Committed(id string) *patch.Document
	// Precedes reports whether one boundary id came before another in this conversation.
	Precedes(id, of string) bool
	// Turn returns an earlier turn.
	Turn(id string) (Turn, bool)
}

// Target is where a document's commits go.
type Target int

// The targets.
const (
	Nowhere Target = iota // commits are off, the path is ignored, or there is no repository
	Branch                // the branch that is checked out
	Ref                   // a ref of docsync's own
)

// World is what a step can see.
type World struct {
	Live Live
	Past Past
	// Archive reads the archive that has a name.
	Archive func(name string) ArchiveFile
	// NewID returns 8 hex digits that it has not returned before.
	NewID func() string
	// Running says that docsync is running an agent on the open turn.
	Running bool
	// Committing says that the commit which [Closeout] asked for is being made,
	// and that [Closed] is still to come. No step then asks for a Write, a Save or
	// a Commit, and the Ledger stays as it is, except that ending a turn clears
	// its Draft, which Closed neither reads nor writes.
	//
	// Respond still captures, Patch still queues its job, and Cancel, Cut,
	// Continue, Prompted, ToolsRan, Interrupt, the queue's events and [Inspect] work.
	// What they leave to be written is held, and so
	// is every other event. Advance is held only if something waits. Closed
	// itself is given with Committing false, if [Commit.StillApplies].
	Committing bool
}
