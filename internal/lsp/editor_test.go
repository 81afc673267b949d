package lsp

import (
	"cmp"
	"context"
	"encoding/json"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf16"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"docsync/internal/testing/rig"
	"docsync/internal/workspace"
	"docsync/ipc"
)

type object = map[string]any

// An editor is a client of the server with doc.md open. Unless a test takes over, it
// applies each edit to whatever text it has, whichever version the edit names.
type editor struct {
	*rig.Rig
	t    *testing.T
	uri  uri.URI
	conn jsonrpc2.Conn
	pipe net.Conn

	changing sync.Mutex // keeps the reports in the order of the changes
	mu       sync.Mutex
	text     string
	version  int
	edits    int
	messages []string
	notes    []string
	// onEdit, if set, deals with the next edit, and says whether it was applied.
	onEdit func(edits []protocol.TextEdit) bool
}

// startEditor opens a text, or with "" the file's. The editor's name may end in "@" and a version.
func startEditor(t *testing.T, r *rig.Rig, name, text string) *editor {
	if text == "" {
		text = strings.TrimPrefix(r.Read("doc.md"), "\uFEFF")
	}
	ours, theirs := net.Pipe()
	e := &editor{Rig: r, t: t, uri: uri.File(r.Path("doc.md")), conn: jsonrpc2.NewConn(jsonrpc2.NewStream(ours)), pipe: ours, text: text}
	var connecting sync.RWMutex // so that no engine is started after the test
	ended := make(chan error, 1)
	go func() {
		ended <- Serve(context.Background(), theirs, "test", Daemons{
			Find: func(ctx context.Context, file string) (workspace.Tree, string, error) {
				return workspace.FindFile(ctx, file, r.Env)
			},
			Connect: func(ctx context.Context, _ workspace.Tree, handle ipc.Handler) (*ipc.Conn, error) {
				connecting.RLock()
				defer connecting.RUnlock()
				if ctx.Err() != nil {
					return nil, ctx.Err()
				}
				return r.Connect(ctx, handle)
			},
		})
	}()
	t.Cleanup(func() {
		ours.Close()
		<-ended
		connecting.Lock()
		defer connecting.Unlock()
		if t.Failed() {
			t.Logf("the buffer:\n%s\nmessages: %q\ndiagnostics: %q", e.Text(), e.said(), e.noted())
		}
	})
	e.conn.Go(context.Background(), e.hear)
	name, version, _ := strings.Cut(name, "@")
	e.request("initialize", object{"clientInfo": object{"name": name, "version": cmp.Or(version, "25.07.1 (a05c151b)")}, "capabilities": object{
		"workspace": object{"applyEdit": true, "workspaceEdit": object{"documentChanges": true}}}}, nil)
	e.notify("textDocument/didOpen", object{"textDocument": object{"uri": e.uri, "languageId": "markdown", "version": 0, "text": text}})
	return e
}

// attached returns an editor that streams, on a document with the prompt "Why?".
func attached(t *testing.T, name string) *editor {
	t.Parallel()
	e := startEditor(t, rig.WithAgent(t, "command", "echo Because."), name, "")
	e.AwaitStatus("editor", "true")
	return e
}

func (e *editor) request(method string, params, result any) {
	e.t.Helper()
	_, err := e.conn.Call(context.Background(), method, params, result)
	e.Check(err)
}

func (e *editor) notify(method string, params any) {
	_ = e.conn.Notify(context.Background(), method, params) // the test may be over
}

func (e *editor) hear(ctx context.Context, request *jsonrpc2.Request) (any, error) {
	var p struct {
		Message     string
		Diagnostics []struct{ Message string }
		Edit        struct {
			DocumentChanges []struct{ Edits []protocol.TextEdit }
		}
	}
	if err := json.Unmarshal(request.Params(), &p); err != nil {
		return nil, err
	}
	e.mu.Lock()
	switch request.Method() {
	case "window/showMessage":
		e.messages = append(e.messages, p.Message)
	case "textDocument/publishDiagnostics":
		e.notes = nil
		for _, d := range p.Diagnostics {
			e.notes = append(e.notes, d.Message)
		}
	case "workspace/applyEdit":
		e.edits++
		deal := e.onEdit
		e.onEdit = nil
		e.mu.Unlock()
		jsonrpc2.Async(ctx)
		if deal == nil {
			deal = e.apply
		}
		return object{"applied": deal(p.Edit.DocumentChanges[len(p.Edit.DocumentChanges)-1].Edits)}, nil
	}
	e.mu.Unlock()
	return nil, nil
}

