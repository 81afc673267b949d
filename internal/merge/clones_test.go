package merge

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"docsync/internal/archive"
	"docsync/patch"
)

var seeds = flag.Uint64("seeds", 100, "how many stories of two clones to play")

// These stories need no git, and so can be many. cmd/docsync plays a few with git and the daemon.

// A commit is the two files, with what they must hold.
type commit struct {
	doc, archive string
	ancestors    map[*commit]bool // itself too
	turns        map[int]string   // each one's prompt
	comments     map[string]int   // the turn that each is on
	drafts       map[string]bool  // each that was typed, and whether it is answered
}

func (c *commit) child() *commit {
	next := &commit{c.doc, c.archive, maps.Clone(c.ancestors), maps.Clone(c.turns), maps.Clone(c.comments), maps.Clone(c.drafts)}
	next.ancestors[next] = true
	return next
}

type story struct {
	*testing.T
	*rand.Rand
	count   int
	history []*commit
	bylines bool
}

func (s *story) number() int { s.count++; return s.count }

const closer = "<!-- /agent:exchange -->"

func (s *story) draft(c *commit) {
	n := s.number()
	form := []string{"Question %d?", "Question %d?", "- item %d\n- thanks %[1]d", "See %d:\n\n```\ncode %[1]d\n```", "```\nonly %d\n```"}[s.IntN(5)]
	text := fmt.Sprintf(form, n)
	c.doc, c.drafts[text] = strings.Replace(c.doc, closer, "\n"+text+"\n"+closer, 1), false
}

func answerOf(n int) string { return fmt.Sprintf("Answer %d starts.", n) }

func (s *story) turn(c *commit) {
	n, doc := s.number(), patch.Parse(c.doc)
	pending, _ := doc.Pending()
	var prompts []int
	for i := pending.Start; i < pending.End; i++ {
		prompts = append(prompts, i)
	}
	text := fmt.Sprintf("%s\n\nIt goes on, %d.\n\n", answerOf(n), n) + fmt.Sprintf([]string{"The end of %d.", "- point %d", "```\nsample %d\n```"}[s.IntN(3)], n)
	if s.bylines {
		text += "\n\n_a · 2026-03-14 09:26 CET_"
	}
	plan, err := patch.PlanWrite(doc, doc, patch.Write{Text: text, Topic: []string{"go", fmt.Sprint(n)}[s.IntN(2)], Prompts: prompts, ID: fmt.Sprint("id", n)})
	if err != nil {
		s.Fatal(err)
	}
	c.doc, c.turns[n] = plan.Live.Text(), strings.Trim(doc.Lines(pending), "\n")
	for text := range c.drafts {
		c.drafts[text] = true
	}
}

func (s *story) comment(c *commit) {
	open := slices.DeleteFunc(slices.Sorted(maps.Keys(c.turns)), func(n int) bool { return !strings.Contains(c.doc, answerOf(n)) })
	if len(open) == 0 {
		return
	}
	n, text := open[s.IntN(len(open))], fmt.Sprintf("Comment %d.", s.number())
	mark := []string{"", patch.Mark}[s.IntN(2)]
	c.doc, c.comments[text] = strings.Replace(c.doc, answerOf(n)+"\n", answerOf(n)+"\n\n"+mark+text+"\n", 1), n
	if s.IntN(2) == 0 {
		s.turn(c)
	}
}

func (s *story) compact(c *commit) {
	doc := patch.Parse(c.doc)
	responses := doc.Responses()
	if len(responses) < 2 {
		return
	}
	kept := responses[1+s.IntN(len(responses)-1)]
	var n int
	_, _ = fmt.Sscanf(doc.Line(kept.Start+2), "Answer %d", &n)
	body, _ := doc.Exchange()
	above := doc.Trim(span(body.Start, kept.Start))
	moved := doc.Trim(span(body.Start, above.End-len(slices.Collect(strings.Lines(c.turns[n])))))
	if c.archive == "" {
		c.archive = archive.Header("s") + "\n"
	}
	c.archive = archive.Append(c.archive, doc.Lines(moved))
	summary := doc.FormatSummary(fmt.Sprintf("Summary %d.", s.number()), "a.archive.md")
	c.doc = doc.Apply([]patch.Edit{{Line: moved.Start, Delete: moved.Len(), Text: summary}}).Text()
	c.doc = strings.Replace(c.doc, "boundary:"+doc.ID()+" ", fmt.Sprintf("boundary:id%d ", s.number()), 1)
}

// mergeBase is git's: where there are several, they are merged.
func (s *story) mergeBase(ours, theirs *commit) (base *commit) {
	for _, c := range slices.Backward(s.history) {
		switch {
		case !ours.ancestors[c] || !theirs.ancestors[c]:
		case base == nil:
			base = c
		case !base.ancestors[c]:
			base, _ = s.merge(base, c)
		}
	}
	return base
}

func (s *story) mergeFile(base, ours, theirs string) (merged string, clean bool) {
	if base == ours || base == theirs || ours == theirs {
		return changed(base, ours, theirs), true
	}
	result, ok := Files([]byte(base), []byte(ours), []byte(theirs), Style{MarkerSize: 9})
	if !ok {
		s.Fatalf("left to git:\n%s\n%s\n%s", base, ours, theirs)
	}
	return string(result.Content), len(result.Conflicts) == 0
}

