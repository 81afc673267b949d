//go:build editors && unix

package scenarios

import "fmt"

// reading is about finding one's way in a conversation.
var reading = []scenario{
	{"looks", authorsAndMarkersLookDifferent},
	{"fold", aTurnFolds},
	{"next-and-previous", oneKeyGoesToTheNextOrPreviousTurn},
}

var twoTurns = exchange("❯ First?\n\n### Re: first\n\nApples.\n\n❯ Second?\n\n### Re: second\n\nPears.\n\n<!-- agent:boundary:0a1b2c3d -->\n\n")

func authorsAndMarkersLookDifferent(s *scene) {
	s.begin(twoTurns)
	s.goTo("Pears.")
	s.until(func() error {
		looks := map[string]string{}
		for _, text := range []string{"Second?", "Pears.", "agent:boundary"} {
			look, err := s.editor.Look(s.lineOf(text))
			if err != nil {
				return err
			}
			if other, taken := looks[look]; taken {
				return fmt.Errorf("the lines with %q and %q look alike: %s", other, text, look)
			}
			looks[look] = text
		}
		return nil
	})
}

func aTurnFolds(s *scene) {
	s.begin(twoTurns)
	need(s.t, s.editor.GoTo(s.lineOf("agent:boundary")+1))
	await(s, "the layout", s.editor.Hint, func(hint string) bool { return hint != "" })
	s.goTo("First?")
	s.sees("Apples.")
	s.press(Fold)
	s.noLongerSees("Apples.")
	s.sees("First?")
	s.sees("Pears.")

	need(s.t, s.editor.GoTo(s.lineOf("agent:boundary")+1))
	s.write("Third?")
	s.do(Run)
	s.agent().finish("### Re: third\n\nPlums.\n")
	s.committed("Plums.")
	s.goTo("Second?")
	if screen := s.sees("First?"); shows(screen, "Apples.") {
		s.t.Fatal("the fold was opened by a later turn")
	}
}

func oneKeyGoesToTheNextOrPreviousTurn(s *scene) {
	s.begin(twoTurns)
	need(s.t, s.editor.GoTo(s.lineOf("agent:boundary")+1))
	await(s, "the layout", s.editor.Hint, func(hint string) bool { return hint != "" })
	s.goTo("Above.")
	for _, step := range []struct {
		command Command
		to      string
	}{{NextTurn, "First?"}, {NextTurn, "Second?"}, {PreviousTurn, "First?"}} {
		s.do(step.command)
		want := s.lineOf(step.to)
		await(s, "the cursor to reach "+step.to, s.editor.Cursor, func(at Position) bool { return at.Line == want })
	}
}
