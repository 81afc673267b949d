//go:build linux || darwin

package gitclose

import (
	"sync"
	"testing"

	"docsync/internal/paths"
)

// A file system monitor holds each command up between reading the index and
// locking it, as a large work tree does.
func TestCommandThatReadTheOldIndex(t *testing.T) {
	cases := map[string]func(f *fixture){}
	for name, args := range map[string]string{
		"commit": "commit -m theirs", "alias": "-c alias.ci=commit ci -m theirs", "stash": "stash push staged.txt", "reset": "reset -- staged.txt", "merge": "merge side", "am": "am ../patch",
	} {
		cases[name] = func(f *fixture) {
			f.script("../monitor", "touch ../reading; while test ! -e ../proceed; do sleep 0.01; done; printf 'token\\0/\\0'")
			f.sh("git checkout -qb side && echo side >notes.md && git commit -qam side && git checkout -q main")
			f.sh("echo new >staged.txt && git add staged.txt && git format-patch -1 --stdout side >../patch && touch -t 202001010000 unstaged.txt")
			theirs := f.command("sh", "-c", "exec git -c core.fsmonitor=../monitor "+args)
			proceed := sync.OnceFunc(func() { f.write("../proceed", "") })
			defer proceed()

			r := f.open()
			r.reached = func(step string) {
				switch step {
				case "prepared":
					f.must(theirs.Start())
					f.await(func() bool { return paths.Exists(f.in("../reading").dir) })
				case "outwaiting":
					proceed()
				}
			}
			_, err := r.Commit(f.Context(), change(doc, "new\n"))
			f.must(err)
			proceed()
			_ = theirs.Wait()
			f.expect("git show HEAD:$1 && git show :$1", "new\nnew", doc)
		}
	}
	eachCase(t, cases)
}

func TestCommitInAnEditorDoesNotBlock(t *testing.T) {
	eachGit(t, func(f *fixture) {
		f.seed().script("../editor", `touch ../editing; cat; echo theirs >"$1"`)
		theirs := f.with("GIT_EDITOR=../editor").command("sh", "-c", "echo new >staged.txt && git add staged.txt && exec git commit")
		editing, err := theirs.StdinPipe()
		f.must(err)
		f.must(theirs.Start())
		f.await(func() bool { return paths.Exists(f.in("../editing").dir) })
		f.commit(change(doc, "new\n"))
		f.must(editing.Close())
		if theirs.Wait() == nil {
			f.Fatal("git committed on a parent that is no longer HEAD")
		}
		f.expect("git commit -qF .git/COMMIT_EDITMSG && git log --format=%s && git show HEAD:$1", "theirs\nAnswer\nfirst\nnew", doc)
	})
}
