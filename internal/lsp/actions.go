package lsp

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"docsync/internal/process"
	"docsync/ipc"
)

// An action is a command that is on offer.
type action struct {
	title   string
	command string
	choice  choice
}

// A choice is a command's second argument, after the document.
type choice struct {
	Request string `json:"request,omitempty"`
	Option  string `json:"option,omitempty"`
	Agent   string `json:"agent,omitempty"`
	Turn    string `json:"turn,omitempty"`
	All     bool   `json:"all,omitempty"`
}

// requestPatience is how long the editor is kept waiting for a daemon.
const requestPatience = 5 * time.Second

// actions returns what can be done now. Enter takes a menu's first item and Up its last, so neither ever grants a permission.
func (b *buffer) actions() []action {
	switch b.standing {
	case unexamined, outside:
		return nil
	case plain:
		return []action{{title: "Make this file a conversation, which each turn commits", command: adoptCommand}}
	}
	actions := append([]action{{title: "Run the prompt", command: runCommand}}, b.remedies...)
	if !isAtWork(b.status) {
		return append(actions,
			action{title: "Retry the last turn", command: retryCommand},
			action{title: "Undo the last turn's changes to files", command: undoCommand},
			action{title: "Redo the changes that were undone", command: redoCommand})
	}
	actions = append(actions, action{title: "Interrupt the agent with the prompt", command: interruptCommand})
	if request := b.status.Permission; request != nil {
		actions = append(actions, answersTo(request)...)
	}
	return append(actions, action{title: "Cancel the turn", command: cancelCommand})
}

func isAtWork(status ipc.Status) bool { return status.Turn != "" || status.Agent != "" }

// answersTo returns one denial, and then each way to allow. Each names its request, so it cannot answer a later one.
func answersTo(request *ipc.Permission) []action {
	about := ": " + process.Shorten(process.OneLine(request.Title), 60)
	denial := action{title: "Deny" + about, command: denyCommand, choice: choice{Request: request.ID}}
	var grants []action
	for _, option := range request.Options {
		name := " (" + process.Shorten(process.OneLine(option.Name), 60) + ")"
		switch {
		case option.Kind == "reject_once":
			denial.title = "Deny" + name + about
		case !strings.HasPrefix(option.Kind, "reject"):
			grants = append(grants, action{title: "Allow" + name + about, command: allowCommand, choice: choice{Request: request.ID, Option: option.ID}})
		}
	}
	return append([]action{denial}, grants...)
}

func (b *buffer) commandFor(a action) protocol.Command {
	document, _ := json.Marshal(string(b.uri)) // both always have a JSON form
	choice, _ := json.Marshal(a.choice)
	return protocol.Command{Title: a.title, Command: a.command, Arguments: []protocol.LSPAny{document, choice}}
}

// offer takes the lock, and returns the actions once it is known what the file is.
func (b *buffer) offer(ctx context.Context) []action {
	ctx, cancel := context.WithTimeout(ctx, requestPatience)
	defer cancel()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.await(ctx, func() bool { return b.standing != unexamined })
	return b.actions()
}

func (s *server) CodeAction(ctx context.Context, p *protocol.CodeActionParams) ([]protocol.CommandOrCodeAction, error) {
	offered := []protocol.CommandOrCodeAction{}
	b := s.buffer(p.TextDocument.URI)
	// An editor that asks for a kind may run what it gets unasked, as at a save. Zed's menu lists the empty kind, which is ours.
	wantsOurs := len(p.Context.Only) == 0 || slices.Contains(p.Context.Only, "")
	if b == nil || !wantsOurs {
		return offered, nil
	}
	jsonrpc2.Async(ctx)
	b.pollStatus(ctx)
	for _, a := range b.offer(ctx) {
		offered = append(offered, &protocol.CodeAction{Title: "docsync: " + a.title, Command: b.commandFor(a)})
	}
	return offered, nil
}

// CodeLens puts the actions above the draft, each by its first word. The answers to a request keep their whole titles.
func (s *server) CodeLens(ctx context.Context, p *protocol.CodeLensParams) ([]protocol.CodeLens, error) {
	lenses := []protocol.CodeLens{}
	b, _, layout := s.layoutOf(ctx, p.TextDocument.URI)
	if b == nil {
		return lenses, nil
	}
	start := protocol.Position{Line: uint32(layout.Draft.Start)}
	for _, a := range b.offer(ctx) {
		if a.choice == (choice{}) {
			a.title, _, _ = strings.Cut(a.title, " ")
		}
		lenses = append(lenses, protocol.CodeLens{Range: protocol.Range{Start: start, End: start}, Command: b.commandFor(a)})
	}
	return lenses, nil
}
