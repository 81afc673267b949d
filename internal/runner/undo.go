package runner

import (
	"cmp"
	"context"

	"docsync/internal/changes"
	"docsync/internal/errcode"
	"docsync/internal/request"
	"docsync/internal/turn"
	"docsync/ipc"
)

// ShowChanges returns what a turn changed in the work tree.
func (r *Runner) ShowChanges(ctx context.Context, c request.Call) (ipc.ChangesResult, error) {
	req, err := r.Desk.Begin(ctx, c)
	if err != nil {
		return ipc.ChangesResult{}, err
	}
	defer req.End()
	return r.Changes.Show(ctx, changesKey(req.Doc, cmp.Or(c.Turn, req.Doc.State().Turn.ID)), c.Paths, c.Contents, c.Env)
}

// Undo takes a turn's changes back.
func (r *Runner) Undo(ctx context.Context, c request.Call) (result ipc.UndoResult, err error) {
	err = r.Desk.Once(ctx, c, "undo", &result, &result.Receipt, func(req *request.Request) (err error) {
		undo := changes.Request{Turn: changesKey(req.Doc, cmp.Or(c.Turn, req.Doc.State().Turn.ID)), Paths: c.Paths, All: c.All, DryRun: c.DryRun}
		result, err = r.operate(req, "undone", r.Changes.Undo, undo)
		return err
	})
	return result, err
}

// Redo brings back what the last undo took.
func (r *Runner) Redo(ctx context.Context, c request.Call) (result ipc.UndoResult, err error) {
	err = r.Desk.Once(ctx, c, "redo", &result, &result.Receipt, func(req *request.Request) (err error) {
		redo := changes.Request{Turn: changesKey(req.Doc, c.Turn), DryRun: c.DryRun}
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

// takeOut takes the last response out of the document and, for `retry --undo`, its changes out of the work tree.
// Either can be refused, and then neither is to happen. So the undo is tried dry, and done once the response is out.
func (c *caller) takeOut() (undone ipc.UndoResult, err error) {
	if c.All && !c.Undo {
		return undone, ipc.Errorf(errcode.BadRequest, "Add --undo, or leave --all out.", "--all says how much to undo, and nothing is to be undone")
	}
	retry := turn.Retry{Key: c.Attempt.Key}
	if !c.Undo {
		return undone, c.Job(retry)
	}
	undo := changes.Request{Turn: changesKey(c.Doc, c.Doc.State().Turn.ID), All: c.All, DryRun: true}
	if _, err := c.runner.operate(c.Request, "undone", c.runner.Changes.Undo, undo); err != nil {
		return undone, err
	}
	if err := c.Job(retry); err != nil {
		return undone, err
	}
	undo.DryRun = false
	undone, err = c.runner.operate(c.Request, "undone", c.runner.Changes.Undo, undo)
	return undone, withHint(err, "The answer has been taken out already, and the same command goes on from there.")
}

// afterUndo has the failure of a `retry --undo` say that its undo stands.
func afterUndo(undone ipc.UndoResult, err error) error {
	if len(undone.Changes) == 0 {
		return err
	}
	return withHint(err, "The changes to "+changes.CountFiles(len(undone.Changes))+" have been undone already; `docsync redo FILE` brings them back.")
}
