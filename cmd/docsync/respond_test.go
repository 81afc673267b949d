//go:build unix

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"docsync/internal/paths"
	"docsync/internal/runner"
	"docsync/ipc"
	"docsync/patch"
)

// A producer writes a response into a pipe to `docsync respond`.
type producer struct {
	p       *project
	cmd     *exec.Cmd
	pipe    io.WriteCloser
	output  bytes.Buffer
	written string
}

func (p *project) startResponding(args ...string) *producer {
	w := &producer{p: p, cmd: p.command("docsync", append([]string{"respond", "--json"}, args...)...)}
	var err error
	w.pipe, err = w.cmd.StdinPipe()
	w.cmd.Stdout = &w.output
	p.check(err)
	p.check(w.cmd.Start())
	p.t.Cleanup(func() { _ = w.cmd.Process.Kill() }) // it has ended, unless the test failed
	return w
}

// write fails where a program would get SIGPIPE.
func (w *producer) write(text string) {
	w.p.t.Helper()
	_, err := io.WriteString(w.pipe, text)
	w.p.check(err)
	w.written += text
}

func (w *producer) end() reply {
	w.pipe.Close()
	return w.reply()
}

func (w *producer) reply() (r reply) {
	_ = w.cmd.Wait() // the exit code is in the reply
	r.exit = w.cmd.ProcessState.ExitCode()
	w.p.check(json.Unmarshal(w.output.Bytes(), &r.fields))
	return r
}

// wantKept writes more than a pipe holds, and checks that the command fails and names a file with every byte.
func (w *producer) wantKept(code string) {
	w.p.t.Helper()
	w.write(strings.Repeat("More of the answer, in Latin-1: caf\xe9.\n", 30_000))
	r := w.end()
	_, file, _ := strings.Cut(r.get("error.message"), "kept in ")
	kept, err := os.ReadFile(file)
	if r.get("error.code") != code || err != nil || string(kept) != w.written {
		w.p.t.Fatalf("want %s and %d bytes kept, got %d (%v): %v", code, len(w.written), len(kept), err, r.fields)
	}
}

// startStream returns a stream whose first line is in doc.md.
func startStream(t *testing.T) (*project, *producer) {
	p := newProject(t)
	p.write("doc.md", conversation("Why?"))
	w := p.startResponding("doc.md", "--stream", "--turn", p.must("", "preflight", "doc.md").get("turn"))
	w.write("Part one.\n")
	p.await("the stream has begun", func() bool { return strings.Contains(p.read("doc.md"), "Part one.") })
	return p, w
}

func TestRespondKeepsItsInputWhenItCannotBegin(t *testing.T) {
	t.Parallel()
	for cause, c := range map[string]struct {
		code string
		args []string
	}{
		"a wrong flag":           {"bad_request", []string{"doc.md", "--bogus"}},
		"an empty turn":          {"bad_request", []string{"doc.md", "--turn", ""}},
		"a wrong path":           {"bad_path", []string{"doc.txt"}},
		"no daemon":              {"no_daemon", []string{"doc.md"}},
		"no daemon, in a stream": {"no_daemon", []string{"doc.md", "--stream"}},
	} {
		t.Run(cause, func(t *testing.T) {
			p := newProject(t)
			p.write(".git/docsync", "no folder")
			p.startResponding(c.args...).wantKept(c.code)
		})
	}
}

func TestRespondKeepsItsInputWhenAStreamFails(t *testing.T) {
	t.Parallel()
	for code, fail := range map[string]func(*project, *producer){
		"no_open_turn": func(p *project, _ *producer) { p.must("", "cancel", "doc.md") },
		"too_large":    func(_ *project, w *producer) { w.write(strings.Repeat("x", 3*patch.MaxResponse) + "\n") },
		"gone": func(p *project, _ *producer) {
			p.must("", "stop")
			p.check(os.RemoveAll(p.dir))
		},
	} {
		t.Run(code, func(t *testing.T) {
			p, w := startStream(t)
			fail(p, w)
			w.wantKept(code)
			if code == "gone" && paths.Exists(p.dir) {
				t.Error("the work tree was made again")
			}
		})
	}
}

func TestRespondKeepsAWholeResponseThatIsTooLarge(t *testing.T) {
	t.Parallel()
	w := newProject(t).startResponding("doc.md")
	w.write(strings.Repeat("x", 3*patch.MaxResponse))
	w.wantKept("too_large")
}

func TestRespondKeepsWhatItHasReadWhenInterrupted(t *testing.T) {
	t.Parallel()
	p, w := startStream(t)
	p.check(w.cmd.Process.Signal(os.Interrupt))
	r := w.reply() // with the pipe still open
	_, file, _ := strings.Cut(r.get("error.message"), "kept in ")
	if kept, _ := os.ReadFile(file); string(kept) != w.written {
		t.Errorf("%q is kept: %v", kept, r.fields)
	}
}

// Ctrl-C in a pipeline ends the writer too, so the signal and the input's end come together.
func TestAnInputThatEndsWithASignalIsKeptWholeAndNotTakenAsFinished(t *testing.T) {
	interrupted, interrupt := context.WithCancel(t.Context())
	interrupt()
	for range 100 { // A select chooses at random.
		in := responseInput{chunks: make(chan []byte, 2)}
		in.chunks <- []byte("One, ")
		in.chunks <- []byte("two.")
		close(in.chunks)
		if in.readAll(interrupted); !in.interrupted || string(in.read) != "One, two." {
			t.Fatalf("read %q, interrupted: %v", in.read, in.interrupted)
		}
	}
}

