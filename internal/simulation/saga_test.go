package simulation

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"docsync/internal/errcode"
	"docsync/internal/turn"
)

// A saga is a story of a conversation that is compacted again and again, and at last forked. The person types
// drafts and replies to old answers, cancels, undoes and redoes a compaction, and saves copies from before it.
type saga struct {
	*world
	answers []string        // one line of each, in order
	asked   map[string]bool // the typed lines that a turn has answered
	typed   []string
}

func newSaga(w *world) story { return &saga{world: w, asked: map[string]bool{}} }

func (s *saga) play() {
	const rounds = 4
	s.replace(s.newText("# Saga\n", scaffold))
	s.insist(turn.Convert{Fields: []string{"agent_doc_session: saga"}})
	s.commitByHand()
	for range rounds {
		s.wild = false
		for range 1 + s.IntN(2) {
			s.takeTurn()
		}
		s.checkEachLineOnce()
		s.wild = true
		s.compact()
	}
	s.wild = false
	s.takeTurn()
	s.checkEachLineOnce()
	s.checkAtRest()
	s.fork()
}

func (s *saga) mayCrash() bool { return true }

// interfere types a draft, or a reply below one of the answers.
func (s *saga) interfere() {
	at := s.live.find(exchangeEnd)
	said := pick(s.world, s.answers...)
	answer := slices.IndexFunc(s.live, func(l line) bool { return l.text == said })
	if answer >= 0 && s.chance(40) {
		at = answer + 1
	}
	s.typeAt(at)
}

func (s *saga) typeAt(at int) {
	s.typed = append(s.typed, s.unique("typed "))
	s.insert(at, s.typed[len(s.typed)-1])
}

func (s *saga) meanwhile() {
	s.doOneOf(action{3, s.interfere}, action{1, func() { s.inspect() }}, action{1, func() { s.crash("a crash while git runs") }})
}

// insist gives an event until it goes through. Only a full disk may stand in its way.
func (s *saga) insist(event turn.Event) reply {
	for range 10 {
		r := s.give(event)
		if r.obstacle() == nil {
			return r
		}
		if r.accepted != nil {
			event = turn.Advance{}
		}
	}
	s.fail("%s is wedged", nameOf(event))
	return reply{}
}

// takeTurn sees that the prompts are just the unanswered lines, and answers them.
func (s *saga) takeTurn() {
	s.typeAt(s.live.find(exchangeEnd))
	opened := s.insist(turn.Preflight{ID: s.unique("turn")})
	var prompts, unanswered strings.Builder
	for _, p := range opened.Change.Prompts {
		prompts.WriteString(p.Text + "\n")
	}
	for _, typed := range s.typed {
		if !s.asked[typed] {
			unanswered.WriteString(typed + "\n")
		}
		s.asked[typed] = true
	}
	if !maps.Equal(census(prompts.String()), census(unanswered.String())) {
		s.fail("the prompts are %q, and unanswered is %q", &prompts, &unanswered)
	}
	s.answers = append(s.answers, s.unique("said "))
	s.insist(turn.Respond{Turn: opened.Opened, Text: "Sure.\n\n" + s.answers[len(s.answers)-1] + "\n\nThat is all.", Final: true})
	s.insist(turn.Closeout{})
}

func (s *saga) compact() {
	if s.chance(30) {
		s.interfere()
	}
	plan := s.give(turn.PlanCompaction{Keep: s.IntN(3), Archive: archiveName})
	if plan.Movable == nil || plan.Movable.Turns == 0 {
		return
	}
	if s.chance(20) { // The summary takes a while.
		s.interfere()
	}
	s.slowSaves = s.editor && s.chance(20)
	s.give(turn.Compact{Key: s.unique("compact"), Moving: *plan.Movable, Summary: pick(s.world, "In short.", s.unique("Summary "))})
	s.checkNothingIsMissing()
	if s.slowSaves && s.chance(50) && s.lostNoTyping(s.disk) {
		s.occur("the editor drops a compaction unsaved")
		s.replace(s.disk)
	}
	s.slowSaves = false
	if s.chance(20) {
		s.give(turn.Cancel{})
	}
	s.insist(turn.Advance{})
	if s.chance(70) {
		s.tend()
	}
	s.checkNothingIsMissing()

	before := s.copyFromBefore()
	switch {
	case before == nil:
	case s.editor && s.lastPatch == s.state().Wrote:
		s.undo(before)
	case !s.editor:
		s.saveStaleCopy(before)
	}
}

func (s *saga) lostNoTyping(t text) bool {
	return !slices.ContainsFunc(s.live, func(l line) bool { return l.author == person && !s.asked[words(l.text)] && !t.has(l.id) })
}

// copyFromBefore now and then returns the text from just before a compaction that has been written.
func (s *saga) copyFromBefore() text {
	if s.boundaryOf(s.live) != s.state().Archiving.Boundary || s.chance(40) {
		return nil
	}
	for _, old := range slices.Backward(s.copies) {
		if s.boundaryOf(old) != s.boundaryOf(s.live) {
			if s.lostNoTyping(old) {
				return slices.Clone(old)
			}
			break
		}
	}
	return nil
}

