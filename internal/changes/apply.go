package changes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"docsync/internal/errcode"
	"docsync/internal/store"
	"docsync/internal/task"
	"docsync/ipc"
)

// carryOut takes an operation's steps, and returns the record as it then is. The order of its writes makes it all or nothing:
//
//  1. The operation is stored as unfinished, with the bytes on both sides of each step.
//  2. Each step swaps one file, if that is still as it was planned on.
//  3. The operation is stored as finished.
//
// After a failure in 2 or 3, the steps are taken back: here, or else by the next undo, turn or daemon.
func (k *Keeper) carryOut(r *record, op operation, kept contents) (*record, error) {
	op.Unfinished = true
	r.Operations = append(r.Operations, op)
	if err := k.save(r, kept); err != nil {
		return nil, err
	}
	w := &writer{tree: k.workTree(), id: op.ID, kept: kept}
	done, err := w.takeAll(op.Steps)
	if err == nil {
		finished := r.finished()
		if err = k.save(finished, nil); err == nil {
			return finished, nil
		}
	}

	left, stuck := w.takeBack(op.Steps[:done])
	if stuck == nil {
		stuck = k.abandon(r)
	}
	failure := ipc.AsError(err)
	if stuck != nil {
		failure.Message += fmt.Sprintf("; the files that were done are put back as soon as that can be (%v)", stuck)
	} else if len(left) > 0 {
		failure.Message += "; the other files are put back, but for " + listOf(left) + ", which you have saved meanwhile"
	} else {
		failure.Message += "; the other files are as they were"
	}
	if len(w.setAside) > 0 {
		failure.Message += "; an earlier save is kept as " + listOf(w.setAside)
	}
	return nil, failure
}

// abandon drops a record's unfinished operation, whose steps have been taken back.
func (k *Keeper) abandon(r *record) error {
	r.Operations = r.Operations[:len(r.Operations)-1]
	return k.save(r, nil)
}

// takeAll returns how many steps it has taken, or may have.
func (w *writer) takeAll(steps []step) (done int, _ error) {
	for n, s := range steps {
		err := w.take(s)
		if errors.Is(err, errChanged) || errors.Is(err, errNoFolder) {
			return n, ipc.Errorf(errcode.Conflict, "Try again.", "%q was changed just now, or is open for writing, and so is left alone", s.Path)
		}
		if err != nil {
			return n + 1, fmt.Errorf("writing %q: %w", s.Path, err)
		}
	}
	return len(steps), w.lockFolders(steps)
}

// takeBack reverses the steps that have been taken, and passes over the others. It returns the files that someone else has changed.
func (w *writer) takeBack(steps []step) (left []string, _ error) {
	var reversed []step
	for _, s := range slices.Backward(steps) {
		reversed = append(reversed, s.reversed())
		err := w.take(s.reversed())
		isInTheWay := errors.Is(err, errChanged) || errors.Is(err, errNoFolder)
		if err != nil && !isInTheWay {
			return nil, err
		}
		if isInTheWay && !s.isOfFolder() {
			if now, _ := w.tree.read(s.Path, contents{}); !now.hasBytesOf(s.From) {
				left = append(left, s.Path)
			}
		}
	}
	return left, w.lockFolders(reversed)
}

// takeBackUnfinished deals with each operation that a crash or a failure has left half done. It needs the lock.
func (k *Keeper) takeBackUnfinished(ctx context.Context, env []string) error {
	records, err := k.find(store.ChangesQuery{Unfinished: true})
	for _, r := range records {
		err = errors.Join(err, k.takeBack(ctx, r, env))
	}
	return err
}

func (k *Keeper) takeBack(ctx context.Context, r *record, env []string) error {
	op := r.unfinished()
	w := &writer{tree: k.workTree(), id: op.ID, kept: contents{}}
	if err := k.fetch(r.Turn, hashesOf(op.Steps), w.kept); err != nil {
		return err
	}
	branch, err := k.git(env).branch(ctx)
	if err != nil {
		return err
	}
	for _, s := range op.Steps {
		if err := w.tidyAfterCrash(s); err != nil {
			return err
		}
	}
	// On another branch, a file that looks undone is as git has made it.
	var left []string
	if branch == r.Branch {
		if left, err = w.takeBack(op.Steps); err != nil {
			return err
		}
	}
	k.Journal.Event("", "undo_taken_back", map[string]any{"turn": r.Turn.ID, "redo": op.IsRedo, "left": len(left), "set_aside": w.setAside})
	return k.abandon(r)
}

// Recover takes back an undo or a redo that the last daemon did not finish. If
// another program has the work tree, that is done in the background once it is free.
func (k *Keeper) Recover(env []string) {
	if k.Tree.Repo == nil {
		return
	}
	ctx := k.Tasks.Context()
	try := func() (isOver bool) {
		unlock, err := k.lock(ctx)
		if err != nil {
			return true
		}
		defer unlock()
		unfinished, err := k.find(store.ChangesQuery{Unfinished: true})
		if len(unfinished) > 0 {
			if k.Occupied(env) != nil {
				return false
			}
			err = k.takeBackUnfinished(ctx, env)
		}
		k.Journal.Error("", "taking back an unfinished undo", err)
		return true
	}
	if try() {
		return
	}
	k.Tasks.Go(func() {
		for task.Sleep(ctx, time.Second) {
			if try() {
				return
			}
		}
	})
}
