package turn

import (
	"slices"
	"strings"

	"docsync/patch"
)

// An Erasure is a text that the file had, and those of the person's lines in it that a tool may have removed.
type Erasure struct {
	File  *patch.Document
	Lines []int
}

// A loss is the unanswered lines that went between two sightings.
type loss struct {
	file   *patch.Document
	lines  []int
	blamed map[int]bool // those of them that a tool may have removed
	// isRevert says that all that had been typed during the turn went, as by `git checkout`.
	isRevert bool
}

// noteLosses records the unanswered lines that went from one text of the file to the next. keysAfter is keysOf(after).
func (e *Evidence) noteLosses(before, after *patch.Document, keysAfter map[string]int) {
	keysBefore := keysOf(before)
	lost := slices.DeleteFunc(e.opened.unsettledLines(before), func(line int) bool {
		key := lineKey(before, line)
		return keysBefore[key] <= keysAfter[key]
	})
	for _, line := range lost {
		e.gone[lineKey(before, line)] = true
	}
	lost = e.lessLinesIn(after, before, lost)
	if len(lost) > 0 {
		e.losses = append(e.losses, loss{before, lost, map[int]bool{}, e.isRevert(after)})
	}
}

// isRevert reports whether a text has nothing that is new since the turn opened, or has lost the turn's prompts and has no other.
func (e *Evidence) isRevert(text *patch.Document) bool {
	since := Rewrite{e.opened.Doc(), text}
	exchange, _ := text.Exchange()
	align, prompts := patch.Align(since.Old, text), e.opened.Snapshot.Unanswered()
	lacksItsPrompts := len(prompts) > 0 && !slices.ContainsFunc(prompts, align.Kept)
	return len(since.gained()) == 0 || lacksItsPrompts && len(since.gainedWhere(exchange.Has)) == 0
}

// lessLinesIn leaves out those of a text's lines that a later text has, whole or as the start of a line that was typed on.
func (e *Evidence) lessLinesIn(later, text *patch.Document, lines []int) []int {
	var keys []string
	for _, line := range e.opened.unsettledLines(later) {
		keys = append(keys, lineKey(later, line))
	}
	return slices.DeleteFunc(lines, func(line int) bool {
		start := lineKey(text, line)
		return slices.ContainsFunc(keys, func(key string) bool { return strings.HasPrefix(key, start) })
	})
}

// blame marks the lines that went while a call was at work, or just before it was announced.
// The person may have deleted them just then, which costs a warning. People reword
// drafts all the time, so a call that does not name the file is blamed only for a revert.
func (e *Evidence) blame(use ToolUse) {
	for _, l := range e.losses[use.Since:] {
		if !use.NamesFile && !l.isRevert {
			continue
		}
		for _, line := range l.lines {
			key := lineKey(l.file, line)
			isToolsOwn := e.toolsAdded[key] && !e.typed[key]
			if !isToolsOwn {
				l.blamed[line] = true
			}
		}
	}
}

// Erasures returns the person's unanswered lines that a tool may have removed, and that have not come back.
func (e *Evidence) Erasures() (erasures []Erasure) {
	for _, l := range e.losses {
		lines := slices.DeleteFunc(slices.Clone(l.lines), func(line int) bool {
			key := lineKey(l.file, line)
			mayBeNarration := e.mayBeStreamed(key) && !e.typed[key]
			return !l.blamed[line] || mayBeNarration
		})
		lines = e.lessLinesIn(e.latest, l.file, lines)
		if len(lines) > 0 {
			erasures = append(erasures, Erasure{l.file, lines})
		}
	}
	return erasures
}

// unsettledLines lists the lines of a text that the version lacks, or has unanswered.
func (v Version) unsettledLines(text *patch.Document) (lines []int) {
	align := patch.Align(text, v.Doc())
	for line := range text.Len() {
		if own, kept := align.Line(line); !kept || v.isUnanswered(own) || slices.Contains(v.Deferred.Lines, own) {
			lines = append(lines, line)
		}
	}
	return lines
}
