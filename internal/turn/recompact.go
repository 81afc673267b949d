package turn

import (
	"slices"
	"strings"

	"docsync/patch"
)

// A Splice is where one compaction changed the conversation. A merge by lines cannot put that
// back into an older copy, since it would take the turns that moved for the person's own.
type Splice struct {
	// From and To are the boundary ids of the snapshots on either side, if they have any.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Lines are those of the first snapshot that moved, and Digest identifies their text.
	Lines  patch.Span `json:"lines"`
	Digest string     `json:"digest"`
}

// mostSplices is how many compactions back an older copy can be.
const mostSplices = 20

// noteSplice remembers a compaction that is about to be written.
func (s *step) noteSplice(from Version, lines patch.Span, to *patch.Document) {
	splice := Splice{From: from.Doc().ID(), To: to.ID(), Lines: lines, Digest: digestOf(from.Doc().Lines(lines))}
	// An earlier try of this write has an id that never came to be.
	earlier := slices.DeleteFunc(slices.Clone(s.Archiving.Splices), func(old Splice) bool {
		return old.To == "" || !s.Past.Precedes(old.To, splice.From)
	})
	s.Archiving.Splices = append(earlier[max(0, len(earlier)+1-mostSplices):], splice)
	s.keep(Kept{Version: from})
}

// recompacted carries an older copy across each compaction that it has missed. It
// returns that text, and the version which the rest of its restoration starts from.
func (s *step) recompacted(base, live *patch.Document) (newBase, newLive *patch.Document) {
	for _, splice := range s.Archiving.Splices {
		from, to, found := s.sidesOf(splice)
		if !found || !s.hasMissed(splice, from, live) {
			continue
		}
		if live.ID() != splice.From || diffTurns(from.Doc(), live).lostLast() {
			live = live.Apply(restoration(base, from, live))
		}
		base, live = to.Doc(), spliced(from.Doc(), splice.Lines, to.Doc(), live)
	}
	return base, live
}

// sidesOf returns the snapshots before and after a compaction. With no ids, they are known only until the next turn.
func (s *step) sidesOf(splice Splice) (from, to Version, found bool) {
	from, to = s.Before, s.Version
	if splice.To != "" {
		from, _ = s.Past.Stored(splice.From)
		to, _ = s.Past.Stored(splice.To)
	}
	if from.IsZero() || to.IsZero() || splice.Lines.End > from.Doc().Len() {
		return from, to, false
	}
	return from, to, digestOf(from.Doc().Lines(splice.Lines)) == splice.Digest
}

// hasMissed reports whether a text is from before a compaction that the snapshot has seen.
func (s *step) hasMissed(splice Splice, from Version, live *patch.Document) bool {
	if splice.To != "" && !s.Past.Precedes(splice.To, s.Latest().Doc().ID()) {
		return false
	}
	if live.ID() != "" {
		return s.Past.Precedes(live.ID(), splice.From)
	}
	return live.Summary().Len() == 0 || live.Lines(live.Summary()) == from.Doc().Lines(from.Doc().Summary())
}

// spliced does to a live text what turned one snapshot into another. What was typed in the lines that move stays, below the summary.
func spliced(from *patch.Document, lines patch.Span, to, live *patch.Document) *patch.Document {
	align := patch.Align(from, live)
	start := firstMovableLine(live)
	moving := patch.Span{Start: start, End: max(start, align.Position(lines.End))}
	var text strings.Builder
	text.WriteString(to.Lines(to.Summary()))
	for _, run := range align.Runs() {
		typed := patch.Span{Start: max(run.New.Start, moving.Start), End: min(run.New.End, moving.End)}
		if !run.Format && typed.Len() > 0 {
			text.WriteString("\n" + live.Lines(typed))
		}
	}
	return live.Apply(summarized(live, moving, text.String(), to.ID()))
}
