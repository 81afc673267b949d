package watcher

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// A save is done in steps. It calls seen between them, so that the watcher is
// sure to meet each state on the way.
var saves = map[string]func(tr *trial, seen func()){
	"old file moved aside, as by Vim and Helix": func(tr *trial, seen func()) {
		tr.move("a.md", "a.md~")
		seen()
		write(tr.t, tr.root, "a.md", "")
		seen()
		tr.edit("a.md")
		seen()
		must(tr.t, os.Chmod(tr.abs("a.md"), 0o644))
		tr.remove("a.md~")
	},
	"backup left behind, as by Emacs": func(tr *trial, seen func()) {
		tr.move("a.md", "a.md~")
		seen()
		tr.put("a.md", "new")
	},
	"two renames, as by JetBrains": func(tr *trial, seen func()) {
		tr.put("a.md___jb_tmp___", "new")
		seen()
		tr.move("a.md", "a.md___jb_old___")
		seen()
		tr.move("a.md___jb_tmp___", "a.md")
		seen()
		tr.remove("a.md___jb_old___")
	},
	"deleted first, as by git": func(tr *trial, seen func()) {
		tr.remove("a.md")
		seen()
		tr.put("a.md", "new")
	},
	"emptied first, as by VS Code": func(tr *trial, seen func()) {
		must(tr.t, os.Truncate(tr.abs("a.md"), 0))
		seen()
		tr.edit("a.md")
	},
	"temporary file of the same type": func(tr *trial, seen func()) {
		tr.put("tmp123.md", "new")
		seen()
		tr.move("tmp123.md", "a.md")
	},
	"temporary file older than the watcher": func(tr *trial, _ func()) { tr.move("early.tmp", "a.md") },
	"exchanged, as by docsync": func(tr *trial, seen func()) {
		const temp = ".a.md.docsync-1f2e.tmp"
		tr.put(temp, "new")
		seen()
		must(tr.t, unix.Renameat2(unix.AT_FDCWD, tr.abs(temp), unix.AT_FDCWD, tr.abs("a.md"), unix.RENAME_EXCHANGE))
		seen()
		tr.remove(temp)
	},
}

// looked waits until the watcher has acted on all that happened so far.
func (tr *trial) looked() {
	tr.t.Helper()
	tr.forget("changed beat.md")
	tr.edit("beat.md")
	tr.await("changed beat.md")
}

func (tr *trial) forget(line string) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.log = slices.DeleteFunc(tr.log, func(e Event) bool { return e.line() == line })
}

// expectOneSave allows events for temporary files, but no rename.
func (tr *trial) expectOneSave() {
	tr.t.Helper()
	tr.await("changed a.md")
	tr.flush()
	all := tr.take()
	got := slices.DeleteFunc(slices.Clone(all), func(line string) bool {
		return !strings.HasSuffix(line, " a.md") && !strings.HasPrefix(line, "renamed")
	})
	if !slices.Equal(got, []string{"changed a.md"}) {
		tr.t.Fatalf("got events %q, want one change of a.md", all)
	}
}

func TestSaveIsOneChange(t *testing.T) {
	t.Parallel()
	for name, save := range saves {
		for filter, match := range map[string]func(string) bool{"markdown": markdown, "all": nil} {
			t.Run(name+"/"+filter, func(t *testing.T) {
				t.Parallel()
				o := Options{Interval: time.Hour, Match: match}
				tr := watch(t, tree(t, "a.md", "beat.md", "early.tmp"), o, func(r *rig) { r.grace = time.Second })
				save(tr, func() {
					if tr.looked(); !slices.Contains(tr.Files(), "a.md") {
						t.Error("the file is not listed in the middle of its save")
					}
				})
				tr.expectOneSave()
			})
		}
		t.Run(name+"/polled", func(t *testing.T) {
			t.Parallel()
			scans := make(chan struct{})
			o := Options{Poll: true, Interval: time.Millisecond, Match: func(p string) bool {
				if p == "beat.md" {
					select {
					case scans <- struct{}{}:
					default:
					}
				}
				return true
			}}
			tr := watch(t, tree(t, "a.md", "beat.md", "early.tmp"), o, func(r *rig) { r.grace = time.Second })
			save(tr, func() { <-scans; <-scans; <-scans })
			tr.expectOneSave()
		})
	}
}

