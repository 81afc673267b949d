package watcher

import (
	"os"
	"runtime"
	"slices"
	"testing"
	"time"
)

// aged waits until files are old enough for their birth to identify them.
func aged(t *testing.T, root string) string {
	for _, name := range onDisk(t, root) {
		info, err := stat(nil, root+"/"+name, false)
		must(t, err)
		eventually(t, "the clock has moved on", func() bool { return !info.stamp().fresh })
	}
	return root
}

func TestRenames(t *testing.T) {
	for _, c := range []struct {
		name string
		act  func(*trial)
		want []string // in order
	}{
		{"in one folder", func(tr *trial) { tr.move("a.md", "c.md") }, []string{"renamed a.md c.md"}},
		{"down", func(tr *trial) { tr.move("a.md", "d/a.md") }, []string{"renamed a.md d/a.md"}},
		{"up", func(tr *trial) { tr.move("d/e.md", "0.md") }, []string{"renamed d/e.md 0.md"}},
		{"over another", func(tr *trial) { tr.move("a.md", "b.md") }, []string{"renamed a.md b.md"}},
		{"twice", func(tr *trial) { tr.move("a.md", "x.md"); tr.move("x.md", "y.md") }, []string{"renamed a.md y.md"}},
		{"into a new folder", func(tr *trial) {
			must(tr.t, os.MkdirAll(tr.abs("n/m"), 0o755))
			tr.move("a.md", "n/m/a.md")
		}, []string{"renamed a.md n/m/a.md"}},
		{"to a name just vacated", func(tr *trial) { tr.move("b.md", "c.md"); tr.move("a.md", "b.md") },
			[]string{"renamed b.md c.md", "renamed a.md b.md"}},
		{"to an untracked name", func(tr *trial) { tr.move("a.md", "a.txt") }, []string{"removed a.md"}},
		{"from an untracked name", func(tr *trial) { tr.move("t.txt", "t.md") }, []string{"changed t.md"}},
		{"a second link", func(tr *trial) { must(tr.t, os.Link(tr.abs("a.md"), tr.abs("../a"))); tr.remove("a.md") },
			[]string{"removed a.md"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			inBothModes(t, func(t *testing.T, o Options) {
				o.Match = markdown
				tr := watch(t, tree(t, "a.md", "b.md", "d/e.md", "t.txt"), o, patient)
				c.act(tr)
				tr.await(c.want...)
				tr.flush()
				if got := tr.take(); !slices.Equal(got, c.want) {
					t.Fatalf("got %q, want %q", got, c.want)
				}
			})
		})
	}
}

func TestRenameWithAnEdit(t *testing.T) {
	inBothModes(t, func(t *testing.T, o Options) {
		root := aged(t, tree(t, "a.md"))
		if info, _ := stat(nil, root+"/a.md", false); info.birth == 0 {
			t.Skip("this file system keeps no time of birth")
		}
		tr := watch(t, root, o, patient)
		tr.move("a.md", "b.md")
		tr.edit("b.md")
		tr.expect("renamed a.md b.md", "changed b.md")
	})
}

func TestRenameFoundByReconciling(t *testing.T) {
	t.Parallel()
	tr := watch(t, tree(t, "d/a.md"), modes["notified"], neverNotified)
	tr.move("d", "e")
	tr.flush()
	tr.expect("renamed d/a.md e/a.md")
}

func TestMoveInTheMiddleOfAPoll(t *testing.T) {
	for from, to := range map[string]string{"a/f.md": "z/f.md", "z/g.md": "a/g.md"} {
		t.Run(from, func(t *testing.T) {
			t.Parallel()
			root := tree(t, "a/f.md", "m/middle", "z/g.md")
			midScan := make(chan func(), 1)
			tr := watch(t, root, Options{Poll: true, Interval: time.Hour, Match: func(p string) bool {
				if p == "m/middle" && len(midScan) > 0 {
					(<-midScan)()
				}
				return true
			}})
			midScan <- func() { _ = os.Rename(tr.abs(from), tr.abs(to)) }
			must(t, tr.Reconcile(t.Context()))
			tr.expect("renamed " + from + " " + to)
		})
	}
}

func TestInodeReuseIsNoRename(t *testing.T) {
	inBothModes(t, func(t *testing.T, o Options) {
		tr := watch(t, aged(t, tree(t, "a.md")), o, patient)
		old, err := os.Stat(tr.abs("a.md"))
		must(t, err)
		os.SameFile(old, old) // Windows reads the id only now.
		tr.remove("a.md")
		write(t, tr.root, "b.md", "first text of a.md\n")
		must(t, os.Chtimes(tr.abs("b.md"), time.Time{}, old.ModTime()))
		if now, _ := os.Stat(tr.abs("b.md")); !os.SameFile(old, now) {
			t.Log("the inode was not reused this time")
		} else if runtime.GOOS == "windows" {
			t.Skip("Wine has handed out a file's id again, which NTFS does not")
		}
		tr.await("removed a.md", "changed b.md")
	})
}

func TestInodeReuseWhenBirthCannotTell(t *testing.T) {
	t.Parallel()
	soon := time.Now().Add(time.Minute).UnixNano()
	for name, birth := range map[string]int64{"not kept": 0, "the same tick": soon} {
		was := status{id: 1, size: 5, mtime: 10, birth: birth}
		other := was
		other.mtime++
		if !was.stamp().sameFile(was.stamp()) || was.stamp().sameFile(other.stamp()) {
			t.Errorf("%s: only an unchanged file should count as moved", name)
		}
	}
}

func TestFarEndOfAMoveWaitsForTheNearEnd(t *testing.T) {
	t.Parallel()
	in := newInbox()
	in.notify("from", true, rig{quiet: time.Hour, grace: time.Hour})
	in.notify("to", true, rig{grace: time.Hour})
	in.notify("written", false, rig{grace: time.Hour})
	if due, _ := in.takeHints(); len(due) != 1 || due[0].path != "written" {
		t.Fatal(due)
	}
}
