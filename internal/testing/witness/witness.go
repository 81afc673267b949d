// Package witness is a second language server, through which a test reads the buffers of an editor that has no other way to tell.
package witness

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"testing"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
)

const argument = "witness"

// Relay is for TestMain. It joins the editor to the test, if the editor has started the test's own program as a language server.
func Relay() {
	if len(os.Args) != 3 || os.Args[1] != argument {
		return
	}
	test, err := net.Dial("tcp", os.Args[2])
	if err != nil {
		os.Exit(1)
	}
	go func() {
		_, _ = io.Copy(test, os.Stdin)
		os.Exit(0)
	}()
	_, _ = io.Copy(os.Stdout, test)
	os.Exit(0)
}

// A Witness knows the open buffers, and counts pings. A ping is the command "ping" or a request for a definition.
// A key that sends one shows that the editor has taken the keys before it.
type Witness struct {
	address string

	mu    sync.Mutex
	texts map[string]string // by path
	pings int
}

// New listens until the test ends.
func New(t *testing.T) *Witness {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	w := &Witness{address: listener.Addr().String(), texts: map[string]string{}}
	go func() {
		for {
			editor, err := listener.Accept()
			if err != nil {
				return
			}
			jsonrpc2.NewConn(jsonrpc2.NewStream(editor)).Go(context.Background(), w.hear)
		}
	}()
	return w
}

func (w *Witness) hear(_ context.Context, request *jsonrpc2.Request) (any, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	var err error
	switch request.Method() {
	case "initialize":
		return jsonrpc2.RawMessage(`{"capabilities": {"textDocumentSync": 1, "definitionProvider": true, "executeCommandProvider": {"commands": ["ping"]}}}`), nil
	case "workspace/executeCommand", "textDocument/definition":
		w.pings++
	case "textDocument/didOpen":
		var p protocol.DidOpenTextDocumentParams
		err = protocol.Unmarshal(request.Params(), &p)
		w.texts[p.TextDocument.URI.FsPath()] = p.TextDocument.Text
	case "textDocument/didChange":
		var p protocol.DidChangeTextDocumentParams
		if err = protocol.Unmarshal(request.Params(), &p); err == nil {
			w.texts[p.TextDocument.URI.FsPath()] = p.ContentChanges[0].(*protocol.TextDocumentContentChangeWholeDocument).Text
		}
	case "textDocument/didClose":
		var p protocol.DidCloseTextDocumentParams
		err = protocol.Unmarshal(request.Params(), &p)
		delete(w.texts, p.TextDocument.URI.FsPath())
	}
	return nil, err
}

// Text fails for a file that is not open.
func (w *Witness) Text(path string) (string, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	text, isOpen := w.texts[path]
	if !isOpen {
		return "", errors.New(path + " is not open")
	}
	return text, nil
}

// Counts returns the numbers of open files and of pings so far.
func (w *Witness) Counts() (open, pings int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.texts), w.pings
}

// Arguments are those with which the editor must start the test's own program.
func (w *Witness) Arguments() []string { return []string{argument, w.address} }
