//go:build editors && unix

package scenarios

import "strings"

// changing is about what a turn does to the code.
var changing = []scenario{
	{"changes", aTurnsChangesShowBesideTheEarlierText},
	{"undo-and-redo", anOpenFileFollowsTheAgentUndoAndRedo},
	{"undo-unknown", undoAsksBeforeItTakesWhatMayBeThePersons},
}

var edited = strings.Replace(source, "bravo", "zulu", 1)

// editInATurn has a turn change a source file, which is open but hidden. The agent owns up to the edit, or else it could be anyone's.
func (s *scene) editInATurn(name string, ownsUp bool) (path string) {
	s.t.Helper()
	path = s.put(name, source)
	s.open(path)
	s.begin(asked)
	agent := s.run()
	write(s.t, path, edited)
	if ownsUp {
		agent.update(object{
			"sessionUpdate": "tool_call", "toolCallId": "edit", "title": "Edit", "kind": "edit", "status": "completed",
			"content": []object{{"type": "diff", "path": path, "oldText": source, "newText": edited}},
		})
	}
	agent.finish(heading + "Done.\n")
	s.committed("Done.")
	return path
}

func (s *scene) bufferBecomes(path, want string) {
	s.t.Helper()
	s.fileBecomes(path, want)
	await(s, "the open file to follow", func() (string, error) { return s.editor.Text(path) }, func(text string) bool { return text == want })
}

func aTurnsChangesShowBesideTheEarlierText(s *scene) {
	path := s.editInATurn("src/shown.txt", true)
	s.do(Changes)
	for _, text := range []string{"shown.txt", "bravo", "zulu"} {
		s.sees(text)
	}
	s.do(Undo)
	s.fileBecomes(path, source)
}

func anOpenFileFollowsTheAgentUndoAndRedo(s *scene) {
	path := s.editInATurn("src/followed.txt", true)
	s.open(path)
	s.bufferBecomes(path, edited)
	s.do(Undo)
	s.bufferBecomes(path, source)
	s.do(Redo)
	s.bufferBecomes(path, edited)
}

func undoAsksBeforeItTakesWhatMayBeThePersons(s *scene) {
	path := s.editInATurn("src/unknown.txt", false)
	s.do(Undo)
	need(s.t, s.editor.Agree(false))
	s.do(Undo)
	s.fileBecomes(path, edited)
	need(s.t, s.editor.Agree(true))
	s.fileBecomes(path, source)
}
