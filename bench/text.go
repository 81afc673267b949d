package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

const closer = "<!-- /agent:exchange -->"

var (
	words = strings.Fields("the a build cache test index file line slow quick reads writes keeps holds before after each every commit branch " +
		"folder editor buffer saved twice once because unless while under over small large first last of in and with")
	random = rand.New(rand.NewPCG(1, 2))
	turns  int
)

func sentence(length int) string {
	chosen := make([]string, length)
	for n := range chosen {
		chosen[n] = words[random.IntN(len(words))]
	}
	return strings.Join(chosen, " ")
}

// nextTurn makes up about 500 bytes of conversation: prose, a list and code,
// with the blank and repeated lines that make a diff work.
func nextTurn() (question, answer string) {
	turns++
	question = fmt.Sprintf("What about case %d, where %s?\n", turns, sentence(6))
	answer = fmt.Sprintf("### Re: case %d\n\nHere %s.\nThen %s.\n\n- %s\n- %s\n\n```go\nif err := check(%[1]d); err != nil {\n\treturn err\n}\n```\n",
		turns, sentence(20), sentence(20), sentence(8), sentence(8))
	return question, answer
}

// response puts an answer in the form that both programs accept.
func response(answer string) string {
	return "<!-- patch:exchange -->\n" + answer + "<!-- /patch:exchange -->\n"
}

// conversation returns a document of answered turns, at least size bytes long.
func conversation(size int) string {
	var text strings.Builder
	fmt.Fprintf(&text, "---\nagent_doc_session: 00000000-0000-4000-8000-%012x\nagent_doc_format: template\n---\n\n# Notes\n\n<!-- agent:exchange -->\n", random.Uint32())
	for text.Len() < size {
		question, answer := nextTurn()
		text.WriteString("❯ " + question + "\n" + answer + "\n")
	}
	fmt.Fprintf(&text, "<!-- agent:boundary:%08x -->\n\n%s\n", random.Uint32(), closer)
	return text.String()
}
