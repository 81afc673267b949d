package runner

import (
	"cmp"
	"context"

	"docsync/internal/changes"
	"docsync/internal/request"
	"docsync/ipc"
)

// ShowChanges returns what a turn changed in the work tree.
func (r *Runner) ShowChanges(ctx context.Context, c request.Call) (ipc.ChangesResult, error) {
	req, err := r.Desk.Begin(ctx, c)
	if err != nil {
		return ipc.ChangesResult{}, err
	}
	defer req.End()
	return r.Changes.Show(ctx, turnOf(req.Doc, cmp.Or(c.Turn, req.Doc.State().Turn.ID)), c.Paths, c.Contents, c.Env)
}

// Undo takes a turn's changes back.
func (r *Runner) Undo(ctx context.Context, c request.Call) (result ipc.UndoResult, err error) {
	err = r.Desk.Once(ctx, c, "undo", &result, &result.Receipt, func(req *request.Request) (err error) {
		undo := changes.Request{Turn: turnOf(req.Doc, cmp.Or(c.Turn, req.Doc.State().Turn.ID)), Paths: c.Paths, All: c.All, DryRun: c.DryRun}
		result, err = r.operate(req, "undone", r.Changes.Undo, undo)
		return err
	})
	return result, err
}

// Redo brings back what the last undo took.
func (r *Runner) Redo(ctx context.Context, c request.Call) (result ipc.UndoResult, err error) {
	err = r.Desk.Once(ctx, c, "redo", &result, &result.Receipt, func(req *request.Request) (err error) {
		redo := changes.Request{Turn: turnOf(req.Doc, c.Turn), DryRun: c.DryRun}
		result, err = r.operate(req, "redone", r.Changes.Redo, redo)
		return err
	})
	return result, err
}

// operate has an undo or a redo done for a request, and logs it as an event.
func (r *Runner) operate(req *request.Request, event string, do func(context.Context, changes.Request) (ipc.UndoResult, error), what changes.Request) (ipc.UndoResult, error) {
	patience, cancel := req.Patience(0)
	defer cancel()
	// An agent in a pane can ask as soon as it has answered, which is before its run has ended.
	if running := runOf(req.Doc); running != nil && isOver(req.Doc.State(), running.turn) {
		if err := awaitEnd(patience, running.done); err != nil {
			return ipc.UndoResult{}, err
		}
	}
	if state := req.Doc.State(); state.Turn.Pane != "" && isOver(state, state.Turn.ID) {
		r.endUnfollowed(req.Doc, state.Turn.ID)
	}
	what.Key, what.Env, what.Patience = req.Attempt.Key, req.Env, patience
	result, err := do(req.Ctx, what)
	result.Key = req.Attempt.Key
	if err == nil && !what.DryRun && len(result.Changes) > 0 {
		r.Desk.Journal.Event(req.Path, event, map[string]any{"turn": result.Turn, "files": len(result.Changes)})
	}
	return result, err
}
