// Package create makes a new conversation, here or in a new work tree, and runs its first turn.
// The work tree, the document and the first turn each have a receipt of their own.
package create

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"github.com/google/uuid"

	"docsync/internal/agent"
	"docsync/internal/autorun"
	"docsync/internal/document"
	"docsync/internal/errcode"
	"docsync/internal/live"
	"docsync/internal/paths"
	"docsync/internal/receipt"
	"docsync/internal/request"
	"docsync/internal/runner"
	"docsync/internal/task"
	"docsync/internal/turn"
	"docsync/internal/workspace"
	"docsync/ipc"
	"docsync/patch"
)

// Creator is safe for concurrent use.
type Creator struct {
	Desk    *request.Desk
	Runner  *runner.Runner
	Autorun *autorun.Autorun
	Connect Connector

	making task.Locks[string] // by the new work tree's folder
}

// Connector reaches the daemon of another work tree.
type Connector func(ctx context.Context, dir string, env []string, handle ipc.Handler) (*ipc.Conn, error)

// New makes a document and, given an agent and a prompt, runs its first turn.
func (cr *Creator) New(ctx context.Context, c request.Call) (result ipc.NewResult, err error) {
	if c.Path, err = cr.Desk.Tree.Document(c.Path); err != nil {
		return result, err
	}
	if err := checkAdoption(c.Params); err != nil {
		return result, err
	}
	method := "new"
	if c.Adopt {
		method = "adopt"
	}
	a, err := cr.Desk.Book.Begin(ctx, c.IdempotencyKey, receipt.Hash(method, c.Path, c.Title, c.Prompt, c.Agent, c.Worktree))
	if err != nil {
		return result, err
	}
	defer a.End()
	if replayed := a.Replay(&result); replayed {
		if _, err := os.Stat(cmp.Or(result.File, cr.Desk.Tree.Path(c.Path))); err != nil {
			return result, receipt.WithKey(workspace.Gone(result.File), a.Key)
		}
		result.Replayed = true
		return result, nil
	}

	if c.Worktree != "" {
		result, err = cr.inNewWorktree(cr.Runner.Tasks.Context(), c, a) // like a turn, it outlives its client
	} else {
		result, err = cr.inThisTree(ctx, c, a)
	}
	result.Receipt = ipc.Receipt{Key: a.Key}
	if err == nil {
		err = a.Finish(result)
	}
	err = receipt.WithKey(err, a.Key)
	if ctx.Err() == nil {
		a.Share(err)
	}
	return result, err
}

// checkedText validates a call before anything is made, and returns the document's text.
func (cr *Creator) checkedText(c request.Call, session string) (string, error) {
	if err := cr.checkAgent(c); err != nil {
		return "", err
	}
	return template(c.Params, session)
}

func (cr *Creator) checkAgent(c request.Call) error {
	settings, err := cr.Desk.Tree.Settings(c.Env)
	if err == nil && c.Agent != "" {
		_, err = agent.Resolve(c.Agent, settings.Agents, c.Env)
	}
	return err
}

func (cr *Creator) inThisTree(ctx context.Context, c request.Call, a *receipt.Attempt) (result ipc.NewResult, err error) {
	note := a.Creation()
	note.Session = cmp.Or(note.Session, uuid.NewString())
	prepare := cr.makeFile
	if c.Adopt {
		prepare = cr.adoptFile
	}
	if err := prepare(ctx, c, a, note); err != nil {
		return result, err
	}
	file := cr.Desk.Tree.Path(c.Path)
	result = ipc.NewResult{Path: c.Path, File: file, Adopted: c.Adopt, TurnResult: ipc.TurnResult{Conflicts: []ipc.Conflict{}, Warnings: []ipc.Warning{}}}
	if c.Agent == "" || strings.TrimSpace(c.Prompt) == "" {
		return result, nil
	}

	note.Made = true
	if err := a.Record(note); err != nil {
		return result, err
	}
	c.Params = ipc.Params{Path: c.Path, Agent: c.Agent, Wait: c.Wait, IdempotencyKey: receipt.Hash(a.Key, c.Path, "prompt")}
	c.PartOf = a.Key
	result.TurnResult, err = cr.Runner.Run(ctx, c)
	if failure := ipc.AsError(err); failure != nil {
		failure.Phase = cmp.Or(failure.Phase, "prompt")
		failure.Hint += " The document is made: " + file
		return result, failure
	}
	return result, nil
}

func (cr *Creator) makeFile(ctx context.Context, c request.Call, a *receipt.Attempt, note receipt.Creation) error {
	text, err := cr.checkedText(c, note.Session)
	if err != nil {
		return err
	}
	return cr.Write(ctx, c, a, note, File{Text: text, Mode: 0o666})
}

// File is a new document. Its text has the session that the request's note names.
type File struct {
	Text     string
	Encoding patch.Encoding
	Mode     os.FileMode
}

// Write makes the call's document, unless an earlier try has.
func (cr *Creator) Write(ctx context.Context, c request.Call, a *receipt.Attempt, note receipt.Creation, made File) error {
	file := cr.Desk.Tree.Path(c.Path)
	exists := paths.Exists(file)
	sessionThere, isConversation := cr.Desk.Tree.Session(c.Path)
	taken := ipc.Errorf(errcode.AlreadyExists, "Choose another name, or hold the conversation in this file: `docsync new FILE --adopt`.", "%s exists already", c.Path)
	if isConversation {
		taken.Hint = "Choose another name; `docsync run FILE` takes a turn in this one."
	}
	switch {
	case note.Made && !exists:
		return workspace.Gone(file)
	case note.Made || sessionThere == note.Session:
		return nil
	case exists:
		return taken
	}

	if err := cr.freeName(ctx, c); err != nil {
		return err
	}
	cr.Autorun.Disarm(c.Path, patch.Parse(made.Text))
	if err := a.Record(note); err != nil {
		return err
	}
	err := live.Create(file, note.Session[:8], made.Encoding.Encode(made.Text), made.Mode)
	if errors.Is(err, os.ErrExist) {
		return errors.Join(taken, a.Discard())
	}
	return err
}

// freeName lets go of the conversation of a deleted file, so that a new one can have its name.
func (cr *Creator) freeName(ctx context.Context, c request.Call) error {
	documents := cr.Desk.Documents
	documents.FindMoved(ctx, c.Path)
	r, err := cr.Desk.BeginNamed(ctx, c)
	if err != nil {
		return err
	}
	defer r.End()
	r.AwaitCommit()
	// A file that has come back meanwhile must not be accepted unseen. Creating it fails instead.
	if r.Doc.State().Version.IsZero() || paths.Exists(cr.Desk.Tree.Path(c.Path)) {
		return nil
	}
	fx, err := r.Doc.Do(ctx, &document.Order{Event: turn.Accept{}, Env: documents.Services.Env})
	if err == nil && fx.Hold != nil { // what waits in the old conversation would block the new one
		return fx.Hold
	}
	return err
}
