//go:build editors && unix

package scenarios

import (
	"fmt"
	"strings"
	"time"

	"docsync/ipc"
)

// approving is about an agent's permission requests.
var approving = []scenario{
	{"allow", func(s *scene) { theWholeCommandShowsWhileChoosing(s, allow, "yes") }},
	{"deny", func(s *scene) { theWholeCommandShowsWhileChoosing(s, reject, "no") }},
	{"diff", theWholeDiffShowsWhileChoosing},
	{"stray-keys", typingGrantsNothing},
	{"answered-elsewhere", aRequestThatIsAnsweredElsewhereGoes},
	{"request-not-showing", aRequestOfAHiddenConversationIsAnnounced},
}

const requestTitle = "Tidy up"

// chosen fails unless the agent's request is answered with an option.
func (s *scene) chosen(agent *turn, option string) {
	s.t.Helper()
	select {
	case got := <-agent.choices:
		if got != option {
			s.t.Fatalf("the agent was told %q, want %q", got, option)
		}
	case <-time.After(patience):
		s.t.Fatal("the request was not answered")
	}
}

func theWholeCommandShowsWhileChoosing(s *scene, label, option string) {
	command := "rm -rf build"
	for n := range 25 {
		command += fmt.Sprintf(" && make target-%d", n)
	}
	s.begin(asked)
	agent := s.run()
	agent.request(command)
	s.sees(requestTitle)
	s.do(Approve)
	if offered := s.offered(allow); len(offered) != 2 {
		s.t.Fatalf("one way to allow and one to deny should be offered, and there are %q", offered)
	}
	s.sees(command)
	s.sees(label)
	s.choose(label)
	s.chosen(agent, option)
	s.noLongerSees("rm -rf build")
	agent.finish(heading + "Done.\n")
	s.committed("Done.")
}

func theWholeDiffShowsWhileChoosing(s *scene) {
	long := strings.Repeat("very ", 40) + "long"
	path := s.put("src/requested.txt", source)
	s.begin(asked)
	agent := s.run()
	agent.requestCall(object{
		"toolCallId": "edit", "title": requestTitle, "kind": "edit",
		"content": []object{{"type": "diff", "path": path, "oldText": source, "newText": strings.Replace(source, "bravo", long, 1)}},
	})
	s.sees(requestTitle)
	s.do(Approve)
	s.offered(allow)
	for _, text := range []string{"requested.txt", "bravo", long} {
		s.sees(text)
	}
	s.choose(reject)
	s.chosen(agent, "no")
	agent.finish(heading + "Done.\n")
	s.committed("Done.")
}

func typingGrantsNothing(s *scene) {
	const typed = "y\n1\nyes a\nY"
	s.begin(asked)
	agent := s.run()
	s.write("So")
	agent.request("make clean")
	s.sees(requestTitle)
	s.write(typed)
	s.holds("So" + typed + "\n")
	await(s, "the request to wait on", s.status, func(status ipc.Status) bool { return status.Permission != nil })
	s.do(Cancel)
	s.noLongerSees(requestTitle)
	s.rests()
}

func aRequestThatIsAnsweredElsewhereGoes(s *scene) {
	s.begin(asked)
	agent := s.run()
	agent.request("make clean")
	s.sees(requestTitle)
	s.do(Approve)
	s.offered(allow)
	s.place.Run(s.t, "docsync", "approve", s.path, "--option", "no")
	s.chosen(agent, "no")
	s.noLongerSees(requestTitle)
	await(s, "the offer to go", s.editor.Offered, func(labels []string) bool { return !strings.Contains(strings.Join(labels, ""), allow) })
	agent.finish(heading + "Done.\n")
	s.committed("Done.")
}

func aRequestOfAHiddenConversationIsAnnounced(s *scene) {
	other := s.put("announced.txt", "Code.\n")
	s.begin(asked)
	agent := s.run()
	s.open(other)
	agent.request("make clean")
	s.sees(requestTitle)
	s.do(Approve)
	s.choose(allow)
	s.chosen(agent, "yes")
	agent.finish(heading + "Done.\n")
	s.committed("Done.")
}
