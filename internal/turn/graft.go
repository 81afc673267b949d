package turn

import (
	"slices"
	"strings"

	"docsync/patch"
)

// graft returns the edits that give old some of the changes that the live text has, and no others.
// It is false if the result would have another structure than the two texts.
//
// takes says whether a line that only the live text has is wanted. drops says whether a line that
// only old has is to go, and is told whether a wanted line has come in the same place. No edit
// both deletes and inserts, so [patch.Shift] takes no new line for an old one.
func graft(old, live *patch.Document, takes func(line int) bool, drops func(line int, besideNew bool) bool) (edits []patch.Edit, ok bool) {
	align := patch.Align(old, live)
	// A wanted line that only looks different, as with a ticked box or new wrapping, replaces what it was.
	var replaced, replacing []patch.Span
	for _, run := range align.Runs() {
		if run.Format && hasLineThat(run.New, takes) {
			replaced, replacing = append(replaced, run.Old), append(replacing, run.New)
		}
	}
	takesAll := func(line int) bool { return takes(line) || anyHas(replacing, line) }
	dropsAll := func(line int, besideNew bool) bool { return drops(line, besideNew) || anyHas(replaced, line) }
	for _, gap := range gapsBetween(old, live, align, replaced) {
		edits = append(edits, graftGap(old, live, gap, takesAll, dropsAll)...)
	}
	result := old.Apply(edits)
	_, hadExchange := old.Exchange()
	_, liveHasExchange := live.Exchange()
	suitsLive := hadExchange == liveHasExchange && isInline(old) == isInline(live)
	hasKnownComponents := sameComponentNames(result, old) || sameComponentNames(result, live)
	keepsStructure := result.Err() == nil && result.ID() == old.ID() && hasKnownComponents
	return edits, suitsLive && keepsStructure
}

func sameComponentNames(a, b *patch.Document) bool {
	return slices.EqualFunc(a.Components(), b.Components(), func(x, y patch.Component) bool { return x.Name == y.Name })
}

func hasLineThat(lines patch.Span, passes func(line int) bool) bool {
	for i := lines.Start; i < lines.End; i++ {
		if passes(i) {
			return true
		}
	}
	return false
}

// gapsBetween lists what stands between the lines that two texts share and that are not replaced, blank lines included.
func gapsBetween(old, live *patch.Document, align *patch.Alignment, replaced []patch.Span) (gaps []patch.Run) {
	var gap patch.Run
	end := func(i, j int) {
		gap.Old.End, gap.New.End = i, j
		if old.Trim(gap.Old).Len() > 0 || live.Trim(gap.New).Len() > 0 {
			gaps = append(gaps, gap)
		}
		gap.Old.Start, gap.New.Start = i+1, j+1
	}
	for i := range old.Len() {
		if j, kept := align.Line(i); kept && old.Words(i) != "" && !anyHas(replaced, i) {
			end(i, j)
		}
	}
	end(old.Len(), live.Len())
	return gaps
}

// graftGap puts the wanted lines, with the blank lines around them, below the old lines that stay.
func graftGap(old, live *patch.Document, gap patch.Run, takes func(int) bool, drops func(int, bool) bool) (edits []patch.Edit) {
	var text strings.Builder
	gains := false
	for j := gap.New.Start; j < gap.New.End; j++ {
		hasText := live.Words(j) != ""
		if !hasText || takes(j) {
			text.WriteString(live.Line(j) + "\n")
			gains = gains || hasText
		}
	}
	lastKept := gap.Old.Start - 1
	for i := gap.Old.Start; i < gap.Old.End; i++ {
		switch {
		case old.Words(i) == "":
		case drops(i, gains):
			edits = append(edits, patch.Edit{Line: i, Delete: 1})
		default:
			lastKept = i
		}
	}
	losesAll := len(edits) > 0 && lastKept < gap.Old.Start
	if !gains && !losesAll {
		return edits
	}
	edits = slices.DeleteFunc(edits, func(e patch.Edit) bool { return e.Line > lastKept })
	return append(edits, patch.Edit{Line: lastKept + 1, Delete: gap.Old.End - lastKept - 1}, patch.Edit{Line: gap.Old.End, Text: text.String()})
}
