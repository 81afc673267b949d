//go:build editors && unix

package scenarios

import (
	"strings"
)

// typing is about going on with the next prompt while an answer comes.
var typing = []scenario{
	{"fresh-line", func(s *scene) { typingOnLandsBelowTheAnswer(s, asked) }},
	{"fresh-line-made", func(s *scene) { typingOnLandsBelowTheAnswer(s, exchange("Why?\n")) }},
	{"no-daemon-yet", typingOnIsNotSentWhileTheDaemonStarts},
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

func typingOnLandsBelowTheAnswer(s *scene, body string) {
	s.begin(body)
	s.goTo("Why?")
	s.do(Run)
	s.write("Zebra")
	agent := s.agent()
	s.notSent(agent, "Zeb")
	agent.say(heading + lines(1, 1))
	s.holds(line(1))
	s.write(" crossing?")
	agent.finish(lines(2, 2))
	need(s.t, compare("the commit", s.committed(line(2)), s.front+answered(lines(1, 2), "")))
	s.becomes(answered(lines(1, 2), "Zebra crossing?"))

	s.do(Run)
	s.write("Third")
	agent = s.agent()
	s.notSent(agent, "Third")
	agent.finish("### Re: zebra\n\nStripes.\n")
	s.committed("Stripes.")
	s.becomes(answered(lines(1, 2)+"\n❯ Zebra crossing?\n\n### Re: zebra\n\nStripes.\n", "Third"))
}

func typingOnIsNotSentWhileTheDaemonStarts(s *scene) {
	s.place.Run(s.t, "docsync", "stop")
	s.put("no-daemon-yet.md", s.front+asked)
	s.open(s.path)
	need(s.t, s.editor.GoTo(strings.Count(s.front+asked[:strings.Index(asked, "Why?")], "\n")))
	s.do(Run)
	s.write("Zebra")
	agent := s.agent()
	s.notSent(agent, "Zeb")
	agent.finish(heading + "Because.\n")
	s.committed("Because.")
	s.becomes(answered("Because.\n", "Zebra"))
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
