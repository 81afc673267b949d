package live

import (
	"slices"
	"strings"
	"unicode"

	"docsync/patch"
)

// threeWay returns the edits that give the buffer what the file has gained
// since base. It fails where both changed the same place, unless the file's
// change there is only a formatter's, which is dropped.
func threeWay(base, buffer, file *patch.Document) (edits []patch.Edit, ok bool) {
	if alreadyHas(base, buffer, file) {
		return nil, true
	}
	mine, shift := base.Edits(buffer), 0
	for _, theirs := range base.Edits(file) {
		end := theirs.Line + theirs.Delete
		for len(mine) > 0 && mine[0].Line+mine[0].Delete <= theirs.Line && mine[0].Line < theirs.Line {
			shift, mine = shift+strings.Count(mine[0].Text, "\n")-mine[0].Delete, mine[1:]
		}
		switch {
		case len(mine) == 0 || mine[0].Line >= end && mine[0].Line > theirs.Line:
			theirs.Line += shift
			edits = append(edits, theirs)
		case mine[0] != theirs && !onlyFormats(base, theirs):
			return nil, false
		}
	}
	return edits, countsHold(buffer, file, buffer.Apply(edits))
}

// alreadyHas reports whether the buffer holds every line that the file has gained, and none that
// it has lost, as after a save that was never reported or a merge that was never saved.
func alreadyHas(base, buffer, file *patch.Document) (has bool) {
	fileInBuffer, baseInBuffer := patch.Align(file, buffer), patch.Align(base, buffer)
	old := make([]bool, buffer.Len())
	for i := range base.Len() {
		if j, kept := baseInBuffer.Line(i); kept {
			old[j] = true
		}
	}
	for _, run := range patch.Align(base, file).Runs() {
		if run.Format {
			continue
		}
		for i := run.Old.Start; i < run.Old.End; i++ {
			if _, kept := baseInBuffer.Line(i); kept {
				return false
			}
		}
		for i := run.New.Start; i < run.New.End; i++ {
			if j, kept := fileInBuffer.Line(i); file.Words(i) != "" && (!kept || old[j]) {
				return false
			}
		}
		// A line that the file deleted and the person reworded is a conflict.
		if has = run.New.Len() > 0 || !reworded(baseInBuffer, run.Old); !has {
			return false
		}
	}
	return has
}

func reworded(align *patch.Alignment, lines patch.Span) bool {
	return slices.ContainsFunc(align.Runs(), func(r patch.Run) bool {
		return r.New.Len() > 0 && r.Old.Start < lines.End && r.Old.End > lines.Start
	})
}

// countsHold reports whether a merge has each line of words no more often than one side has it, and no
// less often than the other. Beside blank or equal lines, two diffs can put one change in two places.
func countsHold(buffer, file, merged *patch.Document) bool {
	counts := map[string][3]int{}
	for side, doc := range []*patch.Document{buffer, file, merged} {
		for i := range doc.Len() {
			if line := doc.Words(i); strings.ContainsFunc(line, wordy) && !strings.HasPrefix(line, "```") {
				n := counts[line]
				n[side]++
				counts[line] = n
			}
		}
	}
	for _, n := range counts {
		if n[2] > max(n[0], n[1]) || n[2] < min(n[0], n[1]) {
			return false
		}
	}
	return true
}

func wordy(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

func onlyFormats(base *patch.Document, e patch.Edit) bool {
	old := patch.Parse(base.Lines(patch.Span{Start: e.Line, End: e.Line + e.Delete}))
	return !slices.ContainsFunc(patch.Align(old, patch.Parse(e.Text)).Runs(), func(r patch.Run) bool { return !r.Format })
}
