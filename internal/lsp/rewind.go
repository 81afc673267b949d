package lsp

import (
	"slices"
	"strings"
	"time"

	"docsync/ipc"
)

// To accept a completion, Helix goes back to the text for which it asked for completions, reports that, and then
// inserts the item. What had streamed in meanwhile is gone, though the person deleted nothing. This file puts it back.

type rewinds struct {
	completions []completion // the latest requests, of any server's menu
	rewind      *rewind      // nil unless one is being undone
}

// A completion is a request for completions.
type completion struct {
	text string
	line int // the cursor's
	// lineNow is where that line is after the patches since, if there are any.
	lineNow    int
	hasPatches bool
}

// A frame is the text above and below one line.
type frame struct{ above, below string }

func frameOf(text string, line int) frame {
	return frame{text[:lineStart(text, line)], text[lineStart(text, line+1):]}
}

// inside returns what a text has in the frame, if it has the frame.
func (f frame) inside(text string) (string, bool) {
	rest, hasAbove := strings.CutPrefix(text, f.above)
	rest, hasBelow := strings.CutSuffix(rest, f.below)
	return rest, hasAbove && hasBelow
}

// A rewind is a return to a completion's text. An undo can be one too, so it counts only if the item follows.
type rewind struct {
	text          string // the completion's
	bare, patched frame  // around the cursor's line, in that text and in the one just before the rewind
	hasItem       bool
}

const (
	mostCompletions = 16
	// itemPatience is how long a report is held for the item, which Helix sends at once.
	itemPatience = time.Second / 2
)

func (b *buffer) noteCompletion(line int) {
	if b.server.profile.rewindsToComplete && b.rewind == nil {
		b.completions = append(b.completions, completion{text: b.text, line: line, lineNow: line})
		b.completions = slices.Delete(b.completions, 0, max(0, len(b.completions)-mostCompletions))
	}
}

func (b *buffer) carryToCompletions(edits []ipc.Edit) {
	for n := range b.completions {
		c := &b.completions[n]
		c.hasPatches = true
		for _, e := range slices.Backward(edits) {
			added := strings.Count(e.Text, "\n") - e.Delete
			if e.Line+e.Delete <= c.lineNow {
				c.lineNow += added
			}
		}
	}
}

// noticeRewind looks at a change that is no patch, and reports whether it may be part of a rewind.
func (b *buffer) noticeRewind(before string) bool {
	if r := b.rewind; r != nil {
		line, staysInLine := r.bare.inside(b.text)
		wasLine, _ := r.bare.inside(r.text)
		r.hasItem = r.hasItem || staysInLine && trimmed(wasLine, line).text != ""
		if !staysInLine || !r.hasItem {
			b.rewind = nil
		}
		return b.rewind != nil
	}
	for _, c := range slices.Backward(b.completions) {
		if !c.hasPatches || c.text != b.text {
			continue
		}
		r := &rewind{text: c.text, bare: frameOf(c.text, c.line), patched: frameOf(before, c.lineNow)}
		b.rewind = r
		time.AfterFunc(itemPatience, func() { b.update(func() { b.giveUpOnItem(r) }) })
		return true
	}
	return false
}

func (b *buffer) giveUpOnItem(r *rewind) {
	if b.rewind == r && !r.hasItem {
		b.rewind = nil
		b.noticeLoad()
	}
}

// undoRewind sends what the rewind took out, if the editor can take an edit. The daemon then hears only of the item.
func (b *buffer) undoRewind() {
	r := b.rewind
	canSend := b.flight == nil && !b.stalled && b.ctx.Err() == nil
	if r == nil || !r.hasItem || !canSend {
		return
	}
	line, _ := r.bare.inside(b.text)
	splices := splicesBetween(r.bare.above, r.patched.above)
	below := len(r.bare.above) + len(line)
	for _, s := range splicesBetween(r.bare.below, r.patched.below) {
		splices = appendSplice(splices, splice{below + s.start, below + s.end, s.text})
	}
	b.send(&flight{to: r.patched.above + line + r.patched.below}, splices)
}
