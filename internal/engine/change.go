package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"docsync/internal/errcode"
	"docsync/internal/receipt"
	"docsync/internal/request"
	"docsync/internal/turn"
	"docsync/internal/words"
	"docsync/ipc"
	"docsync/patch"
)

// Preflight opens a turn, unless nothing is new.
func (e *Engine) Preflight(ctx context.Context, c Call) (result ipc.PreflightResult, err error) {
	err = e.desk.Once(ctx, c, "preflight", &result, &result.Receipt, func(r *request.Request) error {
		change, id, err := r.Preflight(turn.Preflight{}, nil)
		result.Change, result.Turn = change, request.Optional(id)
		result.Warnings = append(result.Warnings, e.runner.PaneNews(r)...)
		return err
	})
	if err == nil {
		err = e.addMentions(ctx, c, &result)
	}
	return result, err
}

// Patch changes components in the live text, the draft and the snapshot alike.
func (e *Engine) Patch(ctx context.Context, c Call) (result ipc.Outcome, err error) {
	patches, size := slices.Clone(c.Patches), 0
	for i := range patches {
		patches[i].Mode = cmp.Or(patches[i].Mode, c.Mode)
		size += len(patches[i].Content)
	}
	if len(patches) == 0 {
		return result, ipc.Errorf(errcode.BadRequest, `Give "patches": [{"component": …, "content": …}].`, "there is no patch")
	}
	if size > patch.MaxResponse {
		return result, ipc.Errorf(errcode.TooLarge, "Send less at once.", "the patches are larger than 8 MiB")
	}
	c.Patches, c.Mode = patches, "" // so that both ways to give the mode have one fingerprint
	err = e.desk.Once(ctx, c, "patch", &result, &result.Receipt, func(r *request.Request) error {
		result.Message = "patched"
		return r.Job(turn.Patch{Key: r.Attempt.Key, Patches: patches})
	})
	return result, err
}

// Commit is closeout.
func (e *Engine) Commit(ctx context.Context, c Call) (result ipc.CommitResult, err error) {
	if c.StageOnly && e.tree.Repo == nil {
		return result, ipc.Errorf(errcode.BadRequest, "Run `git init`, or leave --stage-only out.", "there is no repository to stage in")
	}
	var stage []ipc.File // kept out of the stored result, since a replay must not stage an old text
	err = e.desk.Once(ctx, c, "commit", &result, &result.Receipt, func(r *request.Request) error {
		if err := r.Flush(); err != nil {
			return err
		}
		fx, err := r.Insist(r.Order(turn.Closeout{StageOnly: c.StageOnly, Insist: true}))
		if err != nil {
			return err
		}
		closed := *fx.Closeout
		closed.Receipt, closed.Repaired, closed.Warnings = result.Receipt, request.List(closed.Repaired), request.List(closed.Warnings)
		stage, closed.Stage = closed.Stage, nil
		result = closed
		return nil
	})
	if result.Replayed && c.StageOnly { // the caller may never have got to stage
		c.IdempotencyKey = ""
		var again ipc.CommitResult
		again, err = e.Commit(ctx, c)
		stage = again.Stage
	}
	result.Stage = stage
	return result, err
}

// Repair removes duplicates, or says which it would remove.
func (e *Engine) Repair(ctx context.Context, c Call) (result ipc.RepairResult, err error) {
	if c.DryRun {
		report, err := e.inspect(ctx, c, false)
		result.Repaired = request.List(report.Repairs)
		return result, err
	}
	err = e.desk.Once(ctx, c, "repair", &result, &result.Receipt, func(r *request.Request) error {
		if err := r.Flush(); err != nil {
			return err
		}
		fx, err := r.Insist(r.Order(turn.Repair{}))
		result.Repaired = request.List(fx.Repaired)
		return err
	})
	return result, err
}

// Cancel ends the active turn and its agent, and the writes that wait.
func (e *Engine) Cancel(ctx context.Context, c Call) (result ipc.Outcome, err error) {
	err = e.desk.Once(ctx, c, "cancel", &result, &result.Receipt, func(r *request.Request) (err error) {
		result.Message, err = e.cancel(r)
		return err
	})
	return result, err
}

func (e *Engine) cancel(r *request.Request) (message string, err error) {
	if isDone, err := e.runner.CancelQueued(r); isDone || err != nil {
		return "the prompt was taken out of the queue", err
	}
	before := r.Doc.State()
	id := cmp.Or(string(r.Attempt.Turn()), r.Turn, before.Turn.ID, "none") // a retry must not end a later turn
	endsTurn := before.Turn.ID == id && before.Turn.Active()
	message = "there was nothing to cancel"
	if endsTurn || len(before.Jobs) > 0 {
		message = "cancelled"
		if err := r.Attempt.Record(receipt.Turn(id)); err != nil {
			return "", err
		}
	}
	if err := e.runner.StopTurn(r, id); err != nil {
		return "", err
	}
	if stopped, err := e.runner.StopCommands(r); err != nil {
		return "", err
	} else if stopped && !endsTurn {
		message = "the agent has been ended, with the commands that it had left running"
	}
	if _, err := r.Insist(r.Order(turn.Cancel{Turn: id})); err != nil {
		return "", err
	}
	t, err := r.Doc.Turn(r.Ctx, id)
	if before.Turn.Active() && t.Phase == turn.Abandoned {
		message = e.documents.Refused().Keep(r.Path, t.Response, nil, errors.New(message)).Error()
	}
	if queue := r.Doc.State().Queue; queue.Paused != "" {
		message += "; " + words.Queue(queue.Len(), true)
	}
	return message, err
}
