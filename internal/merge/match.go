package merge

import (
	"slices"
	"strings"
	"unicode"

	"docsync/patch"
)

// A likeness is what a turn says, less all that a mark or a formatter changes.
type likeness struct {
	*turn
	title, byline string
	asks, answers []string
}

func likenesses(turns []*turn) []likeness {
	all := make([]likeness, len(turns))
	for n, t := range turns {
		all[n] = likeness{
			turn:    t,
			title:   letters(t.doc.Words(t.heading)),
			byline:  letters(t.byline()),
			asks:    t.letters(t.prompt()),
			answers: t.letters(span(t.heading+1, t.answer().End)),
		}
	}
	return all
}

// byline is "" for an answer that has none.
func (t *turn) byline() string {
	for _, i := range slices.Backward(t.filled(t.answer())) {
		if t.isByline(i) {
			return t.doc.Words(i)
		}
	}
	return ""
}

func letters(line string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, line)
}

// letters returns the letters and digits of each line that has any, and is no byline.
func (v *version) letters(lines patch.Span) (all []string) {
	for i := lines.Start; i < lines.End; i++ {
		if line := letters(v.doc.Words(i)); line != "" && !v.isBoundary(i) && !v.isByline(i) {
			all = append(all, line)
		}
	}
	return all
}

// key is equal for two turns that only a formatter has made differ. The byline tells apart two that are otherwise alike.
func (l likeness) key() string { return letters(l.text(span(l.start, l.answer().End))) }

// agreesInAll reports whether two turns have one heading, and much the same prompt and answer.
// A prompt that one lacks may have been taken for the end of the answer above it.
func (l likeness) agreesInAll(other likeness) bool {
	if l.byline != "" && other.byline != "" && l.byline != other.byline {
		return false // The same question was asked again.
	}
	if l.title != other.title || !mostlyShared(l.answers, other.answers) {
		return false
	}
	lacksPrompt := len(l.asks) == 0 || len(other.asks) == 0
	return lacksPrompt || mostlyShared(l.asks, other.asks)
}

// agreesInAnswer allows for a heading or a prompt that was reworded.
func (l likeness) agreesInAnswer(other likeness) bool {
	return (l.title == other.title || mostlyShared(l.asks, other.asks)) && mostlyShared(l.answers, other.answers)
}

// agreesInPrompt allows for an answer that was rewritten.
func (l likeness) agreesInPrompt(other likeness) bool {
	return l.title == other.title && len(l.asks) > 0 && mostlyShared(l.asks, other.asks)
}

// mostlyShared reports whether the longer list has more than half of the shorter, or both are empty.
func mostlyShared(a, b []string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	return len(b) == 0 || 2*countIn(a, b) > len(a)
}

// countIn counts the lines that are also among the others.
func countIn(lines, others []string) (count int) {
	has := make(map[string]bool, len(others))
	for _, line := range others {
		has[line] = true
	}
	for _, line := range lines {
		if has[line] {
			count++
		}
	}
	return count
}

// matchWithBase gives each turn its sameTurn.
func (m merger) matchWithBase() {
	for _, t := range m.base.turns {
		t.same = &sameTurn{base: t}
	}
	base := likenesses(m.base.turns)
	matchSide(base, m.ours.turns, func(same *sameTurn) **turn { return &same.ours })
	matchSide(base, m.theirs.turns, func(same *sameTurn) **turn { return &same.theirs })
}

// matchSide finds base's turns in a side, which may have edited, moved, removed or added any. slot is that side's field.
func matchSide(base []likeness, turns []*turn, slot func(*sameTurn) **turn) {
	side := likenesses(turns)
	join := func(same *sameTurn, t *turn) { t.same, *slot(same) = same, t }
	match := func(inBase, inSide []likeness, isSame func(a, b likeness) bool) {
		for _, old := range inBase {
			if *slot(old.same) != nil {
				continue
			}
			if n := slices.IndexFunc(inSide, func(l likeness) bool { return l.same == nil && isSame(old, l) }); n >= 0 {
				join(old.same, inSide[n].turn)
			}
		}
	}

	runs := patch.Diff(keys(base), keys(side))
	var changedInSide []likeness
	i, j := 0, 0
	for _, run := range append(runs, patch.Run{Old: span(len(base), len(base))}) {
		for ; i < run.Old.Start; i, j = i+1, j+1 {
			join(base[i].same, turns[j])
		}
		i, j = run.Old.End, run.New.End
		changedInSide = append(changedInSide, side[run.New.Start:run.New.End]...)
	}

	// Two clones that have merged each other have their turns in different orders.
	byKey := map[string][]likeness{}
	for _, l := range changedInSide {
		byKey[l.key()] = append(byKey[l.key()], l)
	}
	for n, old := range base {
		match(base[n:n+1], byKey[old.key()], func(likeness, likeness) bool { return true })
	}
	match(base, changedInSide, likeness.agreesInAll)

	// A turn that stands in the place of another may have been changed more.
	for _, run := range runs {
		old, new := base[run.Old.Start:run.Old.End], side[run.New.Start:run.New.End]
		if len(old) == 0 || len(new) == 0 {
			continue
		}
		mayBeArchived := run.Old.Start == 0 && old[0].summary.text != new[0].summary.text
		if mayBeArchived {
			continue
		}
		match(old, new, likeness.agreesInAnswer)
		match(old, new, likeness.agreesInPrompt)
	}
	for _, t := range turns {
		if t.same == nil {
			join(&sameTurn{}, t)
		}
	}
}

func keys(turns []likeness) (all []string) {
	for _, t := range turns {
		all = append(all, t.key())
	}
	return all
}

// matchAdded finds the turns that both sides have added, as after a cherry-pick. They must be equal, prompt included.
func (m merger) matchAdded() {
	m.matchAlone(func(ours, theirs *turn) bool {
		ourPrompt, theirPrompt := ours.promptWords(), theirs.promptWords()
		ourAnswer, theirAnswer := ours.words(ours.answer()), theirs.words(theirs.answer())
		samePrompt := ours.mayHavePrompt(theirPrompt) || theirs.mayHavePrompt(ourPrompt)
		sameAnswer := ours.mayHaveAnswer(theirAnswer) || theirs.mayHaveAnswer(ourAnswer)
		if !samePrompt || !sameAnswer {
			return false
		}
		ours.growPrompt(len(theirPrompt))
		theirs.growPrompt(len(ourPrompt))
		ours.shortenAnswer(len(theirAnswer))
		theirs.shortenAnswer(len(ourAnswer))
		return true
	})
}

// matchArchivedTwice finds the turns that both sides have archived, and that one had edited before.
func (m merger) matchArchivedTwice() {
	m.matchAlone(func(ours, theirs *turn) bool {
		both := likenesses([]*turn{ours, theirs})
		return !ours.isSummary() && both[0].agreesInAll(both[1])
	})
}

// matchAlone joins turns of the two sides that have no match yet, and have one heading.
func (m merger) matchAlone(isSame func(ours, theirs *turn) bool) {
	byHeading := map[string][]*turn{}
	for _, t := range m.ours.turns {
		if t.isAlone() {
			byHeading[t.doc.Words(t.heading)] = append(byHeading[t.doc.Words(t.heading)], t)
		}
	}
	for _, theirs := range m.theirs.turns {
		for _, ours := range byHeading[theirs.doc.Words(theirs.heading)] {
			if theirs.isAlone() && ours.isAlone() && isSame(ours, theirs) {
				theirs.same, ours.same.theirs = ours.same, theirs
			}
		}
	}
}
