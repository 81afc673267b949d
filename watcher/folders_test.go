package watcher

import (
	"path/filepath"
	"testing"
	"time"
)

// Each case ends by editing every file, to show that no folder has gone deaf
// and that none reports under an old name.
func TestFolders(t *testing.T) {
	for _, c := range []struct {
		name  string
		files []string
		act   func(*trial)
		want  []string
	}{
		{"mkdir -p, as in parcel watcher 97", nil,
			func(tr *trial) { tr.put("a/b/c/d/e/f.md", "text") },
			[]string{"changed a/b/c/d/e/f.md"}},
		{"parent renamed, as in fsnotify 694", []string{"a/b/c/f.md", "a/g.md"},
			func(tr *trial) { tr.move("a", "z") },
			[]string{"renamed a/b/c/f.md z/b/c/f.md", "renamed a/g.md z/g.md"}},
		{"renamed to a name that is scanned first", []string{"z/b/f.md"},
			func(tr *trial) { tr.move("z", "a") },
			[]string{"renamed z/b/f.md a/b/f.md"}},
		{"recreated, as in chokidar 1042", []string{"a/b/f.md"},
			func(tr *trial) { tr.remove("a"); tr.put("a/b/g.md", "text") },
			[]string{"removed a/b/f.md", "changed a/b/g.md"}},
		{"deleted with its files, as in syncthing 4925", []string{"a/f.md", "a/b/g.md", "ab/h.md"},
			func(tr *trial) { tr.remove("a") },
			[]string{"removed a/f.md", "removed a/b/g.md"}},
		{"moved out", []string{"a/f.md", "a/b/g.md"},
			func(tr *trial) { tr.move("a", "../a"); tr.edit("../a/b/g.md") },
			[]string{"removed a/f.md", "removed a/b/g.md"}},
		{"moved in", []string{"../a/b/g.md"},
			func(tr *trial) { tr.move("../a", "a") },
			[]string{"changed a/b/g.md"}},
		{"file becomes a folder, as in watchman 67", []string{"a"},
			func(tr *trial) { tr.remove("a"); tr.put("a/f.md", "text") },
			[]string{"removed a", "changed a/f.md"}},
		{"folder becomes a file", []string{"a/f.md"},
			func(tr *trial) { tr.remove("a"); tr.put("a", "text") },
			[]string{"removed a/f.md", "changed a"}},
		{"two swap", []string{"a/s/f.md", "b/s/g.md"},
			func(tr *trial) { tr.move("a", "t"); tr.move("b", "a"); tr.move("t", "b") },
			[]string{"renamed a/s/f.md b/s/f.md", "renamed b/s/g.md a/s/g.md"}},
		{"renamed, then removed", []string{"a/b/f.md", "g.md"},
			func(tr *trial) { tr.move("a", "z"); tr.remove("z") },
			[]string{"removed a/b/f.md"}},
		{"away and back", []string{"a/b/f.md", "a/g.md"},
			func(tr *trial) { tr.move("a", "../a"); tr.move("../a", "a") },
			nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			inBothModes(t, func(t *testing.T, o Options) {
				tr := watch(t, tree(t, c.files...), o, patient)
				c.act(tr)
				tr.await(c.want...)
				tr.expectHearing()
			})
			t.Run("alone", func(t *testing.T) {
				t.Parallel()
				tr := watch(t, tree(t, c.files...), modes["notified"], patient)
				c.act(tr)
				tr.expect(c.want...)
			})
		})
	}
}

// expectHearing edits every file twice and waits for each report, without
// reconciling. A scan that was still to come could account for the first.
func (tr *trial) expectHearing() {
	tr.t.Helper()
	for range 2 {
		tr.take()
		var want []string
		for _, name := range onDisk(tr.t, tr.root) {
			tr.edit(name)
			want = append(want, "changed "+name)
		}
		tr.await(want...)
	}
}

