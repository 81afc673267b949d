package merge

import (
	"slices"
	"strings"

	"docsync/patch"
	"docsync/snapshot"
)

// order lists the turns of the merge: those that both sides have, then ours, then theirs.
// A turn of one side that stands above a common one stays there.
func (m merger) order() (order []*sameTurn) {
	above := map[*sameTurn][]*sameTurn{}
	var last, cutShort []*sameTurn
	for _, side := range []*version{m.ours, m.theirs} {
		var own []*sameTurn
		for _, t := range side.turns {
			switch {
			case t.same.isCommon():
				above[t.same], own = append(above[t.same], own...), nil
			case t.same.base == nil || t.isEdited():
				own = append(own, t.same)
			}
		}
		// The prompts of answers that were cut short count as unanswered only at the very end.
		answered := len(own)
		for answered > 0 && own[answered-1].either().wasCutShort() {
			answered--
		}
		last, cutShort = append(last, own[:answered]...), append(cutShort, own[answered:]...)
	}

	leader := m.ours
	if m.ours.keepsOrder() && !m.theirs.keepsOrder() {
		leader = m.theirs
	}
	for _, t := range leader.turns {
		if t.same.isCommon() {
			order = append(append(order, above[t.same]...), t.same)
		}
	}
	return slices.Concat(order, last, cutShort)
}

// keepsOrder reports whether a side has base's turns in base's order.
func (v *version) keepsOrder() bool {
	var inBase []int
	for _, t := range v.turns {
		if t.same.base != nil {
			inBase = append(inBase, t.same.base.heading)
		}
	}
	return slices.IsSorted(inBase)
}

func (t *turn) wasCutShort() bool {
	lines := t.words(t.answer())
	return lines[len(lines)-1] == snapshot.CutShort
}

// isEdited reports whether a side has changed one of base's turns by more than a formatter would.
// A line that is only counted to the neighbouring turn is no change.
func (t *turn) isEdited() bool {
	base := t.same.base
	if t.isWithin(base) && base.isWithin(t) {
		return false
	}
	// Two clones that have merged each other have their comments on one answer in different orders.
	if slices.Equal(t.sortedParagraphs(), base.sortedParagraphs()) {
		return false
	}
	changes := patch.Align(fragment(base.wholeTurn()), fragment(t.wholeTurn())).Parsed().Runs()
	return slices.ContainsFunc(changes, func(change patch.Run) bool { return !change.Format })
}

// sortedParagraphs returns a turn's blocks, without their marks.
func (t *turn) sortedParagraphs() (all []string) {
	for _, u := range unitsOf(t.wholeTurn()) {
		if u.afterBlank {
			all = append(all, "")
		}
		all[len(all)-1] += strings.TrimPrefix(u.text, patch.Mark)
	}
	slices.Sort(all)
	return all
}

// isWithin reports whether a turn's lines stand together, and in their order, in another turn and the lines next to that.
func (t *turn) isWithin(other *turn) bool {
	lines := t.words(span(t.start, t.answer().End))
	around := other.words(span(other.possiblePrompt().Start, other.possibleAnswer().End))
	for start := range len(around) - len(lines) + 1 {
		if slices.Equal(around[start:start+len(lines)], lines) {
			return true
		}
	}
	return false
}

func (m merger) writeTurns(out *output) {
	for n, same := range m.order() {
		switch {
		case same.base != nil && !same.isCommon():
			// One side has edited a turn that the other has archived or deleted.
			out.writeBlanks(1)
			out.conflict(same.base.wholeTurn(), same.ours.wholeTurn(), same.theirs.wholeTurn())
		case same.base != nil:
			for _, lines := range []func(*turn) patch.Span{(*turn).prompt, (*turn).answer} {
				out.mergePart(same.base.part(lines(same.base)), same.ours.part(lines(same.ours)), same.theirs.part(lines(same.theirs)))
			}
		case same.isCommon() && !same.ours.hasWordsOf(same.theirs):
			// Both have archived it, and nothing says which had changed it.
			out.writeBlanks(1)
			out.conflict("", same.ours.wholeTurn(), same.theirs.wholeTurn())
		default:
			same.either().writeAdded(out, n > 0)
		}
	}
}

// writeAdded writes a turn that base lacks. It may have been that side's first, and now follow another.
func (t *turn) writeAdded(out *output, followsAnother bool) {
	whole := t.part(span(t.start, t.answer().End))
	if t.previous == nil && followsAnother {
		whole.blanks = max(whole.blanks, 1)
		if t.inline && !t.isSummary() && t.firstUserHeading(t.prompt()) == t.heading {
			whole.text = userHeading + "\n\n" + whole.text
		}
	}
	out.writePart(whole)
}

func (t *turn) hasWordsOf(other *turn) bool {
	return slices.Equal(t.promptWords(), other.promptWords()) && slices.Equal(t.words(t.answer()), other.words(other.answer()))
}
