package gitclose

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// TestRacingAUser commits a rising number in one file while a loop of `git add`
// and `git commit` does so in another.
func TestRacingAUser(t *testing.T) {
	closeouts := 1000
	if testing.Short() {
		closeouts = 50
	}
	if os.Getenv("DOCSYNC_TEST_GIT") != "" {
		closeouts /= 2
	}
	eachGit(t, func(f *fixture) {
		r := f.seed().open()
		var theirs []string
		ctx, stop := context.WithCancel(f.Context())

		// Shut out by a lock, the user tries again at a random step of ours. Spinning
		// would spend the processor on attempts that all fail at the same point.
		retry, random := make(chan struct{}), rand.New(rand.NewPCG(1, 2))
		r.reached = func(step string) {
			if !strings.HasSuffix(step, "waiting") && random.IntN(8) == 0 {
				select {
				case retry <- struct{}{}:
				default:
				}
			}
		}
		var user sync.WaitGroup
		user.Go(func() {
			for i := 0; ctx.Err() == nil; i++ {
				if _, err := f.try("echo $1 >staged.txt; git add staged.txt || true; git commit -qm theirs-$1", strconv.Itoa(i)); err == nil {
					theirs = append(theirs, strconv.Itoa(i))
					continue
				}
				select {
				case <-retry:
				case <-ctx.Done():
				}
			}
		})
		defer user.Wait()
		defer stop()

		var ours []string
		for i := range closeouts {
			content := fmt.Sprintln(i)
			f.write(doc, content)
			result, err := r.Commit(f.Context(), change(doc, content))
			f.must(err)
			ours = append(ours, result.Commit)
		}
		stop()
		user.Wait()

		f.Logf("%d closeouts among %d commits", len(ours), len(theirs))
		if len(theirs) == 0 {
			f.Fatal("the user never got to commit")
		}
		// Each file was changed by all of its own side's commits, and by no other.
		f.expect("git rev-list --reverse HEAD -- $1 | sed 1d", strings.Join(ours, "\n"), doc)
		f.expect("git log --reverse --format=%s -- staged.txt | sed -e 1d -e s/theirs-//", strings.Join(theirs, "\n"))
		f.expect("git status --porcelain -- $1", "", doc)
		f.sound()
	})
}

func TestManyDocumentsAtOnce(t *testing.T) {
	t.Parallel()
	f := newFixture(t, os.Getenv("PATH")).seed()
	var group sync.WaitGroup
	for i := range 200 {
		r := f.open()
		group.Go(func() {
			if _, err := r.Commit(f.Context(), change(fmt.Sprintf("notes/%d.md", i), "new\n")); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	f.expect("git rev-list --count HEAD; git diff --cached --name-only; git ls-files notes | grep -c '[0-9]'", "201\n200")
	f.sound()
}

func TestInterference(t *testing.T) {
	during := func(f *fixture, step, script string, c Commit) error {
		_, err := f.interfering(step, func() { f.sh(script) }).Commit(f.Context(), c)
		return err
	}
	eachCase(t, map[string]func(f *fixture){
		"a commit of another file": func(f *fixture) {
			f.sh("git pack-refs --all")
			f.must(during(f, "built", "echo new >notes.md && git commit -qam theirs && git pack-refs --all", change(doc, "new\n")))
			f.expect("git log --format=%s; git show HEAD:notes.md; git diff --cached", "Answer\ntheirs\nfirst\nnew")
			f.sound()
		},
		"a commit of the same file": func(f *fixture) {
			c, base := change(doc, "new\n"), f.read("HEAD", doc)
			c.Changes[0].Base = &base
			f.refusal(during(f, "built", "echo theirs >notes/doc.md && git commit -qam theirs", c), Stale)
			f.expect("git log --format=%s; git status --porcelain", "theirs\nfirst")
			f.sound()
		},
		"a first commit": func(f *fixture) {
			f.sh("git checkout -q --orphan fresh")
			f.must(during(f, "built", "git commit -qm theirs", change(doc, "new\n")))
			f.expect("git log --format=%s", "Answer\ntheirs")
		},
		"staging": func(f *fixture) {
			f.must(during(f, "built", "echo new >notes.md && git add notes.md", change(doc, "new\n")))
			f.expect("git diff --cached --name-only", "notes.md")
		},
		"a switch of branch": func(f *fixture) {
			f.sh(`printf '[user]\nname = Side\n' >~/side && git config --global includeIf.onbranch:side.path side`)
			f.must(during(f, "built", "git checkout -qb side", change(doc, "new\n")))
			f.expect("git log -1 --format=%an side; git rev-list --count main", "Side\n1")
		},
		"a merge": func(f *fixture) {
			f.sh(diverge)
			f.refusal(during(f, "built", "git merge -s ours --no-commit side", change(doc, "new\n")), InProgress)
			f.expect("git status --porcelain", "")
			f.sound()
		},
		"git is shut out until the ref has moved": func(f *fixture) {
			for _, step := range []string{"locked", "stored", "prepared", "installed", "committed"} {
				f.must(during(f, step, "! git commit --allow-empty -m theirs && ! git add notes.md", change(doc, step)))
			}
		},
		"the index moves first": func(f *fixture) {
			f.must(during(f, "installed", `test "$(git show :notes/doc.md HEAD:notes/doc.md | xargs)" = 'new old'`, change(doc, "new\n")))
		},
		"cancelled": func(f *fixture) {
			for _, step := range []string{"recovered", "checked", "built", "locked", "stored", "prepared", "installed"} {
				ctx, cancel := context.WithCancel(f.Context())
				result, err := f.interfering(step, cancel).Commit(ctx, change(doc, step))
				if made := string(f.read("HEAD", doc).Content) == step; made != (result.Commit != "") || !made && !errors.Is(err, context.Canceled) {
					f.Fatalf("cancelled when %s: %+v, %v", step, result, err)
				}
				f.expect("git diff --cached", "")
				f.sound()
			}
		},
	})
}

func TestOthersLocks(t *testing.T) {
	eachCase(t, map[string]func(f *fixture){
		"index": func(f *fixture) {
			f.sh("touch .git/index.lock")
			f.refusesUntil(doc, Locked, "index.lock", "rm .git/index.lock")
		},
		"branch": func(f *fixture) {
			f.sh("touch .git/refs/heads/main.lock")
			f.refusesUntil(doc, Locked, "delete the .lock file", "rm .git/refs/heads/main.lock")
		},
		"reftable": func(f *fixture) {
			f.sh("rm -rf .git")
			f.seed("--ref-format=reftable").sh("touch .git/reftable/tables.list.lock")
			f.refusesUntil(doc, Locked, "reftable/tables.list.lock", "rm .git/reftable/tables.list.lock")
		},
		"let go of in time": func(f *fixture) {
			f.sh("touch -t 209901010000 .git/index.lock")
			_, err := f.interfering("waiting", func() { f.sh("rm .git/index.lock") }).Commit(f.Context(), change(doc, "new\n"))
			f.must(err)
		},
		"held by a commit whose hook stages": func(f *fixture) {
			f.sh("cp .git/index .git/index.lock && touch -t 209901010000 .git/index.lock")
			hook := f.with("GIT_INDEX_FILE=.git/index.lock", "GITCLOSE_TEST_ROLE=stage")
			_, err := f.interfering("waiting", func() { hook.sh(`"$1" && mv .git/index.lock .git/index`, f.testBinary()) }).Commit(f.Context(), change("notes.md", "new\n"))
			f.must(err)
			f.expect("git diff --cached --name-only", doc)
		},
	})
}
