//go:build unix

package main

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var cloneSeeds = flag.Uint64("clones", 0, "how many seeds TestTwoClones plays (default 12, and 2 with -short)")

// A colleague has a clone, and knows what it must hold. internal/merge plays many more such stories, without git.
type colleague struct {
	*project
	turns    map[int]string // each one's prompt, or the comment that it answers
	comments map[string]int // the turn that each is on
	drafts   map[string]bool
}

type twoClones struct {
	*rand.Rand
	count int
	// isCareful keeps the two from a comment on a turn that the other archives, which would end the story in a conflict.
	isCareful bool
}

func (s *twoClones) number() int { s.count++; return s.count }

func answerNumber(n int) string { return fmt.Sprintf("Answer %d starts.", n) }

func (c *colleague) all() string { return c.read("doc.archive.md") + c.read("doc.md") }

func (c *colleague) unanswered() (drafts []string) {
	for text, isAnswered := range c.drafts {
		if !isAnswered {
			drafts = append(drafts, text)
		}
	}
	return drafts
}

func (s *twoClones) draft(c *colleague) string {
	text := fmt.Sprintf([]string{"Question %d?", "Question %d?", "- item %d!"}[s.IntN(3)], s.number())
	c.ask("doc.md", "\n"+text)
	c.drafts[text] = false
	return text
}

// answer takes a turn, which must be about what was just typed and the drafts, and nothing else.
func (s *twoClones) answer(c *colleague, typed string) {
	r := c.must("", "preflight", "doc.md")
	var asked []string
	for n := 0; r.get(fmt.Sprintf("prompts.%d", n)) != ""; n++ {
		asked = append(asked, strings.FieldsFunc(r.get(fmt.Sprintf("prompts.%d.text", n)), func(r rune) bool { return r == '\n' })...)
	}
	want := slices.Compact(slices.Sorted(slices.Values(append(c.unanswered(), typed))))
	if slices.Sort(asked); !slices.Equal(asked, want) {
		c.t.Fatalf("%q is asked, and not %q, in\n%s", asked, want, c.all())
	}
	n := s.number()
	text := fmt.Sprintf("### Re: %s\n\n%s\n\nIt ends, %d.", []string{"go", fmt.Sprint(n)}[s.IntN(2)], answerNumber(n), n)
	if r := c.must(text, "respond", "doc.md"); r.get("commit") == "" || c.git("status", "--short") != "" {
		c.t.Fatalf("the turn is not committed cleanly: %v", r.fields)
	}
	c.turns[n] = typed
	for text := range c.drafts {
		c.drafts[text] = true
	}
}

func (s *twoClones) comment(c, other *colleague) {
	text, archived := c.read("doc.md"), other.read("doc.archive.md")
	open := slices.DeleteFunc(slices.Sorted(maps.Keys(c.turns)), func(n int) bool {
		return !strings.Contains(text, answerNumber(n)) || s.isCareful && strings.Contains(archived, answerNumber(n))
	})
	if len(open) == 0 {
		return
	}
	n, comment := open[s.IntN(len(open))], fmt.Sprintf("Why %d?", s.number())
	c.write("doc.md", strings.Replace(text, answerNumber(n)+"\n", answerNumber(n)+"\n\n"+comment+"\n", 1))
	c.comments[comment] = n
	s.answer(c, comment)
}

// compact follows the hint if it is refused for a prompt that is a list. That has no mark to show where the answer above it ends.
func (s *twoClones) compact(c *colleague) {
	summary := fmt.Sprintf("Summary %d.", s.number())
	r := c.try("", "compact", "doc.md", "--keep", fmt.Sprint(s.IntN(3)), "--summary", summary)
	hasListPrompt := strings.Contains(c.read("doc.md"), "- item")
	switch {
	case hasListPrompt && strings.Contains(r.get("error.message"), "a prompt has no ❯"):
		c.must("", "compact", "doc.md", "--keep", "0", "--summary", summary)
	case r.exit != 0:
		c.t.Fatal(r.fields)
	}
}

func (c *colleague) lacksCommentOf(other *colleague) bool {
	for text := range other.comments {
		if _, has := c.comments[text]; !has {
			return true
		}
	}
	return false
}

// commentsOnArchived reports whether the design calls for a conflict.
func (c *colleague) commentsOnArchived(other *colleague) bool {
	for text, n := range c.comments {
		if _, has := other.comments[text]; !has && strings.Contains(other.read("doc.archive.md"), answerNumber(n)) {
			return true
		}
	}
	return false
}

