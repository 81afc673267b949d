package changes

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"docsync/ipc"
)

// resultOf says what an operation has done, or in a dry run would do.
func (k *Keeper) resultOf(r *record, op operation, isDryRun bool) ipc.UndoResult {
	result := ipc.UndoResult{Turn: r.Turn.ID, Changes: []ipc.FileChange{}, Warnings: []ipc.Warning{}}
	for _, c := range r.filesOf(op) {
		result.Changes = append(result.Changes, k.shown(c))
	}
	result.Message = op.inWords(len(result.Changes), isDryRun)
	return result
}

func (op operation) inWords(files int, isDryRun bool) string {
	verb, past, afterwards := "undo", "undid", "; `docsync redo` with the file's name brings that back"
	if op.IsRedo {
		verb, past, afterwards = "bring back", "brought back", ""
	}
	what := " the changes to " + CountFiles(files)
	if files == 0 {
		what = " the changes to folders"
	}
	switch {
	case files == 0 && len(op.Steps) == 0:
		return "no file has a change to " + verb + " in that turn; --turn names an earlier one"
	case isDryRun:
		return "would " + verb + what
	}
	return past + what + afterwards
}

// CountFiles returns "1 file", "2 files" and so on.
func CountFiles(n int) string {
	if n == 1 {
		return "1 file"
	}
	return fmt.Sprint(n, " files")
}

// ignoredBefore returns what git ignores, if an operation is about to change that.
func (k *Keeper) ignoredBefore(ctx context.Context, op operation, env []string) (pathSet, error) {
	if !slices.ContainsFunc(op.Steps, func(s step) bool { return path.Base(s.Path) == ".gitignore" }) {
		return nil, nil
	}
	now, err := k.git(env).status(ctx)
	return now.leftOut, err
}

// warnOfExposed names the files that were ignored and no longer are. An undo leaves
// an ignored file where it is, and takes back the rule that kept it out of git.
func (k *Keeper) warnOfExposed(ctx context.Context, ignored pathSet, env []string) []ipc.Warning {
	if len(ignored) == 0 {
		return nil
	}
	now, err := k.git(env).status(ctx)
	if err != nil {
		return []ipc.Warning{{Code: "no_longer_ignored", Message: "a .gitignore has changed, so look at `git status` before you add files: " + err.Error()}}
	}
	exposed := slices.DeleteFunc(slices.Sorted(maps.Keys(now.differing)), func(name string) bool { return !ignored.covers(name) })
	if len(exposed) == 0 {
		return nil
	}
	return []ipc.Warning{{Code: "no_longer_ignored",
		Message: "git no longer ignores " + listOf(exposed) + ", so `git add` could now put a secret into a commit"}}
}
