package turn

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"unicode"

	"docsync/patch"
	"docsync/repair"
)

// This file has the questions about a text that many rules ask.

const (
	userHeading  = "## User"
	sessionField = "agent_doc_session"
)

// answeredTurns lists a text's turns that have a response.
func answeredTurns(doc *patch.Document) []patch.Turn {
	turns := doc.Turns()
	return turns[:len(turns)-1]
}

// sessionOf returns the name that a text's frontmatter gives its conversation, or "".
func sessionOf(doc *patch.Document) string {
	session, _, _ := doc.Field(sessionField) // In broken YAML the key is still found line by line.
	return session
}

// sessionsDiffer reports whether two texts say that they are different conversations.
func sessionsDiffer(a, b *patch.Document) bool {
	one, two := sessionOf(a), sessionOf(b)
	return one != "" && two != "" && one != two
}

// isInline reports whether a text has no components, and so holds its turns under "## User" and "## Assistant".
func isInline(doc *patch.Document) bool { return len(doc.Components()) == 0 }

// bodyOf returns the lines of a component, if the text has exactly one of that name. The text may be nil.
func bodyOf(doc *patch.Document, name string) (body patch.Span, found bool) {
	if doc == nil {
		return patch.Span{}, false
	}
	component, err := doc.Component(name)
	return component.Body, err == nil
}

// lastBoundaryLine returns the line of a text's last boundary, if it has one.
func lastBoundaryLine(doc *patch.Document) (line int, found bool) {
	boundaries := doc.Boundaries()
	if len(boundaries) == 0 {
		return 0, false
	}
	return boundaries[len(boundaries)-1].Line, true
}

// sameText reports whether two texts, either of which may be nil, are equal.
func sameText(a, b *patch.Document) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Text() == b.Text()
}

// countKept counts the lines of a span that are not blank, and those of them that an alignment from their text keeps.
func countKept(doc *patch.Document, lines patch.Span, align *patch.Alignment) (kept, all int) {
	for i := lines.Start; i < lines.End; i++ {
		if doc.Words(i) == "" {
			continue
		}
		all++
		if align.Kept(i) {
			kept++
		}
	}
	return kept, all
}

// hasWords is false for blank lines, rules and fences, which any two texts may share.
func hasWords(doc *patch.Document, line int) bool {
	words := strings.TrimSpace(doc.Words(line))
	isFence := strings.HasPrefix(words, "```") || strings.HasPrefix(words, "~~~")
	return !isFence && strings.ContainsFunc(words, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

// asRepaired is for a text that is made only of lines which have been through repair.
func asRepaired(doc *patch.Document) repair.Repaired { return repair.Repair(doc, repair.Evidence{}) }

func anyHas(spans []patch.Span, line int) bool {
	return slices.ContainsFunc(spans, func(s patch.Span) bool { return s.Has(line) })
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

func digestOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}