// pull merges the other's branch or rebases onto it, by the driver or by resolve. It is false after a conflict that the design calls for.
func (c *colleague) pull(other *colleague, hasDriver, rebases bool) bool {
	mayConflict := c.commentsOnArchived(other) || other.commentsOnArchived(c)
	before, theirs := strings.TrimSpace(c.git("rev-parse", "HEAD")), other.all()
	operation := map[bool]string{false: "merge", true: "rebase"}[rebases]
	out, err := c.command("git", "pull", fmt.Sprint("--rebase=", rebases), "--no-edit", other.dir, "main").CombinedOutput()
	for err != nil && !hasDriver && c.resolves() {
		next := c.command("git", operation, "--continue")
		next.Env = append(slices.Clip(next.Env), "GIT_EDITOR=true")
		out, err = next.CombinedOutput()
	}
	if err != nil && !mayConflict {
		c.t.Fatalf("%s\nOURS\n%s\nTHEIRS\n%s\nMERGED\n%s", out, c.git("show", before+":doc.md"), theirs, c.all())
	}
	if err != nil {
		return false
	}
	maps.Copy(c.turns, other.turns)
	maps.Copy(c.comments, other.comments)
	for text, isAnswered := range other.drafts {
		c.drafts[text] = c.drafts[text] || isAnswered
	}
	c.checkTurns()
	if hasDriver && !rebases {
		c.checkMergingAgain(before)
	}
	return true
}

func (c *colleague) resolves() bool {
	r := c.try("", "resolve", "doc.md")
	return r.exit == 0 && r.get("staged.0") != ""
}

func (c *colleague) checkTurns() {
	all := c.all()
	c.wantCount(all, "agent:boundary", 1)
	for n, prompt := range c.turns {
		c.wantCount(all, answerNumber(n), 1)
		c.wantCount(all, fmt.Sprintf("It ends, %d.", n), 1)
		above, _, _ := strings.Cut(all, answerNumber(n))
		above = above[:strings.LastIndex(above, "### Re:")]
		if _, isComment := c.comments[prompt]; !isComment && !strings.HasSuffix(above, prompt+"\n\n") {
			c.t.Fatalf("answer %d is not below %q in\n%s", n, prompt, all)
		}
		c.wantCount(all, prompt, 1)
	}
	for _, text := range c.unanswered() {
		c.wantCount(all, text, 1)
	}
}

// checkMergingAgain has git merge the same change once more, as if the first merge had been squashed.
func (c *colleague) checkMergingAgain(before string) {
	merged, head := c.all(), strings.TrimSpace(c.git("rev-parse", "HEAD"))
	c.git("reset", "-q", "--soft", strings.TrimSpace(c.git("commit-tree", "-p", before, "-m", "squashed", "HEAD^{tree}")))
	c.git("merge", "-q", "--no-edit", "FETCH_HEAD")
	if again := c.all(); again != merged {
		c.t.Fatalf("merging again makes\n%s\ninto\n%s", merged, again)
	}
	c.git("reset", "-q", "--soft", head)
}

func TestTwoClones(t *testing.T) {
	seeds := *cloneSeeds
	if seeds == 0 {
		seeds = map[bool]uint64{true: 2, false: 12}[testing.Short()]
	}
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			(&twoClones{Rand: rand.New(rand.NewPCG(seed, 4)), isCareful: seed%3 < 2}).play(t, seed%2 == 0)
		})
	}
}

// play gives the driver to both, or has the second use resolve.
func (s *twoClones) play(t *testing.T, bothHaveDriver bool) {
	first := &colleague{newProject(t), map[int]string{}, map[string]int{}, map[string]bool{}}
	first.write("doc.md", conversation(""))
	for range 2 {
		s.answer(first, s.draft(first))
	}
	pair := [2]*colleague{first, {first.clone(), maps.Clone(first.turns), map[string]int{}, maps.Clone(first.drafts)}}
	hasDriver := [2]bool{true, bothHaveDriver}
	for n, c := range pair {
		if hasDriver[n] {
			c.must("", "install", "git")
		}
	}
	for round := range 4 {
		for n, c := range pair {
			s.work(c, pair[1-n])
		}
		who := s.IntN(2)
		if !pair[who].pull(pair[1-who], hasDriver[who], s.IntN(3) == 0) {
			t.Logf("round %d ends in a conflict", round)
			return
		}
		if pullsBack := s.IntN(2) == 0; pullsBack && !pair[1-who].pull(pair[who], hasDriver[1-who], false) {
			t.Fatal("a fast-forward conflicts")
		}
	}
	for _, c := range pair {
		s.answer(c, s.draft(c))
		c.checkTurns()
	}
}

// work is what a colleague does between two merges.
func (s *twoClones) work(c, other *colleague) {
	if s.IntN(4) == 0 {
		s.comment(c, other)
	}
	if s.IntN(4) > 0 {
		s.answer(c, s.draft(c))
	}
	mayCompact := !s.isCareful || !c.lacksCommentOf(other)
	if s.IntN(3) == 0 && mayCompact {
		s.compact(c)
	}
	if s.IntN(4) == 0 {
		s.draft(c)
		c.git("commit", "-qam", "a draft")
	}
	if s.IntN(4) == 0 {
		c.must("", "stop")
	}
}
