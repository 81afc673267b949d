package watcher

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"
)

// kernelWatches counts this whole process's, so its callers do not run in parallel.
func kernelWatches() (n int) {
	names, _ := filepath.Glob("/proc/self/fdinfo/*")
	for _, name := range names {
		text, _ := os.ReadFile(name)
		n += strings.Count(string(text), "inotify wd:")
	}
	return n
}

func (tr *trial) expectOneWatchForEachFolder() {
	tr.t.Helper()
	folders := 0
	must(tr.t, filepath.WalkDir(tr.root, func(_ string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			folders++
		}
		return err
	}))
	tr.until(fmt.Sprintf("the kernel holds %d watches", folders), func() bool { return kernelWatches() == folders })
}

func expectNothingLeft(t *testing.T) {
	t.Helper()
	eventually(t, "the watcher's goroutines have ended", func() bool {
		buf := make([]byte, 1<<20)
		stacks := string(buf[:runtime.Stack(buf, true)])
		return !strings.Contains(stacks, "watcher.(*") && !strings.Contains(stacks, "fsnotify.")
	})
	names, _ := filepath.Glob("/proc/self/fd/*")
	for _, name := range names {
		if target, _ := os.Readlink(name); strings.Contains(target, "inotify") || strings.Contains(target, t.Name()) {
			t.Errorf("%s is still open", target)
		}
	}
}

func TestNothingLeaks(t *testing.T) {
	for seed := range uint64(8) {
		tr := churned(t, 100+seed, []string{"reliable", "unreliable"}[seed%2])
		tr.expectOneWatchForEachFolder()
		must(t, tr.Close())
		expectNothingLeft(t)
	}
}

func TestPollingHoldsNoWatch(t *testing.T) {
	root := tree(t, "a/b/c/d.md")
	watch(t, root, Options{Poll: true})
	watch(t, root, Options{MaxWatches: 2}).expectWarning("polling")
	if n := kernelWatches(); n != 0 {
		t.Fatalf("%d watches are held", n)
	}
}

func TestSkippedFoldersHoldNoWatch(t *testing.T) {
	root := tree(t, "build/a/b.md", "nested/.git", "nested/a/b.md", ".git/objects/x")
	write(t, root, ".gitignore", "build\n")
	watch(t, root, Options{})
	if n := kernelWatches(); n != 2 {
		t.Fatalf("%d watches are held, want the root's and one to see nested/.git go", n)
	}
}

func TestQueueOverflow(t *testing.T) {
	text, err := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	must(t, err)
	capacity, err := strconv.Atoi(strings.TrimSpace(string(text)))
	must(t, err)

	var gate sync.Mutex
	gated := func(r *rig) {
		r.relay = func(e fsnotify.Event) []fsnotify.Event {
			gate.Lock()
			defer gate.Unlock()
			return []fsnotify.Event{e}
		}
	}
	tr := watch(t, tree(t, "0", "1", "a/s/f.md", "b/s/g.md", "gone/h.md", "edited.md"), modes["notified"], gated)
	first := tr.Files()
	func() {
		gate.Lock()
		defer gate.Unlock()
		// The kernel merges equal neighbours, and fsnotify has read up to 2,048 ahead.
		for i := range capacity + 5000 {
			tr.edit(fmt.Sprint(i % 2))
		}
		tr.move("a", "t")
		tr.move("b", "a")
		tr.move("t", "b")
		tr.remove("gone")
		tr.edit("edited.md")
		tr.put("new/deep/i.md", "text")
	}()
	tr.await("changed edited.md", "renamed a/s/f.md b/s/f.md")
	tr.expectReplay(first)
	tr.expectHearing()
	tr.expectOneWatchForEachFolder()
	must(t, tr.Close())
	expectNothingLeft(t)
}

func TestPipesAreNotTracked(t *testing.T) {
	inBothModes(t, func(t *testing.T, o Options) {
		tr := watch(t, tree(t, "a.md"), o)
		tr.remove("a.md")
		must(t, syscall.Mkfifo(tr.abs("a.md"), 0o644))
		must(t, syscall.Mkfifo(tr.abs(".gitignore"), 0o644))
		tr.expect("removed a.md")
		if digest(tr.abs("a.md"), 1) != 0 {
			t.Fatal("a pipe was read")
		}
	})
}

// asOrdinaryUser runs the calling test again without root, who can read anything.
func asOrdinaryUser(t *testing.T) {
	dir, err := os.MkdirTemp("", "unprivileged")
	must(t, err)
	defer os.RemoveAll(dir)
	const nobody = 65534
	must(t, os.Chown(dir, nobody, nobody))
	binary, err := os.ReadFile(os.Args[0])
	must(t, err)
	syscall.ForkLock.RLock() // a child that inherited the open file would make it "busy"
	err = os.WriteFile(filepath.Join(dir, "test"), binary, 0o755)
	syscall.ForkLock.RUnlock()
	must(t, err)
	cmd := exec.Command("./test", "-test.run=^"+t.Name()+"$")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "TMPDIR="+dir, "GOCOVERDIR="+dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestUnreadableFolder(t *testing.T) {
	if os.Geteuid() == 0 {
		asOrdinaryUser(t)
		return
	}
	inBothModes(t, func(t *testing.T, o Options) {
		root := tree(t, "locked/s/a.md", "b.md")
		must(t, os.Chmod(filepath.Join(root, "locked"), 0))
		o.Interval = 10 * time.Millisecond
		tr := watch(t, root, o)
		tr.expectWarning(`cannot read the folder "locked"`)
		tr.expectFiles("b.md")
		must(t, os.Chmod(tr.abs("locked"), 0o755))
		tr.expect("changed locked/s/a.md")

		must(t, os.Chmod(tr.abs("locked"), 0))
		tr.until("a warning comes", func() bool { return len(tr.warnings) > 0 })
		tr.expect() // out of sight is not removed
		tr.expectFiles("b.md", "locked/s/a.md")
		must(t, os.Chmod(tr.abs("locked"), 0o755))
		tr.expectHearing()
	})
}
