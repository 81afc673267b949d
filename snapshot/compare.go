package snapshot

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"docsync/patch"
	"docsync/repair"
)

// Prompt is a run of new lines in the exchange, without marks and comments.
type Prompt struct {
	Line int    `json:"line"` // counts from 1
	Text string `json:"text"`
}

// Baseline is what a turn would be about.
type Baseline struct {
	// Draft is the live text as a snapshot, with its new lines unanswered.
	Draft Snapshot
	// Changed is false if nothing here starts a turn.
	Changed bool
	Prompts []Prompt
	// Diff is unified, by line, against the snapshot less its unanswered lines.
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
			if _, prompt := slices.BinarySearch(asked, i); !prompt && old.Words(i) != "" && within(responses, i) && !s.hasUnanswered(patch.Span{Start: i, End: i + 1}) {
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
		b.Prompts = b.Draft.Prompts()
		before, split := shown(s.doc, s.unanswered)
		after, splitAfter := shown(doc, nil)
		if s.whole {
			before = nil
		}
		if s.whole || s.doc.ID() != doc.ID() {
			split, splitAfter = 0, 0
		}
		runs := patch.Diff(before[:split], after[:splitAfter])
		for _, r := range patch.Diff(before[split:], after[splitAfter:]) {
			runs = append(runs, patch.Run{Old: patch.Span{Start: split + r.Old.Start, End: split + r.Old.End}, New: patch.Span{Start: splitAfter + r.New.Start, End: splitAfter + r.New.End}})
		}
		b.Diff = unified(before, after, runs)
	}
	return b
}

func (s Snapshot) hasUnanswered(lines patch.Span) bool {
	n, _ := slices.BinarySearch(s.unanswered, lines.Start)
	return n < len(s.unanswered) && s.unanswered[n] < lines.End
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
			if (unicode.IsLetter(r) || unicode.IsDigit(r)) && !s.hasUnanswered(patch.Span{Start: i, End: i + 1}) {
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

// Prompts returns the unanswered lines of the exchange, joined where only blank lines part them.
func (s Snapshot) Prompts() []Prompt {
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

// Drift returns the bytes of the lines that the live text has gained plus
// those that it has lost. Marks, boundaries, " (HEAD)" and line ends do not count.
func (s Snapshot) Drift(live *patch.Document) (bytes int) {
	if live.Text() == s.doc.Text() {
		return 0
	}
	list := func(d *patch.Document) []string {
		lines, boundaries := make([]string, 0, d.Len()), d.Boundaries()
		for i := range d.Len() {
			if len(boundaries) > 0 && boundaries[0].Line == i {
				boundaries = boundaries[1:]
			} else {
				lines = append(lines, bare(d, i))
			}
		}
		return lines
	}
	old, new := list(s.doc), list(live)
	for _, run := range patch.Diff(old, new) {
		for _, line := range slices.Concat(old[run.Old.Start:run.Old.End], new[run.New.Start:run.New.End]) {
			bytes += len(line) + 1
		}
	}
	return bytes
}

// bare is a line without its mark and " (HEAD)", but with its trailing spaces.
func bare(d *patch.Document, i int) string {
	line := d.Line(i)
	if words := d.Words(i); d.Marked(i) || strings.HasSuffix(line, " (HEAD)") {
		return words + line[len(strings.TrimRight(line, " \t")):]
	}
	return line
}

// Visible returns the text as an agent is shown it: without comments and boundaries.
func (s Snapshot) Visible() string {
	visible := s.doc.Visible()
	var out strings.Builder
	for i := range visible.Len() {
		if visible.Words(i) != "" || s.doc.Words(i) == "" {
			out.WriteString(visible.Line(i) + "\n")
		}
	}
	return out.String()
}

// shown lists the lines that a diff compares, less some that are given in
// order, and says how many of them stand above the last boundary.
func shown(d *patch.Document, without []int) (lines []string, above int) {
	visible, boundaries := d.Visible(), d.Boundaries()
	lines = make([]string, 0, d.Len())
	for i := range d.Len() {
		if len(boundaries) > 0 && boundaries[len(boundaries)-1].Line == i {
			above = len(lines)
		}
		if len(without) > 0 && without[0] == i {
			without = without[1:]
		} else if visible.Words(i) != "" || d.Words(i) == "" {
			lines = append(lines, bare(visible, i))
		}
	}
	return lines, above
}

func unified(old, new []string, runs []patch.Run) string {
	const context = 3
	var out strings.Builder
	write := func(sign byte, lines []string) {
		for _, line := range lines {
			out.WriteByte(sign)
			out.WriteString(line)
			out.WriteByte('\n')
		}
	}
	where := func(start, end int) string {
		return fmt.Sprintf("%d,%d", start+min(1, end-start), end-start)
	}
	if len(runs) > 0 {
		out.WriteString("--- snapshot\n+++ document\n")
	}
	for len(runs) > 0 {
		n := 1
		for n < len(runs) && runs[n].Old.Start-runs[n-1].Old.End <= 2*context {
			n++
		}
		first, last := runs[0], runs[n-1]
		above, below := min(context, first.Old.Start), min(context, len(old)-last.Old.End)
		fmt.Fprintf(&out, "@@ -%s +%s @@\n", where(first.Old.Start-above, last.Old.End+below), where(first.New.Start-above, last.New.End+below))
		at := first.Old.Start - above
		for _, run := range runs[:n] {
			write(' ', old[at:run.Old.Start])
			write('-', old[run.Old.Start:run.Old.End])
			write('+', new[run.New.Start:run.New.End])
			at = run.Old.End
		}
		write(' ', old[at:at+below])
		runs = runs[n:]
	}
	return out.String()
}
