//go:build editors && unix

package scenarios

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// lasting is about having many conversations, and long ones.
var lasting = []scenario{
	{"list", aConversationIsPickedFromAList},
	{"compact", compactingKeepsUnsavedTyping},
	{"compact-undo", oneUndoTakesACompactionBack},
	{"fork", aForkOpens},
}

func aConversationIsPickedFromAList(s *scene) {
	wanted := newScene(s.t, s.place, s.editor, "picked.md")
	s.put("picked.md", wanted.front+strings.Replace(asked, "# Plan", "# Wombats", 1))
	s.begin(asked)
	s.do(List)
	s.choose("Wombats")
	await(s, "the conversation that was picked", s.editor.Cursor, func(at Position) bool { return at.Path == wanted.path })
}

func compactingKeepsUnsavedTyping(s *scene) {
	turns := ""
	for n := 1; n <= 5; n++ {
		turns += fmt.Sprintf("❯ Question %d?\n\n### Re: %[1]d\n\nAnswer %[1]d.\n\n", n)
	}
	turns += "<!-- agent:boundary:0a1b2c3d -->\n"
	s.begin(exchange(turns + "\n"))
	need(s.t, s.editor.GoTo(s.lineOf("agent:boundary")+1))
	s.write("Half a")
	s.do(Compact)
	s.agent().finish("They talked.\n")
	s.committed("They talked.")
	text := s.holds("They talked.")
	if strings.Contains(text, "Answer 1.") || !strings.Contains(text, "Answer 5.") || !strings.Contains(text, "\nHalf a\n") {
		s.t.Fatal("the oldest turns should go, and the last and the typing stay")
	}
}

func oneUndoTakesACompactionBack(s *scene) {
	const turns = "❯ First?\n\n### Re: first\n\nOne.\n\n❯ Second?\n\n### Re: second\n\nTwo.\n\n<!-- agent:boundary:00000001 -->\n\n"
	s.begin(exchange(turns + "Dra\n"))
	s.goTo("Dra")
	s.write("ft")
	before := s.holds("Draft")
	s.place.Run(s.t, "docsync", "compact", s.path, "--keep", "1", "--summary", "In short.", "--wait", patience.String())
	if text := s.holds("In short."); strings.Contains(text, "One.") || !strings.Contains(text, "Draft") {
		s.t.Fatalf("after the compaction:\n%s", text)
	}
	archiveHas := func(want bool) {
		read := func() (string, error) {
			data, _ := os.ReadFile(strings.TrimSuffix(s.path, ".md") + ".archive.md") // one that is missing has nothing
			return string(data), nil
		}
		await(s, "the archive", read, func(text string) bool { return strings.Contains(text, "One.") == want })
	}
	archiveHas(true)

	s.press(UndoKey)
	await(s, "the text from before the compaction", s.text, func(text string) bool { return text == before })
	s.press(Save)
	archiveHas(false)
	s.press(RedoKey)
	s.holds("In short.")
	s.press(Save)
	archiveHas(true)
}

func aForkOpens(s *scene) {
	s.begin(twoTurns)
	fork := filepath.Join(s.place.Repo, "forked.md")
	need(s.t, s.editor.Do(Fork, "forked.md"))
	await(s, "the fork", s.editor.Cursor, func(at Position) bool { return at.Path == fork })
	await(s, "the turns under a session of its own", func() (string, error) { return s.editor.Text(fork) }, func(text string) bool {
		return strings.Contains(text, "Pears.") && !strings.HasPrefix(text, s.front)
	})
}
