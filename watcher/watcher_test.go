package watcher

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"
)

func TestFirstScanIsSilent(t *testing.T) {
	inBothModes(t, func(t *testing.T, o Options) {
		o.Match = markdown
		tr := watch(t, tree(t, possibleNames("b.md", "a/z.md", "a.md", "a/skip.txt", "a b/ü\n.md")...), o)
		tr.expectFiles(possibleNames("a b/ü\n.md", "a.md", "a/z.md", "b.md")...)
		tr.expect()
	})
}

func TestLifeOfAFile(t *testing.T) {
	inBothModes(t, func(t *testing.T, o Options) {
		o.Match = markdown
		tr := watch(t, tree(t, "d/other.txt"), o)
		tr.put("d/a.md", "one")
		tr.edit("d/other.txt")
		tr.expect("changed d/a.md")
		tr.edit("d/a.md")
		tr.expect("changed d/a.md")
		must(t, os.Truncate(tr.abs("d/a.md"), 0))
		tr.await("changed d/a.md")
		tr.flush()
		tr.take()
		tr.remove("d/a.md")
		tr.expect("removed d/a.md")
		tr.expectFiles()
	})
}

func TestFileKnownOnlyFromAWriteIsReportedDeleted(t *testing.T) {
	t.Parallel()
	onlyWrites := func(r *rig) {
		r.relay = func(e fsnotify.Event) []fsnotify.Event {
			if e.Op != fsnotify.Write {
				return nil
			}
			return []fsnotify.Event{e}
		}
	}
	tr := watch(t, tree(t), modes["notified"], onlyWrites)
	write(t, tr.root, "a.md", "text")
	tr.await("changed a.md") // no scan may run here, or it would be what records the file
	tr.remove("a.md")
	must(t, tr.Reconcile(t.Context()))
	tr.expectFiles()
	tr.expect("changed a.md", "removed a.md")
}

func TestLateWriteDoesNotBringAFileBack(t *testing.T) {
	t.Parallel()
	tr := watch(t, tree(t, "a.md"), modes["notified"])
	tr.remove("a.md")
	tr.expect("removed a.md")
	tr.hear(fsnotify.Event{Name: tr.abs("a.md"), Op: fsnotify.Write})
	tr.put("b.md", "text")
	tr.expect("changed b.md")
}

func TestSweepFindsWhatWasNeverNotified(t *testing.T) {
	t.Parallel()
	tr := watch(t, tree(t, "d/a.md", "d/b.md"), Options{Interval: 5 * time.Millisecond}, neverNotified)
	tr.edit("d/a.md")
	tr.remove("d/b.md")
	tr.put("e/f/c.md", "text")
	tr.expect("changed d/a.md", "removed d/b.md", "changed e/f/c.md")
}

func TestWriteThatKeepsSizeAndMtime(t *testing.T) {
	inBothModes(t, func(t *testing.T, o Options) {
		tr := watch(t, aged(t, tree(t, "a.md")), o, patient)
		info, err := os.Stat(tr.abs("a.md"))
		must(t, err)
		f, err := os.OpenFile(tr.abs("a.md"), os.O_WRONLY, 0)
		must(t, err)
		defer f.Close()
		_, err = f.WriteString("other")
		must(t, err)
		must(t, os.Chtimes(tr.abs("a.md"), time.Time{}, info.ModTime()))
		tr.await("changed a.md")
	})
}

// Kernels that give each write a time of its own cannot show this on disk.
func TestTwoWritesWithinOneTickOfTheClock(t *testing.T) {
	if openingBlocksSaves {
		t.Skip("no file is read here; the watcher waits for the next tick instead")
	}
	t.Parallel()
	w := &Watcher{root: tree(t), in: newInbox(), pending: map[string]*change{}}
	f := &folder{path: "."}
	frozen := status{id: 1, size: 3, ctime: time.Now().Add(time.Second).Round(time.Second).UnixNano()}
	write(t, w.root, "a.md", "one")
	w.record(f, "a.md", frozen)
	w.ready = true
	if w.record(f, "a.md", frozen); len(w.pending) != 0 {
		t.Fatal("a second look alone counts as a change")
	}
	write(t, w.root, "a.md", "two")
	if w.record(f, "a.md", frozen); len(w.pending) != 1 {
		t.Fatal("the second write went unnoticed")
	}
}

func TestFileThatIsNeverQuietIsReported(t *testing.T) {
	t.Parallel()
	tr := watch(t, tree(t, "a.md"), modes["notified"], func(r *rig) { r.quiet, r.grace = time.Second, 50*time.Millisecond })
	tr.until("it is reported", func() bool {
		tr.edit("a.md")
		return len(tr.log) > 0
	})
}

func TestShallow(t *testing.T) {
	inBothModes(t, func(t *testing.T, o Options) {
		o.Shallow = true
		tr := watch(t, tree(t, "a.md", "d/b.md"), o)
		tr.expectFiles("a.md")
		tr.edit("d/b.md")
		tr.put("e/c.md", "text")
		tr.edit("a.md")
		tr.expect("changed a.md")
	})
}

func TestKeep(t *testing.T) {
	for _, name := range []string{"hidden.md", "build/deep/a.md", "nested/a.md", ".git/NOTES.md", "a.txt", "build/not/yet/a.md"} {
		t.Run(name, func(t *testing.T) {
			inBothModes(t, func(t *testing.T, o Options) {
				root := tree(t, "build/deep/other.md", "nested/.git", "nested/other.md")
				write(t, root, ".gitignore", "hidden.md\nbuild/\n")
				o.Match = markdown
				tr := watch(t, root, o)
				tr.Keep("./" + name)
				tr.put(name, "text")
				tr.expect("changed " + name)
				tr.expectFiles(name)
				tr.edit(name)
				tr.edit("build/deep/other.md")
				tr.expect("changed " + name)
				tr.remove(strings.Split(name, "/")[0])
				tr.expect("removed " + name)
				tr.put(name, "again")
				tr.expect("changed " + name)
			})
		})
	}
}

