package merge

import (
	"regexp"
	"slices"
	"strings"

	"docsync/patch"
)

var conflictMarker = regexp.MustCompile(`^(?:<{7,}|\|{7,}|={7,}|>{7,})(?: |$)`)

// Replacing returns what to write over a file that git has left in conflict: merged, with any
// prompt that the person has typed at the end since. versions are the three that were merged.
// It is false if they have changed anything else, which would then be lost.
func Replacing(file, merged []byte, versions ...[]byte) (content []byte, ok bool) {
	if slices.ContainsFunc(append([][]byte{merged}, versions...), func(v []byte) bool { return slices.Equal(v, file) }) {
		return merged, true
	}
	left, _ := decoded(file)
	result, encoding := decoded(merged)
	lines := linesOf(left)
	if !slices.ContainsFunc(lines, startsConflict) || lacksAnyOf(lines, result) {
		return nil, false
	}

	isKnown := make([]bool, len(lines))
	for _, version := range append([][]byte{merged}, versions...) {
		doc, _ := decoded(version)
		markShared(isKnown, linesOf(doc), lines)
	}
	draftStart := 0
	for i, line := range lines {
		if conflictMarker.MatchString(line) || isBoundaryLine(line) || line == userHeading {
			isKnown[i], draftStart = true, i+1
		}
	}
	var untype []patch.Edit
	for i, line := range lines {
		switch {
		case isKnown[i]:
		case i >= draftStart:
			untype = append(untype, patch.Edit{Line: i, Delete: 1})
		case strings.TrimSpace(line) != "":
			return nil, false
		}
	}
	edits, overlaps := patch.Merge(left.Apply(untype), result, left)
	return encoding.Encode(result.Apply(edits).Text()), len(overlaps) == 0
}

// HasConflict reports whether a file has git's markers.
func HasConflict(file []byte) bool {
	doc, _ := decoded(file)
	for i := range doc.Len() {
		if startsConflict(doc.Line(i)) && doc.Kind(i) != patch.Code {
			return true
		}
	}
	return false
}

func startsConflict(line string) bool {
	return strings.HasPrefix(line, "<") && conflictMarker.MatchString(line)
}

func isBoundaryLine(line string) bool { return strings.HasPrefix(line, "<!-- agent:boundary:") }

// decoded takes what is not text for an empty one.
func decoded(content []byte) (*patch.Document, patch.Encoding) {
	text, encoding, _ := patch.Decode(content)
	return patch.Parse(text), encoding
}

func linesOf(doc *patch.Document) []string {
	lines := make([]string, doc.Len())
	for i := range lines {
		lines[i] = doc.Line(i)
	}
	return lines
}

// lacksAnyOf reports whether a line of the merge is missing. Git's has them all, so the person has deleted it.
func lacksAnyOf(lines []string, merged *patch.Document) bool {
	wanted := slices.DeleteFunc(linesOf(merged), func(line string) bool {
		return strings.TrimSpace(line) == "" || conflictMarker.MatchString(line) || isBoundaryLine(line) || line == userHeading
	})
	return countIn(wanted, lines) < len(wanted)
}

// markShared marks those of the lines that another text has at the same place.
func markShared(shared []bool, other, lines []string) {
	from := 0
	for _, run := range append(patch.Diff(other, lines), patch.Run{New: span(len(lines), len(lines))}) {
		for i := from; i < run.New.Start; i++ {
			shared[i] = true
		}
		from = run.New.End
	}
}
