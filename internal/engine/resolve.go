package engine

import (
	"context"
	"time"

	"docsync/internal/errcode"
	"docsync/internal/gitmerge"
	"docsync/internal/occupancy"
	"docsync/internal/request"
	"docsync/ipc"
)

// Resolve merges a conversation that git has left in conflict.
func (e *Engine) Resolve(ctx context.Context, c Call) (result ipc.ResolveResult, err error) {
	if e.tree.Repo == nil {
		return result, ipc.Errorf(errcode.BadRequest, "Delete the marker lines and the text that you do not want.", "the file is in no git repository")
	}
	err = e.desk.Once(ctx, c, "resolve", &result, &result.Receipt, func(r *request.Request) error {
		if err := e.awaitTreeToResolve(r); err != nil {
			return err
		}
		staged, conflicts, err := gitmerge.Clone{Tree: e.tree, Env: r.Env}.Resolve(r.Ctx, r.Path)
		result.Staged, result.Conflicts = request.List(staged), request.List(conflicts)
		return err
	})
	return result, err
}

// awaitTreeToResolve waits, as long as the request may, until no other program has the work tree.
func (e *Engine) awaitTreeToResolve(r *request.Request) error {
	ctx, cancel := r.Patience(0)
	defer cancel()
	for {
		occupied := occupancy.New(e.tree).Occupied(r.Env)
		if occupied == nil {
			return nil
		}
		if occupied.Code != errcode.Held {
			return occupied
		}
		select {
		case <-ctx.Done():
			return occupied
		case <-time.After(50 * time.Millisecond):
		}
	}
}
