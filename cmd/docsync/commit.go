package main

import (
	"context"
	"os"

	"docsync/gitclose"
	"docsync/internal/workspace"
	"docsync/ipc"
)

// commit is closeout. Staging is done here, since a hook's index is named in this process's environment.
func commit(ctx context.Context, in *invocation, result any) error {
	closed := result.(*ipc.CommitResult)
	if err := in.call(ctx, in.Method, in.params, closed); err != nil || len(closed.Stage) == 0 {
		return err
	}
	repo := in.tree.Repo
	if own, err := workspace.Find(ctx, ".", os.Environ()); err == nil && own.Root == in.tree.Root {
		repo = own.Repo
	}
	var changes []gitclose.Change
	for i, f := range closed.Stage {
		info, err := os.Stat(in.tree.Path(f.Path))
		changes = append(changes, gitclose.Change{Path: f.Path, Content: f.Content, Remove: f.Remove, Executable: err == nil && info.Mode()&0o100 != 0})
		closed.Stage[i].Content = nil
	}
	return repo.Stage(ctx, changes)
}
