//go:build unix

package process

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func environment(t *testing.T) []string {
	return []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1"}
}

// hang is a script that starts a child, tells a watchChildren so, and never ends.
const hang = "exec 9>alive; sleep 60 & echo >&9; wait"

// watchChildren returns a context that ends once the script hang runs in dir, and a
// check that it has gone with its child. They hold a named pipe open, which reads
// as ended only then.
func watchChildren(t *testing.T, dir string) (ctx context.Context, wantAllGone func()) {
	pipe := filepath.Join(dir, "alive")
	must(t, syscall.Mkfifo(pipe, 0o600))
	// Go's poller misses the end of a named pipe on macOS, so cat reads it.
	cat := exec.CommandContext(t.Context(), "cat", pipe)
	out, err := cat.StdoutPipe()
	must(t, err)
	must(t, cat.Start())
	ctx, cancel := context.WithCancel(t.Context())
	gone := make(chan error, 1)
	go func() {
		_, err := out.Read(make([]byte, 1))
		cancel()
		gone <- errors.Join(err, cat.Wait())
	}()
	return ctx, func() {
		t.Helper()
		select {
		case err := <-gone:
			must(t, err)
		case <-time.After(20 * time.Second):
			t.Fatal("a process is left over")
		}
	}
}

func TestGetenvTakesTheLastValue(t *testing.T) {
	env := []string{"A=1", "AB=2", "A=x=y"}
	if got := Getenv(env, "A"); got != "x=y" {
		t.Errorf("A is %q", got)
	}
	if rest := Without(env, "A", "AB"); rest == nil || len(rest) > 0 {
		t.Errorf("got %#v, want an empty environment that is not nil", rest)
	}
}

func TestProgramSkipsRelativeFolders(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	must(t, os.Mkdir("bin", 0o777))
	must(t, os.WriteFile("bin/tool", nil, 0o777))
	_, err := Program("tool", dir, []string{"PATH=bin:./bin:"})
	if _, ok := errors.AsType[*NotFoundError](err); !ok {
		t.Errorf("a relative PATH gave %v", err)
	}
	for _, name := range []string{"tool", "bin/tool", "~/bin/tool"} {
		got, err := Program(name, dir, []string{"PATH=" + dir + "/bin/", "HOME=" + dir})
		if err != nil || got != dir+"/bin/tool" {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestQuoteSurvivesAShell(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("install bash; an older sh cannot read $'…'")
	}
	for _, word := range []string{"", "a.md", "a b", `it's \ $(x) "y" *`, "a\nb\x1b\xff", "é❯", "~"} {
		quoted := Quote(word)
		out, err := exec.Command("bash", "-c", "printf '<%s>' "+quoted).Output()
		if err != nil || string(out) != "<"+word+">" {
			t.Errorf("%s came back as %q, %v", quoted, out, err)
		}
	}
}

func TestRunReportsTheEndOfTheOutput(t *testing.T) {
	err := Run(t.Context(), t.TempDir(), environment(t), []byte("\x1b[31mthe input"), "sh", "-c", "seq 100000; cat >&2; exit 3")
	if err == nil {
		t.Fatal("it succeeded")
	}
	if got := err.Error(); !strings.HasPrefix(got, "exit status 3\n99") || !strings.HasSuffix(got, "100000\nthe input") {
		t.Errorf("got %.200q", got)
	}
}

func TestRunEndsChildrenWithItsContext(t *testing.T) {
	for _, script := range []string{hang, "trap '' TERM; " + hang, "trap 'exit 0' TERM; " + hang} {
		dir := t.TempDir()
		ctx, wantAllGone := watchChildren(t, dir)
		if err := Run(ctx, dir, environment(t), nil, "sh", "-c", script); err == nil {
			t.Errorf("%s: an interrupted command succeeded", script)
		}
		wantAllGone()
	}
}

func repository(t *testing.T) Git {
	g := Git{Dir: t.TempDir(), Env: environment(t)}
	_, err := g.Output(t.Context(), "init", "-q")
	must(t, err)
	return g
}

func TestGitErrorNamesTheCommandAndWhatItSaid(t *testing.T) {
	_, err := repository(t).Output(t.Context(), "-c", "a.b=c", "cat-file", "-p", "absent")
	failed, ok := errors.AsType[*GitError](err)
	if !ok || *failed != (GitError{"cat-file", 128, "fatal: Not a valid object name absent"}) {
		t.Errorf("got %#v", err)
	}
}

func TestGitEndsWithItsFilterAndLeavesNoLock(t *testing.T) {
	for _, filter := range []string{hang, "trap '' TERM; " + hang} {
		g := repository(t)
		must(t, os.WriteFile(g.Dir+"/.gitattributes", []byte("* filter=slow\n"), 0o666))
		ctx, wantAllGone := watchChildren(t, g.Dir)
		_, err := g.Output(ctx, "-c", "filter.slow.clean="+filter, "add", ".gitattributes")
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		wantAllGone()
		for _, name := range []string{"index.lock", "index"} {
			if _, err := os.Stat(g.Dir + "/.git/" + name); err == nil {
				t.Errorf("git has left %s", name)
			}
		}
	}
}

func TestDialogueEndsWithItsFilter(t *testing.T) {
	g := repository(t)
	must(t, os.WriteFile(g.Dir+"/.gitattributes", []byte("*.md filter=slow\n"), 0o666))
	out, err := g.Run(t.Context(), []byte("text"), "hash-object", "-w", "--stdin")
	must(t, err)
	blob := strings.TrimSpace(string(out))
	ctx, wantAllGone := watchChildren(t, g.Dir)
	d, err := g.Start(ctx, "-c", "filter.slow.smudge="+hang, "cat-file", "--batch", "--filters")
	must(t, err)
	if answer, err := d.Ask("absent a.md"); answer != "absent missing" {
		t.Fatalf("got %q, %v", answer, err)
	}
	// Some versions of git print the header before they start the filter.
	if _, err := d.Ask(blob + " a.md"); err == nil {
		if content, err := io.ReadAll(d); len(content) > 0 {
			t.Errorf("got %q, %v", content, err)
		}
	}
	if err := d.End(); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	wantAllGone()
}
