package turn

import (
	"docsync/internal/errcode"
	"docsync/ipc"
	"docsync/patch"
	"docsync/snapshot"
)

// Preflight opens a turn, if anything is new.
type Preflight struct {
	// ID is for the turn that it opens.
	ID string
	// Child says that the daemon is about to start an agent on the turn, and Pane where it will tell one.
	Child bool
	Pane  string
	// Author is that agent.
	Author Author
	// About, if set, may narrow the turn to some of what is new.
	About Choice
	// Again narrows it to the prompts of a response that has been taken out, if there are any.
	Again bool
	// Pin, if set, names the text that it is about, in place of the live text.
	Pin *int
	// Role says what it does about the queue.
	Role QueueRole
}

func (e Preflight) apply(s *step) verdict {
	v := e.open(s)
	isThePersonsRun := e.Role != FromQueue && e.startsAnAgent()
	if s.fx.Accepted && isThePersonsRun {
		s.resumeQueue(Queued{})
	}
	return v
}

// startsAnAgent is false for a script's preflight, whose caller will answer.
func (e Preflight) startsAnAgent() bool { return e.Child || e.Pane != "" }

func (e Preflight) open(s *step) verdict {
	if v := s.advance(); v.stops() {
		return v
	}
	queueWaitsForTurn := e.Role == FromQueue && s.Turn.Active()
	if s.Stage() == StageStreaming || queueWaitsForTurn {
		return hold(errStreaming())
	}
	agentIsAtWork := s.Running || s.Turn.Pane != ""
	if s.Stage() == StageOpen && agentIsAtWork {
		s.joinOpenTurn()
		return goOn
	}

	if v := s.requireConversation(); v.stops() {
		return v
	}
	s.noticeCommit()
	s.firstContactAtKey(e.Pin)
	if v := s.locate(); v.stops() {
		return v
	}
	live, v := s.repairFirst()
	if v.stops() {
		return v
	}
	if v := s.takeInStrayPrompt(live); v.stops() {
		return v
	}
	s.Known = live.Document()
	if e.startsAnAgent() && s.isOnlyNotes() { // A script gets its turn in whichever file it names.
		s.fx.Change, s.fx.Accepted = s.describeNotes(), true
		return goOn
	}

	queued := s.reviewQueue(live)
	if e.Role == FromQueue {
		s.openEntry(e, live, queued)
		return goOn
	}
	about, v := s.subjectAtKey(live, e)
	if v.stops() {
		return v
	}
	if s.Stage() == StageOpen {
		if s.isOpenOn(about) {
			s.Turn.Child, s.Turn.Pane, s.Turn.Author = e.Child, e.Pane, e.Author
			s.joinOpenTurn()
			return goOn
		}
		s.abandon("the text changed, and a new preflight replaced the turn")
	}
	s.fx.Change, s.fx.Accepted = s.describe(about.Baseline), true
	if about.Changed {
		s.openTurn(e, about)
		s.takeFromQueue(queued, live)
	}
	return goOn
}

// isOpenOn reports whether the open turn is about just this.
func (s *step) isOpenOn(about subject) bool {
	sameText := len(patch.Align(s.Draft.Doc(), about.Draft.Document()).Runs()) == 0
	return sameText && len(s.Draft.Deferred.Lines) == len(about.deferred.Lines)
}

func (s *step) openTurn(e Preflight, about subject) {
	if s.Turn.ID != "" {
		s.fx.Turns = append(s.fx.Turns, s.Turn)
	}
	s.Turn = Turn{ID: e.ID, Phase: Open, Topic: defaultTopic, Child: e.Child, Pane: e.Pane, Author: e.Author, Branch: s.Past.Branch()}
	for _, prompt := range about.Prompts {
		s.Turn.Prompts = append(s.Turn.Prompts, excerpt(prompt.Text))
	}
	if len(about.Prompts) > 0 {
		s.Turn.Topic = FirstWords(about.Prompts[0].Text)
	}
	s.Draft = Version{Snapshot: about.Draft, Synced: s.Past.Head(), Deferred: about.deferred, Bare: s.Version.bareLinesWith(about.Baseline)}
	if about.isNarrow {
		// HEAD may have a change that the draft leaves out, and the turn's commit must not take that back.
		s.Draft.Synced = s.Version.Synced
	}
	if about.isNarrow && !about.restIsQueuedOrLater {
		s.Turn.Warnings = []ipc.Warning{{Code: "changes_wait", Message: "your other changes were not sent, and are left for the next turn"}}
	}
	s.ToolText = nil // The text lacks it, and an equal line from now on would be the person's.
	s.fx.Opened = e.ID
	s.log("turn_opened", map[string]any{"turn": e.ID})
	s.notify(Open)
}

// joinOpenTurn answers a preflight with the turn that is open already.
func (s *step) joinOpenTurn() {
	s.fx.Change = s.describe(s.Version.baselineLess(s.Draft.Doc(), s.Draft.Deferred))
	s.fx.Opened, s.fx.Accepted = s.Turn.ID, true
}

// describe returns what an agent is told of a baseline. The repairs that it mentions count as shown.
func (s *step) describe(baseline snapshot.Baseline) *ipc.Change {
	doc := baseline.Draft.Document()
	change := &ipc.Change{NoChanges: !baseline.Changed, Diff: baseline.Diff, Prompts: promptsOf(baseline), Components: []ipc.Component{}}
	change.Warnings = append(s.takeRepairWarnings(), s.unshownToolWarnings()...)
	for _, c := range doc.Components() {
		change.Components = append(change.Components, ipc.Component{Name: c.Name, Mode: c.Mode(), Line: c.Body.Start, Attributes: c.Attributes})
	}
	if _, _, err := doc.Field(""); err != nil {
		change.Warnings = append(change.Warnings, ipc.Warning{Code: "broken_frontmatter", Message: err.Error()})
	}
	return change
}

func promptsOf(baseline snapshot.Baseline) []ipc.Line {
	prompts := []ipc.Line{}
	for _, prompt := range baseline.Prompts {
		prompts = append(prompts, ipc.Line(prompt))
	}
	return prompts
}

// Continue admits a continuation of the active turn, such as an approval.
type Continue struct{ Turn string }

func (e Continue) apply(s *step) verdict {
	if s.Turn.ID != e.Turn || !s.Turn.Active() {
		return refuse(ipc.Errorf(errcode.NoOpenTurn, "Run the turn again.", "the turn has ended"))
	}
	s.Turn.Continuations++
	s.fx.Accepted = true
	s.log("turn_continued", map[string]any{"turn": e.Turn})
	s.notify(Open)
	return goOn
}
