package gitclose

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"docsync/internal/paths"
)

// operations are the traces that git leaves in the git dir until a command is
// concluded. A commit made in the middle is swallowed, or lost at --abort.
var operations = []struct{ trace, command string }{
	{"rebase-merge", "rebase"},
	{"rebase-apply/applying", "am"},
	{"rebase-apply", "rebase"},
	{"MERGE_HEAD", "merge"},
	{"CHERRY_PICK_HEAD", "cherry-pick"},
	{"REVERT_HEAD", "revert"},
	{"sequencer", "cherry-pick"},
	{"BISECT_LOG", "bisect"},
}

func (r *Repository) inProgress(trace, command string) error {
	if trace == "sequencer" {
		// The list only picks the wording, so one that cannot be read leaves the default.
		if todo, _ := os.ReadFile(filepath.Join(r.GitDir, trace, "todo")); strings.HasPrefix(string(todo), "revert") {
			command = "revert"
		}
	}
	hint := fmt.Sprintf("Finish it with `git %[1]s --continue`, or give it up with `git %[1]s --abort`.", command)
	if command == "bisect" {
		hint = "End it with `git bisect reset`."
	}
	return refuse(InProgress, hint, "a git %s is under way", command)
}

// CheckNoOperation returns a [Refusal] with the reason [InProgress] while a merge, a rebase or the like is under way.
func (r *Repository) CheckNoOperation(ctx context.Context) error {
	_, err := r.branch(ctx)
	return err
}

// branch returns the ref that HEAD names, or "" if it is detached. It refuses
// while an operation is under way.
func (r *Repository) branch(ctx context.Context) (string, error) {
	for _, op := range operations {
		if paths.Exists(filepath.Join(r.GitDir, op.trace)) {
			return "", r.inProgress(op.trace, op.command)
		}
	}
	file := filepath.Join(r.GitDir, "HEAD")
	head, err := os.ReadFile(file)
	if err == nil && !isSymlink(file) && !strings.Contains(string(head), "refs/heads/.invalid") {
		if name, ok := strings.CutPrefix(string(head), "ref:"); ok {
			return strings.TrimSpace(name), nil
		}
		return "", nil
	}

	// A reftable holds HEAD, and two of the traces, where only git can read them.
	var name string
	absent := func(trace, command string) func() error {
		return func() error {
			_, err := r.line(ctx, "rev-parse", "--quiet", "--verify", trace)
			if err == nil {
				return r.inProgress(trace, command)
			}
			return unlessNo(err)
		}
	}
	err = together(absent("CHERRY_PICK_HEAD", "cherry-pick"), absent("REVERT_HEAD", "revert"), func() (err error) {
		name, err = r.line(ctx, "symbolic-ref", "--quiet", "HEAD")
		return unlessNo(err)
	})
	return name, err
}
