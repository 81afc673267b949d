package engine

import (
	"context"

	"docsync/internal/turn"
	"docsync/ipc"
)

// List says which conversations there are, and which of them need the person.
func (e *Engine) List(ctx context.Context, c Call) (result ipc.ListResult, err error) {
	result.Conversations, err = e.lister.List(ctx, c.Env)
	return result, err
}

// statusNow is a document's status with no wait for its commit, since a listing has many to ask about.
func (e *Engine) statusNow(ctx context.Context, env []string, name string) (ipc.Status, turn.Live, error) {
	r, err := e.desk.Begin(ctx, Call{Params: ipc.Params{Path: name}, Env: env})
	if err != nil {
		return ipc.Status{}, turn.Live{}, err
	}
	defer r.End()
	return e.standing(r)
}
