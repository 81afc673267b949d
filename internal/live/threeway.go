package live

import (
	"slices"

	"docsync/patch"
)

// threeWay returns the edits that give the buffer what the file has gained
// since base. It fails where both changed the same place, unless the file's
// change there is only a formatter's, which is dropped.
func threeWay(base, buffer, file *patch.Document) (edits []patch.Edit, ok bool) {
	if bufferHasFileChanges(base, buffer, file) {
		return nil, true
	}
	edits, overlaps := patch.MergeApart(base, buffer, file)
	for _, place := range overlaps {
		if !onlyFormats(base.Lines(place.Base), file.Lines(place.Theirs)) {
			return nil, false
		}
	}
	return edits, true
}

// bufferHasFileChanges reports whether the buffer holds every line that the file has gained, and none
// that it has lost, as after a save that was never reported or a merge that was never saved.
// It is false if the file has only been formatted.
func bufferHasFileChanges(base, buffer, file *patch.Document) bool {
	fileInBuffer, baseInBuffer := patch.Align(file, buffer), patch.Align(base, buffer)
	fromBase := make([]bool, buffer.Len())
	for i := range base.Len() {
		if j, kept := baseInBuffer.Line(i); kept {
			fromBase[j] = true
		}
	}
	fileChanged := false
	for _, run := range patch.Align(base, file).Runs() {
		if run.Format {
			continue
		}
		fileChanged = true
		for lost := run.Old.Start; lost < run.Old.End; lost++ {
			if _, kept := baseInBuffer.Line(lost); kept {
				return false
			}
		}
		for gained := run.New.Start; gained < run.New.End; gained++ {
			j, found := fileInBuffer.Line(gained)
			gainedByBuffer := found && !fromBase[j]
			if !gainedByBuffer && file.Words(gained) != "" {
				return false
			}
		}
		// A line that the file deleted and the person reworded is a conflict.
		if run.New.Len() == 0 && reworded(baseInBuffer, run.Old) {
			return false
		}
	}
	return fileChanged
}

// reworded reports whether other text has taken the place of any of these old lines.
func reworded(align *patch.Alignment, lines patch.Span) bool {
	return slices.ContainsFunc(align.Runs(), func(r patch.Run) bool {
		overlaps := r.Old.Start < lines.End && r.Old.End > lines.Start
		return overlaps && r.New.Len() > 0
	})
}

// onlyFormats reports whether two texts differ in nothing that a formatter might not change.
func onlyFormats(old, new string) bool {
	runs := patch.Align(patch.Parse(old), patch.Parse(new)).Runs()
	return !slices.ContainsFunc(runs, func(r patch.Run) bool { return !r.Format })
}
