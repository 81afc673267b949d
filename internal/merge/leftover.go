package merge

import (
	"regexp"
	"slices"
	"strings"

	"docsync/patch"
)

var conflictMarker = regexp.MustCompile(`^(?:<{7,}|\|{7,}|={7,}|>{7,})(?: |$)`)

// Replacing returns what to write over a file that git has left in conflict: merged, with any
// prompt that the person has typed at the end since. versions are base, ours and theirs.
// It is false if they have changed anything else, which would then be lost.
func Replacing(file, merged []byte, versions [3][]byte) (content []byte, ok bool) {
	if slices.ContainsFunc(append([][]byte{merged}, versions[:]...), func(v []byte) bool { return slices.Equal(v, file) }) {
		return merged, true
	}
	left, _ := decoded(file)
	result, encoding := decoded(merged)
	lines := linesOf(left)
	if !slices.ContainsFunc(lines, startsConflict) || lacksAnyOf(lines, result, versions) {
		return nil, false
	}

	isKnown := make([]bool, len(lines))
	markShared(isKnown, linesOf(result), lines, allOf(lines))
	for n, numbers := range sidesOf(lines) {
		version, _ := decoded(versions[n])
		markShared(isKnown, linesOf(version), lines, numbers)
	}
	draftStart := 0
	for i, line := range lines {
		if isStructure(line) {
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

// isStructure reports whether a line is one that merges write and remove.
func isStructure(line string) bool {
	return conflictMarker.MatchString(line) || strings.HasPrefix(line, "<!-- agent:boundary:") || line == userHeading
}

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

// lacksAnyOf reports whether the person has deleted a line of the merge. Git's text
// has them all, but for those which it may have taken one side to have deleted.
func lacksAnyOf(lines []string, merged *patch.Document, versions [3][]byte) bool {
	inBase, inOurs, inTheirs := countLines(versions[0]), countLines(versions[1]), countLines(versions[2])
	wanted := slices.DeleteFunc(linesOf(merged), func(line string) bool {
		gitMayDrop := min(inOurs[line], inTheirs[line]) < inBase[line]
		return gitMayDrop || strings.TrimSpace(line) == "" || isStructure(line)
	})
	return countIn(wanted, lines) < len(wanted)
}

func countLines(content []byte) map[string]int {
	doc, _ := decoded(content)
	counts := map[string]int{}
	for _, line := range linesOf(doc) {
		counts[line]++
	}
	return counts
}

// sidesOf lists the numbers of the lines that a text with conflicts has from base, ours and theirs.
// Compared as a whole, a text with the same lines on both sides of a conflict would seem to have had them typed.
func sidesOf(lines []string) (sides [3][]int) {
	const outside, base, ours, theirs = -1, 0, 1, 2
	section := outside
	for i, line := range lines {
		isMarker := conflictMarker.MatchString(line) && (section != outside || startsConflict(line))
		if isMarker {
			section = map[byte]int{'<': ours, '|': base, '=': theirs, '>': outside}[line[0]]
			continue
		}
		for n := range sides {
			if section == outside || section == n {
				sides[n] = append(sides[n], i)
			}
		}
	}
	return sides
}

func allOf(lines []string) (numbers []int) {
	for i := range lines {
		numbers = append(numbers, i)
	}
	return numbers
}

// markShared marks those of the lines with these numbers that another text has at the same place.
func markShared(shared []bool, other, lines []string, numbers []int) {
	chosen := make([]string, len(numbers))
	for n, i := range numbers {
		chosen[n] = lines[i]
	}
	from := 0
	for _, run := range append(patch.Diff(other, chosen), patch.Run{New: span(len(chosen), len(chosen))}) {
		for _, i := range numbers[from:run.New.Start] {
			shared[i] = true
		}
		from = run.New.End
	}
}
