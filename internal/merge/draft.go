package merge

import (
	"slices"
	"strings"

	"docsync/patch"
)

// draft merges what is unanswered below the last turn. That is never a conflict: two wordings are two prompts.
func (m merger) draft() string {
	merged := m.mergedDraft()
	for _, side := range []*version{m.ours, m.theirs} {
		// A side with no boundary has no blank line to stand below one.
		fits := side.separator.text != "" || m.ours.separator == m.theirs.separator
		if fits && merged == trimBlanks(side.draft) {
			return side.draft
		}
	}
	return "\n" + merged
}

func (m merger) mergedDraft() string {
	base, ours, theirs := trimBlanks(m.base.draft), trimBlanks(m.ours.draft), trimBlanks(m.theirs.draft)
	asked := unitsOf(base)
	leftByOurs, leftByTheirs := without(asked, m.ours.newPrompts()), without(asked, m.theirs.newPrompts())
	answeredByOurs, answeredByTheirs := without(asked, leftByOurs), without(asked, leftByTheirs)
	onlyByOurs, onlyByTheirs := without(answeredByOurs, answeredByTheirs), without(answeredByTheirs, answeredByOurs)

	// What is left of the three drafts merges by line, if it can.
	baseRest := fragment(textWithout(base, slices.Concat(answeredByOurs, onlyByTheirs)))
	ourRest, theirRest := fragment(textWithout(ours, onlyByTheirs)), fragment(textWithout(theirs, onlyByOurs))
	if edits, overlaps := patch.MergeApart(baseRest, ourRest, theirRest); len(overlaps) == 0 {
		return trimBlanks(ourRest.Apply(edits).Text())
	}

	// What base had stays if both sides still have it unanswered. All else is new, even if it was asked before.
	ourNew, theirNew := without(unitsOf(ours), leftByOurs), without(unitsOf(theirs), leftByTheirs)
	ourOld, theirOld := without(unitsOf(ours), ourNew), without(unitsOf(theirs), theirNew)
	gone := without(ourOld, theirOld)
	switch {
	case extends(ourNew, theirNew):
		theirNew = nil
	case extends(theirNew, ourNew):
		gone = append(gone, ourNew...)
	}
	return paragraphs(join(without(unitsOf(ours), gone)), join(theirNew))
}

// newPrompts returns what a side has had answered since base.
func (v *version) newPrompts() (units []unit) {
	for _, t := range v.turns {
		if t.same.base == nil {
			units = append(units, unitsOf(v.text(t.prompt()))...)
		}
	}
	return units
}

// A unit is a line that is not blank, or a whole block of code, or a whole comment. A line that left its comment would be sent to the agent.
type unit struct {
	text       string
	afterBlank bool
}

func (u unit) saysTheSame(other unit) bool { return unmarked(u.text) == unmarked(other.text) }

func unmarked(line string) string { return strings.TrimSpace(strings.TrimPrefix(line, patch.Mark)) }

func unitsOf(text string) (units []unit) {
	doc, inComment := fragment(text), false
	for i := 1; i < doc.Len(); i++ {
		line := doc.Line(i) + "\n"
		switch {
		case inComment, doc.Kind(i) == patch.Code && doc.Kind(i-1) == patch.Code:
			units[len(units)-1].text += line
		case strings.TrimSpace(line) != "":
			units = append(units, unit{line, strings.TrimSpace(doc.Line(i-1)) == ""})
		}
		inComment = opensComment(doc, i) || inComment && !strings.Contains(line, "-->")
	}
	return units
}

// opensComment reports whether a line starts an HTML comment that a later line ends.
func opensComment(doc *patch.Document, i int) bool {
	line := doc.Line(i)
	isHidden := doc.Visible().Line(i) != line
	return isHidden && strings.LastIndex(line, "<!--") > strings.LastIndex(line, "-->")
}

// without takes one unit out for each of the others that says the same.
func without(units, others []unit) (rest []unit) {
	counts := map[string]int{}
	for _, u := range others {
		counts[unmarked(u.text)]++
	}
	afterBlank := false
	for _, u := range units {
		afterBlank = afterBlank || u.afterBlank
		if key := unmarked(u.text); counts[key] > 0 {
			counts[key]--
			continue
		}
		rest, afterBlank = append(rest, unit{u.text, afterBlank}), false
	}
	return rest
}

// textWithout leaves a text exactly as it is if nothing is to be taken out.
func textWithout(text string, others []unit) string {
	if len(others) == 0 {
		return text
	}
	return trimBlanks(join(without(unitsOf(text), others)))
}

// extends reports whether units start or end with all of some others.
func extends(units, others []unit) bool {
	extra := len(units) - len(others)
	if extra < 0 {
		return false
	}
	return slices.EqualFunc(units[:len(others)], others, unit.saysTheSame) || slices.EqualFunc(units[extra:], others, unit.saysTheSame)
}

func join(units []unit) string {
	var text strings.Builder
	for _, u := range units {
		if u.afterBlank {
			text.WriteString("\n")
		}
		text.WriteString(u.text)
	}
	return text.String()
}
