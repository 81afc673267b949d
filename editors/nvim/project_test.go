//go:build editors && unix

package nvim_test

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"docsync/editors/scenarios"
	"docsync/internal/testing/races"
)

const (
	document = "plan.md"
	patience = 20 * time.Second

	front = "---\nagent_doc_session: 0b8c1c52-5c0e-4f43-9d55-3f1f0d6f1a77\nagent_doc_format: template\n---\n\n"
	// start is a document whose prompt, on line 11, has a blank line below it.
	start = front + "# Plan\n\nAbove.\n\n<!-- agent:exchange -->\nWhy?\n\n<!-- /agent:exchange -->\n\nBelow.\n"

	// The agent keeps its prompt, and says what the test writes to a pipe.
	// A byline has the time in it, so the tests that compare whole texts do without.
	settings = `agent = "script"
byline = false
[agents.script]
command = ["sh", "-c", 'cat > "$AGENT/prompt" && exec cat "$AGENT/answer"']
`
)

var neovim, docsync string

func TestMain(m *testing.M) {
	scenarios.BeAgent()
	if len(os.Args) == 2 && os.Args[1] == "relay" {
		relayingAgent()
		return
	}
	var err error
	if neovim, err = exec.LookPath("nvim"); err != nil {
		fmt.Println("these tests need nvim on the PATH; editors/nvim/check installs it")
		if os.Getenv("CI") == "true" {
			os.Exit(1)
		}
		return
	}
	bin := must(os.MkdirTemp("", "docsync-nvim"))
	docsync = filepath.Join(bin, "docsync")
	if out, err := exec.Command("go", "build", "-o", docsync, "docsync/cmd/docsync").CombinedOutput(); err != nil {
		panic(string(out))
	}
	code := races.Tests{M: m}.Run()
	check(os.RemoveAll(bin))
	os.Exit(code)
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	if !poll(holds) {
		t.Fatal("gave up waiting for", what)
	}
}

// poll reports whether a condition came to hold in time.
func poll(holds func() bool) bool {
	ticker := time.NewTicker(3 * time.Millisecond)
	defer ticker.Stop()
	for deadline := time.Now().Add(patience); !holds(); <-ticker.C {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// A project is a repository with one committed document, and a home with the plugin installed.
type project struct {
	t         *testing.T
	home, dir string
}

func newProject(t *testing.T, text string) *project {
	t.Parallel()
	p := &project{t: t, home: t.TempDir(), dir: must(filepath.EvalSymlinks(t.TempDir()))}
	p.run("git", "init", "-q")
	p.put(document, text)
	p.run("git", "add", document)
	p.run("git", "commit", "-qm", "Start")
	p.put(".git/docsync/config.toml", settings)
	check(syscall.Mkfifo(filepath.Join(p.home, "answer"), 0o600))
	p.run(docsync, "install", "nvim")
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("%s", must(p.command("sh", "-c", "docsync status; docsync log; cat .git/docsync/daemon.log; true").CombinedOutput()))
		}
		p.run(docsync, "stop")
	})
	return p
}

func (p *project) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = p.dir
	cmd.Env = []string{"HOME=" + p.home, "PATH=" + filepath.Dir(docsync) + ":" + os.Getenv("PATH"), "LANG=C.UTF-8", "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com",
		races.Variable(p.home)}
	return cmd
}

func (p *project) run(program string, args ...string) string {
	p.t.Helper()
	out, err := p.command(program, args...).CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s %v: %v\n%s", program, args, err, out)
	}
	return string(out)
}

// put replaces a file in one step, as most tools do.
func (p *project) put(name, text string) {
	path := filepath.Join(p.dir, name)
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	check(os.WriteFile(path+".new", []byte(text), 0o700))
	check(os.Rename(path+".new", path))
}

func (p *project) file() string { return string(must(os.ReadFile(filepath.Join(p.dir, document)))) }

func (p *project) committed() string { return p.run("git", "show", "HEAD:"+document) }

// prompt returns what the last agent was asked.
func (p *project) prompt() string { return string(must(os.ReadFile(filepath.Join(p.home, "prompt")))) }

// agent waits for the agent to start, and returns its output. Closing that ends the answer.
func (p *project) agent() (pipe *os.File) {
	p.t.Helper()
	eventually(p.t, "the agent", func() bool {
		pipe, _ = os.OpenFile(filepath.Join(p.home, "answer"), os.O_WRONLY|syscall.O_NONBLOCK, 0)
		return pipe != nil
	})
	p.t.Cleanup(func() { pipe.Close() })
	return pipe
}

// answer has the agent give a whole answer, and waits for its commit.
func (p *project) answer(e *editor, text string) {
	p.t.Helper()
	agent := p.agent()
	say(agent, text)
	agent.Close()
	e.saysCommitted()
}

func say(agent io.Writer, text string) { must(io.WriteString(agent, text)) }

// respond opens a turn and streams its response from the command line. Unlike an agent's, that outlives a daemon.
func (p *project) respond() (input io.Writer, finish func()) {
	p.run(docsync, "preflight", document)
	cmd, out := p.command(docsync, "respond", document, "--stream", "--wait", patience.String()), &strings.Builder{}
	cmd.Stdout, cmd.Stderr = out, out
	in := must(cmd.StdinPipe())
	check(cmd.Start())
	p.t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return in, func() {
		p.t.Helper()
		in.Close()
		if err := cmd.Wait(); err != nil {
			p.t.Fatalf("respond: %v\n%s", err, out)
		}
	}
}

// daemon returns the process id of the project's own daemon.
func (p *project) daemon() int {
	var endpoint struct{ PID int }
	check(json.Unmarshal([]byte(p.run(docsync, "endpoint", "--json")), &endpoint))
	return endpoint.PID
}

const heading = "### Re: why\n\n"

// lines returns part of a long answer.
func lines(from, to int) string {
	var text strings.Builder
	for n := from; n <= to; n++ {
		text.WriteString(line(n) + "\n")
	}
	return text.String()
}

func line(n int) string { return fmt.Sprintf("Line %d, 答え 🙂.", n) }

// answered returns the start document after a turn.
func answered(body string) string {
	return strings.Replace(start, "Why?\n", "❯ Why?\n\n"+heading+body+"\n<!-- agent:boundary -->\n", 1)
}

var boundaryID = regexp.MustCompile(`(agent:boundary):[0-9a-f]{8}`)

// same compares texts, apart from the ids of their boundaries.
func same(t *testing.T, what, got, want string) {
	t.Helper()
	got, want = boundaryID.ReplaceAllString(got, "$1"), boundaryID.ReplaceAllString(want, "$1")
	if got != want {
		at := 0
		for at < min(len(got), len(want)) && got[at] == want[at] {
			at++
		}
		at = max(0, at-60)
		t.Fatalf("%s differs after byte %d:\n got %.300q\nwant %.300q", what, at, got[at:], want[at:])
	}
}
