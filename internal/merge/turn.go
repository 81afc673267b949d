package merge

import (
	"cmp"

	"docsync/patch"
)

// A turn is a prompt and its answer, which reaches down to the next turn. An archived summary is a turn with no prompt.
type turn struct {
	*version
	previous, next *turn
	start, heading int // the first lines of the prompt and of the answer
	// startIsKnown says that start is more than a guess. Nothing in the text parts an answer from a next prompt that has no mark.
	startIsKnown bool
	same         *sameTurn
}

// A sameTurn is one turn as each version has it. Those that lack it have nil.
type sameTurn struct{ base, ours, theirs *turn }

func (t *turn) isAlone() bool {
	return t.same.base == nil && (t.same.ours == nil || t.same.theirs == nil)
}

func (t *turn) prompt() patch.Span { return span(t.start, t.heading) }

// promptWords returns the prompt's words. A first turn may lack the "## User" that a merge gives it.
func (t *turn) promptWords() []string {
	words := t.words(t.prompt())
	if t.inline && len(words) > 0 && words[0] == userHeading {
		return words[1:]
	}
	return words
}

// answer includes the heading.
func (t *turn) answer() patch.Span {
	if t.next == nil {
		return span(t.heading, t.turnLines.End)
	}
	return span(t.heading, t.next.start)
}

// possiblePrompt is the lines that may be the prompt, wherever that starts.
func (t *turn) possiblePrompt() patch.Span {
	if t.previous == nil {
		return t.prompt()
	}
	return span(t.previous.heading+1, t.heading)
}

// possibleAnswer is the lines that may be the answer, wherever that ends.
func (t *turn) possibleAnswer() patch.Span {
	if t.next == nil {
		return t.answer()
	}
	return span(t.heading, t.next.heading)
}

func (t *turn) isSummary() bool { return t.doc.Words(t.heading) == summaryHeading }

func (s *sameTurn) isCommon() bool { return s.ours != nil && s.theirs != nil }

func (s *sameTurn) either() *turn { return cmp.Or(s.ours, s.theirs) }

// wholeTurn is "" for a turn that is nil.
func (t *turn) wholeTurn() string {
	if t == nil {
		return ""
	}
	return t.part(span(t.start, t.answer().End)).text
}
