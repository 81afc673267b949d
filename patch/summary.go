package patch

import (
	"slices"
	"strings"
)

// archiveLink starts the line that ends a summary. All of that line is one link, so no formatter wraps it.
const archiveLink = "[Earlier turns]("

// archiveLinkBelow finds the link that ends the summary which starts at a line. A marked
// line does not stop the search, since it may be a reply that was typed into the summary.
func (d *Document) archiveLinkBelow(start int, body Span) (line int, found bool) {
	for i := start + 1; i < body.End && (d.Marked(i) || !d.endsResponse(i)); i++ {
		if d.isArchiveLink(i) {
			return i, true
		}
	}
	return 0, false
}

func (d *Document) isArchiveLink(i int) bool {
	return d.Kind(i) == Plain && strings.HasPrefix(d.Line(i), archiveLink)
}

// FormatSummary returns the lines of a [Document.Summary] for this document. Nothing in the text
// can end it early or change the structure. target is the archive's address, escaped as a URL's path.
func (d *Document) FormatSummary(text, target string) string {
	text = sanitize(text, d.isInline())
	if first, rest, _ := strings.Cut(text, "\n"); first == summaryHeading {
		text = sanitize(rest, d.isInline())
	}
	body := parseFragment(text)
	var edits []Edit
	for i := range body.Len() {
		line := body.Line(i)
		switch {
		case body.Kind(i) == Code:
		case body.traits[i].has(startsReply), body.Words(i) == summaryHeading:
			edits = append(edits, Edit{i, 1, "#" + line + "\n"})
		case strings.HasPrefix(line, archiveLink):
			edits = append(edits, Edit{i, 1, strings.Replace(line, "Earlier", "earlier", 1) + "\n"})
		}
	}
	paragraphs := []string{summaryHeading + "\n", sanitize(body.Apply(edits).Text(), d.isInline()), archiveLink + target + ")\n"}
	return strings.Join(slices.DeleteFunc(paragraphs, func(p string) bool { return p == "" }), "\n")
}
