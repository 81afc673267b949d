package lsp

import (
	"context"
	"fmt"
	"regexp"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"docsync/ipc"
)

// mentionSoFar finds what has been typed after an "@" that starts a word.
var mentionSoFar = regexp.MustCompile(`(?:^|[\s(])@("[^"]*|[^\s"]*)$`)

func (s *server) Completion(ctx context.Context, p *protocol.CompletionParams) (protocol.CompletionResult, error) {
	list := &protocol.CompletionList{Items: []protocol.CompletionItem{}}
	b := s.buffer(p.TextDocument.URI)
	if b == nil {
		return list, nil
	}
	b.mu.Lock()
	text := b.text
	b.noteCompletion(int(p.Position.Line))
	b.mu.Unlock()

	cursor := offsetAt(text, p.Position)
	match := mentionSoFar.FindStringSubmatch(text[lineStart(text, int(p.Position.Line)):cursor])
	if match == nil {
		return list, nil
	}
	jsonrpc2.Async(ctx)
	ctx, cancel := context.WithTimeout(ctx, requestPatience)
	defer cancel()
	var found ipc.PathsResult
	if b.call(ctx, "editor/paths", ipc.PathsParams{Path: b.path, Prefix: match[1]}, &found) != nil {
		return list, nil //nolint:nilerr // a plain Markdown file has no mentions, and a missing daemon shows as a diagnostic
	}
	typed := protocol.Range{Start: positionAt(text, cursor-len(match[1])), End: positionAt(text, cursor)}
	list.IsIncomplete = true // the daemon matches and ranks them anew for each prefix
	for rank, path := range found.Paths {
		list.Items = append(list.Items, protocol.CompletionItem{
			Label:    path,
			Kind:     protocol.CompletionItemKindFile,
			SortText: protocol.NewOptional(fmt.Sprintf("%03d", rank)),
			TextEdit: &protocol.TextEdit{Range: typed, NewText: path},
		})
	}
	return list, nil
}
