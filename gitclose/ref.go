package gitclose

import (
	"context"
	"fmt"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"docsync/internal/process"
)

func checkRef(ref string) error {
	// A branch may be checked out somewhere, and that index would then undo the commit.
	if !strings.HasPrefix(ref, "refs/") || strings.HasPrefix(ref, "refs/heads/") || plumbing.ReferenceName(ref).Validate() != nil {
		return fmt.Errorf("bad ref %q: give a full name that is not a branch, such as refs/docsync/notes", ref)
	}
	return nil
}

// refUpdate is a transaction in `git update-ref`. Ending it before commit, or
// dying, makes git drop its locks and change nothing.
type refUpdate struct {
	*process.Dialogue
	repository *Repository
	ref        string
}

func (r *Repository) startRefUpdate(s settings, ref, reflog string) (refUpdate, error) {
	c := s.withoutHooks("reference-transaction", "update-ref", "--stdin", "-m", reflog)
	if ref != "HEAD" {
		c.args = append(c.args, "--no-deref")
	}
	for _, key := range []string{"core.filesRefLockTimeout", "reftable.lockTimeout"} {
		c.options = append(c.options, "-c", fmt.Sprintf("%s=%d", key, patience.Milliseconds()))
	}
	d, err := r.git(c.env...).StartSheltered(c.arguments()...)
	return refUpdate{d, r, ref}, err
}

// prepare locks the ref, provided that it still is at parent.
func (u refUpdate) prepare(ctx context.Context, commit, parent string) error {
	old := parent
	if old == "" {
		old = strings.Repeat("0", len(commit))
	}
	_, err := u.Ask("start")
	if err == nil {
		_, err = u.Ask(fmt.Sprintf("update %s %s %s\nprepare", u.ref, commit, old))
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
	_, err := u.Ask("commit")
	return err
}
