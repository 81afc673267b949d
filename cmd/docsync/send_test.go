//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// A tmuxServer is a real one, of the test's own, with one pane.
type tmuxServer struct {
	*project
	socket, program string
}

// recorder asks for bracketed paste, and notes every byte that it is sent.
const recorder = `stty raw -echo; printf '\033[?2004hready'; exec cat >>~/input`

func (p *project) startTmux(command string) *tmuxServer {
	needProgram(p.t, "tmux", "install tmux")
	dir, err := os.MkdirTemp("", "tmux") // t.TempDir is too long for a socket
	if err != nil {
		p.t.Fatal(err)
	}
	s := &tmuxServer{project: p, socket: filepath.Join(dir, "socket")}
	s.program, _ = exec.LookPath("tmux")
	p.env = append(p.env, "TMUX_TMPDIR="+dir, "SHELL=/bin/sh")
	p.t.Cleanup(func() {
		_ = p.command("tmux", "-S", s.socket, "kill-server").Run()
		os.RemoveAll(dir)
	})
	if s.run("new-session", "-d", "-s", "work", "-x", "200", "-y", "50", command); strings.Contains(command, "ready") {
		p.awaitText(s.screen, "ready")
	}
	return s
}

func (s *tmuxServer) run(args ...string) string {
	s.t.Helper()
	out, err := s.command("tmux", append([]string{"-u", "-f", "/dev/null", "-S", s.socket}, args...)...).CombinedOutput()
	if err != nil {
		s.t.Fatalf("tmux %v: %s", args, out)
	}
	return string(out)
}

func (s *tmuxServer) screen() string { return s.run("capture-pane", "-p", "-J") }

func (s *tmuxServer) send(text string, flags ...string) reply {
	return s.try("", append([]string{"send", "work", text, "--socket", s.socket}, flags...)...)
}

// received returns all that the recorder has been sent so far.
func (s *tmuxServer) received() string {
	s.run("send-keys", "-l", "∎")
	s.awaitText(func() string { return s.noted("input") }, "∎")
	return strings.TrimSuffix(s.noted("input"), "∎")
}

func (s *tmuxServer) wantOnce(text string) {
	s.t.Helper()
	if got := s.received(); got != "\x1b[200~"+text+"\x1b[201~\r" {
		s.t.Fatalf("the pane got %q", got)
	}
}

// loseReply puts a tmux on the PATH that carries one stage out, and then fails without a word.
func (s *tmuxServer) loseReply(phase string) {
	pattern := map[string]string{"paste": "paste-buffer -p", "enter": "paste-buffer  -b"}[phase]
	s.putOnPath("tmux", fmt.Sprintf("case $* in *%q*) mkdir ~/lost 2>/dev/null && %q \"$@\" >/dev/null && exit 1; esac\nexec %[2]q \"$@\"", pattern, s.program))
}

func (s *tmuxServer) wantUnknown(r reply, phase string) (key string) {
	s.t.Helper()
	if s.wantFailure(r, "outcome_unknown"); r.get("error.phase") != phase || r.get("error.key") == "" {
		s.t.Fatal(r.fields)
	}
	return r.get("error.key")
}

func TestSend(t *testing.T) {
	t.Parallel()
	s := newProject(t).startTmux(recorder)
	const text = "a\x1b[201~\x03b\u009b; #{pane_id}"
	if s.send(text, "--idempotency-key", "k").get("replayed") != "false" || s.send(text, "--idempotency-key", "k").get("replayed") != "true" {
		t.Fatal("no replay")
	}
	s.wantFailure(s.send("other", "--idempotency-key", "k"), "key_conflict")
	s.wantFailure(s.try("", "send", "%99", "x", "--socket", s.socket), "no_pane")
	s.wantOnce("ab; #{pane_id}")
}

func TestSendsToOnePaneDoNotMix(t *testing.T) {
	t.Parallel()
	s := newProject(t).startTmux(recorder)
	other := *s.project // another work tree of the same person
	other.dir = newProject(t).dir
	var sends sync.WaitGroup
	for range 3 {
		for _, p := range []*project{s.project, &other} {
			sends.Go(func() { p.try("", "send", "work", "make", "--socket", s.socket) })
		}
	}
	sends.Wait()
	s.wantCount(s.received(), "\x1b[200~make\x1b[201~\r", 6)
}

