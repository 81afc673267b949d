package changes

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"docsync/internal/errcode"
	"docsync/internal/store"
	"docsync/internal/task"
	"docsync/internal/turn"
	"docsync/ipc"
)

// Request is an undo or a redo.
type Request struct {
	// Turn is the one whose changes are meant. For a redo its ID may be "", which is the turn of the last undo.
	Turn Turn
	// Paths are files and folders, absolute or relative to the work tree. With none, an undo is of the whole turn.
	Paths []string
	// All takes back the changes by someone unknown too.
	All    bool
	DryRun bool
	// Key makes a request that is repeated take effect once.
	Key string
	Env []string
	// Patience ends when the request may wait no longer for the work tree.
	Patience context.Context
}

// Undo takes back a turn's changes, all of those that are asked for or none. It returns them.
func (k *Keeper) Undo(ctx context.Context, req Request) (ipc.UndoResult, error) {
	return k.operate(ctx, req, func() (*record, operation, error) {
		r, err := k.load(req.Turn)
		if err != nil {
			return nil, operation{}, err
		}
		op, err := k.undoOf(r, req)
		return r, op, err
	})
}

// Redo brings back what the last undo took.
func (k *Keeper) Redo(ctx context.Context, req Request) (ipc.UndoResult, error) {
	return k.operate(ctx, req, func() (*record, operation, error) {
		records, err := k.find(store.ChangesQuery{Document: req.Turn.Document, Turn: req.Turn.ID, Redoable: true})
		if err != nil {
			return nil, operation{}, err
		}
		if len(records) == 0 {
			return nil, operation{}, ipc.Errorf(errcode.NoRecord, "`docsync changes FILE` shows what the last turn changed.", "there is no undo to redo")
		}
		r := records[len(records)-1]
		undo := r.Operations[r.lastUndo()]
		op := operation{IsRedo: true, Paths: undo.Paths}
		for _, s := range undo.Steps {
			op.Steps = append(op.Steps, s.reversed())
		}
		return r, op, nil
	})
}

// undoOf returns the undo that is asked for, with the steps that it would take if nothing had changed since the turn.
func (k *Keeper) undoOf(r *record, req Request) (op operation, _ error) {
	isNamed, err := k.matcher(r, req.Paths)
	if err != nil {
		return op, err
	}
	files := only(r.Files, func(c change) bool { return isNamed(c) && !c.Undone })
	takesUnknown := req.All || len(req.Paths) > 0
	if unknown := only(files, func(c change) bool { return !c.ByAgent }); len(unknown) > 0 && !takesUnknown {
		return op, errUnattributed(r, unknown, len(unknown) < len(files))
	}
	if lost := only(files, func(c change) bool { return !c.isKnown() }); len(lost) > 0 {
		return op, ipc.Errorf(errcode.Conflict, "Name the other paths: `docsync undo FILE --turn "+r.Turn.ID+" PATH…`.",
			"nothing was undone, since %s cannot be: %s", listOf(pathsOf(lost)), whyNotKept)
	}

	holdsAFile := pathSet{}
	for _, c := range files {
		for _, folder := range foldersAbove(c.Path) {
			holdsAFile[folder] = true
		}
	}
	// A folder may have been left by an earlier undo, as it was not empty then.
	folders := only(r.Folders, func(c change) bool {
		isAskedFor := takesUnknown && isNamed(c) && !c.Undone
		cameOrWent := c.kind() != changed
		return isAskedFor || holdsAFile[c.Path] && cameOrWent
	})
	for _, c := range slices.Concat(files, folders) {
		op.Paths, op.Steps = append(op.Paths, c.key()), append(op.Steps, step{c.Path, c.After, c.Before})
	}
	return op, nil
}

