//go:build editors && unix

package scenarios

import (
	"strings"
)

// typing is about going on with the next prompt while an answer comes.
var typing = []scenario{
	{"follow", theViewFollowsUntilThePersonScrollsAway},
	{"hint", anEmptyPromptLineHasAHint},
}

// notSent fails if the agent was given a text.
func (s *scene) notSent(agent *turn, text string) {
	s.t.Helper()
	if strings.Contains(agent.prompt, text) {
		s.t.Fatalf("the agent was sent %q: %s", text, agent.prompt)
	}
}

func theViewFollowsUntilThePersonScrollsAway(s *scene) {
	s.begin(strings.Repeat("Filler.\n\n", 40) + asked)
	agent := s.run()
	agent.say(heading + lines(1, 60))
	s.sees("Line 60,")
	agent.say(lines(61, 150))
	s.sees("Line 150,")

	s.press(ScrollUp)
	s.noLongerSees("Line 150,")
	agent.finish(lines(151, 250))
	s.committed(line(250))
	s.holds(line(250))
	if screen := s.sees("Line "); shows(screen, "Line 250,") || shows(screen, "Line 151,") {
		s.t.Fatal("the view was pulled back to the stream")
	}
}

func anEmptyPromptLineHasAHint(s *scene) {
	s.begin(exchange("\n"))
	need(s.t, s.editor.GoTo(s.lineOf("<!-- agent:exchange")+1))
	s.sees(await(s, "a hint", s.editor.Hint, func(hint string) bool { return hint != "" }))
	s.write("W")
	await(s, "the hint to go", s.editor.Hint, func(hint string) bool { return hint == "" })
	s.becomes(exchange("W\n"))
}
