package merge

import (
	"slices"
	"strings"
)

// writeSummary merges the summaries. Where both sides have written a new one, the merge has both under one heading.
func (m merger) writeSummary(out *output) {
	base, ours, theirs := m.base.summary, m.ours.summary, m.theirs.summary
	bothChanged := ours.text != base.text && theirs.text != base.text && ours.text != theirs.text
	bothHaveOne := ours.text != "" && theirs.text != ""
	if !bothChanged || !bothHaveOne || !m.eitherMayHaveCompacted() {
		out.mergePart(base, ours, theirs)
		return
	}
	old, our, their := readSummary(base.text), readSummary(ours.text), readSummary(theirs.text)
	ourBody, theirBody := our.body, their.body
	// A side that has only added to the old summary still has it, and the other has archived it.
	if old.body != "" && strings.Contains(ourBody, old.body) != strings.Contains(theirBody, old.body) {
		ourBody, theirBody = strings.Replace(ourBody, old.body, "", 1), strings.Replace(theirBody, old.body, "", 1)
	}
	switch {
	case strings.Contains("\n"+ourBody, "\n"+trimBlanks(theirBody)):
		theirBody = ""
	case strings.Contains("\n"+theirBody, "\n"+trimBlanks(ourBody)):
		ourBody = ""
	}
	out.writePart(part{paragraphs(our.heading, ourBody, theirBody, changed(old.link, our.link, their.link)), ours.blanks})
}

// eitherMayHaveCompacted is false if both sides have all of base's turns. They have then edited the summary by hand.
func (m merger) eitherMayHaveCompacted() bool {
	isGone := func(t *turn) bool { return !t.same.isCommon() }
	return len(m.base.turns) == 0 || m.base.summary.text == "" || slices.ContainsFunc(m.base.turns, isGone)
}

type summary struct{ heading, body, link string }

func readSummary(text string) (s summary) {
	lines := slices.Collect(strings.Lines(text))
	if len(lines) == 0 {
		return s
	}
	s.heading, lines = lines[0], lines[1:]
	if last := len(lines) - 1; last >= 0 && strings.HasPrefix(lines[last], linkStart) {
		s.link, lines = lines[last], lines[:last]
	}
	s.body = trimBlanks(strings.Join(lines, ""))
	return s
}

// trimBlanks returns whole lines without the blank ones at their ends.
func trimBlanks(text string) string {
	lines := slices.Collect(strings.Lines(text))
	for len(lines) > 0 && strings.TrimSpace(lines[0]) == "" {
		lines = lines[1:]
	}
	for len(lines) > 0 && strings.TrimSpace(lines[len(lines)-1]) == "" {
		lines = lines[:len(lines)-1]
	}
	return strings.Join(lines, "")
}

// paragraphs puts one blank line between the texts that are not blank.
func paragraphs(texts ...string) string {
	var filled []string
	for _, text := range texts {
		if text = trimBlanks(text); text != "" {
			filled = append(filled, text)
		}
	}
	return strings.Join(filled, "\n")
}
