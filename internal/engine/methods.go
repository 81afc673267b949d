package engine

import (
	"context"

	"docsync/ipc"
)

// These methods are each the whole job of another package.

// New makes a document and, given an agent and a prompt, runs its first turn.
func (e *Engine) New(ctx context.Context, c Call) (ipc.NewResult, error) {
	return e.creator.New(ctx, c)
}

// Run is a whole turn with a configured agent.
func (e *Engine) Run(ctx context.Context, c Call) (ipc.TurnResult, error) {
	return e.runner.Run(ctx, c)
}

// Retry takes the last response out and runs its prompt again.
func (e *Engine) Retry(ctx context.Context, c Call) (ipc.TurnResult, error) {
	return e.runner.Retry(ctx, c)
}

// Compact moves the earlier turns to the archive.
func (e *Engine) Compact(ctx context.Context, c Call) (ipc.CompactResult, error) {
	return e.compactor.Compact(ctx, c)
}

// Fork makes a new conversation from the first turns of another.
func (e *Engine) Fork(ctx context.Context, c Call) (ipc.ForkResult, error) {
	return e.forker.Fork(ctx, c)
}

// Approve answers the permission request that an agent is waiting on.
func (e *Engine) Approve(ctx context.Context, c Call) (ipc.Outcome, error) {
	return e.runner.Approve(ctx, c)
}

// Show returns a turn's record.
func (e *Engine) Show(ctx context.Context, c Call) (ipc.ShowResult, error) {
	return e.runner.Show(ctx, c)
}

// Send pastes text into a tmux pane and presses Enter, each once.
func (e *Engine) Send(ctx context.Context, c Call) (ipc.Outcome, error) {
	return e.panes.Send(ctx, c.Params, c.Env)
}

// Watch sends the caller the watcher's events until its connection ends.
func (e *Engine) Watch(ctx context.Context, c Call) (struct{}, error) {
	if c.Run {
		e.autorun.Subscribe(ctx, c)
	}
	e.documents.Feed.Subscribe(ctx, c.Notify)
	return struct{}{}, nil
}

// OpenBuffer attaches an editor's buffer.
func (e *Engine) OpenBuffer(editor *ipc.Conn, b ipc.Buffer) (ipc.OpenResult, error) {
	return e.documents.OpenBuffer(editor, b)
}

// Report takes an editor's notification.
func (e *Engine) Report(editor *ipc.Conn, method string, b ipc.Buffer) {
	e.documents.Report(editor, method, b)
}