func (s *saga) undo(before text) {
	s.wild = false
	after := s.live
	s.occur("a compaction is undone")
	s.live = before
	s.insist(turn.Observe{})
	s.checkNothingIsMissing()
	if s.chance(50) {
		s.save()
		s.insist(turn.Observe{})
	}
	if s.chance(50) {
		s.occur("a compaction is redone")
		s.live = after
		s.insist(turn.Observe{})
		s.checkNothingIsMissing()
	}
}

func (s *saga) saveStaleCopy(before text) {
	s.wild = false
	s.replace(before)
	if s.chance(50) {
		s.interfere()
	}
	if e := s.give(turn.Preflight{ID: s.unique("turn")}).obstacle(); e == nil || e.Code != errcode.UnsafeDrift {
		s.fail("a copy from before a compaction is not noticed")
	}
	if s.chance(50) {
		s.occur("a copy from before a compaction is accepted")
		s.insist(turn.Accept{})
		return
	}
	s.occur("a compaction is recovered")
	s.insist(turn.Recover{Key: s.unique("recover")})
}

// checkNothingIsMissing sees that the files on disk have every answer, and that nothing unanswered is archived.
func (s *saga) checkNothingIsMissing() {
	onDisk, archived := s.live.census(), census(s.archive)
	if s.editor {
		onDisk = s.disk.census()
	}
	for _, said := range s.answers {
		if onDisk[said]+archived[said] == 0 {
			s.fail("%q is in neither file", said)
		}
	}
	for _, typed := range s.typed {
		if !s.asked[typed] && archived[typed] > 0 {
			s.fail("%q is archived unanswered", typed)
		}
	}
}

// checkEachLineOnce is for a conversation at rest: in the work tree and in git, the two files have each line once, and the answers in order.
func (s *saga) checkEachLineOnce() {
	for where, both := range map[string]string{"the files": s.archive + s.live.String(), "git": s.archiveInGit + s.head().String()} {
		counts := census(both)
		for _, unique := range slices.Concat(s.answers, s.typed) {
			if counts[unique] != 1 {
				s.fail("%q is %d times in the archive and the document", unique, counts[unique])
			}
		}
		place := func(said string) int { return strings.Index(strings.ReplaceAll(both, "\r", ""), said+"\n") }
		if !slices.IsSortedFunc(s.answers, func(a, b string) int { return place(a) - place(b) }) {
			s.fail("the answers are out of order in %s", where)
		}
	}
}

// land sees that a line leaves the document only if the archive has it.
func (s *saga) land(w *turn.Write) {
	after, archived := census(w.Result.Text()), census(s.archive)
	for _, l := range s.live {
		said := words(l.text)
		// A restore compacts the document first, and the store has the turns until the archive does.
		mayLeave := archived[said] > 0 || s.isRestoring() && (isSaid(said) || s.asked[said])
		if (isTyped(said) || isSaid(said)) && after[said] == 0 && !mayLeave {
			s.fail("docsync removes %q, which the archive lacks", said)
		}
	}
	for _, e := range slices.Backward(w.Edits) {
		s.live = slices.Replace(s.live, e.Line, e.Line+e.Delete, s.newText(e.Text, machine)...)
	}
}

// admit sees that a commit has each answer once, in one file or the other, and nothing that is unanswered.
func (s *saga) admit(c *turn.Commit) text {
	archive := s.archiveInGit
	if c.Archive != nil {
		archive = c.ArchiveText(archive)
	}
	counts := census(archive + c.Text.Text())
	for _, said := range s.answers {
		if counts[said] != 1 {
			s.fail("a commit has %q %d times", said, counts[said])
		}
	}
	for _, typed := range s.typed {
		if !s.asked[typed] && counts[typed] > 0 {
			s.fail("a commit has %q, which is unanswered", typed)
		}
	}
	return s.newText(c.Text.Text(), machine)
}

// fork goes on in a fork of the conversation, in which nothing may be asked again.
func (s *saga) fork() {
	original := s.state()
	at := s.IntN(len(s.parse(s.live).Turns()))
	forked := s.insist(turn.Fork{Turns: &at, Session: "fork", Boundary: s.newID(), Back: "."}).Forked
	if got := len(forked.Text.Responses()); got != at {
		s.fail("a fork of %d turns has %d", at, got)
	}
	if original.Is(forked.Text) || original.Owns(forked.Text) {
		s.fail("a fork passes for its original")
	}

	s.kill("the story goes on in a fork")
	s.name, s.nameInGit, s.branches[s.branch], s.archives = "fork.md", "fork.md", nil, archives{}
	s.replace(s.newText(forked.Text.Text(), machine))
	kept := s.live.census()
	s.answers = slices.DeleteFunc(s.answers, func(said string) bool { return kept[said] == 0 })
	s.typed = slices.DeleteFunc(s.typed, func(typed string) bool { return kept[typed] == 0 })
	s.insist(turn.Seed{Version: forked.Version})
	if report := s.inspect(); report.Err != nil || !report.Change.NoChanges {
		s.fail("a new fork has something to answer: %s", fmt.Sprint(report.Err, report.Change))
	}
	s.takeTurn()
	s.checkEachLineOnce()
}

var sagaOutcomes = []string{
	"a compaction succeeds", "a compaction ends as conflict", "a compaction ends as failed",
	"a crash before the archive is written", "a crash after the archive is written", "the editor drops a compaction unsaved",
	"a compaction is undone", "a compaction is redone", "a compaction is recovered", "a copy from before a compaction is accepted",
}
