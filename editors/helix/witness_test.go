//go:build editors && unix

package helix_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"testing"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
)

const witnessArgument = "witness"

// beWitness joins Helix to the test, if Helix has started the test's own program as a language server.
func beWitness() {
	if len(os.Args) != 3 || os.Args[1] != witnessArgument {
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

// A witness is a second language server. Helix has no other way to tell a test the text of a buffer.
type witness struct {
	address string

	mu    sync.Mutex
	texts map[string]string // by path
	pings int
}

func newWitness(t *testing.T) *witness {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	need(t, err)
	t.Cleanup(func() { listener.Close() })
	w := &witness{address: listener.Addr().String(), texts: map[string]string{}}
	go func() {
		for {
			helix, err := listener.Accept()
			if err != nil {
				return
			}
			jsonrpc2.NewConn(jsonrpc2.NewStream(helix)).Go(context.Background(), w.hear)
		}
	}()
	return w
}

func (w *witness) hear(_ context.Context, request *jsonrpc2.Request) (any, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	var err error
	switch request.Method() {
	case "initialize":
		return jsonrpc2.RawMessage(`{"capabilities": {"textDocumentSync": 1, "executeCommandProvider": {"commands": ["ping"]}}}`), nil
	case "workspace/executeCommand":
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

func (w *witness) text(path string) (string, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	text, isOpen := w.texts[path]
	if !isOpen {
		return "", errors.New(path + " is not open")
	}
	return text, nil
}

func (w *witness) counts() (open, pings int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.texts), w.pings
}

// languages is the person's languages.toml before `docsync install helix`.
func (w *witness) languages(program string) string {
	return fmt.Sprintf(`[language-server.witness]
command = %q
args = [%q, %q]

[[language]]
name = "markdown"
language-servers = ["witness"]

[[language]]
name = "text"
scope = "text.plain"
file-types = ["txt"]
language-servers = ["witness"]
`, program, witnessArgument, w.address)
}
