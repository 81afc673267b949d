package merge

import (
	"slices"
	"strings"

	"docsync/internal/archive"
	"docsync/patch"
)

// The text between two headings is an answer and then a prompt. Only the last answer has a boundary
// to say where it ends. Marks do not say so: a list or code in a prompt has none, and a comment
// inside an old answer may have one. So each version is first cut by a guess, and then as the others show.

// guessStart takes the prompt to be what follows a byline, or else to start at the first mark below the last bare line.
func (t *turn) guessStart() {
	lines := t.upToPrevious()
	start := t.heading
	switch {
	case t.isSummary():
	case t.previous.isSummary() && t.linkIn(lines) < lines.End:
		start = t.linkIn(lines) + 1
	case t.inline:
		start = t.firstUserHeading(lines)
	default:
		start, _ = archive.PromptStart(t.doc, span(t.previous.heading, t.heading))
		for i := lines.Start; i < lines.End; i++ {
			if t.isByline(i) {
				start = i + 1
			}
		}
		t.startIsKnown = false
	}
	t.startAt(start)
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

// startAt starts the prompt at a line, or below the code that this would cut. It takes the blank lines above it.
func (t *turn) startAt(line int) {
	for line < t.heading && t.continuesCode(line) {
		line++
	}
	t.start = t.doc.Trim(span(t.previous.heading, line)).End
}

// growPrompt makes the prompt have at least so many filled lines.
func (t *turn) growPrompt(count int) {
	if count > len(t.filled(t.prompt())) {
		t.setPrompt(count)
	}
}

// setPrompt makes the prompt the last so many filled lines above the heading.
func (t *turn) setPrompt(count int) {
	filled := append(t.filled(t.upToPrevious()), t.heading)
	t.startAt(filled[len(filled)-1-count])
}

// cutAlike cuts the three versions at the same places, as far as they have the same turns.
func (m merger) cutAlike() {
	for _, t := range m.base.turns {
		if !t.startIsKnown {
			t.learnStartFrom(t.previous.same.ours, t.same.ours)
			t.learnStartFrom(t.previous.same.theirs, t.same.theirs)
		}
	}
	for _, side := range []*version{m.ours, m.theirs} {
		side.cutIntro(m.base)
		for _, t := range side.turns {
			switch {
			case t.startIsKnown:
			case t.endsLikeBase():
				// What has been added above the prompt is a comment on the answer there.
				t.setPrompt(len(t.same.base.filled(t.same.base.prompt())))
			case t.previous.same.base != nil:
				t.startBelow(t.previous.same.base)
			}
		}
	}
}

// endsLikeBase reports whether base has this turn, and the lines above the heading end with its prompt.
func (t *turn) endsLikeBase() bool {
	inBase := t.same.base
	if inBase == nil {
		return false
	}
	prompt := inBase.words(inBase.prompt())
	followsTheSame := inBase.previous != nil && inBase.previous.same == t.previous.same
	return (len(prompt) > 0 || followsTheSame) && endsWith(t.words(t.upToPrevious()), prompt)
}

func endsWith(lines, end []string) bool {
	return len(lines) >= len(end) && slices.Equal(lines[len(lines)-len(end):], end)
}

// learnStartFrom looks at the turn before and this one in a version that has them apart, or only one of them.
// The lines that have gone with this turn, and have not stayed with the other, are its prompt.
func (t *turn) learnStartFrom(previous, same *turn) {
	areTogether := same != nil && previous != nil && same.previous == previous
	if areTogether || same == nil && previous == nil {
		return
	}
	filled, here := t.filled(t.upToPrevious()), t.words(t.upToPrevious())
	var belowPrevious, aboveSame []string
	if previous != nil {
		belowPrevious = previous.words(previous.downToNext())[1:]
	}
	if same != nil {
		aboveSame = same.words(same.upToPrevious())
	} else {
		aboveSame = slices.DeleteFunc(slices.Clone(here), func(line string) bool { return slices.Contains(belowPrevious, line) })
	}
	stayed, gone := 0, 0
	for stayed < min(len(here), len(belowPrevious)) && here[stayed] == belowPrevious[stayed] {
		stayed++
	}
	for gone < min(len(here), len(aboveSame)) {
		n := len(here) - 1 - gone
		if here[n] != aboveSame[len(aboveSame)-1-gone] || t.isBare(filled[n]) {
			break
		}
		gone++
	}
	if previous != nil && stayed+gone == len(here) {
		t.setPrompt(gone)
	} else {
		t.growPrompt(min(gone, len(here)-stayed))
	}
}

// startBelow starts the prompt below what has become of the answer above it, as base has that.
func (t *turn) startBelow(inBase *turn) {
	lines := t.previous.downToNext()
	old, new := patch.Parse(inBase.doc.Lines(inBase.doc.Trim(inBase.answer()))), patch.Parse(t.doc.Lines(lines))
	start, lastKept := lines.Start+old.Len(), lines.Start+old.Len()-1
	if !strings.HasPrefix(new.Text(), old.Text()) {
		align := patch.Align(old, new)
		start, lastKept = lines.Start+align.Position(old.Len()), lines.Start
		for i := range old.Len() {
			if j, kept := align.Line(i); kept && letters(old.Line(i)) != "" {
				lastKept = lines.Start + j
			}
		}
	}
	// Where the answer has lost its end, the prompt must not pass for a rewording of that.
	if t.start > lastKept {
		start = min(start, t.start)
	}
	t.startAt(max(start, lines.Start+1))
	t.startIsKnown = true
}

// mayHavePrompt reports whether the prompt is these lines, or would be if it started further up.
func (t *turn) mayHavePrompt(lines []string) bool {
	own := t.asks()
	if t.startIsKnown || len(own) >= len(lines) {
		return slices.Equal(own, lines)
	}
	return endsWith(t.words(t.upToPrevious()), lines)
}

// mayHaveAnswer reports whether the answer is these lines, or would be if the next prompt started further up.
func (t *turn) mayHaveAnswer(lines []string) bool {
	own := t.words(t.answer())
	if t.next == nil || t.next.startIsKnown || len(own) <= len(lines) {
		return slices.Equal(own, lines)
	}
	return slices.Equal(own[:len(lines)], lines) && !slices.ContainsFunc(t.filled(t.answer())[len(lines):], t.isBare)
}

// shortenAnswer leaves the answer at most so many filled lines.
func (t *turn) shortenAnswer(count int) {
	if filled := t.filled(t.answer()); count < len(filled) {
		t.next.startAt(filled[count])
	}
}

// cutIntro is for an ordinary text that has had its first turn. What it had gained by then is that turn's prompt.
func (v *version) cutIntro(base *version) {
	if !v.inline || len(base.turns) > 0 || len(v.turns) == 0 || v.summary.text != "" {
		return
	}
	gained, extends := strings.CutPrefix(v.intro.text, base.intro.text)
	if first := v.turns[0]; extends && len(v.filled(first.prompt())) == 0 {
		v.intro.text = base.intro.text
		first.start -= strings.Count(gained, "\n")
	}
}
