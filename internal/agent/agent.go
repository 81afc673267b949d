// Package agent gets a turn answered by an AI agent: a command that reads a
// prompt and prints a response, a program that speaks the Agent Client
// Protocol, or an interactive program in a tmux pane.
//
// Every error that it returns is an *Error.
package agent

import (
	"context"
	"errors"
	"fmt"
	"os"

	"docsync/internal/errcode"
	"docsync/internal/process"
	"docsync/ipc"
)

// Request is one turn for one agent.
type Request struct {
	Spec Spec
	// Root is the work tree's root: the agent's folder, and the base of a
	// relative Spec.Cwd.
	Root string
	// Env is the agent's whole environment. Programs are looked up on its PATH.
	Env   []string
	Brief Brief
	// Resume names an ACP session that has seen the document up to Brief.Diff.
	// If it is empty, or the agent cannot resume it, a new session gets the
	// whole document.
	Resume Session
	// Alive, unless nil, is the process that took the conversation's last turn. Run uses it, ends it or gives it back.
	Alive *Process
	// Limit is the most bytes that the response may have. Zero means 8 MiB.
	Limit int
}

// Result is what a turn leaves, even one that fails.
type Result struct {
	// Session can be a later Request's Resume. It is empty for a command.
	Session Session
	// Alive, unless nil, is the agent's process, which the caller now has.
	Alive *Process
}

// Error is a failure with its remedy. Message and Hint are safe for a terminal.
//
// Code is one of no_agent, bad_settings, agent_failed, agent_timeout,
// empty_response, too_large, cancelled, no_pane and outcome_unknown.
type Error struct {
	Code, Message, Hint string
	// lacksCause says that the agent just left, so that only its error output can tell why.
	lacksCause bool
}

// ErrUncertain matches the error of a tmux stage that may or may not have run.
var ErrUncertain = errors.New("the outcome is unknown")

func (e *Error) Error() string { return e.Message }

// Unwrap returns the error as a client is given it.
func (e *Error) Unwrap() error { return &ipc.Error{Code: e.Code, Message: e.Message, Hint: e.Hint} }

// Is makes errors.Is find ErrUncertain and context.Canceled.
func (e *Error) Is(target error) bool {
	switch e.Code {
	case errcode.OutcomeUnknown:
		return target == ErrUncertain
	case errcode.Cancelled:
		return target == context.Canceled
	}
	return false
}

func fail(code, hint, format string, args ...any) *Error {
	return &Error{Code: code, Message: process.Clean(fmt.Sprintf(format, args...)), Hint: process.Clean(hint)}
}

const runAgain = "The prompt is still unanswered: run the turn again."

// CheckTmux returns the error that would keep any pane from being reached.
func CheckTmux(env []string) error {
	if _, err := findProgram("tmux", "", env); err != nil {
		return err
	}
	return nil
}

// Check returns the error that would keep Run from starting the agent.
func (s Spec) Check(root string, env []string) error {
	if err := s.validate(); err != nil {
		return err
	}
	if s.Kind == KindTmux {
		return fail(errcode.BadSettings, "Send the instruction to its pane instead.", "an agent in a tmux pane cannot be started")
	}
	dir := s.folder(root, env)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return fail(errcode.BadSettings, "Create it, or change cwd in the agent's settings.", "the agent's folder %s does not exist", dir)
	}
	if _, err := findProgram(s.Command[0], s.startFolder(dir, env), env); err != nil {
		return err
	}
	return nil
}

// Run has an agent of kind command or acp answer one turn. When it returns, for whatever
// reason, the agent's process group has been killed, unless the result has it as Alive.
func Run(ctx context.Context, r Request, o Observer) (Result, error) {
	if ctx.Err() != nil {
		return Result{Alive: r.Alive}, interruption(ctx)
	}
	if err := r.Spec.Check(r.Root, r.Env); err != nil {
		return Result{Alive: r.Alive}, err
	}
	if r.Spec.Kind == KindACP {
		return runACP(ctx, r, o)
	}
	if r.Alive != nil {
		r.Alive.End()
	}
	return Result{}, runCommand(ctx, r, o)
}

// folder is where the request's agent works.
func (r Request) folder() string { return r.Spec.folder(r.Root, r.Env) }

func (r Request) start() (*running, *Error) {
	dir := r.Spec.startFolder(r.folder(), r.Env)
	return start(r.Spec.arguments(), dir, r.Env, &silence{limit: r.Spec.timeout()})
}
