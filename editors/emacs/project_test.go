//go:build editors && unix

package emacs_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"docsync/internal/testing/races"
	"docsync/internal/testing/rig"
)

// relay is an agent that notes what it hears, and after a prompt says what the test writes to a pipe.
const relay = `while read -r line; do
	printf '%s\n' "$line" >>~/heard
	id=${line#*\"id\":}; id=${id%%[,\}]*}
	case $line in
	*'"initialize"'*) echo '{"jsonrpc":"2.0","id":'$id',"result":{"protocolVersion":1}}' ;;
	*'"session/new"'*) echo '{"jsonrpc":"2.0","id":'$id',"result":{"sessionId":"s"}}' ;;
	*'"session/prompt"'*) (cat ~/pipe; echo '{"jsonrpc":"2.0","id":'$id',"result":{"stopReason":"end_turn"}}') & ;;
	esac
done`

const body = "Above.\n\n<!-- agent:exchange -->\nWhy?\n\n<!-- /agent:exchange -->\n\nBelow.\n"

// A project is a repository with Emacs in it, and one document at a time. Its methods fail the test themselves.
type project struct {
	rig.Repo
	driver
	t    *testing.T
	name string // the document's
}

func newProject(t *testing.T) *project {
	p := &project{Repo: *rig.NewRepo(t), t: t}
	p.Env = append(p.Env, races.Variable(t.Name()))
	p.PutOnPath("docsync", fmt.Sprintf(`exec %q "$@"`, docsync))
	p.SetAgent("acp", relay, "keep_alive = '0s'")
	need(t, syscall.Mkfifo(filepath.Join(p.Home, "pipe"), 0o600))
	p.docsync("install", "emacs")
	t.Cleanup(func() { p.docsync("stop") })
	p.start()
	return p
}

func (p *project) start() { p.driver = driver{startEditor(p.t, p.Home, p.Dir, p.Env), p.Dir} }

// play runs a subtest in the same Emacs.
func (p *project) play(name string, test func(*project)) {
	p.t.Run(name, func(t *testing.T) {
		sub := *p
		sub.t, sub.T, sub.name = t, t, name+".md"
		defer func() {
			if t.Failed() {
				screen, _ := sub.Screen()
				t.Log("the screen:\n" + screen)
				_ = sub.Command(docsync, "cancel", sub.name).Run()
			}
			need(t, sub.Reset())
		}()
		test(&sub)
	})
}

func (p *project) docsync(args ...string) string {
	p.t.Helper()
	out, err := p.Command(docsync, args...).CombinedOutput()
	if err != nil {
		p.t.Fatalf("docsync %q: %v\n%s", args, err, out)
	}
	return string(out)
}

func (p *project) front() string {
	return "---\nagent_doc_session: " + strings.TrimSuffix(p.name, ".md") + "\n---\n\n"
}

// begin commits the usual document and visits it.
func (p *project) begin() { p.beginWith(p.front() + body) }

func (p *project) beginWith(text string) {
	p.t.Helper()
	p.Write(p.name, text)
	p.Git("add", p.name)
	p.Git("commit", "-qm", "Add "+p.name)
	p.visit()
}

func (p *project) visit() {
	p.t.Helper()
	need(p.t, p.Open(p.Path(p.name)))
	p.until("(bound-and-true-p docsync-link-role)")
}

func (p *project) keys(keys string) {
	p.t.Helper()
	need(p.t, p.send(keys))
}

func (p *project) lisp(format string, args ...any) string {
	p.t.Helper()
	value, err := p.eval(format, args...)
	need(p.t, err)
	return value
}

func (p *project) until(form string) {
	p.t.Helper()
	need(p.t, p.wait("%s", form))
}

func (p *project) want(form, want string) {
	p.t.Helper()
	if got := p.lisp("%s", form); got != want {
		p.t.Fatalf("%s is %q, want %q", form, got, want)
	}
}

func (p *project) text() string { return p.lisp("(test-text %q)", p.Path(p.name)) }

func (p *project) file() string { return p.Read(p.name) }

func (p *project) holds(part string) {
	p.t.Helper()
	p.AwaitText(p.text, part)
}

func (p *project) lacks(part string) {
	p.t.Helper()
	p.WantCount(p.text(), part, 0)
}

func (p *project) sees(text string) {
	p.t.Helper()
	p.AwaitText(func() string {
		screen, _ := p.Screen()
		return screen
	}, text)
}

// goTo puts point at the end of the first line that has a text.
func (p *project) goTo(text string) {
	p.t.Helper()
	before, _, _ := strings.Cut(p.text(), text)
	need(p.t, p.GoTo(strings.Count(before, "\n")))
}

// committed waits for the turn's end, with a text in its commit.
func (p *project) committed(part string) {
	p.t.Helper()
	p.AwaitText(func() string { return p.Git("show", "HEAD:"+p.name) }, part)
	p.AwaitText(func() string { return p.docsync("status", p.name, "--json") }, `"idle"`)
}

func (p *project) daemon() int {
	var endpoint struct{ PID int }
	need(p.t, json.Unmarshal([]byte(p.docsync("endpoint", "--json")), &endpoint))
	return endpoint.PID
}

// A turn is the agent's side of one.
type turn struct {
	t    *testing.T
	pipe *os.File
}

type object = map[string]any

// run presses the run key in the prompt, and waits for the agent.
func (p *project) run() turn {
	p.t.Helper()
	p.goTo("Why?")
	p.keys(runKey)
	return p.agent()
}

func (p *project) agent() turn {
	p.t.Helper()
	agent := turn{t: p.t}
	need(p.t, poll(func() (err error) {
		agent.pipe, err = os.OpenFile(filepath.Join(p.Home, "pipe"), os.O_WRONLY|syscall.O_NONBLOCK, 0)
		return err
	}))
	p.t.Cleanup(func() { agent.pipe.Close() })
	return agent
}

func (a turn) send(message object) {
	message["jsonrpc"] = "2.0"
	need(a.t, json.NewEncoder(a.pipe).Encode(message))
}

func (a turn) update(update object) {
	a.send(object{"method": "session/update", "params": object{"sessionId": "s", "update": update}})
}

func (a turn) say(text string) {
	a.update(object{"sessionUpdate": "agent_message_chunk", "content": object{"type": "text", "text": text}})
}

func (a turn) finish(text string) {
	a.say(text)
	need(a.t, a.pipe.Close())
}

func (a turn) request(id, command string) {
	a.send(object{"id": id, "method": "session/request_permission", "params": object{
		"sessionId": "s",
		"toolCall":  object{"toolCallId": id, "title": "Tidy up", "kind": "execute", "rawInput": object{"command": command}},
		"options": []object{
			{"optionId": id + "-yes", "name": "Allow once", "kind": "allow_once"},
			{"optionId": id + "-no", "name": "Reject", "kind": "reject_once"},
		},
	}})
}