func (e *editor) atNextEdit(deal func(edits []protocol.TextEdit) bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.onEdit = deal
}

func (e *editor) apply(edits []protocol.TextEdit) bool {
	e.change(func(text string) string { return applied(text, edits) })
	return true
}

// applied is the protocol's meaning of edits, worked out apart from the server's.
func applied(text string, edits []protocol.TextEdit) string {
	units := utf16.Encode([]rune(text))
	index := func(at protocol.Position) (n int) {
		for line := at.Line; line > 0; n++ {
			if units[n] == '\n' {
				line--
			}
		}
		return n + int(at.Character)
	}
	result := slices.Clone(units)
	for _, edit := range slices.Backward(edits) {
		result = slices.Replace(result, index(edit.Range.Start), index(edit.Range.End), utf16.Encode([]rune(edit.NewText))...)
	}
	return string(utf16.Decode(result))
}

func (e *editor) change(edit func(string) string) {
	e.changing.Lock()
	defer e.changing.Unlock()
	e.mu.Lock()
	e.text = edit(e.text)
	e.version++
	params := object{"textDocument": object{"uri": e.uri, "version": e.version}, "contentChanges": []object{{"text": e.text}}}
	e.mu.Unlock()
	e.notify("textDocument/didChange", params)
}

func (e *editor) replace(old, replacement string) {
	e.change(func(text string) string { return strings.Replace(text, old, replacement, 1) })
}

func (e *editor) load() { e.change(func(string) string { return e.Read("doc.md") }) }

func (e *editor) save() {
	e.Write("doc.md", e.Text())
	e.notify("textDocument/didSave", e.document())
}

func (e *editor) document() object { return object{"textDocument": object{"uri": e.uri}} }

func (e *editor) do(command string) {
	e.request("workspace/executeCommand", object{"command": command, "arguments": []any{e.uri}}, nil)
}

type offered struct {
	Title   string
	Command object
}

func (e *editor) actions(only ...string) (actions []offered) {
	params := e.document()
	params["range"], params["context"] = protocol.Range{}, object{"diagnostics": []any{}, "only": only}
	e.decoded("textDocument/codeAction", params, &actions)
	return actions
}

func (e *editor) decoded(method string, params, result any) {
	var raw jsonrpc2.RawMessage
	e.request(method, params, &raw)
	e.Check(json.Unmarshal(raw, result))
}

// action waits for an action to be offered.
func (e *editor) action(title string) (found offered) {
	e.t.Helper()
	e.Await(title+" is offered", func() bool {
		actions := e.actions()
		n := slices.IndexFunc(actions, func(a offered) bool { return strings.Contains(a.Title, title) })
		if n >= 0 {
			found = actions[n]
		}
		return n >= 0
	})
	return found
}

func (e *editor) take(a offered) { e.request("workspace/executeCommand", a.Command, nil) }

func (e *editor) Text() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.text
}

func (e *editor) file() string { return e.Read("doc.md") }

func (e *editor) said() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return strings.Join(e.messages, "\n")
}

func (e *editor) noted() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return strings.Join(e.notes, "\n")
}

func (e *editor) wantEdits(want int) {
	e.t.Helper()
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.edits != want {
		e.t.Errorf("the editor was sent %d edits, want %d", e.edits, want)
	}
}

// mirrored waits until the daemon has the buffer's text.
func (e *editor) mirrored() {
	e.t.Helper()
	e.Await("the daemon has the buffer", func() bool { return e.Try("read", rig.Doc).Get("text") == e.Text() })
}

// answered waits for the end of a turn, after which the buffer, the file and the commit have the answer once.
func (e *editor) answered() {
	e.t.Helper()
	e.AwaitText(e.said, "committed ")
	e.WantCount(e.Git("show", "HEAD:doc.md"), "Because.", 1)
	e.WantCount(e.Text(), "Because.", 1)
	e.WantCount(e.file(), "Because.", 1)
}