func TestReconcileRestoresWatches(t *testing.T) {
	for name, act := range map[string]func(*trial){
		"away and back": func(tr *trial) { tr.move("a", "t"); tr.move("t", "a") },
		"recreated":     func(tr *trial) { tr.remove("a"); tr.put("a/s/f.md", "text") },
		"swapped":       func(tr *trial) { tr.move("a", "t"); tr.move("b", "a"); tr.move("t", "b") },
		"moved forward": func(tr *trial) { tr.move("b/s", "a/t") },
		"parent moved":  func(tr *trial) { tr.move("b/s", "a/t"); tr.put("b/s/new.md", "text") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var loss loss
			tr := watch(t, tree(t, "a/f.md", "a/s/f.md", "b/s/deep/g.md"), modes["notified"], loss.install)
			loss.during(tr, func() { act(tr) })
			tr.flush()
			tr.expectHearing()
		})
	}
}

func TestRootGoesAndComesBack(t *testing.T) {
	for name, c := range map[string]struct{ leave, comeBack func(*trial) }{
		"deleted": {
			func(tr *trial) { tr.remove(".") },
			func(tr *trial) { tr.put("d/a.md", "text") }},
		"renamed": {
			func(tr *trial) { tr.move(".", "../away") },
			func(tr *trial) { tr.move("../away", ".") }},
		"parent renamed, which sends nothing": {
			func(tr *trial) { tr.move("..", "../../away") },
			func(tr *trial) { tr.move("../../away", "..") }},
	} {
		t.Run(name, func(t *testing.T) {
			inBothModes(t, func(t *testing.T, o Options) {
				o.Interval = 10 * time.Millisecond
				tr := watch(t, filepath.Join(tree(t, "top/d/a.md"), "top"), o)
				c.leave(tr)
				tr.expect("removed d/a.md")
				tr.expectWarning("is gone")
				c.comeBack(tr)
				tr.expect("changed d/a.md")
				tr.expectHearing()
			})
		})
	}
}

func (tr *trial) link(target, name string) {
	tr.t.Helper()
	symlink(tr.t, target, tr.abs(name))
}

func TestSymlinksToFoldersAreNotFollowed(t *testing.T) {
	inBothModes(t, func(t *testing.T, o Options) {
		tr := watch(t, tree(t, "d/a.md"), o)
		tr.link("d", "one") // two links to one folder, as in fsnotify 652
		tr.link("d", "two")
		tr.link("..", "d/up")
		tr.link("self", "self")
		tr.link("someone@host.123", "d/.#a.md") // the lock that Emacs takes
		tr.expect()
		tr.remove("one")
		tr.expect()
		tr.edit("d/a.md")
		tr.expect("changed d/a.md")
	})
}

func TestSymlinkToAFile(t *testing.T) {
	inBothModes(t, func(t *testing.T, o Options) {
		o.Interval = 10 * time.Millisecond
		tr := watch(t, tree(t, "../target.md"), o)
		tr.link("../target.md", "a.md")
		tr.expect("changed a.md")
		tr.edit("../target.md")
		tr.expect("changed a.md")
		tr.remove("../target.md")
		tr.expect("removed a.md")
		tr.put("../target.md", "again")
		tr.expect("changed a.md")
	})
}

func TestKeepThroughASymlink(t *testing.T) {
	inBothModes(t, func(t *testing.T, o Options) {
		o.Interval = 10 * time.Millisecond
		tr := watch(t, tree(t, "d/a.md", "d/b.md"), o)
		tr.link("d", "alias")
		tr.Keep("alias/a.md")
		tr.expect("changed alias/a.md")
		tr.edit("d/a.md")
		tr.expect("changed alias/a.md", "changed d/a.md")
		tr.remove("alias")
		tr.expect("removed alias/a.md")
		tr.expectHearing()
	})
}

func TestRootIsASymlink(t *testing.T) {
	t.Parallel()
	alias := filepath.Join(t.TempDir(), "alias")
	symlink(t, tree(t, "d/a.md"), alias)
	watch(t, alias, modes["notified"]).expectHearing()
}
