package turn

import (
	"regexp"
	"slices"
	"strings"

	"docsync/ipc"
	"docsync/patch"
)

// linesToMark returns the draft's unanswered lines, less those of a reply inside a response.
func (s State) linesToMark(draft Version) []int {
	waiting := draft.Snapshot.Unanswered()
	if len(waiting) == 0 || draft.hasAnswer() || isInline(draft.Doc()) {
		return waiting // nothing is marked then
	}
	if boundary, found := lastBoundaryLine(draft.Doc()); found && waiting[0] > boundary {
		return waiting
	}
	inResponse := s.Version.baseline(asRepaired(draft.Doc())).InResponse
	return slices.DeleteFunc(slices.Clone(waiting), func(line int) bool {
		_, found := slices.BinarySearch(inResponse, line)
		return found
	})
}

// sharesItsLine reports whether a prompt is a reply that was added to a line of a response.
func sharesItsLine(doc *patch.Document, prompt ipc.Line) bool {
	lines, visible := linesOfPrompt(prompt), doc.Visible()
	first, _, _ := strings.Cut(prompt.Text, "\n")
	last := prompt.Text[strings.LastIndexByte(prompt.Text, '\n')+1:]
	return lines.End <= doc.Len() && (len(first) < len(visible.Words(lines.Start)) || len(last) < len(visible.Words(lines.End-1)))
}

// longestPassage is how many bytes of a response are quoted above a reply's own line.
const longestPassage = 1000

var listItem = regexp.MustCompile(`^[\s>]*([-+*]|\d+[.)])\s`)

// passageOf returns, for a prompt inside one of the responses, the paragraph or list item that it follows.
func passageOf(doc *patch.Document, responses []patch.Span, prompt ipc.Line) string {
	lines, visible := linesOfPrompt(prompt), doc.Visible()
	n := slices.IndexFunc(responses, func(r patch.Span) bool { return r.Has(lines.Start) })
	if n < 0 {
		return ""
	}
	isShared := sharesItsLine(doc, prompt)
	if !isShared && visible.Trim(responses[n]).End <= lines.End {
		return "" // it is below the response, and about all of it
	}
	above := visible.Trim(patch.Span{Start: responses[n].Start, End: lines.Start})
	var passage string
	if isShared {
		first, _, _ := strings.Cut(prompt.Text, "\n")
		line := visible.Words(lines.Start)
		passage = line[:max(0, strings.LastIndex(line, first))]
	}
	if passage != "" {
		above.End = lines.Start
	}
	for i := above.End - 1; i >= above.Start && len(passage) < longestPassage; i-- {
		if listItem.MatchString(passage) || visible.Kind(i) == patch.Blank {
			break
		}
		passage = visible.Words(i) + "\n" + passage
	}
	return strings.TrimRight(passage, " \t\n")
}
