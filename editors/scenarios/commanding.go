//go:build editors && unix

package scenarios

// commanding is about the commands that start and end turns.
var commanding = []scenario{
	{"new", aNewConversationIsReadyForTyping},
	{"cancel", cancelLeavesThePromptUnanswered},
	{"failure", aFailureIsToldInTheAgentsWords},
	{"retry", retryReplacesTheAnswer},
}

func aNewConversationIsReadyForTyping(s *scene) {
	need(s.t, s.editor.Do(New, "new.md"))
	await(s, "the new document", s.editor.Cursor, func(at Position) bool { return at.Path == s.path })
	s.write("Why?")
	s.do(Run)
	s.agent().finish(heading + "Because.\n")
	s.committed("\n❯ Why?\n\n" + heading + "Because.\n")
}

func cancelLeavesThePromptUnanswered(s *scene) {
	s.begin(asked)
	s.run()
	s.do(Cancel)
	s.rests()
	s.becomes(asked)
}

func aFailureIsToldInTheAgentsWords(s *scene) {
	s.begin(asked)
	agent := s.run()
	agent.send(object{"id": agent.id, "error": object{"code": -32603, "message": "Out of biscuits"}})
	s.sees("Out of biscuits")
	s.rests()
	s.becomes(asked)
}

func retryReplacesTheAnswer(s *scene) {
	s.begin(asked)
	s.run().finish(heading + "Because.\n")
	s.committed("Because.")
	s.do(Retry)
	s.agent().finish(heading + "Better.\n")
	s.committed("Better.")
	s.becomes(answered("Better.\n", ""))
}
