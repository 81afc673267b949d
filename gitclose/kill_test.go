//go:build unix

package gitclose

import (
	"bufio"
	"context"
	"errors"
	"os"
	"syscall"
	"testing"

	"docsync/internal/paths"
)

// stopAt runs the role in a process of its own until it has reached the step.
// kill sends SIGKILL to that process's whole group.
func (f *fixture) stopAt(role, step string) (kill func()) {
	cmd := f.with("GITCLOSE_TEST_ROLE="+role, "GITCLOSE_TEST_STOP="+step).command(f.testBinary())
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Stderr = os.Stderr
	_, err := cmd.StdinPipe()
	f.must(err)
	out, err := cmd.StdoutPipe()
	f.must(err)
	f.must(cmd.Start())
	if line, _ := bufio.NewReader(out).ReadString('\n'); line != "stopped\n" {
		f.Fatalf("the step %q was never reached: %v", step, cmd.Wait())
	}
	return func() {
		f.must(syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL))
		_ = cmd.Wait()
	}
}

func TestKilledCommit(t *testing.T) {
	eachFormat(t, func(f *fixture) {
		f.sh("git tag start")
		for _, step := range []string{"recovered", "checked", "built", "locked", "compared", "stored", "prepared", "installed", "committed"} {
			f.sh("git reset -q --hard start && echo new >$1 && echo new >staged.txt && git add staged.txt", doc)
			r := f.open()
			f.stopAt("commit", step)()

			f.sh("git fsck --strict --no-dangling")
			want := map[string]string{"installed": "old\nnew", "committed": "new\nnew"}[step]
			if want == "" {
				want = "old\nold"
			}
			f.expect("git show HEAD:$1; git show :$1", want, doc)

			_, err := r.Commit(f.Context(), change(doc, "new\n"))
			f.must(err)
			f.expect("git log --format=%s; git status --porcelain", "Answer\nfirst\nM  staged.txt")
			f.sound()
		}
	})
}

func TestKilledStage(t *testing.T) {
	eachGit(t, func(f *fixture) {
		f.seed()
		for _, step := range []string{"locked", "stored", "prepared"} {
			f.stopAt("stage", step)()
			f.sh("test -e .git/index.lock")
			f.open()
			f.expect("git status --porcelain", "")
			f.sound()
		}
	})
}

func TestLockOfALiveProcessStays(t *testing.T) {
	eachGit(t, func(f *fixture) {
		defer f.seed().stopAt("commit", "prepared")()
		f.refuses(change("notes.md", "new\n"), Locked)
		f.sh("test -e .git/index.lock")
	})
}

func TestCancelEndsAHangingSigner(t *testing.T) {
	eachGit(t, func(f *fixture) {
		f.seed().script("../signer", `trap 'touch ../ended; exit 1' TERM; sleep 60 & touch ../signing; wait`)
		f.sh("git config commit.gpgSign true && git config gpg.program $PWD/../signer")
		r := f.open()
		ctx, cancel := context.WithCancel(f.Context())
		defer cancel()
		outcome := make(chan error, 1)
		go func() {
			_, err := r.Commit(ctx, change(doc, "new\n"))
			outcome <- err
		}()
		f.await(func() bool { return paths.Exists(f.in("../signing").dir) })
		cancel()
		if err := <-outcome; !errors.Is(err, context.Canceled) {
			f.Errorf("got %v", err)
		}
		f.await(func() bool { return paths.Exists(f.in("../ended").dir) })
		f.expect("git log --format=%s", "first")
		f.sound()
	})
}
