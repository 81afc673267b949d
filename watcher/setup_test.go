package watcher

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	childVariable = "WATCHER_TEST_CHILD"
	patience      = 30 * time.Second
)

func TestMain(m *testing.M) {
	if mode := os.Getenv(childVariable); mode != "" {
		printEvents(os.Args[1], mode)
	}
	home, err := os.MkdirTemp("", "home")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(home)
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "GIT_") || strings.HasPrefix(name, "XDG_") {
			os.Unsetenv(name)
		}
	}
	os.Setenv("HOME", home)
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	_ = flag.Set("test.parallel", "12") // these tests mostly wait
	m.Run()
}

func printEvents(root, mode string) {
	var o Options
	if mode == "markdown" {
		o.Match = markdown
	}
	w, err := New(root, o)
	if err != nil {
		log.Fatal(err)
	}
	for e := range w.Events() {
		fmt.Println(e.Kind, e.Path+e.Message)
	}
}

// possibleNames leaves out the names that this system forbids.
func possibleNames(names ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool {
		return runtime.GOOS == "windows" && (strings.ContainsAny(name, "\n*\\") || strings.HasSuffix(name, " "))
	})
}

// symlink skips the test on a Windows that makes none.
func symlink(t testing.TB, target, name string) {
	t.Helper()
	err := os.Symlink(target, name)
	if _, absent := os.Lstat(name); absent != nil && runtime.GOOS == "windows" {
		t.Skip("a symlink needs a privilege on Windows, and Wine makes none")
	}
	must(t, err)
}

func markdown(p string) bool { return path.Ext(p) == ".md" }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func need(t testing.TB, program, source string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "true" {
		t.Fatalf("%s is not on PATH: install %s", program, source)
	} else if err != nil {
		t.Skipf("%s is not on PATH: install %s", program, source)
	}
}

func write(t testing.TB, root, name, text string) {
	t.Helper()
	name = filepath.Join(root, name)
	must(t, os.MkdirAll(filepath.Dir(name), 0o755))
	must(t, os.WriteFile(name, []byte(text), 0o644))
}

// tree makes a folder that holds the named files.
func tree(t testing.TB, names ...string) string {
	t.Helper()
	root := filepath.Join(t.TempDir(), "root")
	must(t, os.Mkdir(root, 0o755))
	for _, name := range names {
		write(t, root, name, "first text of "+name+"\n")
	}
	return root
}

func command(t testing.TB, dir, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s%s", program, args, err, out, &stderr)
	}
	return string(out)
}

func git(t testing.TB, dir string, args ...string) string {
	t.Helper()
	need(t, "git", "git")
	return command(t, dir, "git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	check := time.NewTicker(2 * time.Millisecond)
	defer check.Stop()
	for deadline := time.Now().Add(patience); !holds(); <-check.C {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// A mode is one way to find changes. The interval of "notified" is so long that
// no sweep can cover for a missing watch.
var modes = map[string]Options{
	"notified": {Interval: time.Hour},
	"polled":   {Poll: true, Interval: 10 * time.Millisecond},
}

func inBothModes(t *testing.T, test func(*testing.T, Options)) {
	t.Parallel()
	for name, o := range modes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, o)
		})
	}
}

// A trial is a watcher on a real folder, with a log of its events.
type trial struct {
	*Watcher
	t       testing.TB
	reading sync.Mutex // held to make the reader slow

	mu       sync.Mutex
	log      []Event
	warnings []Event
	markers  int
	isReady  bool
}

func watch(t testing.TB, root string, o Options, faults ...func(*rig)) *trial {
	t.Helper()
	r := defaultRig()
	for _, fault := range faults {
		fault(&r)
	}
	w, err := start(root, o, r)
	must(t, err)
	t.Cleanup(func() { must(t, w.Close()) })
	tr := &trial{Watcher: w, t: t}
	go func() {
		for e := range w.Events() {
			tr.reading.Lock()
			tr.mu.Lock()
			switch {
			case e.Kind == Warning && strings.HasPrefix(e.Path, "../marker"):
				tr.markers++
			case e.Kind == Warning:
				tr.warnings = append(tr.warnings, e)
			case e.Kind == Ready && !tr.isReady:
				tr.isReady = true
			default:
				tr.log = append(tr.log, e)
			}
			tr.mu.Unlock()
			tr.reading.Unlock()
		}
	}()
	tr.until("it is ready", func() bool { return tr.isReady })
	return tr
}

// A loss drops every notification that some action causes.
type loss struct{ active atomic.Bool }

