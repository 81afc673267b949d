package engine

import (
	"context"

	"docsync/internal/changes"
	"docsync/internal/document"
	"docsync/internal/occupancy"
	"docsync/ipc"
)

// wireChanges needs the runner. A document that is forgotten has its agent stopped first, and so its turn's watch.
func (e *Engine) wireChanges(env []string) {
	keeper := &changes.Keeper{Tree: e.tree, Store: e.store, Journal: e.journal, Tasks: e.tasks,
		Occupied: occupancy.New(e.tree).Occupied, AgentAtWork: e.runner.Busy}
	e.runner.Changes = keeper
	stopAgent := e.documents.StopAgent
	e.documents.StopAgent = func(ctx context.Context, d *document.Document) error {
		if err := stopAgent(ctx, d); err != nil {
			return err
		}
		return keeper.Forget(ctx, d.ID(), env)
	}
}

// Changes returns what a turn changed in the work tree.
func (e *Engine) Changes(ctx context.Context, c Call) (ipc.ChangesResult, error) {
	return e.runner.ShowChanges(ctx, c)
}

// Undo takes a turn's changes back.
func (e *Engine) Undo(ctx context.Context, c Call) (ipc.UndoResult, error) {
	return e.runner.Undo(ctx, c)
}

// Redo brings back what the last undo took.
func (e *Engine) Redo(ctx context.Context, c Call) (ipc.UndoResult, error) {
	return e.runner.Redo(ctx, c)
}
