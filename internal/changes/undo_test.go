//go:build unix

package changes_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"docsync/internal/changes"
	"docsync/internal/edit"
	"docsync/internal/testing/rig"
	"docsync/internal/turn"
	"docsync/ipc"
)

// kinds are work trees, and what a turn does to them. In those that are plain, git converts nothing and records every mode.
var kinds = map[string]struct {
	before, turn string
	isPlain      bool
}{
	"text": {isPlain: true,
		before: `seq 30 >a; seq 5 >gone; printf 'no end' >open; : >empty; : >emptygone; seq 3 >emptied; commit`,
		turn:   `sed -i 's/^2$/two/; s/^25$/-- 25/' a; rm gone emptygone; printf ' yet' >>open; echo x >empty; : >emptied; echo new >new; : >newempty`},
	"names": {isPlain: true,
		before: `for n in 'a b' '"q"' 'ü' '-x' ':(top)*' "$(printf 'l\nb')" "$(printf 'bad\377')" 'b\s'; do echo 1 >"./$n"; done; commit`,
		turn:   `for n in ./*; do echo 2 >>"$n"; done; echo 3 >'new one'; : >'new ü'`},
	"binary": {isPlain: true,
		before: `head -c 3000 /dev/urandom >a; head -c 500 /dev/zero >gone; printf 'caf\351\n' >latin; printf '\377\376a\0\n\0' >wide; commit`,
		turn:   `head -c 10 /dev/urandom >>a; rm gone; printf 'th\351\n' >>latin; printf 'b\0' >>wide; printf '\0\0\0\0' >new`},
	"CRLF": {isPlain: true,
		before: `printf 'a\r\nb\r\n' >dos; printf 'a\r\nb\nc\r' >mixed; printf '\357\273\277a\n' >bom; printf 'a\r\n' >unixed; commit`,
		turn:   `printf 'c\r\n' >>dos; sed -i s/b/B/ mixed; echo b >>bom; echo a >unixed`},
	"executable": {isPlain: true,
		before: `for n in on off both gone; do echo 1 >$n; done; chmod +x off gone; commit`,
		turn:   `chmod +x on both; chmod -x off; echo 2 >>both; rm gone; echo 3 >new; chmod +x new`},
	"links": {isPlain: true,
		before: `echo 1 >a; echo 2 >tolink; ln -s a moved; ln -s a gone; ln -s a tofile; commit; ln -s nowhere own`,
		turn:   `ln -sfn ../home moved; rm gone tofile tolink own; echo 3 >tofile; ln -s a tolink; ln -s ../home new`},
	"earlier work": {isPlain: true,
		before: `for n in staged both unstaged deleted uncached reverted; do seq 9 >$n; done; commit
			echo s >>staged; echo s >>both; git add .; echo u >>both; echo u >>unstaged; echo u >>reverted; rm deleted; git rm -q --cached uncached
			echo mine >untracked; echo mine >lost; echo mine >intended; git add -N intended`,
		turn: `for n in staged both unstaged deleted uncached untracked intended; do echo agent >>$n; done; rm lost; seq 9 >reverted`},
	"no commit yet": {isPlain: true, before: `echo 1 >a; echo 2 >b`, turn: `echo 3 >>a; rm b; echo 4 >c`},
	"SHA-256": {isPlain: true,
		before: `rm -rf .git; git init -q --object-format=sha256; printf '\0a' >a; echo 1 >b; commit`, turn: `printf b >>a; echo 2 >>b`},
	"permissions": {
		before: `for n in secret gone opened readonly; do echo 1 >$n; done; chmod 600 secret gone opened; chmod 444 readonly; commit; echo 1 >own; chmod 640 own`,
		turn:   `echo 2 >>secret; rm -f gone own readonly; chmod 666 opened; echo 3 >readonly`},
	"folders": {
		before: `mkdir -p gone/deep empty emptygone tofile tolink closed ../outside; echo 1 >gone/deep/a; echo 2 >tofile/a; echo 3 >tofolder; echo 4 >tolink/a
			echo outside >../outside/a; chmod 700 gone; commit`,
		turn: `rm -r gone emptygone tofile tofolder tolink; mkdir -p new/deep newempty tofolder; echo 4 >new/deep/a; echo 5 >empty/a
			echo 6 >tofile; echo 7 >tofolder/a; ln -s ../outside tolink; chmod 700 closed`},
	"autocrlf": {
		before: `git config core.autocrlf true; printf 'a\nb\n' | tee out >unix; printf 'a\r\nb\r\n' >dos; commit; rm out; git checkout -q out`,
		turn:   `for n in out unix dos; do echo c >>$n; done`},
	"text=auto": {
		before: `echo '* text=auto' >.gitattributes; printf 'a\r\nb\r\n' | tee dos >unixed; commit`,
		turn:   `rm dos; printf 'a\nb\n' >unixed`},
	"filters": {
		before: `git config filter.rot.clean 'tr a-z n-za-m'; git config filter.rot.smudge 'tr n-za-m a-z'
			git config filter.zip.clean 'gzip -n'; git config filter.zip.smudge gunzip
			printf '%s\n' 'rot* filter=rot' 'zip filter=zip' 'id ident' 'wide working-tree-encoding=UTF-16LE' >.gitattributes
			echo secret | tee rot rotgone >zip; echo '$Id$' >id; printf 'a\0\n\0' >wide; commit; rm id; git checkout -q id`,
		turn: `for n in rot zip id; do echo more >>$n; done; printf 'b\0' >>wide; rm rotgone`},
	"unwatched": {
		before: `for n in assumed skipped absent; do echo 1 >$n; done; commit; git update-index --assume-unchanged assumed
			git update-index --skip-worktree skipped absent; echo mine | tee -a assumed >>skipped; rm absent`,
		turn: `echo agent | tee -a assumed skipped >absent`},
	"a split index": {before: `echo 1 >a; commit; git update-index --split-index; echo 2 >b; git add b`, turn: `echo 3 | tee -a a >>b`},
	"a sparse checkout": {
		before: `mkdir in out; echo 1 | tee in/a out/a >out/b; commit; git sparse-checkout set --sparse-index in`,
		turn:   `echo 2 >>in/a; mkdir out; echo 3 >out/a`},
	"a conflict": {
		before: `echo 1 >a; commit; git switch -qc other; echo 2 >a; commit; git switch -q main; echo 3 >a; commit; ! git merge -q other`,
		turn:   `echo 4 >a`},
	"many files": {
		before: `mkdir d; for n in $(seq 1100); do echo $n >d/$n; done; commit`,
		turn:   `sed -i s/$/x/ d/1??; rm d/5; mkdir -p new/deep; echo 1 >new/deep/a`},
}