func TestASignalJustAfterTheInputsEndCountsAsItsCause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		interrupted, interrupt := context.WithCancel(t.Context())
		in := responseInput{chunks: make(chan []byte), began: time.Now()}
		time.AfterFunc(time.Second, func() { close(in.chunks) })
		time.AfterFunc(time.Second+time.Millisecond, interrupt)
		if in.readAll(interrupted); !in.interrupted {
			t.Error("the response counts as whole")
		}
	})
}

func TestWhatIsStillInThePipeAtASignalIsKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		interrupted, interrupt := context.WithCancel(t.Context())
		interrupt()
		in := responseInput{chunks: make(chan []byte, 1)}
		go func() {
			for range 100 {
				in.chunks <- []byte("x")
			}
		}()
		if in.readAll(interrupted); len(in.read) != 100 {
			t.Errorf("%d bytes are kept", len(in.read))
		}
	})
}

func TestAStreamInterruptedInItsFirstBatchEndsItsTurn(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("doc.md", conversation("Why?"))
	p.must("", "preflight", "doc.md")
	conn, err := ipc.Dial(t.Context(), p.endpoint(), nil)
	p.check(err)
	defer conn.Close()
	in := &invocation{client: &client{conn: conn}, Method: methodFor("respond"), params: ipc.Params{Path: "doc.md", Stream: true}}
	s := stream{invocation: in, result: &ipc.TurnResult{}}
	response.read = []byte("The first line.\n") // No other test runs respond in this process.
	interrupted, interrupt := context.WithCancel(t.Context())
	interrupt()
	p.check(s.sendBatch(interrupted, len(response.read)))
	p.check(s.cancel(t.Context()))
	p.awaitStatus("state", "idle")
}

// The command cannot know whether the daemon, which may be suspended, has stored the response.
func TestRespondKeepsAResponseThatTheDaemonHasNotAnswered(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--stream=false", "--stream"} {
		t.Run(flag, func(t *testing.T) {
			p := newProject(t)
			p.write("doc.md", conversation("Why?"))
			p.must("", "preflight", "doc.md")
			p.check(os.Remove(filepath.Join(p.dir, "doc.md"))) // which holds the write
			w := p.startResponding("doc.md", "--wait", "5m", flag)
			w.write("All of it.")
			w.pipe.Close()
			p.await("the response is sent", func() bool { return p.must("", "status", "doc.md").get("documents.0.state") == "captured" })
			p.check(w.cmd.Process.Signal(os.Interrupt))
			r := w.reply()
			_, file, _ := strings.Cut(r.get("error.message"), "kept in ")
			if kept, _ := os.ReadFile(file); string(kept) != w.written {
				t.Errorf("%q is kept: %v", kept, r.fields)
			}
		})
	}
}

func TestAStreamToASuspendedDaemonKeepsItsInputWhenInterrupted(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("doc.md", conversation("Why?"))
	p.must("", "preflight", "doc.md")
	w := p.startResponding("doc.md", "--stream")
	w.write("The first line.\n")
	p.awaitStatus("state", "captured")
	pid := p.endpoint().PID
	p.check(syscall.Kill(pid, syscall.SIGSTOP))
	defer func() { p.check(syscall.Kill(pid, syscall.SIGCONT)) }()
	w.write("The second line.\n")
	time.Sleep(10 * runner.BatchPause) // It passes either way, but only tests a batch that has been sent.
	p.check(w.cmd.Process.Signal(os.Interrupt))
	time.Sleep(waitAfterSignal / 10)
	_ = w.cmd.Process.Signal(os.Interrupt) // as an impatient person does, unless the command has ended
	r := w.reply()
	_, file, _ := strings.Cut(r.get("error.message"), "kept in ")
	if kept, _ := os.ReadFile(file); !strings.HasPrefix(string(kept), "The first line.\n") {
		t.Errorf("%q is kept: %v", kept, r.fields)
	}
}

func TestAStreamFollowsItsTree(t *testing.T) {
	t.Parallel()
	for name, replaced := range map[string]bool{"moved": false, "moved, and a copy put in its place": true} {
		t.Run(name, func(t *testing.T) {
			p, w := startStream(t)
			old := p.dir
			p.dir += "-moved"
			p.check(os.Rename(old, p.dir))
			if replaced {
				p.check(os.CopyFS(old, os.DirFS(p.dir)))
			}
			w.write("Part two.\n")
			if r := w.end(); r.exit != 0 || !strings.Contains(p.git("show", "HEAD:doc.md"), "Part one.\nPart two.\n") {
				t.Fatalf("%v\n%s", r.fields, p.read("doc.md"))
			}
			left, _ := os.ReadFile(filepath.Join(old, "doc.md"))
			if paths.Exists(old) != replaced || bytes.Contains(left, []byte("Part two.")) {
				t.Errorf("at the old path: %q", left)
			}
		})
	}
}

func TestADaemonServesNoTreeThatHasTakenItsPath(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("doc.md", conversation("Why?"))
	conn, err := ipc.Dial(t.Context(), p.endpoint(), nil)
	p.check(err)
	defer conn.Close()
	p.check(os.Rename(p.dir, p.dir+"-moved"))
	p.check(os.CopyFS(p.dir, os.DirFS(p.dir+"-moved")))
	if conn.Call(t.Context(), "doc/preflight", ipc.Params{Path: "doc.md"}, nil) == nil {
		t.Error("a turn was opened")
	}
}
