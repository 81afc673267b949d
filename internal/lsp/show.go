package lsp

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"go.lsp.dev/protocol"

	"docsync/internal/markup"
	"docsync/internal/process"
	"docsync/internal/words"
	"docsync/ipc"
)

// A display is what the person has to be told, beyond the status.
type display struct {
	messages        []note     // those that are still to be sent
	failure         *ipc.Error // of the last command
	remedies        []action   // for that failure
	saidUncommitted bool
}

// A note is a message or a diagnostic. The two kinds number their levels alike.
type note struct {
	level protocol.MessageType
	text  string
}

// A view is all that the editor should show of a buffer.
type view struct {
	notes    []note
	noted    string // the buffer's text, if there are notes to place in it
	progress string
	request  string // the id of the one that waits
	actions  []action
}

func (b *buffer) tell(level protocol.MessageType, text string) {
	b.messages = append(b.messages, note{level, text})
}

func (s *server) say(level protocol.MessageType, text string) {
	// An error in showing something means that the editor has gone, here and below.
	_ = s.editor.ShowMessage(s.ctx, &protocol.ShowMessageParams{Type: level, Message: "docsync: " + process.OneLine(text)})
}

func (b *buffer) view() view {
	v := view{notes: b.notes(), progress: progressOf(b.status), actions: b.actions()}
	if len(v.notes) > 0 {
		v.noted = b.text
	}
	if b.status.Permission != nil {
		v.request = b.status.Permission.ID
	}
	return v
}

// notes returns what the document waits for.
func (b *buffer) notes() (notes []note) {
	if request := b.status.Permission; request != nil {
		notes = append(notes, note{protocol.MessageTypeWarning, b.headline(request) + "\n" + request.Detail})
	}
	for _, err := range []*ipc.Error{b.linkErr, b.status.Waiting, b.saveErr, b.failure} {
		if err == nil {
			continue
		}
		if n := (note{protocol.MessageTypeError, b.explain(err)}); !slices.Contains(notes, n) {
			notes = append(notes, n)
		}
	}
	switch {
	case b.astray:
		notes = append(notes, note{protocol.MessageTypeError, "the editor has applied an edit in another way than it was sent, so docsync sends no more. Copy your unsaved text, and reload the file."})
	case b.stalled:
		notes = append(notes, note{protocol.MessageTypeInfo, "the answer goes on when you next change the text"})
	case b.role == "second":
		notes = append(notes, note{protocol.MessageTypeInfo, "another editor has this document; answers go there"})
	}
	return notes
}

func (b *buffer) headline(request *ipc.Permission) string {
	return process.OneLine(cmp.Or(b.status.Agent, "the agent") + " asks in " + b.name + ": " + request.Title + " (answer with a code action)")
}

// progressOf is "" while nothing goes on.
func progressOf(status ipc.Status) string {
	if !isAtWork(status) {
		return ""
	}
	text := "a turn is " + status.State
	switch {
	case status.Permission != nil:
		text = status.Agent + " waits for your approval"
	case status.Agent != "":
		text = status.Agent + ": " + cmp.Or(status.Activity, "at work")
	}
	details := []string{words.Queue(status.Queued, status.QueuePaused)}
	if status.Work != nil {
		details = append(details, status.Work.Summary, status.Work.Notice)
	}
	for _, detail := range details {
		if detail != "" {
			text += ", " + detail
		}
	}
	return process.OneLine(text)
}

// keepShown runs for as long as the buffer is open, so that nothing else waits for an editor that is slow to read.
func (b *buffer) keepShown() {
	var shown view
	defer func() { b.show(shown, view{}) }()
	for {
		b.mu.Lock()
		isOpen := b.await(b.ctx, func() bool { return len(b.messages) > 0 || !reflect.DeepEqual(b.view(), shown) })
		now := b.view()
		if now.request != "" && now.request != shown.request {
			b.tell(protocol.MessageTypeWarning, b.headline(b.status.Permission))
		}
		messages := b.messages
		b.messages = nil
		b.mu.Unlock()
		if !isOpen {
			return
		}
		b.show(shown, now)
		shown = now
		for _, message := range messages { // last, since Helix has one line for these and for progress
			b.server.say(message.level, message.text)
		}
	}
}

// show takes the lock.
func (b *buffer) show(before, now view) {
	s := b.server
	if !slices.Equal(before.notes, now.notes) || before.noted != now.noted {
		b.showNotes(now.notes)
	}
	if s.profile.showsProgress && before.progress != now.progress {
		b.showProgress(before.progress, now.progress)
	}
	if s.profile.refreshesLenses && !slices.Equal(before.actions, now.actions) {
		go func() { _ = s.editor.CodeLensRefresh(s.ctx) }()
	}
}

// showNotes takes the lock. The diagnostics cover the draft, because an editor shows those at its cursor.
func (b *buffer) showNotes(notes []note) {
	diagnostics := []protocol.Diagnostic{}
	if len(notes) > 0 {
		text, layout, _ := b.layout(b.ctx) // without a daemon they go on the first line
		for _, n := range notes {
			diagnostics = append(diagnostics, protocol.Diagnostic{
				Range:    wholeLines(text, layout.Draft.Start, layout.Draft.End),
				Severity: protocol.DiagnosticSeverity(n.level),
				Source:   protocol.NewOptional("docsync"),
				Message:  protocol.String(process.Printable(n.text)),
			})
		}
	}
	_ = b.server.editor.PublishDiagnostics(b.server.ctx, &protocol.PublishDiagnosticsParams{URI: b.uri, Diagnostics: diagnostics})
}

func (b *buffer) showProgress(before, now string) {
	s, token := b.server, protocol.String(b.id)
	var step any
	switch {
	case before == "":
		_ = s.editor.WorkDoneProgressCreate(s.ctx, &protocol.WorkDoneProgressCreateParams{Token: token})
		step = protocol.WorkDoneProgressBegin{Kind: "begin", Title: "docsync", Message: &now}
	case now == "":
		step = protocol.WorkDoneProgressEnd{Kind: "end"}
	default:
		step = protocol.WorkDoneProgressReport{Kind: "report", Message: &now}
	}
	if value, err := protocol.Marshal(step); err == nil {
		_ = s.editor.Progress(s.ctx, &protocol.ProgressParams{Token: token, Value: value})
	}
}

// Hover shows the request that waits, in a place that scrolls. An editor cuts a long diagnostic short.
func (s *server) Hover(_ context.Context, p *protocol.HoverParams) (*protocol.Hover, error) {
	b := s.buffer(p.TextDocument.URI)
	if b == nil {
		return nil, nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	request := b.status.Permission
	if request == nil {
		return nil, nil
	}
	text := markup.Fenced("", process.Printable(b.headline(request)+"\n\n"+request.Detail))
	return &protocol.Hover{Contents: &protocol.MarkupContent{Kind: protocol.MarkupKindMarkdown, Value: text}}, nil
}