func TestSendWithALostReply(t *testing.T) {
	t.Parallel()
	for _, phase := range []string{"paste", "enter"} {
		t.Run(phase, func(t *testing.T) {
			t.Parallel()
			s := newProject(t).startTmux(recorder)
			s.loseReply(phase)
			key := s.wantUnknown(s.send("make"), phase)
			s.wantCount(s.must("", "recover").get("unknown.0.key"), key, 1)
			if r := s.send("make", "--idempotency-key", key); r.exit != 0 {
				t.Fatal(r.fields)
			}
			s.wantOnce("make")
			s.wantCount(s.must("", "recover").get("unknown"), "[]", 1)
		})
	}
}

func TestSendRefusesAPaneThatWasMadeAgain(t *testing.T) {
	t.Parallel()
	s := newProject(t).startTmux("stty raw -echo; printf ready; cat >/dev/null")
	s.loseReply("paste")
	key := s.wantUnknown(s.send("make"), "paste")
	s.run("respawn-pane", "-k", recorder)
	s.wantFailure(s.send("make", "--idempotency-key", key), "no_pane")
	s.wantCount(s.received(), "\r", 0)
}

func TestRecoverSettlesASendWhoseServerHasGone(t *testing.T) {
	t.Parallel()
	for verdict, code := range map[string]string{"--landed": "", "--retry": "no_pane"} {
		s := newProject(t).startTmux(recorder)
		s.loseReply("enter")
		key := s.wantUnknown(s.send("make"), "enter")
		s.run("kill-server")
		s.wantUnknown(s.send("make", "--idempotency-key", key), "enter")
		s.must("", "recover", "--outcome", key, verdict)
		s.wantFailure(s.send("make", "--idempotency-key", key), code)
		s.wantCount(s.must("", "recover").get("unknown"), "[]", 1)
	}
}

// withPane returns a project whose default agent sits in a pane. It takes what it is told for two commands.
func withPane(t *testing.T) *tmuxServer {
	p := withAgent(t, "command", `printf ready
while read -r line; do
	echo "$line" >>~/told; gate
	set -- ${line#*to: }
	"$1" preflight "$3" >>~/seen && echo From the pane. | "$1" "$2" "$3" "$4" "$5"
done`)
	s := p.startTmux("sh ~/agent.sh # ready")
	p.write(".git/docsync/config.toml", fmt.Sprintf("agent = 'pane'\n[agents.pane]\nkind = 'tmux'\npane = 'work'\nsocket = %q\n", s.socket))
	return s
}

func TestAnAgentInAPane(t *testing.T) {
	t.Parallel()
	s := withPane(t)
	s.loseReply("paste")
	key := s.wantUnknown(s.try("", "run", "doc.md"), "paste")
	s.wantCount(s.must("", "status").get("documents.0.state"), "open", 1)
	f := s.follow("run", "doc.md", "--idempotency-key", key)
	s.awaitText(f.printed, "waiting for the agent")
	s.kill()
	f = s.follow("run", "doc.md")
	s.awaitText(f.printed, "waiting for the agent")
	if s.openGate(); f.result().exit != 0 {
		t.Fatal(f.printed())
	}
	s.wantCount(s.noted("told"), "Please", 1)
	s.wantCount(s.noted("seen"), "+Why?", 1)
	s.wantCommitted("From the pane.")

	s.must("", "retry", "doc.md")
	s.wantCommitted("From the pane.")
	s.run("kill-server")
	s.wantFailure(s.try("", "retry", "doc.md"), "no_pane")
	s.wantCommitted("From the pane.")
}

func TestTheSDKsExampleAgentInATerminal(t *testing.T) {
	t.Parallel()
	p := withAgent(t, "acp", holdAlive+"exec node '"+npmFolder(t)+"/node_modules/@agentclientprotocol/sdk/dist/examples/agent.js'")
	wantAllGone := p.watchProcesses()
	tmux := p.startTmux("docsync run doc.md; cat")
	p.awaitText(tmux.screen, "Type a number")
	p.wantCount(tmux.screen(), "· Reading project files", 1)
	p.wantCount(tmux.screen(), "new-host", 1)
	tmux.run("send-keys", "1", "Enter")
	p.awaitText(tmux.screen, "committed")
	wantAllGone()
	p.wantCommitted("Perfect!")
	p.wantCount(p.read("doc.md"), "I'll help you", 0)
}

func TestATerminalShowsTheSilenceAndTakesCtrlC(t *testing.T) {
	t.Parallel()
	p := withAgent(t, "command", holdAlive+"sleep 600")
	wantAllGone := p.watchProcesses()
	tmux := p.startTmux("trap : INT; docsync run doc.md; cat")
	p.awaitText(tmux.screen, "since the last output")
	tmux.run("send-keys", "C-c")
	p.awaitText(tmux.screen, "(cancelled)")
	wantAllGone()
}