func TestUndoAndRedoAreExact(t *testing.T) {
	for name, c := range kinds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newShop(t, c.before)
			before, git := s.picture(".."), s.picture(".git")
			s.begin()
			if name == "many files" { // The walk goes on beside the agent, and a look waits for it.
				s.wantListed("")
			}
			s.sh(c.turn)
			s.end()
			after := s.picture("..")

			s.Check(s.undo(changes.Request{All: true, DryRun: true}))
			s.wantPicture("..", after)
			s.Check(s.undo(all))
			s.wantPicture("..", before)
			s.Check(s.redo())
			s.wantPicture("..", after)
			s.Check(s.undo(all))
			s.wantPicture("..", before)
			s.wantPicture(".git", git)
			if !c.isPlain {
				return
			}

			s.Write("../diff", s.show().Diff)
			after["diff"], before["diff"] = s.picture("..")["diff"], s.picture("..")["diff"]
			s.sh("git apply ../diff")
			s.wantPicture("..", after)
			s.sh("git apply -R ../diff")
			if name != "links" && name != "executable" { // Git does not reverse the type or the mode of a file that it brings back.
				s.wantPicture("..", before)
			}
		})
	}
}

func TestWhatTheAgentCommitsIsUndoneOnlyInTheWorkTree(t *testing.T) {
	t.Parallel()
	s := newShop(t, `echo 1 >a; echo 1 >b; commit; echo mine >>b`)
	before := s.picture(".")
	s.take(`git switch -qc topic; echo 2 >>a; echo 3 >c; commit`)
	s.wantListed("changed a by unknown; added c by unknown")
	git := s.picture(".git")
	s.Check(s.undo(all))
	s.wantPicture(".", before)
	s.wantPicture(".git", git)
}

