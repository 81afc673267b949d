package gitclose

import "fmt"

// Reason is the kind of a [Refusal]. Its values are stable.
type Reason string

// The reasons for a refusal.
const (
	InProgress    Reason = "operation_in_progress"  // a merge, rebase, cherry-pick, revert, am, bisect or commit is under way
	Unmerged      Reason = "unmerged_path"          // the index holds a conflict
	NoIdentity    Reason = "no_identity"            // git knows no author or committer
	Locked        Reason = "locked"                 // another program holds the index or the ref
	FilterFailed  Reason = "filter_failed"          // a filter or conversion failed, or could be bypassed
	SigningFailed Reason = "signing_failed"         // commit.gpgSign is set and the signer failed
	Ignored       Reason = "ignored_path"           // the path is untracked and ignored
	Stale         Reason = "stale"                  // the path no longer holds Change.Base
	Unsupported   Reason = "unsupported_repository" // the repository cannot be used, or cannot hold a regular file at that path
)

// Refusal is the error for a request that is sound but cannot safely be carried
// out now. No ref and no index has changed.
type Refusal struct {
	Reason  Reason // for a program to go by
	Message string // what is in the way
	Hint    string // what to do about it
}

// Error returns the message, without the hint.
func (r *Refusal) Error() string { return r.Message }

func refuse(reason Reason, hint, format string, args ...any) error {
	return &Refusal{Reason: reason, Message: fmt.Sprintf(format, args...), Hint: hint}
}

// refuseIfGitFailed turns a failure that git reported into a refusal, and
// passes on any other error, such as a cancelled context.
func refuseIfGitFailed(err error, reason Reason, hint, what string) error {
	if said := complaint(err); said != "" {
		return refuse(reason, hint, "%s: %s", what, said)
	}
	return err
}
