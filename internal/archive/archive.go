// Package archive knows the name and the layout of the file that holds a conversation's older turns. It is pure.
//
// An archive is a header of one line, and then what each compaction took out of the document, byte
// for byte and after one blank line: the earlier summary, if there was one, and the turns. It has no
// frontmatter, marker or boundary, and so is no conversation. What stays in the document is [patch.Document.Summary].
package archive

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"docsync/patch"
)

const infix = ".archive"

// Name returns the path of a document's archive: plan.archive.md for plan.md.
func Name(document string) string {
	extension := path.Ext(document)
	return strings.TrimSuffix(document, extension) + infix + extension
}

// IsName reports whether a path has the form of an archive's.
func IsName(name string) bool {
	return strings.HasSuffix(strings.TrimSuffix(name, path.Ext(name)), infix)
}

var (
	headerForm   = regexp.MustCompile(`^<!-- docsync:archive(?: ([\w.-]+))? -->[ \t]*(?:\r?\n|$)`)
	plainSession = regexp.MustCompile(`^[\w.]+(-[\w.]+)*$`)
)

// Header returns the first line of the archive of a conversation, without a line end. It leaves
// out a session that is missing, or that could not stand in a comment.
func Header(session string) string {
	if !plainSession.MatchString(session) {
		return "<!-- docsync:archive -->"
	}
	return "<!-- docsync:archive " + session + " -->"
}

// Session returns the session that an archive's header names, which may be "". It is false for a text that has no header.
func Session(text string) (session string, isArchive bool) {
	found := headerForm.FindStringSubmatch(text)
	if found == nil {
		return "", false
	}
	return found[1], true
}

// Append returns an archive with entries added after a blank line. It changes no byte of either.
func Append(archive, entries string) string {
	if entries == "" || archive == "" {
		return archive + entries
	}
	lineEnd := "\n"
	if first, _, _ := strings.Cut(entries, "\n"); strings.HasSuffix(first, "\r") {
		lineEnd = "\r\n"
	}
	if !strings.HasSuffix(archive, "\n") {
		archive += lineEnd
	}
	return archive + lineEnd + entries
}

// Split takes an archive apart. Each entry is one summary or one turn, without the blank lines around
// it. Appending the entries to the header gives the archive again, apart from those blank lines.
func Split(archive string) (header string, entries []string) {
	header = headerForm.FindString(archive)
	return header, Entries(archive[len(header):])
}

// Entries divides what compactions have taken out of a document into its summaries and turns.
// As in [patch.Document.Turns], a prompt that has no mark counts to the answer above it.
func Entries(text string) (entries []string) {
	text = "\n" + text // A rule at the top must not be read as frontmatter.
	doc, lines := patch.Parse(text), slices.Collect(strings.Lines(text))
	start := 0
	for _, end := range append(entryStarts(doc), doc.Len()) {
		if span := doc.Trim(patch.Span{Start: start, End: end}); span.Len() > 0 {
			entries = append(entries, strings.Join(lines[span.Start:span.End], ""))
		}
		start = end
	}
	return entries
}

// entryStarts lists the lines at which a summary or a turn begins.
func entryStarts(doc *patch.Document) (starts []int) {
	inSummary, answered := false, false
	startsAnswer, startsPrompt := func(i int) bool { return strings.HasPrefix(doc.Words(i), "### Re:") }, doc.Marked
	if isInline(doc) {
		startsAnswer = func(i int) bool { return doc.Words(i) == "## Assistant" }
		startsPrompt = func(i int) bool { return doc.Words(i) == "## User" }
	}
	for i := range doc.Len() {
		switch {
		case doc.Kind(i) == patch.Code:
		case doc.Words(i) == "### Session Summary" && !inSummary:
			starts = append(starts, i)
			inSummary, answered = true, false
		case inSummary && isLink(doc.Line(i)):
			starts = append(starts, i+1)
			inSummary = false
		case startsAnswer(i):
			if answered {
				starts = append(starts, i)
			}
			inSummary, answered = false, true
		case answered && startsPrompt(i):
			starts = append(starts, i)
			answered = false
		}
	}
	return starts
}

// isInline reports whether the turns stand under "## User" and "## Assistant", by the first heading of an answer.
func isInline(doc *patch.Document) bool {
	for i := range doc.Len() {
		if doc.Kind(i) != patch.Heading {
			continue
		}
		if words := doc.Words(i); words == "## Assistant" || strings.HasPrefix(words, "### Re:") {
			return words == "## Assistant"
		}
	}
	return false
}
