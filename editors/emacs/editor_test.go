//go:build editors && unix

// Package emacs_test runs the package in the real Emacs, with real keys.
package emacs_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"

	"docsync/editors/scenarios"
	"docsync/internal/testing/races"
)

const patience = 30 * time.Second

var docsync, emacsProgram, tmuxProgram, catProgram string

func TestMain(m *testing.M) {
	scenarios.BeAgent()
	os.Exit(run(m))
}

func run(m *testing.M) int {
	for name, path := range map[string]*string{"emacs": &emacsProgram, "tmux": &tmuxProgram, "cat": &catProgram} {
		var err error
		if *path, err = exec.LookPath(name); err != nil {
			fmt.Println("these tests need", name, "on the PATH; editors/emacs/check installs it")
			if os.Getenv("CI") == "true" {
				return 1
			}
			return 0
		}
	}
	bin, err := os.MkdirTemp("", "docsync-emacs")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(bin)
	docsync = filepath.Join(bin, "docsync")
	if out, err := exec.Command("go", "build", "-o", docsync, "docsync/cmd/docsync").CombinedOutput(); err != nil {
		panic(string(out))
	}
	return races.Tests{M: m}.Run()
}

func need(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// poll returns nil once a check does, or its last error.
func poll(check func() error) error {
	ticker := time.NewTicker(2 * time.Millisecond)
	defer ticker.Stop()
	for deadline := time.Now().Add(patience); ; <-ticker.C {
		if err := check(); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

// An editor is a real Emacs on a terminal of 80 by 24, which a tmux of its own provides.
type editor struct {
	socket   string // tmux's
	keyboard *os.File
	probe    net.Conn // to testdata/early-init.el
	answers  *json.Decoder
	pid      int
}

// startEditor starts Emacs in a folder. The package is installed in the home folder already.
func startEditor(t *testing.T, home, dir string, env []string) *editor {
	settings := filepath.Join(home, ".emacs.d")
	probe, err := os.ReadFile("testdata/early-init.el")
	need(t, err)
	need(t, os.WriteFile(filepath.Join(settings, "early-init.el"), probe, 0o600))
	// An Emacs that is not Debian's does not find Debian's packages.
	for _, path := range filepath.SplitList(os.Getenv("DOCSYNC_TEST_EMACS_PACKAGES")) {
		if err := os.Symlink(path, filepath.Join(settings, "elpa", filepath.Base(path))); !errors.Is(err, os.ErrExist) {
			need(t, err)
		}
	}

	scratch, err := os.MkdirTemp("", "emacs") // t.TempDir is too long for a socket
	need(t, err)
	e := &editor{socket: filepath.Join(scratch, "tmux")}
	t.Cleanup(func() {
		if e.pid != 0 {
			_ = syscall.Kill(e.pid, syscall.SIGKILL) // a hangup would have it write auto-save files
		}
		_, _ = e.tmux("kill-server") // it ends by itself with Emacs
		os.RemoveAll(scratch)
	})
	start := exec.Command(tmuxProgram, "-u", "-f", os.DevNull, "-S", e.socket, "new-session", "-d", "-x", "80", "-y", "24", emacsProgram, "-nw")
	start.Dir, start.Env = dir, append([]string{"TEST_SOCKET=" + filepath.Join(scratch, "probe"), "LANG=C.UTF-8"}, env...)
	if out, err := start.CombinedOutput(); err != nil {
		t.Fatalf("tmux: %v\n%s", err, out)
	}

	// A pipe into the terminal saves a tmux process for each key.
	keys := filepath.Join(scratch, "keys")
	need(t, syscall.Mkfifo(keys, 0o600))
	e.keyboard, err = os.OpenFile(keys, os.O_RDWR, 0)
	need(t, err)
	t.Cleanup(func() { e.keyboard.Close() })
	_, err = e.tmux("pipe-pane", "-I", fmt.Sprintf("exec %q %q", catProgram, keys))
	need(t, err)

	need(t, poll(func() (err error) {
		e.probe, err = net.Dial("unix", filepath.Join(scratch, "probe"))
		return err
	}))
	t.Cleanup(func() { e.probe.Close() })
	e.answers = json.NewDecoder(e.probe)
	e.pid, err = e.number("(emacs-pid)")
	need(t, err)
	return e
}

func (e *editor) tmux(args ...string) (string, error) {
	out, err := exec.Command(tmuxProgram, append([]string{"-u", "-S", e.socket}, args...)...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("tmux %q: %w: %s", args, err, out)
	}
	return string(out), nil
}

// eval returns what a form gives in the selected window's buffer, as princ prints it.
func (e *editor) eval(format string, args ...any) (string, error) {
	if err := e.probe.SetDeadline(time.Now().Add(patience)); err != nil {
		return "", err
	}
	if _, err := fmt.Fprintln(e.probe, strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", " ")); err != nil {
		return "", err
	}
	var answer struct{ Value, Error string }
	if err := e.answers.Decode(&answer); err != nil {
		return "", err
	}
	if answer.Error != "" {
		return "", errors.New(answer.Error)
	}
	return answer.Value, nil
}

func (e *editor) number(form string) (int, error) {
	text, err := e.eval("%s", form)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(text)
}

// wait waits for a form to give something other than nil.
func (e *editor) wait(format string, args ...any) error {
	return poll(func() error {
		value, err := e.eval(format, args...)
		if err == nil && value == "nil" {
			return fmt.Errorf("gave up waiting for "+format, args...)
		}
		return err
	})
}

// What the terminal sends for some keys.
const (
	meta   = "\x1b"
	enter  = "\r"
	ctrlC  = "\x03"
	ctrlE  = "\x05"
	ctrlL  = "\x0c"
	ctrlX  = "\x18"
	undo   = "\x1f"
	redo   = meta + undo
	save   = ctrlX + "\x13"
	runKey = ctrlC + enter
	prefix = ctrlC + "."
)

func command(name string) string { return meta + "x" + name + enter }

// send returns once Emacs has read the keys, and no command waits for the daemon.
func (e *editor) send(keys string) error {
	before, err := e.number("num-nonmacro-input-events")
	if err != nil {
		return err
	}
	if _, err := e.keyboard.WriteString(keys); err != nil {
		return err
	}
	return e.wait("(>= (test-keys-taken) %d)", before+utf8.RuneCountInString(keys))
}