func TestWhatIsLeftOut(t *testing.T) {
	t.Parallel()
	const conversation = `printf -- '---\nagent_doc_session: s\n---\n'`
	s := newShop(t, `printf '.env\nbuild/\n' >.gitignore; echo key >.env; mkdir build; echo 1 >build/a; echo 1 >later; echo 1 >notes.md
		for n in plan gone typed; do `+conversation+` >$n.md; done; echo 1 >plan.archive.md
		git init -q sub; (cd sub; echo 1 >a; commit); git add .gitignore sub ./*.md 2>/dev/null; git commit -qm x; echo 1 >>typed.md; git init -q nested`)
	s.take(`echo later >.gitignore; for n in .env build/a build/b later sub/a nested/a plan.md typed.md plan.archive.md notes.md; do echo 2 >>$n; done
		mkdir sub/d; rm gone.md; ` + conversation + ` >new.md; echo 1 >.plan.md.docsync-1.tmp; touch .gitignore`)
	s.wantListed("changed .gitignore by unknown; changed notes.md by unknown")
	want := s.picture(".")
	want[".gitignore"], want["notes.md"] = "-rw-r--r-- .env\nbuild/\n", "-rw-r--r-- 1\n"
	s.Check(s.undo(all))
	s.wantPicture(".", want)
}

func TestEditorsOwnFilesAreLeftOutUnlessTheyAreTracked(t *testing.T) {
	t.Parallel()
	s := newShop(t, `mkdir d; echo 1 | tee a d/b >tracked~; commit; echo 1 | tee '#a#' '#saved#' .a.swp >a~`)
	s.begin()
	s.agentEdits("a", "1", "2")
	s.sh(`rm '#saved#'; ln -s me@host.1 .#a; chmod 600 a~
		for n in '#a#' .a.swp .swp 'd/#b#' d/b~ d/b.~1~ d/.b.swo d/.b.kate-swp; do echo 2 >>$n; done`)
	s.end()
	s.wantListed("changed a by agent")
	want := s.picture(".")
	want["a"] = "-rw-r--r-- 1\n"
	s.Check(s.undo(changes.Request{}))
	s.wantPicture(".", want)

	s.take(`mkdir e~; for n in '#a' .a.swift a.swf e~/a tracked~; do echo 2 >>$n; done`)
	s.wantListed("added #a by unknown; added .a.swift by unknown; added a.swf by unknown; added e~/a by unknown; changed tracked~ by unknown")
}

