//go:build unix

package changes_test

import (
	"fmt"
	"maps"
	"os"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"docsync/internal/fault"
)

// These tests set the hook for faults, so they do not run beside others.

// atStep has something happen at the nth durable step of an action, and returns that step's name, or "" if there are fewer.
func atStep(n int, happen func() error, action func()) (struck string) {
	fault.Hook = func(step string) error {
		if n--; n != 0 {
			return nil
		}
		struck = step
		return happen()
	}
	defer func() { fault.Hook = nil }()
	action()
	return struck
}

// newMixedTurn has a turn with each kind of step behind it.
func newMixedTurn(t *testing.T) (s *shop, before, after picture) {
	s = newShop(t, `mkdir d; seq 9 | tee changed >d/gone; ln -s a link; commit`)
	before = s.picture("..")
	s.take(`sed -i s/5/agent/ changed; rm -r d; mkdir e; echo agent >e/new; ln -sfn b link`)
	return s, before, s.picture("..")
}

func TestAFailedStepIsTakenBack(t *testing.T) {
	s, before, after := newMixedTurn(t)
	for n := 1; ; n++ {
		var err error
		if atStep(n, func() error { return syscall.ENOSPC }, func() { err = s.undo(all) }) == "" {
			return
		}
		if err != nil {
			s.wantPicture("..", after)
			s.Check(s.undo(all))
		}
		s.wantPicture("..", before)
		s.Check(s.redo())
	}
}

func TestASaveDuringAnUndoIsNotLost(t *testing.T) {
	for how, save := range map[string]func(s *shop, name string){
		"in place": func(s *shop, name string) { s.Write(name, "mine\n") },
		"by a rename": func(s *shop, name string) {
			s.Write(name+"~", "mine\n")
			s.Check(os.Rename(s.Path(name+"~"), s.Path(name)))
		},
	} {
		if testing.Short() && how == "by a rename" {
			continue
		}
		s, before, after := newMixedTurn(t)
		for _, name := range []string{"changed", "e/new", "d/gone"} {
			for n := 1; ; n++ {
				var err error
				step := atStep(n, func() error { save(s, name); return nil }, func() { err = s.undo(all) })
				if step == "" {
					s.Check(s.redo())
					break
				}
				if s.Read(name) != "mine\n" {
					t.Fatalf("a save of %s %s at step %d, %s, is lost: %v", name, how, n, step, err)
				}
				want := before
				if err != nil {
					want = after
				}
				s.wantFilesBut(name, want)

				// Put the turn's end back, for the next round.
				s.sh("rm -f " + name)
				if err == nil {
					s.sh("[ " + name + " = e/new ] || seq 9 >" + name)
					s.Check(s.redo())
				}
				s.sh(`rm -rf d e changed; mkdir e; echo agent >e/new; seq 9 | sed s/5/agent/ >changed`)
				s.wantPicture("..", after)
			}
		}
	}
}

// wantFilesBut compares the files and links other than one.
func (s *shop) wantFilesBut(name string, want picture) {
	s.T.Helper()
	got, want := s.picture(".."), maps.Clone(want)
	for _, p := range []picture{got, want} {
		maps.DeleteFunc(p, func(path, what string) bool { return path == "repo/"+name || strings.HasPrefix(what, "d") })
	}
	if !maps.Equal(got, want) {
		s.T.Fatalf("beside %s there is\n%q, not\n%q", name, got, want)
	}
}

func TestALinkThatComesDuringAnUndoIsNotFollowed(t *testing.T) {
	for _, target := range []string{"../outside", "inside"} {
		s := newShop(t, `mkdir d; echo 1 | tee d/changed >d/gone; commit`)
		s.take(`echo 2 | tee d/changed >d/new; rm d/gone`)
		s.sh("cp -a d ../turn; cp -a d " + target)
		untouched := s.picture(target)
		for n := 1; ; n++ {
			var err error
			link := func() error { s.sh("mv d ../moved; ln -s " + target + " d"); return nil }
			if atStep(n, link, func() { err = s.undo(all) }) == "" {
				break
			}
			s.wantPicture(target, untouched)
			s.sh("rm -r d ../moved; cp -a ../turn d")
			if err == nil {
				s.Check(s.redo())
			}
		}
	}
}

func TestAFileThatIsOpenForWritingIsLeftAlone(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can tell")
	}
	s, _, _ := newMixedTurn(t)
	f, err := os.OpenFile(s.Path("changed"), os.O_WRONLY|os.O_APPEND, 0)
	s.Check(err)
	defer f.Close()
	s.wantRefusal("conflict", "open for writing", func() error { return s.undo(all) })
	fmt.Fprintln(f, "mine")
	if !strings.HasSuffix(s.Read("changed"), "mine\n") {
		t.Fatal(s.Read("changed"))
	}
}

func TestAnUnfinishedUndoIsNotTakenBackOnAnotherBranch(t *testing.T) {
	s, before, _ := newMixedTurn(t)
	// The undo's goroutine ends at its first swap, as if the daemon had.
	fault.Hook = func(step string) error {
		if step == "synced" {
			runtime.Goexit()
		}
		return nil
	}
	var undoing sync.WaitGroup
	undoing.Go(func() { t.Error("the undo went on to its end:", s.undo(all)) })
	undoing.Wait()
	fault.Hook = nil

	s.sh("git switch -qc other; git reset -q --hard; git clean -qfd")
	s.Recover(s.Env)
	s.wantPicture("..", before)
}
