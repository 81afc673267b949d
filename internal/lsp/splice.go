package lsp

import (
	"strings"
	"unicode/utf8"

	"go.lsp.dev/protocol"

	"docsync/ipc"
	"docsync/patch"
)

// A splice replaces the bytes from start up to end. A list of them ascends, and no two touch.
type splice struct {
	start, end int
	text       string
}

// afterEdits returns a text with a patch's edits made.
func afterEdits(text string, edits []ipc.Edit) string {
	eol := lineEnd(text)
	var result strings.Builder
	rest, line := text, 0
	for _, e := range edits {
		start := lineStart(rest, e.Line-line)
		result.WriteString(rest[:start])
		result.WriteString(strings.ReplaceAll(e.Text, "\n", eol))
		rest = rest[start:]
		rest, line = rest[lineStart(rest, e.Delete):], e.Line+e.Delete
	}
	return result.String() + rest
}

// splicesFor returns a patch's edits as splices that delete as little as they can. The editor's
// cursors then stay with their text, and so does typing that the editor moves the edit over.
func splicesFor(text string, edits []ipc.Edit) (splices []splice) {
	eol := lineEnd(text)
	for _, e := range edits {
		start, end := lineStart(text, e.Line), lineStart(text, e.Line+e.Delete)
		for _, s := range splicesBetween(text[start:end], strings.ReplaceAll(e.Text, "\n", eol)) {
			splices = appendSplice(splices, splice{start + s.start, start + s.end, s.text})
		}
	}
	return splices
}

// splicesBetween returns the splices that turn one text into another.
func splicesBetween(from, to string) (splices []splice) {
	oldLines, newLines := strings.SplitAfter(from, "\n"), strings.SplitAfter(to, "\n")
	for _, run := range patch.Diff(oldLines, newLines) {
		start := lineStart(from, run.Old.Start)
		replaced := oldLines[run.Old.Start:run.Old.End]
		replacement := strings.Join(newLines[run.New.Start:run.New.End], "")
		parts, keepsEveryLine := insertionsAround(replaced, replacement)
		if !keepsEveryLine {
			parts = []splice{trimmed(strings.Join(replaced, ""), replacement)}
		}
		for _, s := range parts {
			splices = appendSplice(splices, splice{start + s.start, start + s.end, s.text})
		}
	}
	return splices
}

// insertionsAround is for a replacement that has each of the lines in it, as when a prompt gains its mark.
func insertionsAround(lines []string, replacement string) (insertions []splice, ok bool) {
	offset := 0
	for _, line := range lines {
		before, after, found := strings.Cut(replacement, line)
		if !found || strings.TrimSpace(line) == "" { // a blank line would be found at the end of any other
			return nil, false
		}
		insertions = append(insertions, splice{offset, offset, before})
		offset, replacement = offset+len(line), after
	}
	return append(insertions, splice{offset, offset, replacement}), true
}

// trimmed returns one splice, without what the two texts share at their ends.
func trimmed(from, to string) splice {
	head := 0
	for head < min(len(from), len(to)) && from[head] == to[head] {
		head++
	}
	for !isPosition(from, head) || !isPosition(to, head) {
		head--
	}
	tail := 0
	for tail < min(len(from), len(to))-head && from[len(from)-1-tail] == to[len(to)-1-tail] {
		tail++
	}
	for !isPosition(from, len(from)-tail) || !isPosition(to, len(to)-tail) {
		tail--
	}
	return splice{head, len(from) - tail, to[head : len(to)-tail]}
}

// isPosition is false inside a character and inside a "\r\n".
func isPosition(text string, offset int) bool {
	if offset == 0 || offset == len(text) {
		return true
	}
	return utf8.RuneStart(text[offset]) && text[offset-1:offset+1] != "\r\n"
}

// appendSplice joins splices that touch, since an editor may apply two at one place in either order.
func appendSplice(splices []splice, s splice) []splice {
	if s.start == s.end && s.text == "" {
		return splices
	}
	if last := len(splices) - 1; last >= 0 && splices[last].end == s.start {
		splices[last].end = s.end
		splices[last].text += s.text
		return splices
	}
	return append(splices, s)
}

func textEdits(text string, splices []splice) (edits []protocol.TextDocumentEditElement) {
	for _, s := range splices {
		edits = append(edits, &protocol.TextEdit{Range: protocol.Range{Start: positionAt(text, s.start), End: positionAt(text, s.end)}, NewText: s.text})
	}
	return edits
}
