//go:build editors && unix

package scenarios

import "strings"

// queueing is about prompts that are sent during an answer.
var queueing = []scenario{
	{"queue", theRunKeyQueues},
	{"interrupt", aSecondCommandInterrupts},
}

func theRunKeyQueues(s *scene) {
	s.begin(asked)
	first := s.run()
	first.say(heading + lines(1, 1))
	s.holds(line(1))
	for _, prompt := range []string{"Second?", "Third?"} {
		s.write(prompt)
		s.do(Run)
	}
	s.write("Half a")
	await(s, "the queue's length in the status line", s.editor.Status, func(text string) bool { return strings.Contains(text, "2 queued") })
	first.finish("")

	second := s.agent()
	s.notSent(second, "Third?")
	second.finish("### Re: second\n\nTwo.\n")
	third := s.agent()
	s.notSent(third, "Half")
	third.finish("### Re: third\n\nThree.\n")
	answers := lines(1, 1) + "\n❯ Second?\n\n### Re: second\n\nTwo.\n\n❯ Third?\n\n### Re: third\n\nThree.\n"
	need(s.t, compare("the commit", s.committed("Three."), s.front+answered(answers, "")))
	s.write(" thought")
	s.becomes(answered(answers, "Half a thought"))
}

func aSecondCommandInterrupts(s *scene) {
	s.begin(asked)
	s.run().say(heading + lines(1, 1))
	s.holds(line(1))
	s.write("No, stop.")
	s.do(Interrupt)
	s.write("Zebra")
	next := s.agent()
	if !strings.Contains(next.prompt, "No, stop.") {
		s.t.Fatal("the agent was not sent the interruption:", next.prompt)
	}
	s.notSent(next, "Zeb")
	next.finish("### Re: stop\n\nStopped.\n")
	if text := s.committed("Stopped."); !strings.Contains(text, line(1)) || strings.Contains(text, "Zeb") {
		s.t.Fatal("the commit should have what had streamed, and nothing typed after the key:\n" + text)
	}
	if s.lineOf("Zebra") < s.lineOf("Stopped.") {
		s.t.Fatal("the typing is above the answer")
	}
}
