package turn

import (
	"slices"

	"docsync/patch"
)

// keepUnansweredAfterMerge is for a snapshot that has just been made from a text that no turn wrote, as a merge's is.
// Such a text shows only what is unanswered at its end. A comment on an old answer that the
// person committed after the last turn here, which left the old snapshot, is unanswered too.
func (s *step) keepUnansweredAfterMerge(old Version) {
	merged := s.Version.Doc()
	if old.Doc().ID() == "" || !old.answerIsIn(merged) {
		return
	}
	heads := append([]*patch.Document{s.Past.Head()}, s.Past.EarlierHeads()...)
	n := slices.IndexFunc(heads, func(head *patch.Document) bool { return head != nil && head.ID() == old.Doc().ID() })
	if n < 0 {
		return
	}
	before := old.baseline(asRepaired(heads[n])).Draft
	draft, _ := before.Document().Pending()
	align := patch.Align(before.Document(), merged)
	var lines []int
	for _, i := range before.Unanswered() {
		if j, kept := align.Line(i); kept && !draft.Has(i) && !merged.Marked(j) {
			lines = append(lines, j)
		}
	}
	if len(lines) > 0 {
		s.Version.Snapshot = s.Version.Snapshot.Unanswer(lines)
		s.keep(Kept{Version: s.Version})
	}
}
