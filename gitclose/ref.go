package gitclose

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

func checkRef(ref string) error {
	// A branch may be checked out somewhere, and that index would then undo the commit.
	if !strings.HasPrefix(ref, "refs/") || strings.HasPrefix(ref, "refs/heads/") || plumbing.ReferenceName(ref).Validate() != nil {
		return fmt.Errorf("bad ref %q: give a full name that is not a branch, such as refs/docsync/notes", ref)
	}
	return nil
}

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

// branch returns the ref that HEAD names, or "" if it is detached. It refuses
// while an operation is under way.
func (r *Repository) branch(ctx context.Context) (string, error) {
	for _, op := range operations {
		if exists(filepath.Join(r.GitDir, op.trace)) {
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

func unlessNo(err error) error {
	if saidNo(err) {
		return nil
	}
	return err
}

// refUpdate is a transaction in `git update-ref`. Ending it before commit, or
// dying, makes git drop its locks and change nothing.
type refUpdate struct {
	*dialogue
	repository *Repository
	ref        string
}

func (r *Repository) startRefUpdate(ctx context.Context, s settings, ref, reflog string) (refUpdate, error) {
	c := s.withoutHooks("reference-transaction", "update-ref", "--stdin", "-m", reflog)
	if ref != "HEAD" {
		c.args = append(c.args, "--no-deref")
	}
	for _, key := range []string{"core.filesRefLockTimeout", "reftable.lockTimeout"} {
		c.options = append(c.options, "-c", fmt.Sprintf("%s=%d", key, patience.Milliseconds()))
	}
	// Killed, git would leave its locks behind.
	ctx = context.WithoutCancel(ctx)
	cmd := r.command(ctx, c)
	shelter(cmd)
	d, err := startDialogue(ctx, "update-ref", cmd)
	return refUpdate{d, r, ref}, err
}

// prepare locks the ref, provided that it still is at parent.
func (u refUpdate) prepare(ctx context.Context, commit, parent string) error {
	old := parent
	if old == "" {
		old = strings.Repeat("0", len(commit))
	}
	_, err := u.ask("start")
	if err == nil {
		_, err = u.ask(fmt.Sprintf("update %s %s %s\nprepare", u.ref, commit, old))
	}
	if err == nil {
		return nil
	}
	said := complaint(err)
	if now, err := u.repository.line(ctx, "rev-parse", "--quiet", "--verify", u.ref); unlessNo(err) == nil && now != parent {
		return errMoved
	}
	switch {
	case strings.Contains(said, "but expected"): // moved and moved back
		return errMoved
	case strings.Contains(said, "File exists"):
		return refuse(Locked, "Let the other git command finish. If none is running, delete the .lock file that the message names.", "another program has locked %s: %s", u.ref, said)
	case strings.Contains(said, "cannot lock references"):
		return refuse(Locked, "Let the other git command finish. If none is running, delete reftable/tables.list.lock in the git folder.", "another program has locked the refs")
	}
	return err
}

func (u refUpdate) commit() error {
	_, err := u.ask("commit")
	return err
}