func errUnattributed(r *record, unknown []change, agentHasOthers bool) error {
	hint := "Look at `docsync changes FILE`. Then add --all to take everything back, or name the paths that are to go back."
	if agentHasOthers {
		own := only(r.Files, func(c change) bool { return c.ByAgent && !c.Undone })
		hint += " The agent's own are " + listOf(pathsOf(own)) + "."
	}
	refusal := ipc.Errorf(errcode.Unattributed, hint, "nothing was undone: the changes to %s may be yours, since no edit of the agent's accounts for them",
		listOf(pathsOf(unknown)))
	refusal.Turn = r.Turn.ID // an editor that asks the person takes back this turn, though another may end meanwhile
	return refusal
}

// operate plans and carries out the operation that choose returns.
func (k *Keeper) operate(ctx context.Context, req Request, choose func() (*record, operation, error)) (result ipc.UndoResult, _ error) {
	if err := k.NeedRepository(); err != nil {
		return result, err
	}
	unlock, err := k.awaitWorkTree(req)
	if err != nil {
		return result, err
	}
	defer unlock()
	if err := k.takeBackUnfinished(ctx, req.Env); err != nil {
		return result, err
	}
	// The daemon may have died between the operation's end and its receipt.
	r, op, err := k.doneUnder(req)
	if err != nil {
		return result, err
	}
	if r != nil {
		return k.resultOf(r, op, req.DryRun), nil
	}
	if k.AgentAtWork() || len(k.allWatches()) > 0 {
		return result, ipc.Errorf(errcode.Conflict, "Wait for it, or end it with `docsync cancel`; `docsync status` shows in which conversation.",
			"no file was touched: an agent is at work in this work tree")
	}

	r, op, err = choose()
	if err != nil {
		return result, err
	}
	if len(op.Paths) == 0 {
		return k.resultOf(r, op, req.DryRun), nil
	}
	if err := k.checkBranch(ctx, r, req.Env); err != nil {
		return result, err
	}
	kept := contents{}
	if err := k.fetch(r.Turn, hashesOf(op.Steps), kept); err != nil {
		return result, err
	}
	if op.Steps, err = k.plan(ctx, op, kept, req.Env); err != nil {
		return result, err
	}
	if req.DryRun {
		return k.resultOf(r, op, true), nil
	}

	ignored, err := k.ignoredBefore(ctx, op, req.Env)
	if err != nil {
		return result, err
	}
	op.ID, op.Key, op.Time = strings.ToLower(rand.Text()[:8]), req.Key, time.Now().UnixNano()
	if r, err = k.carryOut(r, op, kept); err != nil {
		return result, err
	}
	result = k.resultOf(r, op, false)
	result.Warnings = append(result.Warnings, k.warnOfExposed(ctx, ignored, req.Env)...)
	return result, nil
}

// awaitWorkTree waits until neither another undo nor another program has the work tree.
func (k *Keeper) awaitWorkTree(req Request) (unlock func(), err error) {
	if unlock, err = k.lock(req.Patience); err != nil {
		return nil, err
	}
	for {
		occupied := k.Occupied(req.Env)
		if occupied == nil {
			k.closeOverdue()
			return unlock, nil
		}
		if !turn.IsHeld(occupied) || !task.Sleep(req.Patience, time.Second/10) {
			unlock()
			return nil, occupied
		}
	}
}

// doneUnder returns the operation that has been carried out under a request's key, if there is one.
func (k *Keeper) doneUnder(req Request) (*record, operation, error) {
	records, err := k.find(store.ChangesQuery{Document: req.Turn.Document})
	for _, r := range records {
		if n := slices.IndexFunc(r.Operations, func(op operation) bool { return op.Key == req.Key }); n >= 0 {
			return r, r.Operations[n], nil
		}
	}
	return nil, operation{}, err
}

func (k *Keeper) checkBranch(ctx context.Context, r *record, env []string) error {
	branch, err := k.git(env).branch(ctx)
	if err != nil || branch == r.Branch {
		return err
	}
	if r.Branch == "" {
		return ipc.Errorf(errcode.Conflict, "Go back to the commit that the turn was on, with `git switch --detach`.",
			"no file was touched: the turn was on no branch, and %s is checked out", branch)
	}
	return ipc.Errorf(errcode.Conflict, "Check that branch out first.", "no file was touched: the turn was on the branch %s, which is not checked out", r.Branch)
}
