package document

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"time"

	"docsync/internal/store"
	"docsync/internal/turn"
	"docsync/ipc"
	"docsync/patch"
)

// Services is everything outside a document that it uses. The documents of a
// work tree share one. The daemon gives it the real parts, and the simulation models.
type Services struct {
	Store   Store
	Tree    Tree
	Mail    Mail
	Journal Journal
	Tasks   Tasks
	// History returns a view of git for one step of the document with that name and state.
	History func(ctx context.Context, env []string, name string, state turn.State) History
	// Archives holds the turns that compactions have moved.
	Archives Archives
	// Occupied says which other program has the work tree, if one has. If the error is a hold, the
	// client must wait. Any other is for a client inside that program's operation. It may be nil.
	Occupied func(env []string, name string) *ipc.Error
	// KeptTyping says that typing was lost with an editor, if any was. It may be nil.
	KeptTyping func(name string) *ipc.Error

	// Env is the daemon's own environment, for work that no client has asked for since it started.
	Env   []string
	Rules func(turn.State, turn.World, turn.Event) (turn.State, turn.Effects) // turn.Step
	NewID func() string
	Now   func() time.Time
}

// Store finds a document's record and state. The state is zero for a name that has none.
type Store interface {
	Load(name string) (Record, turn.State, error)
}

// Record is one document's part of the store. It is used only under the document's lock.
type Record interface {
	// ID is 0 until something has been saved.
	ID() int64
	// Save stores a state and what goes with it, all or nothing.
	Save(turn.State, store.Change) error
	Version(id string) (turn.Version, bool, error)
	Turn(id string) (turn.Turn, bool, error)
	Precedes(id, of string) (bool, error)
	Rename(name string, state turn.State) error
	Forget() error
}

// Tree is the files of the work tree, by name.
type Tree interface {
	// File returns the live text. It belongs to the name, and stays there when a document moves.
	File(name string) File
	// CleanUp removes what an interrupted write to disk left beside the file.
	CleanUp(name string, state turn.State)
	// Follow has the file watched from now on, even if git ignores it.
	Follow(name string)
	// MovedTo returns the new name of the document that had this one, else the name itself.
	MovedTo(name string) string
	// Warn tells those who watch the tree.
	Warn(name, message string)
}

// File is the live text: an editor's buffer while one is attached, else the file on disk.
// None of these methods waits for the editor.
type File interface {
	// Read merges no change from disk into a buffer if unsettled, which it asks first, reports true.
	Read(pendingWrite string, unsettled func() bool) turn.Live
	// Write asks unsettled just before it replaces the file on disk, and misses if that reports true.
	Write(from turn.Live, w *turn.Write, unsettled func() bool)
	Save() <-chan struct{}
	Changed() <-chan struct{}
	Show(ipc.Status)
}

// Archives is the archive files of the work tree, by name.
type Archives interface {
	Read(name string) turn.ArchiveFile
	// Write changes nothing, and returns nil, if the file is no longer the one that was read.
	Write(*turn.ArchiveWrite) error
}

// History is what git has of a document. Any method may be slow, so none is called under the document's lock.
// The first seven are those of [turn.Past], with their errors.
type History interface {
	Head() (*patch.Document, error)
	Target() (turn.Target, *patch.Document, error)
	Branch() string
	OtherBranch() (string, error)
	Stashed() *patch.Document
	EarlierHeads() []*patch.Document
	Committed(id string) (*patch.Document, error)
	// Commit makes the commit, or returns [ErrStale]. With stageOnly it checks the
	// text and returns the files instead, since the caller has the index.
	Commit(ctx context.Context, c *turn.Commit, stageOnly bool) (closed turn.Closed, stage []ipc.File, err error)
}

// ErrStale says that someone else has committed the document since its history was read.
var ErrStale = errors.New("the document was committed meanwhile")

// Mail is the outbox.
type Mail interface {
	// Compose makes the messages for a step's notices, which are stored with the step.
	Compose(name string, env []string, notices []turn.Notice) ([]store.Delivery, error)
	// Queued says that messages have been stored.
	Queued()
	// Dispatch starts delivering what is stored.
	Dispatch()
	// Recall stops delivering for a document whose messages have been erased.
	Recall(document int64)
}

// Journal is the event log.
type Journal interface {
	Event(name, event string, fields map[string]any)
	Error(name, doing string, err error)
	Checked(storeError error) error
}

// Tasks runs background work until its context ends.
type Tasks interface {
	Go(func()) bool
	Context() context.Context
}

// Agent is whatever docsync runs to answer a document's open turn.
type Agent interface {
	Status() (name, activity string, permission *ipc.Permission, work *ipc.Work)
}

// NewID returns 8 random hex digits.
func NewID() string {
	var id [4]byte
	_, _ = rand.Read(id[:]) // it never fails
	return hex.EncodeToString(id[:])
}

// InStore returns the SQLite store as a [Store].
func InStore(s *store.Store) Store { return sqlite{s} }

type sqlite struct{ *store.Store }

func (s sqlite) Load(name string) (Record, turn.State, error) { return s.Store.Load(name) }
