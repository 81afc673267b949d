//go:build editors && unix

package scenarios

import (
	"encoding/json"
	"io"
	"path/filepath"
	"strings"
	"syscall"
)

// streaming is about an answer that arrives while the person types.
var streaming = []scenario{
	{"one-key", oneKeyGivesACommittedAnswer},
	{"typing-lf", typingSurvivesAStream},
	{"typing-crlf", inCRLF(typingSurvivesAStream)},
	{"daemon-killed", eachLineLandsOnceThoughTheDaemonIsKilled},
	{"hidden", aHiddenDocumentGetsItsAnswer},
	{"one-undo", oneUndoTakesTheAnswerOut},
}

// mishapsInCRLF are played only for a [Suite] that asks for them.
var mishapsInCRLF = []scenario{
	{"daemon-killed-crlf", inCRLF(eachLineLandsOnceThoughTheDaemonIsKilled)},
	{"hidden-crlf", inCRLF(aHiddenDocumentGetsItsAnswer)},
	{"reload-crlf", inCRLF(anAnswerOutlivesAReload)},
}

func oneKeyGivesACommittedAnswer(s *scene) {
	s.begin(exchange("Wh\n\n"))
	s.goTo("Wh")
	s.write("y?")
	agent := s.run()
	if !strings.Contains(agent.prompt, "Why?") {
		s.t.Fatal("the agent did not see the unsaved prompt:", agent.prompt)
	}
	agent.say(heading + lines(1, 1))
	s.sees("Line 1,")
	await(s, "the agent's name in the status line", s.editor.Status, func(text string) bool { return strings.Contains(text, "script") })
	agent.finish(lines(2, 2))
	need(s.t, compare("the commit", s.committed(line(2)), s.front+answered(lines(1, 2), "")))
	s.becomes(answered(lines(1, 2), ""))
	s.fileBecomes(s.path, s.front+answered(lines(1, 2), ""))
}

// typeDuring types at, above and below a stream of 200 lines, and returns the body that should result.
func typeDuring(s *scene, say func(string), midway func()) string {
	const typed = "é 😀👨‍👩‍👧 日本語\nnext"
	n := 0
	stream := func(place string) {
		for _, key := range place + typed {
			n++
			say(lines(n, n))
			s.write(string(key))
			if n%10 == 0 {
				s.holds(line(n))
			}
		}
		s.holds(line(n)) // so that no line moves while the cursor is sent elsewhere
	}
	say(heading)
	stream("at ")
	s.goTo("Above.")
	stream(" up ")
	midway()
	stream(" again ")
	s.goTo("Below.")
	stream(" down ")
	say(lines(n+1, 200))
	s.holds(line(200))
	s.write("!")
	return strings.NewReplacer(
		"Above.", "Above. up "+typed+" again "+typed,
		"Below.", "Below. down "+typed+"!",
	).Replace(answered(lines(1, 200), "at "+typed))
}

func typingSurvivesAStream(s *scene) {
	s.begin(asked)
	need(s.t, s.editor.GoTo(s.lineOf("Why?")+1))
	s.do(Run)
	agent := s.agent()
	want := typeDuring(s, agent.say, func() {})
	agent.finish("")
	need(s.t, compare("the commit", s.committed(line(200)), s.saved(answered(lines(1, 200), ""))))
	want = s.savesUnasked(want)

	repeatUntil := func(key Key, body string) {
		s.until(func() error {
			for range 10 {
				s.press(key)
			}
			text, err := s.text()
			if err != nil {
				return err
			}
			return compare("the document after each "+string(key), text, s.front+body)
		})
	}
	repeatUntil(UndoKey, asked)
	repeatUntil(RedoKey, want)
}

// The answer comes from the command line, since an agent would end with its daemon.
func eachLineLandsOnceThoughTheDaemonIsKilled(s *scene) {
	s.begin(asked)
	need(s.t, s.editor.GoTo(s.lineOf("Why?")+1))
	s.place.Run(s.t, "docsync", "preflight", s.path)
	respond, output := s.place.Command("docsync", "respond", s.path, "--stream", "--wait", patience.String()), &strings.Builder{}
	respond.Stdout, respond.Stderr = output, output
	input, err := respond.StdinPipe()
	need(s.t, err)
	need(s.t, respond.Start())
	defer func() { _ = respond.Process.Kill() }()

	want := typeDuring(s, func(text string) { _, _ = io.WriteString(input, text) }, func() {
		var daemon struct{ PID int }
		need(s.t, json.Unmarshal([]byte(s.place.Run(s.t, "docsync", "endpoint", "--json")), &daemon))
		need(s.t, syscall.Kill(daemon.PID, syscall.SIGKILL))
	})
	input.Close()
	if err := respond.Wait(); err != nil {
		s.t.Fatalf("respond: %v\n%s", err, output)
	}
	need(s.t, compare("the commit", s.committed(line(200)), s.saved(answered(lines(1, 200), ""))))
	s.savesUnasked(want)
}

func aHiddenDocumentGetsItsAnswer(s *scene) {
	other := s.put(strings.TrimSuffix(filepath.Base(s.path), ".md")+".txt", "\n")
	s.begin(asked)
	agent := s.run()
	agent.say(heading + lines(1, 1))
	s.holds(line(1))
	s.goTo("Below.")
	s.write(" mine")
	s.open(other)
	for n := 2; n <= 10; n++ {
		agent.say(lines(n, n))
		s.write("字")
	}
	agent.finish("")
	await(s, "the keys in the other file", func() (string, error) { return s.editor.Text(other) },
		func(text string) bool { return text == strings.Repeat("字", 9)+"\n" })
	s.open(s.path)
	s.committed(line(10))
	s.write("!")
	s.savesUnasked(strings.Replace(answered(lines(1, 10), ""), "Below.", "Below. mine!", 1))
}

func oneUndoTakesTheAnswerOut(s *scene) {
	s.begin(exchange("Wh\n\n"))
	s.goTo("Wh")
	s.write("y?")
	agent := s.run()
	agent.say(heading)
	for n := 1; n <= 4; n++ {
		agent.say(lines(n, n))
		s.holds(line(n))
	}
	agent.finish("")
	s.committed(line(4))
	s.press(UndoKey)
	s.becomes(asked)

	s.run().finish(heading + "Afresh.\n")
	need(s.t, compare("the commit", s.committed("Afresh."), s.front+answered("Afresh.\n", "")))
	s.becomes(answered("Afresh.\n", ""))
}
