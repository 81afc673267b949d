// Package lsp is docsync as a language server: a plugin for editors that have none, and one more client of the socket.
//
// server.go takes the editor's messages, and each open file is a [buffer]. link.go keeps a buffer connected to
// its daemon. For an editor that streams (profile.go), report.go mirrors the buffer, flight.go carries a patch
// into it, and save.go saves it. actions.go, commands.go, show.go, outline.go and complete.go are what the person sees.
package lsp

import (
	"context"
	"io"
	"maps"
	"slices"
	"sync"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"docsync/internal/workspace"
	"docsync/ipc"
)

// Daemons is how the server reaches the daemons of work trees.
type Daemons struct {
	// Find returns a file's work tree, and its name in it.
	Find func(ctx context.Context, file string) (workspace.Tree, string, error)
	// Connect starts the tree's daemon if need be, and says hello.
	Connect func(ctx context.Context, tree workspace.Tree, handle ipc.Handler) (*ipc.Conn, error)
}

type server struct {
	protocol.UnimplementedServer
	ctx     context.Context // ends with the server
	exit    context.CancelFunc
	version string
	daemons Daemons
	editor  protocol.Client
	profile profile // set by Initialize, which comes first

	mu      sync.Mutex
	buffers map[uri.URI]*buffer
}

// Serve serves one editor until it says exit or closes the stream.
func Serve(ctx context.Context, stream io.ReadWriteCloser, version string, daemons Daemons) error {
	ctx, exit := context.WithCancel(ctx)
	defer exit()
	conn := jsonrpc2.NewConn(jsonrpc2.NewStream(stream), jsonrpc2.WithCodec(codec{}))
	s := &server{ctx: ctx, exit: exit, version: version, daemons: daemons, editor: protocol.ClientDispatcher(conn), buffers: map[uri.URI]*buffer{}}

	// protocol.NewServer would handle changes side by side, and so out of order. Here a message
	// is handled before the next is read, unless its handler calls jsonrpc2.Async.
	dispatch := protocol.ServerHandler(s, jsonrpc2.MethodNotFoundHandler)
	conn.Go(ctx, func(ctx context.Context, request *jsonrpc2.Request) (any, error) {
		result, err := dispatch(ctx, request)
		isUnknownNotification := !request.IsCall() && !isAboutText(request.Method())
		if isUnknownNotification {
			return nil, nil //nolint:nilerr // its error would end the connection
		}
		return result, err
	})
	select {
	case <-ctx.Done():
		return nil
	case <-conn.Done():
		return conn.Err()
	}
}

// isAboutText reports whether the server must not go on after missing such a notification.
func isAboutText(method string) bool {
	return method == protocol.MethodTextDocumentDidOpen || method == protocol.MethodTextDocumentDidChange
}

// codec gives the connection the library's JSON, which knows the protocol's unions.
type codec struct{}

func (codec) Marshal(value any) ([]byte, error)      { return protocol.Marshal(value) }
func (codec) Unmarshal(data []byte, value any) error { return protocol.Unmarshal(data, value) }

func (s *server) Initialize(_ context.Context, p *protocol.InitializeParams) (*protocol.InitializeResult, error) {
	s.profile = profileOf(p)
	return &protocol.InitializeResult{
		ServerInfo: protocol.ServerInfo{Name: "docsync", Version: protocol.NewOptional(s.version)},
		Capabilities: protocol.ServerCapabilities{
			PositionEncoding: protocol.PositionEncodingKindUTF16, // the one that every client has
			TextDocumentSync: &protocol.TextDocumentSyncOptions{
				OpenClose: new(true),
				// The buffer's text is written to the file, so it must not depend on how an editor counts positions.
				Change: new(protocol.TextDocumentSyncKindFull),
				Save:   protocol.Boolean(true),
			},
			CodeActionProvider:     protocol.Boolean(true),
			CodeLensProvider:       &protocol.CodeLensOptions{},
			ExecuteCommandProvider: protocol.ExecuteCommandOptions{Commands: slices.Sorted(maps.Keys(commands))},
			CompletionProvider:     &protocol.CompletionOptions{TriggerCharacters: []string{"@", "/"}},
			HoverProvider:          protocol.Boolean(true),
			DocumentSymbolProvider: protocol.Boolean(true),
			FoldingRangeProvider:   protocol.Boolean(true),
		},
	}, nil
}

// Shutdown closes the buffers. An editor that dies does not get this far, and so its daemon keeps the unsaved typing.
func (s *server) Shutdown(context.Context) error {
	for _, b := range s.all() {
		s.close(b.uri)
	}
	return nil
}

func (s *server) Exit(context.Context) error {
	s.exit()
	return nil
}

func (s *server) DidOpen(_ context.Context, p *protocol.DidOpenTextDocumentParams) error {
	item := p.TextDocument
	if !item.URI.IsFile() {
		return nil
	}
	s.close(item.URI)
	b := newBuffer(s, item)
	s.mu.Lock()
	s.buffers[item.URI] = b
	s.mu.Unlock()
	go b.stayLinked()
	go b.keepShown()
	return nil
}

func (s *server) DidChange(_ context.Context, p *protocol.DidChangeTextDocumentParams) error {
	if b := s.buffer(p.TextDocument.URI); b != nil {
		b.didChange(p.TextDocument.Version, p.ContentChanges)
	}
	return nil
}

func (s *server) DidSave(_ context.Context, p *protocol.DidSaveTextDocumentParams) error {
	if b := s.buffer(p.TextDocument.URI); b != nil {
		b.didSave()
	}
	return nil
}

func (s *server) DidClose(_ context.Context, p *protocol.DidCloseTextDocumentParams) error {
	s.close(p.TextDocument.URI)
	return nil
}

func (s *server) close(file uri.URI) {
	s.mu.Lock()
	b := s.buffers[file]
	delete(s.buffers, file)
	s.mu.Unlock()
	if b != nil {
		b.close()
	}
}

// buffer returns nil for a file that is not open.
func (s *server) buffer(file uri.URI) *buffer {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.buffers[file]
}

func (s *server) all() []*buffer {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.buffers))
}
