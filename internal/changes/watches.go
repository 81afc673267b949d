package changes

import (
	"context"
	"errors"
	"maps"
	"slices"
)

// Watching returns a turn's watch, or nil if it has none any more.
func (k *Keeper) Watching(t Turn) *Watch {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.watches[t]
}

func (k *Keeper) register(w *Watch) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.watches == nil {
		k.watches = map[Turn]*Watch{}
	}
	k.watches[w.turn] = w
}

func (k *Keeper) unregister(w *Watch) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.watches[w.turn] == w {
		delete(k.watches, w.turn)
	}
}

func (k *Keeper) allWatches() []*Watch {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.Collect(maps.Values(k.watches))
}

// closeOverdue makes the records of the turns that are over and had to wait, before anything else changes the work tree.
func (k *Keeper) closeOverdue() {
	for _, w := range k.allWatches() {
		_, _, err := w.tryToClose()
		k.Journal.Error("", "looking at what a turn changed", err)
	}
}

// Forget ends a document's watches, and any undo that is under way. The store erases its records with the rest.
func (k *Keeper) Forget(ctx context.Context, document int64, env []string) error {
	if k.Tree.Repo == nil {
		return nil
	}
	unlock, err := k.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	k.Journal.Error("", "taking back an unfinished undo", k.takeBackUnfinished(ctx, env))
	for _, w := range k.allWatches() {
		if w.turn.Document == document {
			err = errors.Join(err, w.Drop())
		}
	}
	return err
}
