package lsp

import (
	"strings"
	"unicode/utf16"

	"go.lsp.dev/protocol"

	"docsync/ipc"
	"docsync/patch"
)

// A line ends at "\n" here, and a lone "\r" is text. So it is for Helix, and Zed has none in a buffer.

// lineEnd is "\r\n" if every line ends in that. Where line ends are mixed, each "\r" counts as text.
func lineEnd(text string) string {
	if n := strings.Count(text, "\r\n"); n > 0 && n == strings.Count(text, "\n") {
		return "\r\n"
	}
	return "\n"
}

func withLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// sameLines compares two texts apart from their line ends.
func sameLines(a, b string) bool { return a == b || withLF(a) == withLF(b) }

// lineStart returns the offset of a line, or the text's length for one past its end.
func lineStart(text string, line int) int {
	offset := 0
	for ; line > 0; line-- {
		length := strings.IndexByte(text[offset:], '\n')
		if length < 0 {
			return len(text)
		}
		offset += length + 1
	}
	return offset
}

// positionAt counts characters in UTF-16 code units.
func positionAt(text string, offset int) protocol.Position {
	before := text[:offset]
	units := 0
	for _, r := range before[strings.LastIndexByte(before, '\n')+1:] {
		units += utf16.RuneLen(r)
	}
	return protocol.Position{Line: uint32(strings.Count(before, "\n")), Character: uint32(units)}
}

// offsetAt takes a position beyond its line for that line's end.
func offsetAt(text string, at protocol.Position) int {
	start := lineStart(text, int(at.Line))
	line, _, _ := strings.Cut(text[start:], "\n")
	line = strings.TrimSuffix(line, "\r")
	units := 0
	for offset, r := range line {
		if units >= int(at.Character) {
			return start + offset
		}
		units += utf16.RuneLen(r)
	}
	return start + len(line)
}

// afterChanges returns a text with an editor's changes made. Some editors send ranges though whole texts were asked for.
func afterChanges(text string, changes []protocol.TextDocumentContentChangeEvent) string {
	for _, change := range changes {
		switch c := change.(type) {
		case *protocol.TextDocumentContentChangeWholeDocument:
			text = c.Text
		case *protocol.TextDocumentContentChangePartial:
			start, end := offsetAt(text, c.Range.Start), offsetAt(text, c.Range.End)
			text = text[:start] + c.Text + text[max(start, end):]
		}
	}
	return text
}

// lineChanges returns the changes from one text to another, the last first, so that none moves the next.
func lineChanges(from, to, eol string) (changes []ipc.LineChange) {
	now := strings.Split(to, eol)
	runs := patch.Diff(strings.Split(from, eol), now)
	for n := len(runs) - 1; n >= 0; n-- {
		run := runs[n]
		changes = append(changes, ipc.LineChange{Start: run.Old.Start, End: run.Old.End, Lines: now[run.New.Start:run.New.End]})
	}
	return changes
}
