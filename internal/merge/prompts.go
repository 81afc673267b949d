package merge

import (
	"slices"
	"strings"

	"docsync/internal/archive"
	"docsync/patch"
)

// This file finds where each prompt starts. The text between two headings is an answer and then the next
// prompt, and nothing reliable parts them:
//
//	### Re: sorting
//	Use a stable sort.
//	❯ Why stable?      a comment inside this answer, or the start of the next prompt
//	- keep it short    part of a prompt, although a list gets no mark
//	❯ And for maps?
//	### Re: maps
//
// A merge moves whole turns. If the versions were divided at different lines, it would lose or double the lines
// between those. So guessStart first divides each version by itself, and agreeOnPromptStarts then corrects
// the guesses by comparing the versions. Lengths are counted in filled lines: see [version.filled].

// guessStart finds the start of a prompt from its own version alone. The turn must have one before it.
func (t *turn) guessStart() {
	lines := t.possiblePrompt()
	switch {
	case t.isSummary():
		t.startAt(t.heading) // A summary has no prompt.
	case t.previous.isSummary() && t.linkIn(lines) < lines.End:
		t.startAt(t.linkIn(lines) + 1)
	case t.inline:
		t.startAt(t.firstUserHeading(lines))
	default:
		t.startAt(t.likelyStart())
		t.startIsKnown = false
	}
}

// likelyStart returns the line below the last byline, or else the first mark below the last bare line.
func (t *turn) likelyStart() int {
	lines := t.possiblePrompt()
	for i := lines.End - 1; i >= lines.Start; i-- {
		if t.isByline(i) {
			return i + 1
		}
	}
	start, _ := archive.PromptStart(t.doc, span(t.previous.heading, t.heading))
	return start
}

const linkStart = "[Earlier turns]("

// linkIn finds the link that ends a summary, or returns the end of the lines.
func (v *version) linkIn(lines patch.Span) int {
	for i := lines.Start; i < lines.End; i++ {
		if v.doc.Kind(i) == patch.Plain && strings.HasPrefix(v.doc.Line(i), linkStart) {
			return i
		}
	}
	return lines.End
}

// startAt starts the prompt at a line, with the blank lines above it. If the line is inside a code block, it starts below the block.
func (t *turn) startAt(line int) {
	for line < t.heading && t.continuesCode(line) {
		line++
	}
	t.start = t.doc.Trim(span(t.previous.heading, line)).End
}

// growPrompt makes the prompt have at least so many filled lines.
func (t *turn) growPrompt(count int) {
	if count > len(t.filled(t.prompt())) {
		t.setPromptLength(count)
	}
}

// setPromptLength makes the prompt the last so many filled lines above the heading.
func (t *turn) setPromptLength(count int) {
	filled := append(t.filled(t.possiblePrompt()), t.heading)
	t.startAt(filled[len(filled)-1-count])
}

// agreeOnPromptStarts divides the three versions at the same places, as far as they have the same turns.
// Base first learns from the turns that a side has moved or removed. Each side then follows base.
func (m merger) agreeOnPromptStarts() {
	for _, t := range m.base.turns {
		if !t.startIsKnown {
			t.learnStartFrom(t.previous.same.ours, t.same.ours)
			t.learnStartFrom(t.previous.same.theirs, t.same.theirs)
		}
	}
	for _, side := range []*version{m.ours, m.theirs} {
		side.takePromptFromIntro(m.base)
		for _, t := range side.turns {
			if !t.startIsKnown {
				t.startAsInBase()
			}
		}
	}
}

// startAsInBase corrects a side's guess by base's copy of the prompt, or else of the answer above it.
func (t *turn) startAsInBase() {
	inBase, previousInBase := t.same.base, t.previous.same.base
	switch {
	case t.endsWithBasePrompt():
		// What has been added above the prompt is a comment on the answer there.
		t.setPromptLength(len(inBase.filled(inBase.prompt())))
	case previousInBase != nil:
		t.startBelowAnswer(previousInBase)
	}
}

// endsWithBasePrompt reports whether base has this turn, and the lines above the heading end with its prompt.
func (t *turn) endsWithBasePrompt() bool {
	inBase := t.same.base
	if inBase == nil {
		return false
	}
	prompt := inBase.words(inBase.prompt())
	if len(prompt) == 0 {
		// Any lines end with an empty prompt, so that counts only below the same turn as in base.
		return inBase.previous != nil && inBase.previous.same == t.previous.same
	}
	return endsWith(t.words(t.possiblePrompt()), prompt)
}

func endsWith(lines, end []string) bool {
	return len(lines) >= len(end) && slices.Equal(lines[len(lines)-len(end):], end)
}

