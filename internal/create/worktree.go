package create

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"path/filepath"

	"docsync/internal/errcode"
	"docsync/internal/receipt"
	"docsync/internal/request"
	"docsync/internal/turn"
	"docsync/internal/workspace"
	"docsync/ipc"
)

func (cr *Creator) inNewWorktree(ctx context.Context, c request.Call, a *receipt.Attempt) (result ipc.NewResult, err error) {
	if _, err := cr.checkedText(c, ""); err != nil {
		return result, err
	}
	settings, err := cr.Desk.Tree.Settings(c.Env)
	if err != nil {
		return result, err
	}
	w, err := cr.Desk.Tree.Plan(ctx, c.Worktree, settings, c.Env)
	if err != nil {
		return result, err
	}
	note := a.Worktree()
	w.Key, w.Dir = a.Key, cmp.Or(note.Dir, w.Dir)
	if !a.Begun() && w.Holds(ctx, c.Path) {
		return result, ipc.Errorf(errcode.AlreadyExists, "Choose another name.", "%s is committed, so the new work tree would have it already", c.Path)
	}
	// The person may have settled something else under this key, such as a set-up command.
	// Passing that on would start the agent again without their word.
	onAgent := receipt.NoVerdict
	if note.AgentInDoubt {
		onAgent = a.Verdict()
	}
	if err := cr.makeWorktree(ctx, w, a); err != nil {
		return result, err
	}
	result, err = cr.askOtherDaemon(ctx, c, a, onAgent)
	result.Path = filepath.ToSlash(result.File)
	return result, err
}

func (cr *Creator) makeWorktree(ctx context.Context, w workspace.Worktree, a *receipt.Attempt) error {
	unlock, err := cr.making.Lock(ctx, w.Dir) // so that of two keys for one branch, the second finds it taken
	if err != nil {
		return err
	}
	defer unlock()
	stage, err := cr.Desk.Book.Begin(ctx, receipt.Hash(a.Key, w.Dir, "workspace"), "workspace")
	if err != nil {
		return err
	}
	defer stage.End()
	if err := a.Record(receipt.Worktree{Dir: w.Dir}); err != nil {
		return err
	}
	err = w.Make(ctx, stage)
	if err != nil && !stage.Begun() {
		return errors.Join(err, a.Discard())
	}
	return err
}

// askOtherDaemon has the daemon of the new work tree, which the receipt's note names, do the rest. An outcome that
// is unknown there is listed here under the request's own key, and the person's word on it is passed on.
func (cr *Creator) askOtherDaemon(ctx context.Context, c request.Call, a *receipt.Attempt, onAgent receipt.Verdict) (result ipc.NewResult, err error) {
	dir := a.Worktree().Dir
	other, err := cr.Connect(ctx, dir, c.Env, func(_ context.Context, _ *ipc.Conn, method string, params json.RawMessage) (any, error) {
		return nil, c.Notify(method, params)
	})
	if err != nil {
		return result, err
	}
	defer other.Close()
	unknown := &ipc.Error{Code: errcode.OutcomeUnknown, Message: "it is not known how far the document in " + dir + " has come", Key: a.Key, Phase: "prompt",
		Hint: "Repeat the command with the same key, which does nothing twice; `docsync recover --outcome KEY --landed` lets it go."}
	if err := a.Risk(receipt.Worktree{Dir: dir}, unknown); err != nil {
		return result, err
	}

	params := c.Params
	params.Worktree, params.IdempotencyKey = "", receipt.Hash(a.Key, dir, "document")
	err = other.Call(ctx, "doc/new", params, &result)
	if agentInDoubt(err) && onAgent != receipt.NoVerdict {
		settle := ipc.Params{Outcome: params.IdempotencyKey, Landed: onAgent == receipt.Landed, Retry: onAgent == receipt.Retry}
		if err := other.Call(ctx, "doc/recover", settle, nil); err != nil {
			return result, err
		}
		err = other.Call(ctx, "doc/new", params, &result)
	}

	failure := ipc.AsError(err)
	switch {
	case err == nil:
		return result, nil
	case errors.Is(err, ipc.ErrClosed) || ctx.Err() != nil:
		return result, turn.Held("Try again with the same key.", "a daemon ended before the document was ready")
	case agentInDoubt(err):
		failure.Key = a.Key
		return result, errors.Join(failure, a.Risk(receipt.Worktree{Dir: dir, AgentInDoubt: true}, failure))
	}
	return result, errors.Join(failure, a.Record(receipt.Worktree{Dir: dir}))
}

func agentInDoubt(err error) bool {
	failure := ipc.AsError(err)
	return failure != nil && failure.Code == errcode.OutcomeUnknown && failure.Phase == turn.PhaseAgent
}
