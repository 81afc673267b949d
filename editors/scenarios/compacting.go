//go:build editors && unix

package scenarios

import (
	"os"
	"strings"
)

var compacting = []scenario{
	{"one-undo-takes-a-compaction-back", oneUndoTakesACompactionBack},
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
