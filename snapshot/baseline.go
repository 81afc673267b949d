package snapshot

import (
	"slices"
	"strings"
	"unicode"

	"docsync/patch"
	"docsync/repair"
)

// Prompt is a run of new lines in the exchange, without marks and comments.
type Prompt struct {
	Line int    // where it starts in the live text, counting from 1
	Text string // its lines, joined by "\n"
}

// Baseline is what a turn would be about.
type Baseline struct {
	// Draft is the live text as a snapshot, with its new lines unanswered.
	Draft Snapshot
	// Changed is false if nothing here starts a turn.
	Changed bool
	// Prompts are the draft's unanswered lines in the exchange. A change elsewhere starts a turn without any.
	Prompts []Prompt
	// Diff is unified, by line, against the snapshot less its unanswered lines.
	// It is "" unless Changed.
	Diff string
}

// Baseline compares the live text with the snapshot. Comments, blank lines,
// deleting whole turns and what a formatter changes start no turn.
//
// asked lists, in order, lines of the snapshot that are known to be prompts.
// One without a mark would otherwise pass for the end of the response above it.
func (s Snapshot) Baseline(live repair.Repaired, asked []int) Baseline {
	doc := live.Document()
	old, new := s.doc.Visible(), doc.Visible()
	align := patch.Align(old, new)
	b := Baseline{Draft: Snapshot{doc: doc, whole: s.whole}, Changed: s.whole}
	isNew := make([]bool, doc.Len())
	for _, i := range s.unanswered {
		if j, ok := align.Line(i); ok {
			isNew[j] = true
		}
	}
	responses := s.doc.Responses()
	deleted := false
	for _, run := range align.Runs() {
		if run.Format && !s.hasUnanswered(run.Old) {
			continue
		}
		deleted = deleted || run.New.Len() == 0
		rewordings := 0
		for i := run.Old.Start; i < run.Old.End; i++ {
			if _, prompt := slices.BinarySearch(asked, i); !prompt && old.Words(i) != "" && within(responses, i) && !s.isUnanswered(i) {
				rewordings++
			}
		}
		for j := run.New.Start; j < run.New.End; j++ {
			if new.Words(j) != "" {
				isNew[j], b.Changed = rewordings <= 0, true
				rewordings--
			}
		}
	}
	for j, yes := range isNew {
		if yes {
			b.Draft.unanswered, b.Changed = append(b.Draft.unanswered, j), true
		}
	}
	if b.Changed = b.Changed || deleted && !s.lostWholeTurns(doc); b.Changed {
		b.Prompts, b.Diff = b.Draft.prompts(), s.diff(doc)
	}
	return b
}

func (s Snapshot) hasUnanswered(lines patch.Span) bool {
	n, _ := slices.BinarySearch(s.unanswered, lines.Start)
	return n < len(s.unanswered) && s.unanswered[n] < lines.End
}

func (s Snapshot) isUnanswered(line int) bool {
	_, found := slices.BinarySearch(s.unanswered, line)
	return found
}

func within(spans []patch.Span, line int) bool {
	n, _ := slices.BinarySearchFunc(spans, line+1, func(s patch.Span, end int) int { return s.End - end })
	return n < len(spans) && spans[n].Has(line)
}

// A piece is a whole turn, or what stands above the first or below the last.
type piece struct {
	words string // its letters and digits, which no formatter changes
	turn  bool
}

func pieces(s Snapshot) (all []piece) {
	visible, responses := s.doc.Visible(), s.doc.Responses()
	body, _ := s.doc.Exchange()
	var words strings.Builder
	end := func(turn bool) {
		all = append(all, piece{words.String(), turn})
		words.Reset()
	}
	for i := range s.doc.Len() {
		if len(all) == 0 && i >= body.Start && (len(s.doc.Components()) > 0 || visible.Words(i) == "## User") {
			end(false)
		}
		for _, r := range visible.Words(i) {
			if (unicode.IsLetter(r) || unicode.IsDigit(r)) && !s.isUnanswered(i) {
				words.WriteRune(r)
			}
		}
		if len(responses) > 0 && responses[0].End == i+1 {
			responses = responses[1:]
			end(true)
		}
	}
	end(false)
	return all
}

// lostWholeTurns reports whether a text that has only lost lines has lost whole
// turns. It compares turns, since with equal lines a diff cannot tell which went.
func (s Snapshot) lostWholeTurns(doc *patch.Document) bool {
	left := pieces(Snapshot{doc: doc})
	for _, old := range pieces(s) {
		if len(left) > 0 && left[0] == old {
			left = left[1:]
		} else if !old.turn {
			return false
		}
	}
	return len(left) == 0
}

// prompts returns the unanswered lines of the exchange, joined where only blank lines part them.
func (s Snapshot) prompts() []Prompt {
	d := s.doc.Visible()
	body, _ := d.Exchange()
	prompts := []Prompt{}
	for n := 0; n < len(s.unanswered); n++ {
		first := s.unanswered[n]
		if !body.Has(first) {
			continue
		}
		for n+1 < len(s.unanswered) && body.Has(s.unanswered[n+1]) && d.Trim(patch.Span{Start: s.unanswered[n] + 1, End: s.unanswered[n+1]}).Len() == 0 {
			n++
		}
		var lines []string
		for i := first; i <= s.unanswered[n]; i++ {
			lines = append(lines, d.Words(i))
		}
		prompts = append(prompts, Prompt{first + 1, strings.Join(lines, "\n")})
	}
	return prompts
}
