package gitclose

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"docsync/internal/process"
)

// call is one run of git.
type call struct {
	options []string // before the subcommand
	args    []string
	env     []string // on top of the repository's
	stdin   []byte
}

// complaint returns what git said if err is a failure of git's, else "".
func complaint(err error) string {
	if failed, ok := errors.AsType[*process.GitError](err); ok {
		return failed.Said
	}
	return ""
}

// saidNo reports whether git exited with 1, its answer "no" to a question.
func saidNo(err error) bool {
	failed, ok := errors.AsType[*process.GitError](err)
	return ok && failed.Status == 1
}

// unlessNo drops the error that is only that answer.
func unlessNo(err error) error {
	if saidNo(err) {
		return nil
	}
	return err
}

// git returns how to run git in the work tree, with more variables on top of the repository's.
func (r *Repository) git(env ...string) process.Git {
	return process.Git{Dir: r.Root, Env: slices.Concat(r.env, env), Program: r.program}
}

func (c call) arguments() []string { return slices.Concat(c.options, c.args) }

func (r *Repository) run(ctx context.Context, c call) ([]byte, error) {
	return r.git(c.env...).Run(ctx, c.stdin, c.arguments()...)
}

// line runs git and returns its output without the final line break.
func (r *Repository) line(ctx context.Context, args ...string) (string, error) {
	return r.lineOf(ctx, call{args: args})
}

func (r *Repository) lineOf(ctx context.Context, c call) (string, error) {
	out, err := r.run(ctx, c)
	return strings.TrimSuffix(string(out), "\n"), err
}

// records runs git and splits its NUL-terminated output.
func (r *Repository) records(ctx context.Context, c call) ([]string, error) {
	out, err := r.run(ctx, c)
	if err != nil || len(out) == 0 {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00"), nil
}

// oneLine makes text from a filter, a signer or a user fit to show in a message.
func oneLine(text string) string {
	return process.Shorten(process.OneLine(text), process.LongestComplaint)
}

// together runs the tasks side by side. It returns the first error in their
// order, not in time, so that one state always gives the same refusal.
func together(tasks ...func() error) error {
	errs := make([]error, len(tasks))
	var group sync.WaitGroup
	for i, task := range tasks {
		group.Go(func() { errs[i] = task() })
	}
	group.Wait()
	return cmp.Or(errs...)
}