func (s *story) merge(ours, theirs *commit) (merged *commit, clean bool) {
	base, merged := s.mergeBase(ours, theirs), ours.child()
	var docIsClean, archiveIsClean bool
	merged.doc, docIsClean = s.mergeFile(base.doc, ours.doc, theirs.doc)
	merged.archive, archiveIsClean = s.mergeFile(base.archive, ours.archive, theirs.archive)
	maps.Copy(merged.ancestors, theirs.ancestors)
	maps.Copy(merged.turns, theirs.turns)
	maps.Copy(merged.comments, theirs.comments)
	for text, answered := range theirs.drafts {
		merged.drafts[text] = merged.drafts[text] || answered
	}
	return merged, docIsClean && archiveIsClean
}

// commentsOnArchived reports whether one side has a comment on a turn that the other has archived without it.
func commentsOnArchived(one, other *commit) bool {
	for text, n := range one.comments {
		if _, has := other.comments[text]; !has && strings.Contains(other.archive, answerOf(n)) {
			return true
		}
	}
	return false
}

func (c *commit) fault() error {
	all, doc := strings.ReplaceAll(c.archive+c.doc, patch.Mark, ""), patch.Parse(c.doc)
	if len(doc.Boundaries()) != min(1, len(c.turns)) {
		return fmt.Errorf("there are %d boundaries", len(doc.Boundaries()))
	}
	for n, prompt := range c.turns {
		above, _, _ := strings.Cut(all, answerOf(n))
		above = strings.TrimRight(above[:max(0, strings.LastIndex(above, "### Re:"))], "\n")
		if strings.Count(all, answerOf(n)) != 1 || !strings.HasSuffix(above, prompt) {
			return fmt.Errorf("answer %d is not there once, below %q", n, prompt)
		}
	}
	for text, n := range c.comments {
		_, below, _ := strings.Cut(all, answerOf(n))
		if answer, _, _ := strings.Cut(below, "It goes on"); strings.Count(all, text) != 1 || !strings.Contains(answer, text) {
			return fmt.Errorf("%q is not there once, in answer %d", text, n)
		}
	}
	pending, _ := doc.Pending()
	for text, answered := range c.drafts {
		times := 0 // Both sides may have had it answered.
		for _, prompt := range c.turns {
			times += strings.Count(prompt+"\n", text+"\n")
		}
		if strings.Count(all, text+"\n") != max(times, 1) || strings.Contains(doc.Lines(pending), text+"\n") == answered {
			return fmt.Errorf("%q, which has %d answers, is misplaced", text, times)
		}
	}
	return nil
}

// pull merges theirs into ours, and checks the result. It is nil after a conflict.
func (s *story) pull(ours, theirs *commit) *commit {
	merged, clean := s.merge(ours, theirs)
	if !clean && (commentsOnArchived(ours, theirs) || commentsOnArchived(theirs, ours)) {
		return nil
	}
	base, err := s.mergeBase(ours, theirs), merged.fault()
	again, _ := s.mergeFile(base.doc, merged.doc, theirs.doc)
	archiveAgain, _ := s.mergeFile(base.archive, merged.archive, theirs.archive)
	switch {
	case !clean:
		err = fmt.Errorf("a needless conflict")
	case err == nil && (again != merged.doc || archiveAgain != merged.archive):
		err = fmt.Errorf("merging again gives\n%s%s", archiveAgain, again)
	}
	if err != nil {
		s.Fatalf("%v\nBASE\n%s%s\nOURS\n%s%s\nTHEIRS\n%s%s\nMERGED\n%s%s", err,
			base.archive, base.doc, ours.archive, ours.doc, theirs.archive, theirs.doc, merged.archive, merged.doc)
	}
	s.history = append(s.history, merged)
	return merged
}

func (s *story) play() (merges int) {
	root := (&commit{conversation(""), "", map[*commit]bool{}, map[int]string{}, map[string]int{}, map[string]bool{}}).child()
	s.history = []*commit{root}
	heads := [2]*commit{root, root}
	for range 24 {
		who := s.IntN(2)
		ours, theirs := heads[who], heads[1-who]
		acts := [][]func(*commit){{s.draft, s.turn}, {s.draft, s.turn}, {s.draft, s.turn}, {s.draft}, {s.comment}, {s.compact}, nil, nil}[s.IntN(8)]
		if acts != nil {
			heads[who] = ours.child()
			s.history = append(s.history, heads[who])
			for _, act := range acts {
				act(heads[who])
			}
			continue
		}
		heads[who] = s.pull(ours, theirs)
		if bothAtOnce := s.IntN(3) == 0; bothAtOnce {
			heads[1-who] = s.pull(theirs, ours)
		}
		if slices.Contains(heads[:], nil) {
			break
		}
		merges++
	}
	return merges
}

func TestTwoClones(t *testing.T) {
	merges := 0
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			merges += (&story{T: t, Rand: rand.New(rand.NewPCG(seed, 3)), bylines: seed%2 == 0}).play()
		})
	}
	t.Logf("%d clean merges", merges)
}