func TestLargeFileWrittenInPiecesIsOneChange(t *testing.T) {
	t.Parallel()
	tr := watch(t, tree(t, "a.md", "beat.md"), modes["notified"], func(r *rig) { r.grace = time.Second })
	must(t, os.Truncate(tr.abs("a.md"), maxDigest+1))
	tr.looked()
	tr.edit("a.md")
	tr.expectOneSave()
}

// A program is a real one that changes a.md each time it runs.
type program struct {
	name, source string
	args         func(round int) []string
}

func programs() map[string]program {
	editor := func(name, source, settings string, flags ...string) program {
		return program{name, source, func(int) []string {
			return slices.Concat(flags, []string{"--clean", "-i", "NONE", "-c", "set " + settings, "-c", "normal omore", "-c", "wq", "a.md"})
		}}
	}
	inTurn := func(args ...[]string) program {
		return program{"git", "git", func(round int) []string {
			return slices.Concat([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args[round%2])
		}}
	}
	all := map[string]program{
		"sed -i":       {"sed", "sed", func(int) []string { return []string{"-i", "$a more", "a.md"} }},
		"git checkout": inTurn([]string{"checkout", "-qf", "other"}, []string{"checkout", "-qf", "main"}),
		"git stash":    inTurn([]string{"stash", "-q"}, []string{"stash", "pop", "-q"}),
	}
	// Both editors skip the backup under /tmp unless backupskip is cleared.
	for _, copying := range []string{"no", "yes"} {
		settings := "backupskip= writebackup backupdir=. directory=. backupcopy=" + copying
		all["vim, backupcopy="+copying] = editor("vim", "Debian's package vim", settings, "-es")
		all["nvim, backupcopy="+copying] = editor("nvim", "conda-forge's package nvim", settings, "--headless")
	}
	return all
}

// editedRepository has two branches that differ in a.md, and an edit to it on top.
func editedRepository(t testing.TB) string {
	root := tree(t, "a.md")
	git(t, root, "init", "-q", "-b", "other")
	git(t, root, "add", ".")
	git(t, root, "commit", "-qm", "First")
	git(t, root, "checkout", "-qb", "main")
	write(t, root, "a.md", "second text\n")
	git(t, root, "commit", "-qam", "Second")
	write(t, root, "a.md", "third text\n")
	return root
}

func TestRealSaves(t *testing.T) {
	t.Parallel()
	for name, p := range programs() {
		t.Run(name, func(t *testing.T) {
			need(t, p.name, p.source)
			inBothModes(t, func(t *testing.T, o Options) {
				tr := watch(t, editedRepository(t), o, patient)
				for round := range 3 {
					command(t, tr.root, p.name, p.args(round)...)
					tr.expectOneSave()
				}
			})
		})
	}
}

// BenchmarkRealSaves counts the events of real saves with the delays that users
// get. The tests lengthen them, so that a busy machine cannot fail them.
func BenchmarkRealSaves(b *testing.B) {
	for name, p := range programs() {
		b.Run(name, func(b *testing.B) {
			need(b, p.name, p.source)
			tr := watch(b, editedRepository(b), Options{Match: markdown})
			changed, other := 0, 0
			for round := 0; b.Loop(); round++ {
				command(b, tr.root, p.name, p.args(round)...)
				tr.await("changed a.md")
				tr.flush()
				for _, line := range tr.take() {
					if line == "changed a.md" {
						changed++
					} else {
						other++
					}
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(changed), "changed")
			b.ReportMetric(float64(other), "other")
		})
	}
}

func TestSavingGitignoreUncoversNothing(t *testing.T) {
	t.Parallel()
	root := tree(t, "beat.md", "build/a.md")
	write(t, root, ".gitignore", "build\n")
	tr := watch(t, root, Options{Interval: time.Hour, Match: markdown}, func(r *rig) { r.grace = time.Hour })
	tr.remove(".gitignore")
	tr.looked()
	tr.expectFiles("beat.md")
}
