//go:build editors && unix

package scenarios

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// starting is about a first turn, and commands that are given in the wrong place.
var starting = []scenario{
	{"choose-an-agent", theFirstRunOffersTheAgentsAndRemembers},
	{"adopt", aPlainFileIsAdoptedOnlyAfterAsking},
	{"from-another-file", commandsGoToTheConversationAtWorkElseTheLast},
	{"no-git", withoutGitThePersonIsToldOnce},
}

func theFirstRunOffersTheAgentsAndRemembers(s *scene) {
	s.place.configure(s.t, "")
	defer s.place.configure(s.t, `agent = "script"`)
	s.begin(asked)
	s.goTo("Why?")
	s.do(Run)
	s.offered("script")
	s.choose("understudy")
	s.agent().finish(heading + "Because.\n")
	s.committed("Because.")
	settings, err := os.ReadFile(s.place.settings())
	need(s.t, err)
	if !strings.Contains(string(settings), `agent = "understudy"`) {
		s.t.Fatalf("the choice was not remembered:\n%s", settings)
	}
	s.write("And?")
	s.do(Run)
	s.agent().finish("So.\n")
	s.committed("❯ And?")
}

func aPlainFileIsAdoptedOnlyAfterAsking(s *scene) {
	const readme = "# A project\n\nHow to build it.\n"
	s.put(filepath.Base(s.path), readme)
	head := s.place.Run(s.t, "git", "rev-parse", "HEAD")
	s.open(s.path)
	s.do(Run)
	need(s.t, s.editor.Agree(false))
	s.fileBecomes(s.path, readme)
	if s.holds(readme) != readme || s.place.Run(s.t, "git", "rev-parse", "HEAD") != head {
		s.t.Fatal("the file was changed or committed though the person said no")
	}

	s.do(Run)
	need(s.t, s.editor.Agree(true))
	prompt := s.lineOf("<!-- agent:exchange") + 1
	await(s, "the cursor to reach the prompt line", s.editor.Cursor, func(at Position) bool { return at == Position{s.path, prompt} })
	s.write("Why?")
	s.do(Run)
	s.agent().finish(heading + "Because.\n")
	if text := s.committed("❯ Why?\n\n" + heading + "Because.\n"); !strings.Contains(text, readme) {
		s.t.Fatal("the file's own text has changed:\n" + text)
	}
}

func commandsGoToTheConversationAtWorkElseTheLast(s *scene) {
	code := s.put("elsewhere.txt", "Code.\n")
	later := newScene(s.t, s.place, s.editor, "used-later.md")
	s.begin(asked)
	s.run()
	later.begin(asked)
	later.run().finish(heading + "Because.\n")
	later.committed("Because.")

	s.open(code)
	s.do(Cancel)
	s.rests()

	s.open(later.path)
	s.open(code)
	s.do(Retry)
	s.agent().finish(heading + "Better.\n")
	later.committed("Better.")
	s.fileBecomes(code, "Code.\n")
}

func withoutGitThePersonIsToldOnce(s *scene) {
	s.path = filepath.Join(s.place.Home, "loose", "no-git.md")
	write(s.t, s.path, s.front+asked)
	defer func() {
		need(s.t, s.editor.Reset())
		stop := s.place.Command("docsync", "stop")
		stop.Dir = filepath.Dir(s.path)
		need(s.t, stop.Run())
	}()
	mentions := func(messages []string) int {
		return len(slices.DeleteFunc(messages, func(message string) bool { return !strings.Contains(message, "not in a git repository") }))
	}
	s.open(s.path)
	s.attached()
	s.run().finish(heading + "Because.\n")
	await(s, "the daemon's reason", s.editor.Messages, func(messages []string) bool { return mentions(messages) > 0 })

	// The second turn's result has arrived by the time that the third turn's text shows.
	for _, answer := range []string{"Second.\n", "Third.\n"} {
		s.write("And?")
		s.do(Run)
		s.agent().finish(answer)
		s.holds(answer)
		s.rests()
	}
	await(s, "no second message", s.editor.Messages, func(messages []string) bool { return mentions(messages) == 1 })
}
