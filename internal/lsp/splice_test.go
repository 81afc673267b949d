package lsp

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"go.lsp.dev/protocol"

	"docsync/ipc"
)

func TestEditsGiveTheTextThatThePatchMeans(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	someLines := func(most int) (lines []string) {
		for range random.IntN(most + 1) {
			line := ""
			for range random.IntN(3) {
				line += []string{"a", "❯ ", "😀", "😁", "é", "ê", "字", "\rb"}[random.IntN(8)]
			}
			lines = append(lines, line+"\n")
		}
		return lines
	}
	for round := range 3000 {
		eol := []string{"\n", "\r\n"}[round%2]
		lines := append(someLines(6), "first\n", []string{"", "no end"}[random.IntN(2)])
		var edits []ipc.Edit
		for line := random.IntN(3); line < len(lines); line += 1 + random.IntN(3) {
			e := ipc.Edit{Line: line, Delete: random.IntN(min(3, len(lines)-line+1)), Text: strings.Join(someLines(3), "")}
			edits, line = append(edits, e), line+max(0, e.Delete-1)
		}
		result := slices.Clone(lines)
		for _, e := range slices.Backward(edits) {
			result = slices.Replace(result, e.Line, e.Line+e.Delete, e.Text)
		}
		text, want := strings.ReplaceAll(strings.Join(lines, ""), "\n", eol), strings.ReplaceAll(strings.Join(result, ""), "\n", eol)

		splices := splicesFor(text, edits)
		var sent []protocol.TextEdit
		for n, edit := range textEdits(text, splices) {
			sent = append(sent, *edit.(*protocol.TextEdit))
			s := splices[n]
			if n > 0 && splices[n-1].end >= s.start || !isPosition(text, s.start) || !isPosition(text, s.end) {
				t.Fatalf("%v in %q touch, or split a character or a line end", splices, text)
			}
		}
		if got := applied(text, sent); got != want || afterEdits(text, edits) != want {
			t.Fatalf("%+v in %q gives %q and %q, want %q", edits, text, got, afterEdits(text, edits), want)
		}
	}
}

func TestMarkingAPromptDeletesNothing(t *testing.T) {
	got := splicesFor("Why?\nHow?\n\n", []ipc.Edit{{Line: 0, Delete: 2, Text: "❯ Why?\n❯ How?\n\nBecause.\n"}})
	if want := []splice{{0, 0, "❯ "}, {5, 5, "❯ "}, {10, 10, "\nBecause.\n"}}; !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestAChangeWithARangeCountsUTF16(t *testing.T) {
	at := protocol.Range{Start: protocol.Position{Line: 1, Character: 3}, End: protocol.Position{Line: 1, Character: 99}}
	got := afterChanges("a\r\n😀字bc\r\n", []protocol.TextDocumentContentChangeEvent{&protocol.TextDocumentContentChangePartial{Range: at, Text: "!"}})
	if got != "a\r\n😀字!\r\n" {
		t.Errorf("got %q", got)
	}
}
