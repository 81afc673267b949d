//go:build unix

package main

import (
	"fmt"
	"strings"
	"testing"
)

// acpScript is an ACP agent that can resume, and asks before it acts if a prompt says "Ask".
// It notes its calls in ~/calls, its last prompt in ~/prompt, and the options chosen in ~/chosen.
const acpScript = `
send() { printf '{"jsonrpc":"2.0",%s}\n' "$1"; }
say() { send '"method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"'"$1"'"}}}'; }
while read -r line; do
	id=${line#*\"id\":}; id=${id%%[,\}]*}; result='{}'
	case $line in
	*'"initialize"'*) result='{"protocolVersion":1,"agentCapabilities":{"loadSession":true}}' ;;
	*'"session/new"'*) echo new >~/calls; result='{"sessionId":"s"}' ;;
	*'"session/load"'*) echo load >~/calls ;;
	*'"session/prompt"'*)
		printf %s "$line" >~/prompt
		case $line in *Ask*) for n in 1 2; do
			say 'Narration.\n'
			send '"id":"q'$n'","method":"session/request_permission","params":{"sessionId":"s","toolCall":{"toolCallId":"1","title":"Step '$n'","rawInput":{"command":"make clean"}},"options":[{"optionId":"-y","name":"Yes","kind":"allow_once"},{"optionId":"no","name":"No","kind":"reject_once"}]}'
			read -r line || exit; echo "$line" >>~/chosen
		done esac
		say "Answer $(($(wc -l <~/starts))).\\n"; result='{"stopReason":"end_turn"}' ;;
	esac
	send '"id":'$id',"result":'$result
done`

func TestAnAgentResumesOnlyItsOwnSnapshot(t *testing.T) {
	t.Parallel()
	p := withAgent(t, "acp", acpScript, "[agents.other]", "command = ['echo', 'Other.']")
	p.write("doc.md", "Background.\n\n<!-- aside -->\n\n"+conversation("Why?"))
	questions := 0
	turn := func(want string, args ...string) {
		t.Helper()
		if questions++; args[0] == "run" {
			p.ask("doc.md", fmt.Sprintf("Question %d?", questions))
		}
		p.must("", append(args, "doc.md")...)
		if whole := strings.Contains(p.noted("prompt"), "The document:"); p.noted("calls") != want+"\n" || whole != (want == "new") {
			t.Fatalf("turn %d: want %s, got %s%s", questions, want, p.noted("calls"), p.noted("prompt"))
		}
		p.wantCount(p.noted("prompt"), "aside", 0)
	}
	turn("new", "run")
	turn("load", "run")
	p.must("", "stop")
	turn("load", "run")
	turn("new", "run", "--fresh")
	turn("new", "retry")
	turn("load", "run")
	p.write("doc.md", strings.Replace(p.read("doc.md"), "### Re: Question 2?\n\nAnswer 2.\n", "", 1))
	turn("new", "run")
	p.ask("doc.md", "Anyone else?")
	p.must("", "run", "doc.md", "--agent", "other")
	turn("new", "run")
	p.git("reset", "-q", "--hard", "HEAD~1")
	turn("new", "run")
}

func TestApprove(t *testing.T) {
	t.Parallel()
	p := withAgent(t, "acp", acpScript)
	p.ask("doc.md", "Ask first.")
	p.wantFailure(p.try("", "approve", "doc.md"), "no_request")
	f := p.follow("run", "doc.md")
	p.awaitText(f.printed, "2. No: ")
	p.wantCount(f.printed(), "make clean", 1)
	p.wantFailure(p.try("", "approve", "doc.md", "--option", "maybe"), "bad_request")

	// The line that is shown works, and answers only its own request.
	_, line, _ := strings.Cut(f.printed(), "1. Yes: ")
	line, _, _ = strings.Cut(line, "\n")
	if out, err := p.command("sh", "-c", line).CombinedOutput(); err != nil {
		t.Fatalf("%s: %s", line, out)
	}
	p.awaitStatus("permission.title", "Step 2")
	if p.command("sh", "-c", line).Run() == nil {
		t.Fatal("the same line granted a later request")
	}
	if p.must("", "approve", "doc.md", "--deny"); f.result().exit != 0 {
		t.Fatal(f.printed())
	}
	p.wantCount(p.noted("chosen"), `"-y"`, 1)
	p.wantCount(p.noted("chosen"), `"no"`, 1)
	p.wantCommitted("Answer 1.")
	p.wantCount(p.read("doc.md"), "Narration", 0)
}