func TestAFileWhoseBytesAreNotKnownIsNotUndone(t *testing.T) {
	const large = "head -c 8388609 /dev/zero"
	for name, c := range map[string]struct{ before, turn string }{
		"large and clean":     {large + " >x; commit", "echo >x"},
		"large and untracked": {large + " >x", "echo >>x"},
		"large and new":       {"", large + " >x"},
		"a filter that drops": {`git config filter.f.clean 'grep -v key'; echo 'x filter=f' >.gitattributes; printf 'a\nkey\n' >x; commit`, "echo b >>x"},
		"mixed line ends":     {`echo 'x text' >.gitattributes; printf 'a\r\nb\n' >x; commit`, "echo c >>x"},
		"a filter that is gone": {`git config filter.f.clean 'tr a-z n-za-m'; git config filter.f.smudge 'tr n-za-m a-z'
			echo 'x filter=f' >.gitattributes; echo abc >x; commit`, "rm .gitattributes; echo d >>x"},
		"a pipe": {"echo 1 >x; commit", "rm x; mkfifo x"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newShop(t, "echo 1 >other; "+c.before)
			s.take("echo 2 >other; " + c.turn)
			if shown := s.show(); len(shown.Warnings) != 1 || strings.Contains(shown.Diff, "a/x") {
				t.Fatalf("%+v", shown)
			}
			s.wantRefusal("conflict", `"x" cannot be`, func() error { return s.undo(all) })
			s.Check(s.undo(only("other")))
			s.wantText("other", "1\n")
		})
	}
}

func TestAChangeIsTheAgentsOnlyIfItsEditsExplainIt(t *testing.T) {
	t.Parallel()
	s := newShop(t, `for n in edited shared overwritten gone twice madeexecutable target; do printf 'a\nb\na\n' >$n; done
		printf 'a\r\nb\r\n' >dos; ln -s target link; commit`)
	s.begin()
	s.agentEdits("edited", "b", "B")
	s.agentEdits("edited", "B", "C")
	s.agentEdits("link", "b", "B")
	s.agentEdits("shared", "b", "B")
	s.agentEdits("twice", "a", "A")
	s.agentEdits("madeexecutable", "b", "B")
	s.sh(`echo mine >>shared; printf 'a\r\nB\r\nC\r\n' >dos; echo new | tee new overwritten >shell; rm gone; chmod +x madeexecutable`)
	s.report("dos", replacing("a\nb", "a\nB\nC"))
	s.report("new", edit.Write("new\n"))
	s.report("overwritten", edit.Write("new\n"))
	s.report("gone", edit.Delete{})
	s.end()
	s.wantListed("changed dos by agent; changed edited by agent; removed gone by agent; changed madeexecutable by unknown; added new by agent; " +
		"changed overwritten by unknown; changed shared by unknown; added shell by unknown; changed target by agent; changed twice by unknown")

	s.wantRefusal("unattributed", `"shared"`, func() error { return s.undo(changes.Request{}) })
	if ipc.AsError(s.undo(changes.Request{})).Turn == "" {
		t.Error("the refusal does not name its turn")
	}
	s.Check(s.undo(only("madeexecutable", "overwritten", s.Path("shared"), "./shell", "twice")))
	s.wantText("edited", "a\nC\na\n")
	s.Check(s.undo(changes.Request{}))
	s.wantCleanTree()

	s.Check(s.redo())
	s.wantText("edited", "a\nC\na\n")
	s.wantText("shell", "")
	s.Check(s.redo())
	s.wantText("shell", "new\n")
	s.wantRefusal("no_record", "no undo to redo", s.redo)
}

func (s *shop) wantCleanTree() {
	s.T.Helper()
	if status := s.Git("status", "--porcelain"); status != "" {
		s.T.Fatal(status)
	}
}

func TestLaterEditsStay(t *testing.T) {
	t.Parallel()
	s := newShop(t, `printf '%s\r\n' 1 2 3 4 5 6 7 >a; commit`)
	s.take(`sed -i s/4/agent/ a; mkdir d; echo 1 >d/new`)
	s.sh(`sed -i s/1/one/ a; chmod 700 a; echo mine >d/mine`)
	s.Check(s.undo(all))
	s.sh(`sed -i s/7/seven/ a`)
	s.wantPicture(".", picture{"a": "-rwx------ one\r\n2\r\n3\r\n4\r\n5\r\n6\r\nseven\r\n", "d": "drwxr-xr-x ", "d/mine": "-rw-r--r-- mine\n"})
	s.Check(s.redo())
	s.wantText("a", "one\r\n2\r\n3\r\nagent\r\n5\r\n6\r\nseven\r\n")
}

