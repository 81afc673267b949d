//go:build editors && unix

package scenarios

import "strings"

// pointing is about pointing at code from a prompt.
var pointing = []scenario{
	{"ask", askingAboutASelectionLinksToIt},
	{"ask-unsaved", askingAboutUnsavedLinesQuotesThem},
	{"complete", pathsCompleteAfterAnAt},
}

const source = "alpha\nbravo\ncharlie\ndelta\n"

// askAbout asks about the second and third line of the file that shows, and returns the agent.
func (s *scene) askAbout(inserted string) *turn {
	s.t.Helper()
	need(s.t, s.editor.Select(1, 2))
	s.do(Ask)
	s.holds(inserted)
	await(s, "the cursor to reach the conversation", s.editor.Cursor, func(at Position) bool { return at.Path == s.path })
	s.write("Why?")
	s.do(Run)
	return s.agent()
}

func askingAboutASelectionLinksToIt(s *scene) {
	code := s.put("src/saved.txt", source)
	s.begin(exchange("\n"))
	s.open(code)
	agent := s.askAbout("(src/saved.txt#L2-L3)")
	if !strings.Contains(agent.prompt, `bravo\ncharlie`) {
		s.t.Fatal("the agent was not sent the lines:", agent.prompt)
	}
	s.notSent(agent, "delta")
	agent.finish(heading + "Because.\n")
	s.committed("#L2-L3) Why?")
}

func askingAboutUnsavedLinesQuotesThem(s *scene) {
	code := s.put("src/unsaved.txt", source)
	s.begin(exchange("\n"))
	s.open(code)
	need(s.t, s.editor.GoTo(1))
	s.write(" two")
	s.askAbout("\nbravo two\ncharlie\n```\n").finish(heading + "Because.\n")
	s.committed("❯ Why?")
	s.fileBecomes(code, source)
}

func pathsCompleteAfterAnAt(s *scene) {
	s.put("src/quokka.txt", source)
	s.begin(asked)
	s.goTo("Why?")
	s.write(" See @quok")
	s.press(Complete)
	s.choose("quokka.txt")
	s.holds("Why? See @src/quokka.txt")
}
