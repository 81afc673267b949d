package lsp

import (
	"cmp"
	"context"
	"math"
	"strings"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"docsync/ipc"
)

// layout takes the lock, and returns the buffer's text with the daemon's description of it.
func (b *buffer) layout(ctx context.Context) (text string, layout ipc.Layout, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestPatience)
	defer cancel()
	b.mu.Lock()
	conn, err := b.awaitLink(ctx)
	text = b.text
	if err != nil {
		b.mu.Unlock()
		return text, layout, err
	}
	params := ipc.Buffer{Path: b.name}
	if !b.server.profile.streams {
		params.Lines = strings.Split(text, lineEnd(text))
	}
	answer := conn.Start("editor/layout", params)
	b.mu.Unlock()
	err = answer(ctx, &layout)
	return text, layout, err
}

// layoutOf is for a request about a file. The buffer is nil unless that is a conversation whose daemon answers.
func (s *server) layoutOf(ctx context.Context, file uri.URI) (*buffer, string, ipc.Layout) {
	b := s.buffer(file)
	if b == nil {
		return nil, "", ipc.Layout{}
	}
	jsonrpc2.Async(ctx)
	text, layout, err := b.layout(ctx)
	if err != nil {
		return nil, "", ipc.Layout{}
	}
	return b, text, layout
}

// wholeLines includes the last line.
func wholeLines(text string, first, last int) protocol.Range {
	end := offsetAt(text, protocol.Position{Line: uint32(last), Character: math.MaxInt32})
	return protocol.Range{Start: positionAt(text, lineStart(text, first)), End: positionAt(text, end)}
}

// DocumentSymbol gives each turn, and then the place for the next prompt.
func (s *server) DocumentSymbol(ctx context.Context, p *protocol.DocumentSymbolParams) (protocol.DocumentSymbolResult, error) {
	symbols := protocol.DocumentSymbolSlice{}
	b, text, layout := s.layoutOf(ctx, p.TextDocument.URI)
	if b == nil {
		return symbols, nil
	}
	add := func(name string, first, last int) {
		symbols = append(symbols, protocol.DocumentSymbol{Name: name, Kind: protocol.SymbolKindEvent,
			Range: wholeLines(text, first, last), SelectionRange: wholeLines(text, first, first)})
	}
	for _, turn := range layout.Turns {
		add(cmp.Or(turn.Title, "(untitled)"), turn.Start, turn.End-1)
	}
	if hasExchange := layout.Draft.End > 0; hasExchange {
		add("(next prompt)", layout.PromptLine, layout.PromptLine)
	}
	return symbols, nil
}

func (s *server) FoldingRanges(ctx context.Context, p *protocol.FoldingRangeParams) ([]protocol.FoldingRange, error) {
	folds := []protocol.FoldingRange{}
	_, _, layout := s.layoutOf(ctx, p.TextDocument.URI)
	for _, turn := range layout.Turns {
		folds = append(folds, protocol.FoldingRange{StartLine: uint32(turn.Start), EndLine: uint32(turn.End - 1), Kind: protocol.FoldingRangeKindRegion})
	}
	return folds, nil
}