func (l *loss) install(r *rig) {
	r.relay = func(e fsnotify.Event) []fsnotify.Event {
		if !l.active.Load() {
			return []fsnotify.Event{e}
		}
		l.active.Store(filepath.Base(e.Name) != "end-of-loss")
		return nil
	}
}

func (l *loss) during(tr *trial, act func()) {
	l.active.Store(true)
	act()
	tr.signal("end-of-loss")
	eventually(tr.t, "the notifications have been dropped", func() bool { return !l.active.Load() })
}

// signal causes a notification about a name, and no event.
func (tr *trial) signal(name string) {
	tr.t.Helper()
	must(tr.t, os.Mkdir(tr.abs(name), 0o755))
}

func neverNotified(r *rig) { r.relay = func(fsnotify.Event) []fsnotify.Event { return nil } }

// patient keeps a test that is descheduled between two steps from looking like a slow editor.
func patient(r *rig) { r.quiet, r.grace = 50*time.Millisecond, 500*time.Millisecond }

func (tr *trial) until(what string, holds func() bool) {
	tr.t.Helper()
	passed := false
	defer func() {
		if tr.mu.Lock(); !passed {
			tr.t.Logf("events: %v\nwarnings: %v", tr.log[:min(len(tr.log), 50)], tr.warnings)
		}
		tr.mu.Unlock()
	}()
	eventually(tr.t, what, func() bool {
		tr.mu.Lock()
		defer tr.mu.Unlock()
		return holds()
	})
	passed = true
}

// flush reconciles, and waits until every event queued by then has been read.
func (tr *trial) flush() {
	tr.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	must(tr.t, tr.Reconcile(ctx))
	tr.mu.Lock()
	n := tr.markers + 1
	tr.mu.Unlock()
	tr.out.send(Event{Kind: Warning, Path: fmt.Sprint("../marker", n)})
	tr.until("the queue is read", func() bool { return tr.markers == n })
}

func (e Event) line() string {
	return strings.Join(strings.Fields(string(e.Kind)+" "+e.From+" "+e.Path), " ")
}

// take empties the log.
func (tr *trial) take() (lines []string) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	for _, e := range tr.log {
		lines = append(lines, e.line())
	}
	tr.log = nil
	return lines
}

// await waits for events that must come without any help from Reconcile.
func (tr *trial) await(want ...string) {
	tr.t.Helper()
	tr.until(fmt.Sprintf("these come: %q", want), func() bool {
		return !slices.ContainsFunc(want, func(line string) bool {
			return !slices.ContainsFunc(tr.log, func(e Event) bool { return e.line() == line })
		})
	})
}

// expect is await, and then checks that there are no others. Order is free.
func (tr *trial) expect(want ...string) {
	tr.t.Helper()
	tr.await(want...)
	tr.flush()
	got := tr.take()
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		tr.t.Fatalf("got events %q, want %q", got, want)
	}
}

func (tr *trial) expectFiles(want ...string) {
	tr.t.Helper()
	if got := tr.Files(); !slices.Equal(got, want) {
		tr.t.Fatalf("got files %q, want %q", got, want)
	}
}

// expectWarning checks that there has been exactly one, and that it says this.
func (tr *trial) expectWarning(text string) {
	tr.t.Helper()
	tr.until("a warning comes", func() bool { return len(tr.warnings) > 0 })
	tr.flush()
	tr.mu.Lock()
	defer tr.mu.Unlock()
	if len(tr.warnings) != 1 || !strings.Contains(tr.warnings[0].Message, text) {
		tr.t.Fatalf("got warnings %v, want one with %q", tr.warnings, text)
	}
	tr.warnings = nil
}

// put makes a file appear whole, so that no look can find half of it.
func (tr *trial) put(name, text string) {
	tr.t.Helper()
	outside := tr.t.TempDir()
	write(tr.t, outside, "file", text)
	must(tr.t, os.MkdirAll(filepath.Dir(tr.abs(name)), 0o755))
	must(tr.t, os.Rename(filepath.Join(outside, "file"), tr.abs(name)))
}

// edit appends to a file with a single write.
func (tr *trial) edit(name string) {
	tr.t.Helper()
	f, err := os.OpenFile(tr.abs(name), os.O_WRONLY|os.O_APPEND, 0)
	must(tr.t, err)
	defer f.Close()
	_, err = f.WriteString("more\n")
	must(tr.t, err)
}

func (tr *trial) move(from, to string) {
	tr.t.Helper()
	must(tr.t, os.Rename(tr.abs(from), tr.abs(to)))
}

func (tr *trial) remove(name string) {
	tr.t.Helper()
	must(tr.t, os.RemoveAll(tr.abs(name)))
}
