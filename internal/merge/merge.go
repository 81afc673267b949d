// Package merge joins two branches of a conversation, or of its archive. It is pure.
//
// The exchange merges by whole turns, and everything else by line. version.go takes a text
// apart, match.go finds the same turn in several texts, and prompts.go settles where each prompt
// starts. order.go, summary.go and draft.go then merge the parts, which output.go writes.
package merge

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"docsync/internal/archive"
	"docsync/patch"
)

// Result is a merged file.
type Result struct {
	Content []byte
	// Conflicts has the line, counting from 1, at which each conflict starts.
	Conflicts []int
}

// Files merges three versions of a file. base is empty if both sides have added it. It is false
// unless they are all one conversation, or one archive, with sound markers: git must then merge them.
func Files(base, ours, theirs []byte, style Style) (result Result, ok bool) {
	var docs [3]*patch.Document
	var encodings [3]patch.Encoding
	for n, content := range [3][]byte{base, ours, theirs} {
		text, encoding, err := patch.Decode(content)
		if err != nil || len(content) > patch.MaxDocument && !isArchive(text) {
			return Result{}, false
		}
		docs[n], encodings[n] = patch.Parse(text), encoding
	}
	out, ok := documents(docs[0], docs[1], docs[2], style)
	if !ok {
		return Result{}, false
	}
	// The merge has plain line ends. Made as an edit of one side, it keeps that side's bytes.
	model := docs[1]
	if usesCRLF(docs[1]) == usesCRLF(docs[0]) && usesCRLF(docs[2]) != usesCRLF(docs[0]) {
		model = docs[2]
	}
	merged := model.Apply(model.Edits(patch.Parse(out.text())))
	encoding := changed(encodings[0], encodings[1], encodings[2])
	return Result{Content: encoding.Encode(merged.Text()), Conflicts: out.conflicts}, true
}

// Applies reports whether a file is, by its text, a conversation or an archive.
func Applies(content []byte) bool {
	text, _, err := patch.Decode(content)
	return err == nil && (isArchive(text) || isConversation(patch.Parse(text)))
}

func isArchive(text string) bool {
	_, found := archive.Session(text)
	return found
}

func isConversation(doc *patch.Document) bool {
	_, hasSession, _ := doc.Field(sessionField) // In broken YAML the key is still found line by line.
	return hasSession || doc.ID() != ""
}

const sessionField = "agent_doc_session"

func usesCRLF(doc *patch.Document) bool {
	return 2*strings.Count(doc.Text(), "\r\n") > strings.Count(doc.Text(), "\n")
}

// changed returns theirs if only that differs from base, and otherwise ours.
func changed[T comparable](base, ours, theirs T) T {
	if ours == base {
		return theirs
	}
	return ours
}

func documents(base, ours, theirs *patch.Document, style Style) (*output, bool) {
	if isArchive(ours.Text()) && isArchive(theirs.Text()) {
		ourSession, _ := archive.Session(ours.Text())
		theirSession, _ := archive.Session(theirs.Text())
		if base.Len() == 0 && areOfTwoConversations(ourSession, theirSession) {
			return nil, false
		}
		m := newMerger(readArchive(base), readArchive(ours), readArchive(theirs))
		return m.archive(style), true
	}
	if !isOneConversation(base, ours, theirs) {
		return nil, false
	}
	m := newMerger(readConversation(base), readConversation(ours), readConversation(theirs))
	out := m.conversation(style)
	if len(out.conflicts) > 0 {
		return out, true
	}
	// Each side may be sound and the two together not, as when one has opened a fence around what the other adds.
	merged := patch.Parse(out.text())
	return out, merged.Err() == nil && len(merged.Responses()) == len(m.order())
}

func isOneConversation(base, ours, theirs *patch.Document) bool {
	for _, doc := range []*patch.Document{base, ours, theirs} {
		if doc.Err() != nil || doc.Len() > 0 && isInline(doc) != isInline(ours) {
			return false
		}
	}
	ourSession, _, _ := ours.Field(sessionField)
	theirSession, _, _ := theirs.Field(sessionField)
	if areOfTwoConversations(ourSession, theirSession) {
		return false
	}
	hasTurns := len(ours.Responses())+len(theirs.Responses()) > 0
	return hasTurns || isConversation(ours) || isConversation(theirs)
}

func areOfTwoConversations(session, other string) bool {
	return session != "" && other != "" && session != other
}

// A merger has the three versions, with their turns matched and the start of each prompt settled.
type merger struct{ base, ours, theirs *version }

func newMerger(base, ours, theirs *version) merger {
	m := merger{base, ours, theirs}
	m.matchWithBase()
	m.agreeOnPromptStarts()
	m.matchAdded()
	return m
}

func (m merger) archive(style Style) *output {
	m.matchArchivedTwice()
	out := &output{style: style}
	out.merge(patch.Merge, m.base.above, m.ours.above, m.theirs.above)
	m.writeTurns(out)
	return out
}

func (m merger) conversation(style Style) *output {
	answered := &output{style: style}
	m.writeAbove(answered)
	answered.mergePart(m.base.intro, m.ours.intro, m.theirs.intro)
	m.writeSummary(answered)
	m.writeTurns(answered)

	withID := func(id string) *output {
		out := answered.clone()
		m.writeSeparator(out, id)
		out.write(m.draft())
		out.merge(patch.Merge, m.base.below, m.ours.below, m.theirs.below)
		return out
	}
	return withID(m.boundaryID(func(id string) string { return withID(id).text() }))
}

// writeAbove merges the text above the exchange. Two additions to the frontmatter may set one key, and are then a conflict.
func (m merger) writeAbove(out *output) {
	hasBrokenYAML := func(text string) bool {
		_, _, err := patch.Parse(text).Field("")
		return err != nil
	}
	byLine := out.clone()
	byLine.merge(patch.Merge, m.base.above, m.ours.above, m.theirs.above)
	if hasBrokenYAML(byLine.text()) && !hasBrokenYAML(m.ours.above) && !hasBrokenYAML(m.theirs.above) {
		out.merge(patch.MergeApart, m.base.above, m.ours.above, m.theirs.above)
		return
	}
	*out = *byLine
}

// writeSeparator writes what parts the answered turns from the draft.
func (m merger) writeSeparator(out *output, id string) {
	separator := m.ours.separator
	if separator.text == "" {
		separator = m.theirs.separator
	}
	switch {
	case m.ours.inline:
	case id == "":
		return
	default:
		separator.text = patch.Boundary{ID: id}.String() + "\n"
	}
	out.writePart(separator)
}

// boundaryID chooses the id. An id names the text that an agent has seen, and to docsync all that a document has
// beyond that text is a new prompt. So a side's own id will do only if the other brings nothing that was answered.
func (m merger) boundaryID(textWith func(id string) string) string {
	base, ours, theirs := m.base.doc.ID(), m.ours.doc.ID(), m.theirs.doc.ID()
	switch {
	case ours == theirs:
		return ours
	case theirs == base && !m.theirs.addsTurn():
		return ours
	case ours == base && !m.ours.addsTurn():
		return theirs
	case textWith(ours) == m.ours.wholeText():
		return ours
	case textWith(theirs) == m.theirs.wholeText():
		return theirs
	}
	sum := sha256.Sum256([]byte(ours + "\n" + theirs + "\n" + textWith("")))
	return fmt.Sprintf("%x", sum[:4])
}