func TestAnUndoThatCannotBeWholeDoesNothing(t *testing.T) {
	for name, c := range map[string]struct{ later, words string }{
		"the same line":            {"sed -i s/agent/mine/ text", `"text" overlap`},
		"a line in a new file":     {"echo mine >>new", `"new" overlap`},
		"a file made again":        {"echo mine >gone", `"gone" overlap`},
		"a file deleted":           {"rm text", `"text" has since been moved or removed`},
		"a binary file":            {"echo mine >>binary", `"binary" overlap`},
		"a link for a file":        {"mv text ../text; ln -s ../text text", `"text" overlap`},
		"a folder for a file":      {"mkdir gone; echo mine >gone/a", `"gone"`},
		"a link out, for a folder": {"mkdir ../outside; ln -s ../outside d", `"d/gone"`},
		"a link in, for a folder":  {"mkdir inside; ln -s inside d", `"d/gone"`},
		"another branch":           {"git switch -qc other", "branch main"},
		"a conversation":           {`sed -i '1i ---\nagent_doc_session: s\n---' notes.md`, "has become a conversation"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newShop(t, `mkdir d; for n in a text gone d/gone notes.md; do seq 9 >$n; done; printf '\0\n1\n2\n3\n4\n' >binary; commit`)
			s.take(`sed -i s/5/agent/ a text notes.md; sed -i s/1/agent/ binary; rm -r gone d; echo agent >new`)
			s.sh(c.later)
			s.wantRefusal("conflict", c.words, func() error { return s.undo(changes.Request{All: true, DryRun: true}) })
			s.wantRefusal("conflict", c.words, func() error { return s.undo(all) })
			s.sh("git switch -q main")
			s.Check(s.undo(only("a")))
		})
	}
}

func TestNothingIsRemovedThroughALink(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	s.take("mkdir d e; echo agent | tee d/a >e/a")
	s.sh("mv d ../outside; ln -s ../outside d; mv e inside; ln -s inside e")
	before := s.picture("..")
	s.Check(s.undo(all))
	s.wantPicture("..", before)
}

func TestBadPaths(t *testing.T) {
	t.Parallel()
	s := newShop(t, "echo 1 >ab; ln -s repo ../alias")
	s.take("echo 2 >ab")
	s.wantRefusal("bad_request", "empty", func() error { return s.undo(only("")) })
	s.wantRefusal("bad_path", "outside", func() error { return s.undo(only("../ab")) })
	s.wantRefusal("bad_path", `did not change "a"`, func() error { return s.undo(only("ab", "a")) })
	s.Check(s.undo(only(s.Path("../alias/ab"))))
	s.wantText("ab", "1\n")
}

func TestAnotherDocumentsTurnIsNotUndone(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	s.take("echo 1 >a")
	for _, s.turn.Document = range []int64{0, 2} {
		s.wantRefusal("no_record", "nothing is known", func() error { return s.undo(all) })
	}
}

func TestAKeyTakesEffectOnce(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	s.take("echo 1 >a")
	once := changes.Request{All: true, Key: "k"}
	s.Check(s.undo(once))
	s.Check(s.redo())
	s.Check(s.undo(once))
	s.wantText("a", "1\n")
}

func TestNoUndoWhileOthersHaveTheWorkTree(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	s.take("echo 1 >a")
	first := s.turn
	s.begin()
	s.turn = first
	s.wantRefusal("conflict", "agent is at work", func() error { return s.undo(all) })
	s.end()

	s.occupied.Store(turn.Held("Wait.", "git has the work tree"))
	s.wantRefusal("held", "git has", func() error {
		r := s.request(all)
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		r.Patience = ended
		_, err := s.Undo(t.Context(), r)
		return err
	})
}

