// Package layout says whose each line of a conversation is, where its turns are, and where the next prompt goes. It is pure.
package layout

import (
	"strings"

	"docsync/internal/process"
	"docsync/internal/turn"
	"docsync/ipc"
	"docsync/patch"
)

// Of lays a text out. One with broken markers has only its markers, since it has no exchange.
// The state, if there is one, knows lines of the person's that the text does not show to be theirs.
func Of(doc *patch.Document, state *turn.State) ipc.Layout {
	draft, _ := doc.Pending()
	var persons []int
	if state != nil {
		persons = state.PersonsLines(doc)
	}
	return ipc.Layout{
		Draft:      ipc.Range(draft),
		DraftEmpty: doc.Trim(draft).Len() == 0,
		PromptLine: promptLine(doc, draft),
		Turns:      turns(doc),
		Spans:      spans(doc, persons),
	}
}

// promptLine returns the draft's last line if that is blank, and else its end.
func promptLine(doc *patch.Document, draft patch.Span) int {
	endsInBlankLine := doc.Trim(draft).End < draft.End
	if endsInBlankLine {
		return draft.End - 1
	}
	return draft.End
}

func turns(doc *patch.Document) []ipc.LayoutTurn {
	all := []ipc.LayoutTurn{}
	for _, t := range doc.Turns() {
		if t.Response.Len() == 0 {
			continue
		}
		start := t.Prompt.Start
		for start < t.Response.Start && isFiller(doc, start) {
			start++
		}
		all = append(all, ipc.LayoutTurn{
			Range:  ipc.Range{Start: start, End: t.Response.End},
			Answer: t.Response.Start,
			Title:  title(doc, patch.Span{Start: start, End: t.Response.End}),
		})
	}
	return all
}

func isFiller(doc *patch.Document, line int) bool {
	return doc.Kind(line) == patch.Blank || doc.Kind(line) == patch.Marker
}

// title returns a turn's first words. They are its answer's heading if it has no prompt.
func title(doc *patch.Document, lines patch.Span) string {
	first := doc.Words(lines.Start)
	if first == "## User" || strings.HasPrefix(first, "```") {
		first = doc.Words(doc.Trim(patch.Span{Start: lines.Start + 1, End: lines.End}).Start)
	}
	return process.OneLine(turn.FirstWords(first))
}
