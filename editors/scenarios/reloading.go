//go:build editors && unix

package scenarios

import "strings"

// reloading is about a buffer and its file parting ways.
var reloading = []scenario{
	{"reload", anAnswerOutlivesAReload},
	{"changed-on-disk", anotherProgramsChangeReachesTheBuffer},
}

// savesUnasked types after "Below." and saves with one key, which any question about the file would stop.
// It takes the body as it is, and returns it as it then is.
func (s *scene) savesUnasked(body string) string {
	s.t.Helper()
	s.becomes(body)
	s.goTo("Below.")
	s.write("?")
	start := strings.Index(body, "Below.")
	end := start + strings.Index(body[start:], "\n")
	body = body[:end] + "?" + body[end:]
	s.becomes(body)
	s.press(Save)
	s.fileBecomes(s.path, s.saved(body))
	return body
}

func anAnswerOutlivesAReload(s *scene) {
	s.begin(asked)
	agent := s.run()
	agent.say(heading + lines(1, 100))
	s.holds(line(100))
	s.goTo("Above.")
	s.write(" discarded")
	s.holds("discarded")
	s.press(Reload)
	await(s, "the reload", s.text, func(text string) bool { return !strings.Contains(text, "discarded") })

	agent.say(lines(101, 150))
	s.holds(line(150))
	s.goTo("Above.")
	s.write(" 😀\n日本")
	agent.finish(lines(151, 200))
	need(s.t, compare("the commit", s.committed(line(200)), s.saved(answered(lines(1, 200), ""))))
	s.savesUnasked(strings.Replace(answered(lines(1, 200), ""), "Above.", "Above. 😀\n日本", 1))
}

func anotherProgramsChangeReachesTheBuffer(s *scene) {
	s.begin(asked)
	body := strings.Replace(asked, "# Plan", "# Scheme", 1)
	write(s.t, s.path, s.front+body)
	s.becomes(body)

	s.goTo("Below.")
	s.write(" 字")
	s.holds("Below. 字")
	body = strings.Replace(body, "# Scheme", "# Plot", 1)
	write(s.t, s.path, s.front+body)
	body = strings.Replace(body, "Below.", "Below. 字", 1)
	s.fileBecomes(s.path, s.front+body)
	s.savesUnasked(body)
}
