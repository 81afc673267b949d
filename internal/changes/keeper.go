// Package changes finds out what a turn did to the work tree, keeps that, and takes it back.
//
// Before the prompt is sent, a survey stores what git could not give back. After the answer, the
// work tree is compared with the survey, and the bytes of the files that differ go into a record.
// An undo is planned from the record, stored, and then carried out file by file.
//
// Git is only ever asked. Its objects, refs and index stay as they are, since a push could carry a secret away.
package changes

import (
	"context"
	"sync"

	"docsync/internal/errcode"
	"docsync/internal/journal"
	"docsync/internal/store"
	"docsync/internal/task"
	"docsync/internal/turn"
	"docsync/internal/workspace"
	"docsync/ipc"
)

// Keeper keeps the changes of one work tree's turns. It is safe for concurrent use.
type Keeper struct {
	Tree    workspace.Tree
	Store   *store.Store
	Journal *journal.Journal
	Tasks   *task.Group
	// Occupied says whether another program has the work tree, for a client with that environment.
	Occupied func(env []string) *ipc.Error
	// AgentAtWork reports whether any agent may be changing files.
	AgentAtWork func() bool

	// writing is held while files are undone or redone.
	writing task.Locks[struct{}]

	mu      sync.Mutex
	watches map[Turn]*Watch
}

// Turn names one turn of one document, as the store does.
type Turn struct {
	Document int64
	ID       string
}

func (k *Keeper) lock(ctx context.Context) (unlock func(), err error) {
	unlock, err = k.writing.Lock(ctx, struct{}{})
	if err != nil {
		return nil, turn.Held("Try again with the same key.", "an undo or a redo is under way")
	}
	return unlock, nil
}

// NeedRepository refuses a tree that is in none.
func (k *Keeper) NeedRepository() error {
	if k.Tree.Repo != nil {
		return nil
	}
	return ipc.Errorf(errcode.NoRepository, "Run `git init` in this folder. From the next turn on, docsync sees what an agent changes.",
		"seeing and undoing a turn's changes needs a git repository, and %s is in none", k.Tree.Root)
}

func (k *Keeper) workTree() workTree { return workTree(k.Tree.Root) }
