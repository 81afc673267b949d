package lsp

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"go.lsp.dev/protocol"

	"docsync/internal/errcode"
	"docsync/internal/process"
	"docsync/internal/words"
	"docsync/ipc"
)

// An outcome has the fields of every command's result.
type outcome struct {
	ipc.NewResult
	Message string `json:"message"`
}

// conclude takes the lock. It waits for a request's answer, and tells the person.
func (b *buffer) conclude(p ipc.Params, answer func(context.Context, any) error) {
	if p.Agent != "" {
		b.rememberAgent(p.Agent)
	}
	var result outcome
	err := answer(b.ctx, &result)
	b.pollStatus(b.ctx)
	if err != nil {
		refusal := ipc.AsError(err)
		remedies := b.remediesFor(refusal)
		if len(remedies) > 0 {
			refusal.Hint = remedyHints[refusal.Code]
			err = refusal
		}
		b.update(func() {
			b.fail(err)
			b.remedies = remedies
		})
		return
	}
	b.update(func() { b.tell(protocol.MessageTypeInfo, b.describe(result)) })
	if result.Adopted {
		b.goToPrompt()
	}
}

// goToPrompt takes the lock, and moves the cursor to where the first prompt goes.
func (b *buffer) goToPrompt() {
	s := b.server
	if !s.profile.streams || !s.profile.showsDocuments {
		return
	}
	if _, layout, err := b.layout(b.ctx); err == nil {
		start := protocol.Position{Line: uint32(layout.PromptLine)}
		// If the editor declines, the message has said where it is.
		_, _ = s.editor.ShowDocument(b.ctx, &protocol.ShowDocumentParams{URI: b.uri, TakeFocus: new(true), Selection: &protocol.Range{Start: start, End: start}})
	}
}

// rememberAgent takes the lock. If it fails, the agent takes this turn all the same.
func (b *buffer) rememberAgent(name string) {
	if err := b.call(b.ctx, "agents", ipc.Params{Default: name}, nil); err != nil {
		b.update(func() { b.fail(err) })
	}
}

// remedyHints take the place of hints that name a command's flags.
var remedyHints = map[string]string{
	errcode.Unattributed: "Look at `docsync changes FILE`. A code action takes all of it back.",
	errcode.NoAgent:      "Choose one among the code actions.",
}

// remediesFor takes the lock, and returns the actions that stand in for a plugin's question.
func (b *buffer) remediesFor(refusal *ipc.Error) (remedies []action) {
	switch refusal.Code {
	case errcode.Unattributed:
		return []action{{title: "Take all of it back, also what may be your own", command: undoCommand, choice: choice{Turn: refusal.Turn, All: true}}}
	case errcode.NoAgent:
		var found ipc.AgentsResult
		if b.call(b.ctx, "agents", ipc.Params{}, &found) != nil {
			return nil
		}
		for _, agent := range found.Agents {
			if agent.Default {
				return nil
			}
			remedies = append(remedies, action{title: "Run with " + process.OneLine(agent.Name) + ", from now on", command: runCommand, choice: choice{Agent: agent.Name}})
		}
	}
	return remedies
}

// fail shows an error as a message, and as a diagnostic until the next command, since a message may have only one line.
func (b *buffer) fail(err error) {
	if errors.Is(err, ipc.ErrClosed) {
		err = ipc.Errorf(errcode.NoDaemon, "`docsync status FILE` says where the document stands.", "the daemon ended before it answered")
	}
	failure := ipc.AsError(err)
	isKnownToThePerson := failure.Code == errcode.Cancelled || b.ctx.Err() != nil
	if !isKnownToThePerson {
		b.failure = failure
		b.tell(protocol.MessageTypeError, b.explain(failure))
	}
}

// explain returns an error with its remedy, as a command that can be pasted.
func (b *buffer) explain(e *ipc.Error) string {
	hint := strings.ReplaceAll(e.Hint, " FILE", " "+process.Quote(b.path))
	if e.Key != "" {
		hint = strings.ReplaceAll(hint, "--outcome KEY", "--outcome "+process.Quote(e.Key))
	}
	return e.Message + ". " + hint
}

func (b *buffer) describe(result outcome) string {
	var parts []string
	switch {
	case result.Message != "":
		parts = append(parts, result.Message)
	case result.Adopted:
		parts = append(parts, "it is a conversation now; prompts go at its end")
	case result.NoChanges:
		parts = append(parts, "nothing new was sent")
	case result.Commit != nil:
		parts = append(parts, fmt.Sprintf("committed %.7s", *result.Commit))
	default:
		parts = append(parts, "answered")
	}
	if !b.isSourceOfTurns() && result.Message == "" && !result.NoChanges {
		parts = append(parts, "reload the file to see it")
	}
	if result.Changed > 0 {
		parts = append(parts, fmt.Sprintf("files changed: %d (%s)", result.Changed, strings.Join(result.ChangedFiles, ", ")))
	}
	if usage := words.Usage(result.Usage); usage != "" {
		parts = append(parts, usage)
	}
	for _, conflict := range result.Conflicts {
		parts = append(parts, fmt.Sprintf("you edited %q, so the agent's version is at the end of the answer", conflict.Component))
	}
	for _, warning := range result.Warnings {
		parts = append(parts, warning.Message)
	}
	if result.Uncommitted != nil && !b.saidUncommitted {
		b.saidUncommitted = true
		parts = append(parts, "answers are saved but not committed: "+result.Uncommitted.Message)
	}
	return strings.Join(parts, "; ")
}
