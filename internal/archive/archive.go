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

// The headings that give an archive its structure, as in a document.
const (
	summaryHeading   = "### Session Summary"
	replyHeading     = "### Re:"
	userHeading      = "## User"
	assistantHeading = "## Assistant"
)

// Name returns the path of a document's archive: plan.archive.md for plan.md.
func Name(document string) string {
	extension := path.Ext(document)
	return strings.TrimSuffix(document, extension) + infix + extension
}

// Document returns the path of the document whose archive has a path.
func Document(name string) string {
	extension := path.Ext(name)
	return strings.TrimSuffix(name, infix+extension) + extension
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

// Remove takes back an [Append], if the archive still has the entries as they were. It
// returns "" if only the header is left.
func Remove(archive, entries string) (rest string, found bool) {
	at := strings.LastIndex(archive, entries)
	if at < 0 || entries == "" {
		return archive, false
	}
	above := strings.TrimSuffix(strings.TrimSuffix(archive[:at], "\n"), "\r")
	rest = above + archive[at+len(entries):]
	if strings.TrimSpace(rest[len(headerForm.FindString(rest)):]) == "" {
		return "", true
	}
	return rest, true
}

// Has reports whether an archive has some entries, whatever git has made of their line ends.
func Has(archive, entries string) bool { return strings.Contains(withLF(archive), withLF(entries)) }

func withLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// An Overlap is the turns, at the start of what leaves a document, that the archive has already.
// There are such turns when a compaction was taken back in the document alone, as by `git checkout`.
type Overlap struct {
	// Start and End are the bytes that need not be appended.
	Start int `json:"start,omitempty"`
	End   int `json:"end,omitempty"`
	// Ahead is how many of the archive's last turns are still in the document afterwards.
	Ahead int `json:"ahead,omitempty"`
}

// FindOverlap compares what leaves a document with the end of its archive, from the start of any compaction on.
func FindOverlap(archive, moved string) Overlap {
	_, old := Split(archive)
	leaving := Entries(moved)
	if len(leaving) == 0 {
		return Overlap{}
	}
	// A compaction starts at the top of the archive, or with the summary that it replaced.
	for start, first := range old {
		startsCompaction := start == 0 || isSummary(first)
		if !startsCompaction || !sameEntry(first, leaving[0]) {
			continue
		}
		if overlap, found := overlapWith(turnsOf(old[start:]), moved); found {
			overlap.Start = 0 // The archive has the summary too.
			return overlap
		}
	}
	return Overlap{}
}

// Next is for the compaction that follows the one which had this overlap. Only the turns that were ahead can be
// in the archive: those taken since are new, however much they resemble the archive's.
func (o Overlap) Next(archive, moved string) Overlap {
	if o.Ahead == 0 {
		return Overlap{}
	}
	_, old := Split(archive)
	turns := turnsOf(old)
	next, _ := overlapWith(turns[max(0, len(turns)-o.Ahead):], moved)
	return next
}

// overlapWith matches an archive's last turns with the first that leave a document, until either run out.
func overlapWith(archived []string, moved string) (overlap Overlap, found bool) {
	leaving := Entries(moved)
	offsets, at := make([]int, 0, len(leaving)+1), 0
	for _, entry := range leaving {
		at += strings.Index(moved[at:], entry)
		offsets = append(offsets, at)
		at += len(entry)
	}
	offsets = append(offsets, len(moved))
	if len(leaving) > 0 && isSummary(leaving[0]) {
		leaving, offsets = leaving[1:], offsets[1:]
	}
	shared := min(len(archived), len(leaving))
	if shared == 0 || !slices.EqualFunc(archived[:shared], leaving[:shared], sameEntry) {
		return Overlap{}, false
	}
	return Overlap{Start: offsets[0], End: offsets[shared], Ahead: len(archived) - shared}, true
}

func sameEntry(a, b string) bool { return withLF(a) == withLF(b) }

func isSummary(entry string) bool { return strings.HasPrefix(entry, summaryHeading) }

func turnsOf(entries []string) []string { return slices.DeleteFunc(slices.Clone(entries), isSummary) }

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
	inline, inSummary := isInline(doc), false
	answer := -1 // the heading of the last answer since a summary
	for i := range doc.Len() {
		words := doc.Words(i)
		mayStartSummary := words == summaryHeading && !inSummary
		switch {
		case doc.Kind(i) == patch.Code:
		case mayStartSummary && (answer < 0 || linkFollows(doc, i)):
			starts = append(starts, i)
			inSummary, answer = true, -1
		case inSummary && isLink(doc.Line(i)):
			starts = append(starts, i+1)
			inSummary = false
		case inline && words == userHeading:
			starts = append(starts, i)
			inSummary = false
		case !inline && strings.HasPrefix(words, replyHeading):
			if answer >= 0 {
				start, _ := PromptStart(doc, patch.Span{Start: answer, End: i})
				starts = append(starts, start)
			}
			inSummary, answer = false, i
		}
	}
	return starts
}

// linkFollows tells a summary's heading from one that an answer happens to have.
func linkFollows(doc *patch.Document, heading int) bool {
	for i := heading + 1; i < doc.Len() && !strings.HasPrefix(doc.Words(i), replyHeading); i++ {
		if isLink(doc.Line(i)) {
			return true
		}
	}
	return false
}

// PromptStart finds the prompt in the lines from one answer's heading up to the next. It starts at the
// first mark below the last bare paragraph, since a mark above that is a reply inside the answer.
// If there is no such mark, it returns the end of the lines and false.
func PromptStart(doc *patch.Document, lines patch.Span) (start int, found bool) {
	start = lines.End
	for i := lines.End - 1; i > lines.Start; i-- {
		if doc.Marked(i) {
			start = i
		} else if doc.Kind(i) == patch.Plain {
			break
		}
	}
	return start, start < lines.End
}

// isInline reports whether the turns stand under "## User" and "## Assistant", by the first heading of an answer.
func isInline(doc *patch.Document) bool {
	for i := range doc.Len() {
		if doc.Kind(i) != patch.Heading {
			continue
		}
		if words := doc.Words(i); words == assistantHeading || strings.HasPrefix(words, replyHeading) {
			return words == assistantHeading
		}
	}
	return false
}
