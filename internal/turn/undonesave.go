package turn

import "docsync/patch"

// IsUndone reports whether a file lacks a line that a save added to the text before it. A formatter's changes do not count.
func IsUndone(before, saved, file *patch.Document) bool {
	inBefore, inFile := alignWords(saved, before), alignWords(saved, file)
	missing := map[string]bool{}
	for _, line := range LinesBeyond(saved, file) {
		missing[line] = true
	}
	for i := range saved.Len() {
		isGone := !inFile.Kept(i) && missing[saved.Words(i)]
		if isGone && !inBefore.Kept(i) {
			return true
		}
	}
	return false
}

// LinesBeyond returns the words of each line that a text has more often than another, once for each time more.
func LinesBeyond(text, other *patch.Document) []string {
	return without(allWords(text), allWords(other))
}

// OnlyRepeats reports whether a file is a saved text with further copies of some of
// the hidden lines, and no other change. A hook manager leaves that when it
// applies the hidden changes to a save that had them already.
func OnlyRepeats(file, saved *patch.Document, hidden []string) bool {
	gained := LinesBeyond(file, saved)
	stillSaved := len(without(gained, allWords(saved))) == 0
	onlyHidden := len(gained) > 0 && len(without(gained, hidden)) == 0
	return onlyHidden && stillSaved && len(LinesBeyond(saved, file)) == 0
}

func allWords(doc *patch.Document) []string { return appendWords(nil, doc, patch.Span{End: doc.Len()}) }

// without takes one copy out of lines for each of the others.
func without(lines, others []string) (left []string) {
	count := map[string]int{}
	for _, line := range others {
		count[line]++
	}
	for _, line := range lines {
		count[line]--
		if count[line] < 0 {
			left = append(left, line)
		}
	}
	return left
}
