package turn

import (
	"fmt"
	"slices"
	"strings"

	"docsync/ipc"
)

// answer is an agent on the open turn: the daemon's child, or one that calls respond itself. It reports whether it got to its end.
func (s *simulation) answer(n int, child bool) bool {
	id := s.state.Turn.ID
	s.running = child
	defer func() { s.running = false }()
	pieces := []string{"### Re: go\n\n", fmt.Sprintf("said first %d\n", n)}
	for range s.IntN(4) {
		pieces = append(pieces, [][]string{{"go\n"}, {"yes\n", "\n"}, {"\n```\n}\n", "}\n", "```\n"}, {"\n* go\n", "* go\n\n"}, {"<!-- /agent:exchange -->\n"},
			{"<!-- patch:status -->\n", fmt.Sprintf("status %d\n<!-- /patch:status -->\n", n)}}[s.IntN(6)]...)
	}
	if pieces = append(pieces, fmt.Sprintf("said %d\n", n)); s.chance(40) {
		pieces = []string{strings.Join(pieces, "")}
	}
	narrates := child && s.chance(50)
	if narrates {
		pieces = append([]string{fmt.Sprintf("narrated %d\n", n)}, pieces...)
	}
	offset, fails := 0, -1
	if s.wild && s.chance(25) {
		fails = s.IntN(len(pieces))
	}
	for i, piece := range pieces {
		s.meddle()
		if s.state.Turn.Phase == Abandoned {
			s.fail("the turn was abandoned: %v", s.state.Turn.Cut)
		}
		respond := Respond{Turn: id, Text: piece, Offset: offset, Final: i == len(pieces)-1, Quiet: child}
		if narrates && i == 1 {
			s.useTool(id)
			respond.Restart, respond.Offset = true, 0
		}
		if i == fails {
			s.interrupt(respond)
			return false
		}
		s.note("the agent says %q", piece)
		for again := true; again; again = !child && s.chance(35) { // the reply to a client may be lost
			if fx := s.give(respond); fx.Err != nil {
				s.fail("the response is refused: %v", fx.Err)
			}
		}
		offset = respond.Offset + len(piece)
	}
	s.running = false
	s.insist(Advance{})
	return true
}

// useTool is the time in which the agent waits for approvals, and others ask for a turn.
func (s *simulation) useTool(id string) {
	for range s.IntN(3) {
		s.note("approves")
		if fx := s.give(Continue{Turn: id}); fx.Err != nil || len(fx.Notices) != 1 {
			s.fail("the adapters do not hear of an approval: %v", fx.Err)
		}
	}
	if s.chance(30) {
		if s.give([]Event{Preflight{ID: "intruder"}, Retry{Key: "intruder"}}[s.IntN(2)]); s.state.Turn.ID != id || !s.state.Turn.Active() || len(s.state.Jobs) > 0 {
			s.fail("a request takes the turn from its agent")
		}
	}
}

// interrupt ends the turn before its next piece, which must then change nothing.
func (s *simulation) interrupt(next Respond) {
	var end Event = Cut{Turn: next.Turn, Why: ipc.Errorf("agent_failed", "Run it again.", "it died")}
	switch s.IntN(3) {
	case 0:
		s.note("the agent dies")
	case 1:
		s.note("the daemon dies, and the agent with it")
		s.outcome, s.running = Unsure, false
	default:
		s.note("cancels")
		end = Cancel{Turn: next.Turn}
	}
	s.insist(end)
	s.running = false
	s.insist(Advance{})
	for _, late := range []Event{next, Continue{Turn: next.Turn}} {
		if fx := s.give(late); fx.Err == nil || len(fx.Notices) > 0 {
			s.fail("%T goes on with a turn that has ended", late)
		}
	}
}

// retry takes turn n's response out, and no other. The next turn checks that its prompts are asked again.
func (s *simulation) retry(n int) {
	// In a turn that was put back, the model cannot tell a prompt from an equal line of the response.
	if s.stale || s.restored || s.away != "" || s.live.find(fmt.Sprint("said first ", n)) < 0 {
		return
	}
	s.note("retries")
	before := census(s.live.String())
	s.insist(Retry{Key: fmt.Sprint("retry", n)})
	after := census(s.live.String())
	for w := range before {
		if its := strings.HasSuffix(w, fmt.Sprint(" ", n)); strings.HasPrefix(w, "said ") && its != (after[w] == 0) {
			s.fail("after a retry, %q is there %d times", w, after[w])
		}
	}
	if s.live.find("said first") < 0 { // a copy from before the only response now lacks nothing
		s.copies = slices.DeleteFunc(s.copies, func(old text) bool { return old.find("<!-- agent:boundary") < 0 })
	}
}
