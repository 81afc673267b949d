package turn

import (
	"cmp"
	"slices"
	"strings"

	"docsync/ipc"
	"docsync/patch"
	"docsync/snapshot"
)

// A Briefing is the open turn as docsync tells it to an agent that it runs. Nothing is in two of its parts,
// except that Document shows the result of Diff, and both have a reply that shares a response's line.
type Briefing struct {
	Prompts []Prompt
	// Document is the text without its comments and the prompts.
	Document string
	// Diff is what else has changed, less the deleted turns. It is "" if nothing has.
	Diff         string
	DeletedTurns int
}

// A Prompt is one run of new lines in the exchange.
type Prompt struct {
	Text string
	// Below is the line above a prompt that was typed among the earlier turns. It is "" for one at the end.
	Below string
	// Passage is what a reply inside a response follows: a paragraph or a list item, up to the reply.
	Passage string
}

// Briefing words the open turn, whose preflight found these prompts. There must be a draft.
func (s State) Briefing(prompts []ipc.Line) Briefing {
	var b Briefing
	draft := s.Draft.Doc()
	responses := draft.Responses()
	var cuts []patch.Edit
	for _, prompt := range prompts {
		lines := linesOfPrompt(prompt)
		if !sharesItsLine(draft, prompt) {
			cuts = append(cuts, cutWithBlanksBelow(draft, lines))
		}
		if text := withoutSend(prompt.Text); text != "" {
			b.Prompts = append(b.Prompts, Prompt{Text: text, Below: placeAmongTurns(draft, lines), Passage: passageOf(draft, responses, prompt)})
		}
	}
	rest := draft.Apply(cuts)
	b.Document = snapshot.Restore(rest, nil, false).Visible()

	seen := s.Version
	deleted := deletedTurns(seen.Doc(), rest)
	b.DeletedTurns = len(deleted)
	seen = seen.edited(deleted, seen.Doc().Apply(deleted))
	b.Diff = seen.baseline(asRepaired(rest)).Diff
	return b
}

func linesOfPrompt(prompt ipc.Line) patch.Span {
	return patch.Span{Start: prompt.Line - 1, End: prompt.Line + strings.Count(prompt.Text, "\n")}
}

// cutWithBlanksBelow deletes some lines so that the gap which they leave is no wider than the one above them.
func cutWithBlanksBelow(doc *patch.Document, lines patch.Span) patch.Edit {
	followsBlank := lines.Start > 0 && doc.Words(lines.Start-1) == ""
	for followsBlank && lines.End < doc.Len() && doc.Words(lines.End) == "" {
		lines.End++
	}
	return patch.Edit{Line: lines.Start, Delete: lines.Len()}
}

// placeAmongTurns returns [Prompt.Below].
func placeAmongTurns(doc *patch.Document, prompt patch.Span) string {
	visible := doc.Visible()
	exchange, _ := doc.Exchange()
	isAtTheEnd := visible.Trim(exchange).End <= prompt.End
	above := visible.Trim(patch.Span{End: prompt.Start})
	if isAtTheEnd || above.Len() == 0 {
		return ""
	}
	return excerpt(visible.Words(above.End - 1))
}

// deletedTurns returns, for each turn of old whose response the new text lacks,
// the edit that takes it out of old. A prompt that the new text still has stays.
func deletedTurns(old, new *patch.Document) (edits []patch.Edit) {
	if !diffTurns(old, new).lostAny() {
		return nil
	}
	turns, align := answeredTurns(old), patch.Align(old, new)
	keptShare := func(lines patch.Span) float64 {
		kept, all := countKept(old, lines, align)
		return float64(kept) / float64(max(all, 1))
	}
	for _, run := range patch.Diff(turnWords(old, turns), turnWords(new, answeredTurns(new))) {
		// Where some turns were deleted and their neighbours edited, the edited ones have kept the most.
		changed := slices.Clone(turns[run.Old.Start:run.Old.End])
		slices.SortStableFunc(changed, func(a, b patch.Turn) int { return cmp.Compare(keptShare(a.Response), keptShare(b.Response)) })
		for _, turn := range changed[:max(0, run.Old.Len()-run.New.Len())] {
			start := turn.Prompt.Start
			if keptShare(turn.Prompt) == 1 {
				start = turn.Prompt.End
			}
			edits = append(edits, patch.Edit{Line: start, Delete: turn.Response.End - start})
		}
	}
	slices.SortFunc(edits, func(a, b patch.Edit) int { return a.Line - b.Line })
	return edits
}
