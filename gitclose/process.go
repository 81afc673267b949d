package gitclose

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
)

// call is one run of git.
type call struct {
	options []string // before the subcommand
	args    []string
	env     []string // on top of the repository's
	stdin   []byte
}

// gitError is a run of git that ended with a status other than 0.
type gitError struct {
	command string
	status  int
	said    string
}

func (e *gitError) Error() string { return "git " + e.command + ": " + e.said }

// complaint returns what git said if err is a failure of git's, else "".
func complaint(err error) string {
	if failed, ok := errors.AsType[*gitError](err); ok {
		return failed.said
	}
	return ""
}

// saidNo reports whether git exited with 1, its answer "no" to a question.
func saidNo(err error) bool {
	failed, ok := errors.AsType[*gitError](err)
	return ok && failed.status == 1
}

// unlessNo drops the error that is only that answer.
func unlessNo(err error) error {
	if saidNo(err) {
		return nil
	}
	return err
}

func (r *Repository) command(ctx context.Context, c call) *exec.Cmd {
	cmd := exec.CommandContext(ctx, r.program, slices.Concat(c.options, c.args)...)
	cmd.Dir = r.Root
	cmd.Env = slices.Concat(r.env, c.env)
	// A signer's or filter's background process can keep git's output open for good.
	cmd.WaitDelay = time.Second
	return cmd
}

func (r *Repository) run(ctx context.Context, c call) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd := r.command(ctx, c)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if c.stdin != nil {
		cmd.Stdin = bytes.NewReader(c.stdin)
	}
	err := cmd.Run()
	return stdout.Bytes(), explain(ctx, c.args[0], err, stderr.String())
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

func explain(ctx context.Context, command string, err error, stderr string) error {
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return &gitError{command, exit.ExitCode(), cmp.Or(oneLine(stderr), exit.String())}
	}
	if errors.Is(err, exec.ErrNotFound) {
		return fmt.Errorf("install git and put it on the PATH: %w", err)
	}
	return fmt.Errorf("git %s: %w", command, err)
}

// oneLine makes text from a filter, a signer or a user safe to show in a terminal.
func oneLine(text string) string {
	const limit = 1000
	if len(text) > limit {
		text = text[:limit] + "…"
	}
	words := strings.FieldsFunc(text, func(c rune) bool { return unicode.IsSpace(c) || unicode.IsControl(c) })
	return strings.ToValidUTF8(strings.Join(words, " "), "\uFFFD")
}

// dialogue is a run of git that answers one request after another.
type dialogue struct {
	in     io.WriteCloser
	out    *bufio.Reader
	stderr bytes.Buffer
	// end closes git's input and waits for it. It may be called again.
	end func() error
}

func startDialogue(ctx context.Context, name string, cmd *exec.Cmd) (*dialogue, error) {
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	d := &dialogue{in: in, out: bufio.NewReader(out)}
	cmd.Stderr = &d.stderr
	if err := cmd.Start(); err != nil {
		return nil, explain(ctx, name, err, "")
	}
	d.end = sync.OnceValue(func() error {
		_ = in.Close()
		_, _ = io.Copy(io.Discard, d.out)
		err := cmd.Wait()
		return explain(ctx, name, err, d.stderr.String())
	})
	return d, nil
}

// ask sends one line and returns the first line of the answer.
func (d *dialogue) ask(request string) (string, error) {
	if _, err := io.WriteString(d.in, request+"\n"); err != nil {
		return "", cmp.Or(d.end(), err)
	}
	answer, err := d.out.ReadString('\n')
	if err != nil {
		return "", cmp.Or(d.end(), err)
	}
	return strings.TrimSuffix(answer, "\n"), nil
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
