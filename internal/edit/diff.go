package edit

import (
	"regexp"
	"strings"

	"docsync/patch"
)

// A difference is how two texts differ.
type difference struct {
	hunks          string
	removed, added int    // lines
	remark         string // a sentence, if line ends change in a way that the hunks leave out
}

// compare shows carriage returns only where line ends are mixed. Elsewhere they would be on every line.
func compare(before, after string) (d difference) {
	from, to := lineEndsOf(before), lineEndsOf(after)
	if from != mixed && to != mixed {
		before, after = withLF(before), withLF(after)
		if from != to && from != none && to != none {
			d.remark = "Its line ends change from " + string(from) + " to " + string(to) + "."
		}
	}
	old, next := DiffLines(before), DiffLines(after)
	runs := patch.Diff(old, next)
	for _, run := range runs {
		d.removed += run.Old.Len()
		d.added += run.New.Len()
	}
	d.hunks = patch.Unified(old, next, runs)
	return d
}

// DiffLines splits a text as a unified diff shows it.
func DiffLines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		line, isEnded := strings.CutSuffix(line, "\n")
		if !isEnded {
			line += "\n\\ No newline at end of file"
		}
		lines = append(lines, line)
	}
	return lines
}

var hunkHeader = regexp.MustCompile(`(?m)^@@ .*$`)

// unplaced shows parts whose place in the file is not known, and so has no line numbers.
func unplaced(parts ...Part) string {
	var out strings.Builder
	for _, part := range parts {
		if part.Old != "" && !strings.HasSuffix(part.Old, "\n") { // It may end in the middle of a line.
			part.Old += "\n"
			part.New += "\n"
		}
		out.WriteString(hunkHeader.ReplaceAllString(compare(part.Old, part.New).hunks, "@@ line unknown @@"))
	}
	return out.String()
}

type lineEnds string

const (
	none  lineEnds = "none"
	lf    lineEnds = "LF"
	crlf  lineEnds = "CRLF"
	mixed lineEnds = "mixed"
)

func lineEndsOf(text string) lineEnds {
	all, withReturn := strings.Count(text, "\n"), strings.Count(text, "\r\n")
	switch {
	case all == 0:
		return none
	case withReturn == 0:
		return lf
	case withReturn == all:
		return crlf
	}
	return mixed
}

func withLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// withoutReturns prepares a file's text for an edit that takes no notice of its line ends.
func withoutReturns(text string) (_, remark string) {
	if lineEndsOf(text) == mixed {
		remark = "Its line ends are mixed, and may all be made alike."
	}
	return withLF(text), remark
}