// learnStartFrom corrects base's guess by a side in which this turn no longer follows the one before it.
// previous and same are those two turns in the side, or nil if it lacks them. Of the lines that base has
// between the two headings, those that stayed with previous are its answer, and those that went with same are the prompt.
func (t *turn) learnStartFrom(previous, same *turn) {
	lacksBoth := same == nil && previous == nil
	stillFollows := same != nil && previous != nil && same.previous == previous
	if lacksBoth || stillFollows {
		return
	}
	between := t.words(t.possiblePrompt())
	var belowPrevious, aboveSame []string
	if previous != nil {
		belowPrevious = previous.words(previous.possibleAnswer())[1:] // without the heading
	}
	if same != nil {
		aboveSame = same.words(same.possiblePrompt())
	} else {
		// The side has removed the turn, and with it whichever lines it no longer has.
		aboveSame = slices.DeleteFunc(slices.Clone(between), func(line string) bool { return slices.Contains(belowPrevious, line) })
	}

	stayed, went := countSharedStart(between, belowPrevious), t.countSharedPromptEnd(aboveSame)
	allAccountedFor := previous != nil && stayed+went == len(between)
	if allAccountedFor {
		t.setPromptLength(went)
	} else {
		t.growPrompt(min(went, len(between)-stayed))
	}
}

func countSharedStart(a, b []string) (count int) {
	for count < min(len(a), len(b)) && a[count] == b[count] {
		count++
	}
	return count
}

// countSharedPromptEnd counts the lines just above the heading that also end the others. It stops at a
// bare line, which would have a mark if it were part of a prompt.
func (t *turn) countSharedPromptEnd(others []string) (count int) {
	lines, words := t.filled(t.possiblePrompt()), t.words(t.possiblePrompt())
	for count < min(len(words), len(others)) {
		n := len(words) - 1 - count
		if words[n] != others[len(others)-1-count] || t.isBare(lines[n]) {
			break
		}
		count++
	}
	return count
}

// startBelowAnswer starts the prompt where the answer above it ends, going by base's copy of that answer.
func (t *turn) startBelowAnswer(previousInBase *turn) {
	lines := t.previous.possibleAnswer()
	answer := previousInBase.doc.Trim(previousInBase.answer())
	end, lastKept := findAnswer(patch.Parse(previousInBase.doc.Lines(answer)), patch.Parse(t.doc.Lines(lines)))

	start := lines.Start + end
	// If the side has deleted the end of the answer, the prompt is in its place and looks like a rewording
	// of it. So a guess that is higher up stands, as long as it takes no line that the answer has kept.
	if t.start > lines.Start+lastKept {
		start = min(start, t.start)
	}
	t.startAt(max(start, lines.Start+1))
	t.startIsKnown = true
}

// findAnswer takes a text that starts with an answer, which may have been edited. It returns where
// the answer ends there, and the last line of words that the text has kept of it.
func findAnswer(answer, text *patch.Document) (end, lastKept int) {
	if strings.HasPrefix(text.Text(), answer.Text()) {
		return answer.Len(), answer.Len() - 1
	}
	align := patch.Align(answer, text)
	for i := range answer.Len() {
		if j, kept := align.Line(i); kept && letters(answer.Line(i)) != "" {
			lastKept = j
		}
	}
	return align.Position(answer.Len()), lastKept
}

// mayHavePrompt reports whether the prompt is these lines, or would be if it started further up.
func (t *turn) mayHavePrompt(lines []string) bool {
	own := t.promptWords()
	if t.startIsKnown || len(own) >= len(lines) {
		return slices.Equal(own, lines)
	}
	return endsWith(t.words(t.possiblePrompt()), lines)
}

// mayHaveAnswer reports whether the answer is these lines, or would be if the next prompt started further up.
func (t *turn) mayHaveAnswer(lines []string) bool {
	own := t.words(t.answer())
	if t.next == nil || t.next.startIsKnown || len(own) <= len(lines) {
		return slices.Equal(own, lines)
	}
	restMayBePrompt := !slices.ContainsFunc(t.filled(t.answer())[len(lines):], t.isBare)
	return restMayBePrompt && slices.Equal(own[:len(lines)], lines)
}

// shortenAnswer leaves the answer at most so many filled lines.
func (t *turn) shortenAnswer(count int) {
	if filled := t.filled(t.answer()); count < len(filled) {
		t.next.startAt(filled[count])
	}
}

// takePromptFromIntro is for a text that was no conversation in base, and whose first prompt has
// no "## User" above it. What the side has added at the end of the text is that prompt.
func (v *version) takePromptFromIntro(base *version) {
	hasHadFirstTurn := len(base.turns) == 0 && len(v.turns) > 0
	if !v.inline || !hasHadFirstTurn || v.summary.text != "" {
		return
	}
	first := v.turns[0]
	added, onlyAdded := strings.CutPrefix(v.intro.text, base.intro.text)
	if onlyAdded && len(v.filled(first.prompt())) == 0 {
		v.intro.text = base.intro.text
		first.start -= strings.Count(added, "\n")
	}
}
