package history

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"docsync/gitclose"
	"docsync/internal/config"
	"docsync/internal/document"
	"docsync/internal/errcode"
	"docsync/internal/fault"
	"docsync/internal/hook"
	"docsync/internal/occupancy"
	"docsync/internal/paths"
	"docsync/internal/process"
	"docsync/internal/turn"
	"docsync/internal/workspace"
	"docsync/ipc"
	"docsync/patch"
)

// commitLimit ends a commit that git never finishes. It is long, since a signer may be waiting for the person.
const commitLimit = 10 * time.Minute

// Commit has commit_check look at the text, and commits it. With stageOnly it returns the files to stage instead.
func (v *View) Commit(ctx context.Context, c *turn.Commit, stageOnly bool) (turn.Closed, []ipc.File, error) {
	// A commit that is refused is tried again each second, so this comes before any scanner or signer.
	if c.Target != turn.Ref && !stageOnly {
		if err := v.guardHead(); err != nil {
			return turn.Closed{}, nil, err
		}
	}
	guard := v.guardFromNow()
	if err := v.check(ctx, v.name, c.Text.Text()); err != nil {
		return turn.Closed{}, nil, err
	}
	archive, warnings, err := v.checkedArchive(ctx, c, stageOnly)
	if err != nil {
		return turn.Closed{}, nil, err
	}
	files := append(v.files(c), archive...)
	if stageOnly {
		return turn.Closed{Commit: c, Staged: true}, files, v.guardIndex()
	}
	ctx, cancel := context.WithTimeout(ctx, commitLimit)
	defer cancel()
	closed, err := v.commit(ctx, c, files, guard)
	closed.Warnings = append(closed.Warnings, warnings...)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = ipc.Errorf(errcode.Failed, "See what git's signer or filter waits for, then run `docsync commit FILE`.", "git did not finish the commit in %v", commitLimit)
	}
	return closed, nil, err
}

// guardIndex fails if the index must not change now. The step has looked already, but a scanner
// or a signer may have taken minutes since. It also refuses a client inside a hook manager.
func (v *View) guardIndex() error {
	if err := occupancy.New(v.tree).Occupied(v.env); err != nil {
		return err
	}
	return nil
}

// guardHead is guardIndex for a commit, which must not move HEAD under the person's own either.
func (v *View) guardHead() error {
	if err := occupancy.New(v.tree).OccupiedForCommit(v.env); err != nil {
		return err
	}
	return nil
}

// guardFromNow returns the guard of a commit on HEAD. A checkout or a stash can begin and end while a scanner or a
// signer is at work. The version that the commit replaces does not show that, since two branches may share it.
func (v *View) guardFromNow() func() error {
	wasHeads, wasThere := v.fileIsHeads(), paths.Exists(v.tree.Path(v.name))
	return func() error {
		if err := v.guardHead(); err != nil {
			return err
		}
		wasReset := !wasHeads && v.fileIsHeads()
		// A file that HEAD has may be gone by a rename, which the next commit records.
		wasStashed := wasThere && !paths.Exists(v.tree.Path(v.name)) && v.versions["HEAD:"+v.name].text == nil
		if wasReset || wasStashed || v.headFile() != v.checkout() {
			return document.ErrStale
		}
		return nil
	}
}

// fileIsHeads reports whether the file has the version that the step found at HEAD.
func (v *View) fileIsHeads() bool {
	head := v.versions["HEAD:"+v.name].text
	if head == nil {
		return false
	}
	data, _ := paths.ReadShared(v.tree.Path(v.name)) // a file that is gone has no version
	text, _, err := patch.Decode(data)
	return err == nil && text == head.Text()
}

func (v *View) check(ctx context.Context, name, text string) error {
	settings, err := v.settings()
	if err != nil {
		return err
	}
	for _, check := range settings.Checks() {
		if err := v.runCheck(ctx, check, name, text); err != nil {
			return err
		}
	}
	return nil
}