// A hook manager hides unstaged changes while it runs.
func TestTheLookWaitsForAnotherProgram(t *testing.T) {
	t.Parallel()
	s := newShop(t, "echo 1 >a; echo 1 >b; commit; echo mine >>b")
	s.begin()
	s.agentEdits("a", "1", "2")
	s.occupied.Store(turn.Held("Wait.", "a hook manager has the work tree"))
	s.sh("git diff >../hidden; git checkout -q .")
	s.end()
	s.sh("git apply ../hidden")
	s.occupied.Store(nil)
	if !rig.Eventually(func() bool { return s.Watching(s.turn) == nil }) {
		t.Fatal("the watch goes on")
	}
	s.wantListed("changed a by agent")
}

func TestChangesAreKeptForATime(t *testing.T) {
	t.Parallel()
	s := newShop(t, "echo untouched-secret >mine")
	s.take("echo changed-secret >a")
	stored := func() string {
		out, _ := s.Command("grep", "-rhoa", "[a-z]*-secret", ".git").Output()
		return string(out)
	}
	if text := stored(); !strings.Contains(text, "changed-secret") || strings.Contains(text, "untouched") {
		t.Fatalf("the store has %q", text)
	}
	s.Check(s.Store.Expire(time.Now().Add(-time.Hour)))
	s.wantListed("added a by unknown")
	s.Check(s.Store.Expire(time.Now().Add(time.Hour)))
	s.wantRefusal("no_record", "30 days", func() error { return s.undo(all) })
	if _, err := s.Store.ChangedFile(1, s.turn.ID, fmt.Sprintf("%x", sha256.Sum256([]byte("changed-secret\n")))); err == nil {
		t.Fatal("the bytes are still kept")
	}
	if left, _ := os.ReadDir(s.Path(".git/docsync/changes")); len(left) > 0 {
		t.Fatal(left)
	}
}

func TestEditorsGetLinesAndTexts(t *testing.T) {
	t.Parallel()
	s := newShop(t, `seq 9 >a; printf '\0' >b; commit`)
	s.take(`sed -i 's/2/two/; /9/d' a; echo >>b`)
	shown := s.show().Changes
	if a := shown[0]; fmt.Sprint(a.Lines) != "[2 8]" || *a.After != s.Read("a") || *a.Before != s.Git("show", "HEAD:a") || a.File != s.Path("a") {
		t.Errorf("%+v", a)
	}
	if b := shown[1]; !b.Binary || b.After != nil {
		t.Errorf("%+v", b)
	}
}

func TestAFileThatIsMadePrivateDuringATurnStaysSo(t *testing.T) {
	t.Parallel()
	s := newShop(t, `echo a >keys; commit`)
	s.begin()
	s.agentEdits("keys", "a", "b")
	s.sh("chmod 600 keys")
	s.end()
	s.wantRefusal("unattributed", `"keys"`, func() error { return s.undo(changes.Request{}) })
}

func TestAnUndoNamesWhatGitNoLongerIgnores(t *testing.T) {
	t.Parallel()
	s := newShop(t, `echo kept >.gitignore; commit; echo 1 | tee kept >untracked`)
	s.take(`printf '.env\nkeys/\n' >>.gitignore; mkdir keys; echo KEY= | tee .env >keys/a`)
	undone, err := s.Undo(t.Context(), s.request(all))
	s.Check(err)
	s.WantCount(fmt.Sprint(undone.Warnings), `git no longer ignores ".env", "keys/a", so`, 1)
	redone, err := s.Redo(t.Context(), s.request(changes.Request{}))
	if err != nil || len(redone.Warnings) > 0 {
		t.Fatal(redone, err)
	}
}

func TestAnUndoOfFoldersAloneSaysSo(t *testing.T) {
	t.Parallel()
	s := newShop(t, "")
	s.take("mkdir new")
	for _, want := range []string{"undid the changes to folders", "no file has a change to undo"} {
		undone, err := s.Undo(t.Context(), s.request(all))
		s.Check(err)
		s.WantCount(undone.Message, want, 1)
	}
}
