package process

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
)

// Git runs git in a folder. When a run's context ends, git and the signers and
// filters that it has started are asked to leave, and are killed after Grace.
//
// Unlike the commands of Run, git stays in this process's group and gets no
// guard. A signer may need the terminal, and a commit runs git about ten times.
type Git struct {
	Dir string
	// Env is git's whole environment. Nil means this process's.
	Env []string
	// Program is the result of FindGit. If it is empty, each run searches anew.
	Program string
}

// FindGit prefers the git on env's PATH to this process's, which may be too old
// for a repository that the client's git made.
func FindGit(env []string) string {
	if program, err := Program("git", "", env); err == nil {
		return program
	}
	return "git"
}

// RepositoryVariables is `git rev-parse --local-env-vars` and three more that
// describe one repository. It leaves out the two that carry `git -c` settings,
// which git itself passes on to other repositories.
var RepositoryVariables = []string{
	"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_COMMON_DIR", "GIT_CONFIG", "GIT_DIR", "GIT_GRAFT_FILE",
	"GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_INTERNAL_SUPER_PREFIX", "GIT_NAMESPACE",
	"GIT_NO_REPLACE_OBJECTS", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX", "GIT_QUARANTINE_PATH",
	"GIT_REFERENCE_BACKEND", "GIT_REPLACE_REF_BASE", "GIT_SHALLOW_FILE", "GIT_WORK_TREE",
}

// LongestComplaint is how many bytes of a program's error output fit in a message.
const LongestComplaint = 1000

// GitError is a run of git that ended with a status other than 0.
type GitError struct {
	Command string // such as "rev-parse"
	Status  int
	Said    string // git's error output, as one clean line
}

func (e *GitError) Error() string { return "git " + e.Command + ": " + e.Said }

// Output runs git and returns its output without the final line break.
func (g Git) Output(ctx context.Context, args ...string) (string, error) {
	out, err := g.Run(ctx, nil, args...)
	return strings.TrimSuffix(string(out), "\n"), err
}

// Run gives git its input and returns its whole output. If ctx ends first, the
// error is ctx's. If git fails, it is a *GitError.
func (g Git) Run(ctx context.Context, input []byte, args ...string) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd := g.command(ctx, args)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if input != nil {
		cmd.Stdin = bytes.NewReader(input)
	}
	err := cmd.Run()
	return stdout.Bytes(), explain(ctx, args, err, stderr.String())
}

func (g Git) command(ctx context.Context, args []string) *exec.Cmd {
	program := g.Program
	if program == "" {
		program = FindGit(g.Env)
	}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = g.Dir, g.Env
	cmd.Cancel = func() error { return interrupt(cmd.Process) }
	// A signer's or filter's background process can keep git's output open for good.
	cmd.WaitDelay = Grace
	return cmd
}

func explain(ctx context.Context, args []string, err error, stderr string) error {
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return &GitError{subcommand(args), exit.ExitCode(), cmp.Or(Shorten(OneLine(stderr), LongestComplaint), exit.String())}
	}
	if errors.Is(err, exec.ErrNotFound) {
		return fmt.Errorf("install git and put it on the PATH: %w", err)
	}
	return fmt.Errorf("git %s: %w", subcommand(args), err)
}

// subcommand returns the first argument that is not one of git's own options.
func subcommand(args []string) string {
	for i := 0; i < len(args); i++ {
		switch {
		case args[i] == "-c" || args[i] == "-C":
			i++
		case !strings.HasPrefix(args[i], "-"):
			return args[i]
		}
	}
	return strings.Join(args, " ")
}