func (v *View) runCheck(ctx context.Context, check config.Check, name, text string) error {
	ctx, cancel := context.WithTimeout(ctx, check.Timeout)
	defer cancel()
	env := append(slices.Clip(v.env), "DOCSYNC_PATH="+name)
	err := process.Run(ctx, v.tree.Root, env, []byte(text), check.Command...)
	switch {
	case err == nil:
		return nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return ipc.Errorf(errcode.CommitCheckFailed, "Correct commit_check or raise commit_check_timeout, then run `docsync commit FILE`.",
			"commit_check did not finish in %v, and was ended", check.Timeout)
	}
	if name != v.name {
		return ipc.Errorf(errcode.CommitCheckFailed, "Take what it objects to out of that file, or correct commit_check, then run `docsync commit FILE`.",
			"commit_check refused the text of %s: %v", name, err)
	}
	const hint = "Take what it objects to out of the document, then run the next turn, which commits both; if that starts none, run `docsync recover FILE --accept`. " +
		"If the check is at fault, correct commit_check and run `docsync commit FILE`."
	return ipc.Errorf(errcode.CommitCheckFailed, hint, "commit_check refused the text: %v", err)
}

// files lists what a commit changes: the document, and the name that it had before, unless git has both.
func (v *View) files(c *turn.Commit) []ipc.File {
	files := []ipc.File{{Path: v.name, Content: c.Encoding.Encode(c.Text.Text())}}
	if old := v.state.RenamedFrom; old != "" && c.New && !paths.Exists(v.tree.Path(old)) {
		files = append(files, ipc.File{Path: old, Remove: true})
	}
	return files
}

func (v *View) commit(ctx context.Context, c *turn.Commit, files []ipc.File, guard func() error) (closed turn.Closed, err error) {
	request, rev := gitclose.Commit{Message: c.Message(v.name, process.OneLine)}, "HEAD"
	if c.Target == turn.Ref {
		request.Ref, rev = v.ref(), v.ref()
	} else {
		request.Guard = guard
	}
	if request.Changes, err = v.changes(rev, files); err != nil {
		return closed, err
	}
	if err := fault.At("commit"); err != nil {
		return closed, err
	}
	result, err := v.repo().Commit(ctx, request)
	if refusal, ok := errors.AsType[*gitclose.Refusal](err); ok && refusal.Reason == gitclose.Stale {
		return closed, document.ErrStale
	}
	if err != nil {
		return closed, workspace.Refusal(err)
	}
	_ = fault.At("committed") // only a kill can come here
	closed = turn.Closed{Commit: c, ID: result.Commit, Warnings: v.hookWarning(ctx, result.SkippedHooks)}
	if closed.ID == "" && len(c.Turns) > 0 {
		// Git has the text already, perhaps from a commit made just before a crash. The turn is closed whether or not that is found.
		closed.ID, _ = v.repo().FindTrailer(ctx, rev, turn.TurnTrailer, c.Turns[len(c.Turns)-1].ID)
	} else if closed.ID == "" && c.Archive != nil && c.Boundary != "" {
		closed.ID, _ = v.repo().FindTrailer(ctx, rev, turn.BoundaryTrailer, c.Boundary)
	}
	return closed, nil
}

// changes ties each file to the version that it replaces at a revision.
func (v *View) changes(rev string, files []ipc.File) (changes []gitclose.Change, err error) {
	info, err := os.Stat(v.tree.Path(v.name))
	executable := err == nil && info.Mode()&0o100 != 0
	for _, file := range files {
		base, err := v.read(rev, file.Path)
		if err != nil {
			return nil, err
		}
		if file.Remove && base.Blob == "" {
			continue
		}
		changes = append(changes, gitclose.Change{Path: file.Path, Content: file.Content, Remove: file.Remove, Base: &base.Version, Executable: executable && file.Path == v.name})
	}
	return changes, nil
}

// hookWarning says, once for a work tree, that closeout runs no hook.
func (v *View) hookWarning(ctx context.Context, skipped []string) []ipc.Warning {
	if len(skipped) == 0 {
		return nil
	}
	if dir, err := v.repo().HooksDir(ctx); err == nil && hook.OnlyOurs(dir) {
		skipped = slices.DeleteFunc(skipped, func(name string) bool { return name == "pre-commit" })
	}
	if len(skipped) == 0 {
		return nil
	}
	mark, err := os.OpenFile(filepath.Join(v.tree.StateDir, "hooks-mentioned"), os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil // it has been said before
	}
	mark.Close()
	return []ipc.Warning{{Code: "hooks_not_run", Message: "docsync's commits run no git hook, so not " + strings.Join(skipped, " or ") +
		"; to have a secret scanner see them, set commit_check"}}
}
