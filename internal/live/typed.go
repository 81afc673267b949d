package live

import (
	"slices"

	"docsync/patch"
)

// A mirror marks the lines that the person typed. A repair never removes those,
// and they are what is kept if the editor goes away with unsaved text.

// typedLines says which lines were typed. Its result needs no lock, and later changes do not affect it.
func (e *editor) typedLines() func(line int) bool {
	typed := slices.Clone(e.typed)
	return func(line int) bool { return line < len(typed) && typed[line] }
}

// inferTyped works out the typed lines of a buffer whose changes were not
// reported. They are those that an earlier text lacks.
func (e *editor) inferTyped(earlier *patch.Document) {
	clear(e.typed)
	for _, run := range patch.Align(earlier, e.document()).Runs() {
		for i := run.New.Start; i < run.New.End; i++ {
			e.typed[i] = !run.Format
		}
	}
}

// inheritTyped marks the lines that were typed in the same editor's previous mirror, which may be nil.
// A reload or a new connection must not make them pass for another program's.
func (e *editor) inheritTyped(previous *editor) {
	if previous == nil || !slices.Contains(previous.typed, true) {
		return
	}
	earlier := previous.document()
	align := patch.Align(earlier, e.document())
	for i := range min(len(previous.typed), earlier.Len()) {
		if j, kept := align.Line(i); kept && previous.typed[i] {
			e.typed[j] = true
		}
	}
}

// unmarkDoubled is for a buffer that has loaded its file, and so has nothing unsaved. It takes the mark off each
// line of which that load has brought another copy, since the mark would shield the copy from a repair.
// A line keeps its mark if the person too has added a second copy since the last known text.
//
// It counts the lines, because no diff can tell which of two equal ones is new.
func (e *editor) unmarkDoubled(previous *editor, known func() *patch.Document) {
	if !slices.Contains(e.typed, true) {
		return
	}
	loaded := e.document()
	inLoaded, inEarlier, inKnown := countLines(loaded), countLines(previous.document()), countLines(known())
	for i := range min(len(e.typed), loaded.Len()) {
		words := loaded.Words(i)
		hasTypedTwin := inEarlier[words] > max(1, inKnown[words])
		if inLoaded[words] > inEarlier[words] && !hasTypedTwin {
			e.typed[i] = false
		}
	}
}

// countLines says how many lines of a text, which may be nil, have the same words.
func countLines(text *patch.Document) map[string]int {
	counts := map[string]int{}
	for i := 0; text != nil && i < text.Len(); i++ {
		counts[text.Words(i)]++
	}
	return counts
}
