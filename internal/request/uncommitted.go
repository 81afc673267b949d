package request

import (
	"docsync/internal/turn"
	"docsync/ipc"
)

// whyUncommitted says why a finished turn has no commit, if no turn of this document would have one.
func (r *Request) whyUncommitted(t turn.Turn) *ipc.Warning {
	if t.Phase != turn.Finished || t.Commit != "" {
		return nil
	}
	tree := r.desk.Tree
	// Whatever fails here failed in the closeout too, which has said so.
	if settings, err := tree.Settings(r.Env); err == nil && settings.CommitFor(r.Path) == "off" {
		return &ipc.Warning{Code: "off", Message: "your settings turn commits off for this file"}
	}
	if tree.Repo == nil {
		return &ipc.Warning{Code: "no_repository", Message: "this folder is not in a git repository"}
	}
	if ignored, _ := tree.Repo.Ignored(r.Ctx, r.Path); ignored {
		return &ipc.Warning{Code: "ignored", Message: "git ignores this file"}
	}
	return nil
}
