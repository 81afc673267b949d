package gitclose

import (
	"slices"
	"strings"
	"testing"
)

func TestRead(t *testing.T) {
	eachFormat(t, func(f *fixture) {
		first := f.sh("git rev-parse HEAD")
		f.sh("git tag -am tag v1 && ln -s notes link && echo head >$1 && git add . && git commit -qm second && echo staged >$1 && git add $1 && echo typed >$1", doc)
		head := f.sh("git rev-parse HEAD")
		for _, c := range []struct{ rev, path, commit, content string }{
			{"HEAD", doc, head, "head\n"},
			{Index, doc, "", "staged\n"},
			{first, doc, first, "old\n"},
			{"refs/tags/v1", doc, first, "old\n"},
			{"refs/docsync/absent", doc, "", ""},
			{"HEAD", "absent/doc.md", head, ""},
			{"HEAD", "notes", head, ""},
			{"HEAD", "notes.md/doc.md", head, ""},
			{"HEAD", "link", head, ""},
			{Index, "link", "", ""},
			{Index, "notes", "", ""},
			{Index, "notes/*.md", "", ""},
		} {
			blob := ""
			if c.content != "" {
				blob = f.sh(`printf %s "$1" | git hash-object --stdin`, c.content)
			}
			if v := f.read(c.rev, c.path); v.Commit != c.commit || v.Blob != blob || string(v.Content) != c.content {
				f.Errorf("%+v: got %+v", c, v)
			}
		}
	})
}

func TestLargeDocument(t *testing.T) {
	eachGit(t, func(f *fixture) { f.seed().closeout(doc, strings.Repeat("sixteen bytes..\n", 1<<20)) })
}

func TestDamageIsNotAbsence(t *testing.T) {
	cases := map[string]func(f *fixture){}
	for name, object := range map[string]string{"commit": "HEAD", "tree": "HEAD:notes", "blob": "HEAD:" + doc} {
		cases[name] = func(f *fixture) {
			f.sh("rm -f .git/objects/$(git rev-parse $1 | sed 's,..,&/,')", object)
			if v, err := f.open().Read(f.Context(), "HEAD", doc); err == nil || !strings.Contains(err.Error(), "git fsck") {
				f.Fatal(v, err)
			}
		}
	}
	eachCase(t, cases)
}

func TestReadFetchesInAPartialClone(t *testing.T) {
	eachGit(t, func(f *fixture) {
		f.seed().sh(`echo new >$1 && git commit -qam new && git config uploadpack.allowFilter true && git clone -q --filter=tree:0 "file://$PWD" ../other`, doc)
		if v := f.in("../other").read(f.sh("git rev-parse HEAD~"), doc); string(v.Content) != "old\n" {
			f.Fatal(v)
		}
	})
}

func TestStaged(t *testing.T) {
	eachGit(t, func(f *fixture) {
		staged := func(want ...string) {
			f.Helper()
			if got, err := f.open().Staged(f.Context()); err != nil || !slices.Equal(got, want) {
				f.Fatalf("got %q, %v; want %q", got, err, want)
			}
		}
		f.sh("git init -q")
		staged()
		f.sh("touch HEAD 'é b' && git add .")
		staged("HEAD", "é b")
		f.seed().sh(`git config diff.renames copies && git config color.ui always && git mv notes.md moved.md && git rm -q staged.txt
			ln -s far link && echo new >$1 && chmod +x far/away.txt && git add . && touch later && git add -N later && echo new >unstaged.txt`, doc)
		staged("far/away.txt", "moved.md", doc)
	})
}

func TestIgnored(t *testing.T) {
	eachGit(t, func(f *fixture) {
		f.seed().sh(`printf '*.md\n!kept.md\nbuild/\n' >.gitignore`)
		for path, want := range map[string]bool{
			doc: false, "new.md": true, "kept.md": false, "new.txt": false, "build/a/b.txt": true, "notes/*.md": true, ":(top)a.md": true,
		} {
			if got, err := f.open().Ignored(f.Context(), path); err != nil || got != want {
				f.Errorf("%s: %v, %v", path, got, err)
			}
		}
	})
}

func TestFindTrailer(t *testing.T) {
	eachGit(t, func(f *fixture) {
		f.seed().sh("git config grep.patternType perl && git config log.showSignature true")
		commit := func(message string) string {
			return f.sh(`git commit -q --allow-empty -m "$1" && git rev-parse HEAD`, message)
		}
		older := commit("Answer\n\nTurn: a.c")
		newer := commit("Answer\n\nOther: x\nTurn: one: two\nturn: a.c")
		commit("Answer\n\nTurn: a.cd\nTurn: abc\nOther: a.c")
		commit("Turn: a.c\n\nTurn: a.c\n\nThat was no trailer.")
		for _, c := range []struct{ rev, value, want string }{
			{"HEAD", "a.c", newer}, {newer, "a.c", newer}, {older, "a.c", older}, {"HEAD", "one: two", newer},
			{"HEAD", "a", ""}, {"HEAD", "x", ""}, {"HEAD", "unseen", ""}, {"refs/docsync/absent", "a.c", ""},
		} {
			if got, err := f.open().FindTrailer(f.Context(), c.rev, "Turn", c.value); err != nil || got != c.want {
				f.Errorf("%+v: %q, %v", c, got, err)
			}
		}
		f.sh("git checkout -q --orphan fresh")
		if got, err := f.open().FindTrailer(f.Context(), "HEAD", "Turn", "a.c"); err != nil || got != "" {
			f.Errorf("on an unborn branch: %q, %v", got, err)
		}
		if _, err := f.open().FindTrailer(f.Context(), "HEAD", "Turn)%H", "a.c"); err == nil {
			f.Error("a key went into git's format as it was")
		}
	})
}

func TestHistory(t *testing.T) {
	eachGit(t, func(f *fixture) {
		history := func(want ...string) {
			f.Helper()
			got, err := f.open().History(f.Context(), doc)
			slices.Sort(got)
			slices.Sort(want)
			if err != nil || !slices.Equal(got, want) {
				f.Fatalf("got %q, %v; want %q", got, err, want)
			}
		}
		f.sh("git init -q")
		history()
		first := f.seed().sh("git rev-parse HEAD")
		// A merge that drops the side's text must not hide the commit that holds it.
		side := f.sh("git checkout -qb side && echo side >$1 && git commit -qam side && git rev-parse HEAD", doc)
		merge := f.sh("git checkout -q main && git merge -q -s ours side && git branch -qd side && git rev-parse HEAD")
		f.commit(change("notes.md", "unrelated\n"))
		history(first, side, merge, f.commit(Commit{Message: "Answer", Ref: "refs/docsync/x", Changes: change(doc, "new\n").Changes}).Commit)
	})
}
