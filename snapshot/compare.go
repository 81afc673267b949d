package snapshot

import (
	"slices"

	"docsync/patch"
)

// A comparison is how the visible words of a live text differ from the snapshot's.
type comparison struct {
	seen    Snapshot
	live    *patch.Document // without its comments
	align   *patch.Alignment
	answers []patch.Span // the snapshot's summary and responses
	asked   []int

	unanswered    []bool       // for each live line
	mixed         map[int]bool // the unanswered lines that may have a response's words too
	isKnownPrompt map[int]bool // those that were unanswered already, or are a reply
	replies       []reply      // the replies that share a line with a response
	rewrittenCode []int        // live lines that have replaced some of a response's code
	changes       []patch.Run  // all but formatting
	gained        bool         // a line is new or reworded
	deleted       bool         // a line is gone, with nothing in its place
}

func (s Snapshot) compare(doc *patch.Document, asked []int) *comparison {
	c := &comparison{seen: s, live: doc.Visible(), answers: answersOf(s.doc), asked: asked, unanswered: make([]bool, doc.Len()),
		mixed: map[int]bool{}, isKnownPrompt: map[int]bool{}}
	c.align = patch.Align(s.doc.Visible(), c.live).Parsed()
	for _, i := range s.unanswered {
		if j, kept := c.align.Line(i); kept {
			c.unanswered[j], c.isKnownPrompt[j] = true, true
			c.mixed[j] = c.inAnswer(i) // an earlier try left it bare, and which of its words were typed is no longer known
		}
	}
	for _, run := range c.align.Runs() {
		if !run.Format {
			c.changes = append(c.changes, run)
		}
		switch {
		case run.Format && !s.hasUnanswered(run.Old):
		case run.New.Len() == 0 && run.Old.Len() > 0:
			c.deleted = true
		default:
			c.gained = true
			c.findPrompts(run)
		}
	}
	c.passOverRewrittenCode()
	return c
}

// answersOf lists, in order, the parts of a text that an agent wrote.
func answersOf(doc *patch.Document) []patch.Span {
	if summary := doc.Summary(); summary.Len() > 0 {
		return append([]patch.Span{summary}, doc.Responses()...)
	}
	return doc.Responses()
}

// findPrompts says which of a run's new lines are unanswered.
func (c *comparison) findPrompts(run patch.Run) {
	sameWords := map[int]bool{} // new lines that were only spaced or nested anew, and so ask nothing new
	corrections := 0            // a line that replaces one of a response is a correction, and not a prompt
	touchesAnswer := false
	for i := run.Old.Start; i < run.Old.End; i++ {
		if j, kept := c.align.Line(i); kept {
			sameWords[j] = true
		} else if c.isAgentsLine(i) {
			corrections++
		}
		touchesAnswer = touchesAnswer || c.inAnswer(i)
	}
	for j := run.New.Start; j < run.New.End; j++ {
		if c.live.Words(j) != "" && !sameWords[j] {
			c.unanswered[j] = corrections <= 0
			corrections--
		}
	}
	if touchesAnswer {
		c.partFromAnswer(run, sameWords)
	}
}

// partFromAnswer tells the person's words from the agent's, where lines of a response have changed.
func (c *comparison) partFromAnswer(run patch.Run, sameWords map[int]bool) {
	words := newRewording(c.seen.doc.Visible(), c.live, run)
	agents, answers := words.shares(c.isAgentsLine), words.shares(c.inAnswer)
	for j := run.New.Start; j < run.New.End; j++ {
		// A response that was corrected and wrapped anew may have more lines, and asks nothing.
		s := agents[j]
		isOnlyMarkup := s.all == 0 && c.live.Kind(j) == patch.Other && c.isAgentsLine(run.Old.End-1)
		isMostlyAgents := 2*s.kept > s.all || isOnlyMarkup
		if isMostlyAgents && !sameWords[j] && !run.Format {
			c.unanswered[j] = false
		}
		c.mixed[j] = c.mixed[j] || answers[j].kept > 0
	}
	isAnswered := func(i int) bool { return c.inAnswer(i) && !c.seen.isUnanswered(i) }
	replies := words.replies(isAnswered)
	if len(replies) == 0 && run.New.Len() > 0 && c.isAgentsCode(run.Old) {
		c.rewrittenCode = append(c.rewrittenCode, run.New.End-1)
	}
	for _, r := range replies {
		for j := r.lines.Start; j < r.lines.End; j++ {
			c.unanswered[j], c.isKnownPrompt[j] = c.live.Words(j) != "", true
		}
		if r.sharesLine {
			c.mixed[r.lines.Start] = true
			c.replies = append(c.replies, r)
		}
	}
}

// passOverRewrittenCode takes the lines that a response's code has gained for part of the rewrite, if others
// in the same block were replaced. A formatter breaks long lines, and which of the pieces are new is chance.
func (c *comparison) passOverRewrittenCode() {
	var block patch.Span
	isCode := func(line int) bool { return line >= 0 && line < c.live.Len() && c.live.Kind(line) == patch.Code }
	for _, line := range c.rewrittenCode {
		if block.Has(line) || !isCode(line) {
			continue
		}
		block = patch.Span{Start: line, End: line + 1}
		for isCode(block.Start - 1) {
			block.Start--
		}
		for isCode(block.End) {
			block.End++
		}
		for j := block.Start; j < block.End; j++ {
			c.unanswered[j] = c.unanswered[j] && c.isKnownPrompt[j]
		}
	}
}

func (c *comparison) inAnswer(line int) bool { return within(c.answers, line) }

// isAgentsLine reports whether a line of the snapshot holds words of a response, and no prompt.
func (c *comparison) isAgentsLine(line int) bool {
	_, wasAsked := slices.BinarySearch(c.asked, line)
	isPrompt := wasAsked || c.seen.isUnanswered(line)
	return !isPrompt && c.seen.doc.Visible().Words(line) != "" && c.inAnswer(line)
}

func (c *comparison) isAgentsCode(lines patch.Span) bool {
	last := lines.End - 1
	return c.seen.doc.Kind(last) == patch.Code && c.isAgentsLine(last)
}

// insideAnswers returns [Baseline.InResponse]. doc is the live text, and waiting its unanswered lines.
func (c *comparison) insideAnswers(doc *patch.Document, waiting []int) (lines []int) {
	boundaries := doc.Boundaries()
	if len(waiting) == 0 || len(boundaries) > 0 && waiting[0] > boundaries[len(boundaries)-1].Line {
		return nil
	}
	// Lines at the end of a response are not inside it. They are the next prompt, and their mark ends it.
	isOnlyPrompt := func(line int) bool { return c.unanswered[line] && !c.mixed[line] || c.live.Words(line) == "" }
	answers := answersOf(doc)
	for n := range answers {
		a := &answers[n]
		for a.Len() > 0 && isOnlyPrompt(a.End-1) {
			a.End--
		}
	}
	for _, line := range waiting {
		if c.mixed[line] || within(answers, line) {
			lines = append(lines, line)
		}
	}
	return lines
}
