package turn

import (
	"slices"
	"strings"
	"unicode"

	"docsync/patch"
)

// A turnDiff says how the answered turns of one text became those of another.
// Turns are known by their words, since a count cannot tell a text that has lost
// its first turn from one that has lost its last. A turn that stands in the
// place of another is taken for that turn, edited.
type turnDiff struct {
	// old and new are the turns' words, less the untouched turns at either end.
	old, new []string
	runs     []patch.Run
}

func diffTurns(old, new *patch.Document) turnDiff {
	oldTurns, newTurns := answeredTurns(old), answeredTurns(new)
	// Most turns are untouched, and comparing their bytes is far cheaper than reading their words.
	untouched := func(i, j int) bool { return turnText(old, oldTurns[i]) == turnText(new, newTurns[j]) }
	shorter := min(len(oldTurns), len(newTurns))
	head, tail := 0, 0
	for head < shorter && untouched(head, head) {
		head++
	}
	for head+tail < shorter && untouched(len(oldTurns)-1-tail, len(newTurns)-1-tail) {
		tail++
	}
	tail = max(0, tail-1) // One of them stays in, so that a difference above it is not taken for one at the end.
	d := turnDiff{
		old: turnWords(old, oldTurns[head:len(oldTurns)-tail]),
		new: turnWords(new, newTurns[head:len(newTurns)-tail]),
	}
	d.runs = patch.Diff(d.old, d.new)
	return d
}

func turnText(doc *patch.Document, turn patch.Turn) string {
	return doc.Lines(patch.Span{Start: turn.Prompt.Start, End: turn.Response.End})
}

// turnWords returns the letters and digits of each turn, which neither a mark nor a formatter changes.
func turnWords(doc *patch.Document, turns []patch.Turn) []string {
	all := make([]string, len(turns))
	for n, turn := range turns {
		var words strings.Builder
		for i := turn.Prompt.Start; i < turn.Response.End; i++ {
			if doc.Kind(i) == patch.Marker {
				continue
			}
			for _, r := range doc.Words(i) {
				if unicode.IsLetter(r) || unicode.IsDigit(r) {
					words.WriteRune(r)
				}
			}
		}
		all[n] = words.String()
	}
	return all
}

// lostAny reports whether the new text lacks a turn of the old one.
func (d turnDiff) lostAny() bool {
	return slices.ContainsFunc(d.runs, func(run patch.Run) bool { return run.Old.Len() > run.New.Len() })
}

// lostLast reports whether the new text lacks the old one's last turn.
func (d turnDiff) lostLast() bool {
	return slices.ContainsFunc(d.runs, func(run patch.Run) bool {
		return run.Old.End == len(d.old) && run.Old.Len() > run.New.Len()
	})
}

// gainedAny reports whether the new text has a turn that the old one lacks: it
// has more turns, or it goes on after the old one's last with a turn that was not just moved there.
func (d turnDiff) gainedAny() bool {
	if len(d.new) > len(d.old) {
		return true
	}
	goesOn := slices.ContainsFunc(d.runs, func(run patch.Run) bool {
		return run.New.End == len(d.new) && run.New.Len() > run.Old.Len()
	})
	return goesOn && !slices.Contains(d.old, d.new[len(d.new)-1])
}

// hasSameTurns reports whether the two texts have the same turns, edited or not.
func (d turnDiff) hasSameTurns() bool { return len(d.old) == len(d.new) && !d.lostAny() }