func TestKeepBelowAShallowRoot(t *testing.T) {
	inBothModes(t, func(t *testing.T, o Options) {
		o.Shallow = true
		tr := watch(t, tree(t, "d/a.md", "d/b.md"), o)
		tr.Keep("d/a.md")
		tr.expect("changed d/a.md")
		tr.Keep("d/a.md")
		tr.expect()
	})
}

func TestKeepOutsideTheRoot(t *testing.T) {
	t.Parallel()
	tr := watch(t, tree(t, "../outside.md"), modes["notified"])
	for _, name := range []string{"../outside.md", "a/../../outside.md", tr.abs("../outside.md"), "", "."} {
		tr.Keep(name)
		tr.expectWarning("relative to that folder")
	}
	tr.expectFiles()
}

func TestNothingWaitsForTheFirstScan(t *testing.T) {
	t.Parallel()
	entered, release := make(chan struct{}), make(chan struct{})
	enter := sync.OnceFunc(func() { close(entered) })
	w, err := New(tree(t, "a.md", "kept.txt"), Options{Match: func(p string) bool {
		enter()
		<-release
		return markdown(p)
	}})
	must(t, err)
	defer w.Close()
	<-entered
	w.Keep("kept.txt")
	w.Files()
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	err = w.Reconcile(ctx)
	close(release)
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Fatal(err)
	}
	if e := <-w.Events(); e.Kind != Ready || !slices.Equal(w.Files(), []string{"a.md", "kept.txt"}) {
		t.Fatal(e, w.Files())
	}
}

func TestBadArguments(t *testing.T) {
	t.Parallel()
	root := tree(t, "a.md")
	for _, c := range []struct {
		root string
		o    Options
		want string
	}{
		{filepath.Join(root, "missing"), Options{}, "name a folder that exists"},
		{"", Options{}, "name a folder that exists"},
		{filepath.Join(root, "a.md"), Options{}, "not a folder"},
		{root, Options{Interval: -1}, "use 0 for the default"},
		{root, Options{MaxWatches: -1}, "use 0 for the default"},
	} {
		if _, err := New(c.root, c.o); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("New(%q, %+v): got %v, want %q", c.root, c.o, err, c.want)
		}
	}
}

func TestClose(t *testing.T) {
	t.Parallel()
	w, err := New(tree(t, "a.md"), Options{})
	must(t, err)
	must(t, w.Close())
	must(t, w.Close())
	if e, open := <-w.Events(); open {
		t.Fatal(e)
	}
	w.Keep("a.md")
	if err := w.Reconcile(t.Context()); !errors.Is(err, fs.ErrClosed) {
		t.Fatal(err)
	}
}

func TestSlowReader(t *testing.T) {
	inBothModes(t, func(t *testing.T, o Options) {
		tr := watch(t, tree(t, "old.md", "gone.md"), o)
		before := tr.Files()
		tr.reading.Lock()
		resume := sync.OnceFunc(tr.reading.Unlock)
		defer resume()
		const perRound = 2 * maxBacklog
		for round := range 6 {
			tr.remove("d")
			for i := range perRound {
				write(t, tr.root, fmt.Sprintf("d/%d-%d.md", round, i), "text")
			}
			must(t, tr.Reconcile(t.Context()))
		}
		tr.move("old.md", "new.md")
		tr.remove("gone.md")
		must(t, tr.Reconcile(t.Context()))
		tr.expectFiles(onDisk(t, tr.root)...)
		resume()
		tr.await("renamed old.md new.md", "removed gone.md")
		tr.flush()
		if n := len(tr.log); n > 4*perRound {
			t.Fatalf("%d events were stored for %d files", n, perRound)
		}
		tr.expectReplay(before)
	})
}

func TestPollsWhenWatchesRunOut(t *testing.T) {
	var added atomic.Int32
	exhausted := func(r *rig) {
		r.add = func(fs *fsnotify.Watcher, name string) error {
			if added.Add(1) > 3 {
				return syscall.ENOSPC
			}
			return fs.Add(name)
		}
	}
	for _, c := range []struct {
		name, remedy string
		budget       int
		fault        func(*rig)
	}{
		{"system limit, as in vscode 201923", raiseWatches, 0, exhausted},
		{"budget, in the first scan", "raise the MaxWatches option", 1, func(*rig) {}},
		{"budget, later", "raise the MaxWatches option", 3, func(*rig) {}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			tr := watch(t, tree(t, "a/a.md"), Options{MaxWatches: c.budget, Interval: 10 * time.Millisecond}, c.fault)
			tr.put("b/c/d/e/b.md", "text")
			tr.expect("changed b/c/d/e/b.md")
			tr.edit("a/a.md")
			tr.edit("b/c/d/e/b.md")
			tr.expect("changed a/a.md", "changed b/c/d/e/b.md")
			tr.expectWarning(c.remedy)
		})
	}
}

func TestTooManyHintsBecomeOneScan(t *testing.T) {
	t.Parallel()
	in := newInbox()
	for i := range 3 * maxHints {
		in.notify(fmt.Sprint(i), false, defaultRig())
	}
	if len(in.hints) > maxHints || !in.takeRequests().restart {
		t.Fatalf("%d hints are held", len(in.hints))
	}
}
