package turn

import (
	"slices"
	"strings"

	"docsync/patch"
	"docsync/repair"
)

// unsent lists, in the document's order, how a text differs from what the agent has seen, and the
// lines that wait for an answer. The queue finds its prompts in this list and not in the whole
// text, where the answer that streams in above them may repeat any of their lines.
type unsent []unsentLine

type unsentLine struct {
	words   string
	line    int  // in the text or, if deleted, in what the agent has seen
	deleted bool // the text lacks it
	prompt  bool // it is in the exchange, and asks for an answer
	inTurn  bool // the active turn is about it
	joined  bool // only blank lines part it from the line before it in the list
	entry   string
}

// key tells a line from others once its number has changed.
func (l unsentLine) key() string {
	if l.deleted {
		return "(deleted) " + l.words
	}
	return l.words
}

// A passage is lines of an unsent list that stand together and have one owner. It is how the queue stores them.
type passage struct {
	// Owner is the id of an entry, or of the turn that was active. A draft has none.
	Owner  string   `json:"owner,omitempty"`
	Keys   []string `json:"keys"`
	Prompt bool     `json:"prompt,omitempty"`
}

// unsentIn compares a text with what the agent has seen. No line has an entry yet.
func (s State) unsentIn(text repair.Repaired) (list unsent) {
	old, doc := s.seen().Doc(), text.Document()
	align := patch.Align(old, doc)
	isNew, deletedAt := make([]bool, doc.Len()), map[int][]int{}
	for _, run := range align.Runs() {
		if run.Format {
			continue
		}
		for j := run.New.Start; j < run.New.End; j++ {
			isNew[j] = true
		}
		for i := run.Old.Start; i < run.Old.End; i++ {
			deletedAt[run.New.Start] = append(deletedAt[run.New.Start], i)
		}
	}
	waiting := s.seen().withDeferredWaiting().baseline(text).Draft.Unanswered()
	inTurn := linesNow(align, s.Draft.Snapshot.Unanswered())
	exchange, _ := doc.Exchange()

	joined := false
	for j := range doc.Len() + 1 {
		for _, i := range deletedAt[j] {
			if isText(old, i) {
				list, joined = append(list, unsentLine{words: old.Words(i), line: i, deleted: true, joined: joined}), true
			}
		}
		if j == doc.Len() || !isText(doc, j) {
			continue
		}
		_, waits := slices.BinarySearch(waiting, j)
		if isNew[j] || waits {
			list = append(list, unsentLine{words: doc.Words(j), line: j, prompt: waits && exchange.Has(j), inTurn: inTurn[j], joined: joined})
		}
		joined = isNew[j] || waits
	}
	return list
}

// isText reports whether a line is neither blank nor a boundary.
func isText(doc *patch.Document, line int) bool {
	return doc.Words(line) != "" && !slices.ContainsFunc(doc.Boundaries(), func(b patch.Boundary) bool { return b.Line == line })
}

// linesNow returns the new lines that still say what some old lines said, however they are wrapped.
func linesNow(align *patch.Alignment, old []int) map[int]bool {
	now := map[int]bool{}
	for _, i := range old {
		if j, kept := align.Line(i); kept {
			now[j] = true
		}
	}
	for _, run := range align.Runs() {
		if run.Format && slices.ContainsFunc(old, run.Old.Has) {
			for j := run.New.Start; j < run.New.End; j++ {
				now[j] = true
			}
		}
	}
	return now
}

// passages returns the list as it is stored. The lines of no entry are there to keep an entry from being matched with them.
func (u unsent) passages(turn string) (all []passage) {
	for _, l := range u {
		owner := l.entry
		if l.inTurn {
			owner = turn
		}
		if !l.joined || all[len(all)-1].Owner != owner {
			all = append(all, passage{Owner: owner})
		}
		last := &all[len(all)-1]
		last.Keys, last.Prompt = append(last.Keys, l.key()), last.Prompt || l.prompt
	}
	return all
}

// find returns where each passage is in the list. The span is empty for one that has been edited or deleted.
func (u unsent) find(passages []passage) []patch.Span {
	var before, now strings.Builder
	for _, p := range passages {
		before.WriteString(strings.Join(p.Keys, "\n") + "\n")
	}
	for _, l := range u {
		now.WriteString(l.key() + "\n")
	}
	align := patch.Align(patch.Parse(before.String()), patch.Parse(now.String()))
	var places []patch.Span
	var old patch.Span
	for _, p := range passages {
		old = patch.Span{Start: old.End, End: old.End + len(p.Keys)}
		places = append(places, untouchedPlace(align, old))
	}
	return places
}

// untouchedPlace returns what has become of some old lines, or no lines if more than their format has changed.
func untouchedPlace(align *patch.Alignment, old patch.Span) patch.Span {
	start, _ := align.Line(old.Start)
	for _, run := range align.Runs() {
		touches := run.Old.Start < old.End && run.Old.End > old.Start
		if !touches {
			continue
		}
		joinsANeighbour := run.Old.Start < old.Start || run.Old.End > old.End
		if !run.Format || joinsANeighbour {
			return patch.Span{}
		}
		if run.Old.Start == old.Start {
			start = run.New.Start
		}
	}
	return patch.Span{Start: start, End: align.Position(old.End)}
}

// where returns the lines that pass a test.
func (u unsent) where(passes func(unsentLine) bool) unsent {
	return slices.DeleteFunc(slices.Clone(u), func(l unsentLine) bool { return !passes(l) })
}

// of returns an entry's lines.
func (u unsent) of(entry string) unsent {
	return u.where(func(l unsentLine) bool { return l.entry == entry })
}

// lastPrompt returns the number of the list's last prompt line, or -1.
func (u unsent) lastPrompt() int {
	for _, l := range slices.Backward(u) {
		if l.prompt {
			return l.line
		}
	}
	return -1
}

// selector returns the tests that [graft] needs to take just these lines.
func (u unsent) selector() (takes func(line int) bool, drops func(line int, besideNew bool) bool) {
	added, deleted := map[int]bool{}, map[int]bool{}
	for _, l := range u {
		if l.deleted {
			deleted[l.line] = true
		} else {
			added[l.line] = true
		}
	}
	return func(line int) bool { return added[line] }, func(line int, _ bool) bool { return deleted[line] }
}
