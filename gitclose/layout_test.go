package gitclose

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"docsync/internal/paths"
)

func TestLayouts(t *testing.T) {
	cases := map[string]func(f *fixture){}
	// Each script changes the seeded repository, or makes another in ../other.
	for name, c := range map[string]struct{ setup, afterwards string }{
		"ordinary":      {"", ""},
		"unborn branch": {"git checkout -q --orphan fresh", "git reflog -1 | grep -F 'commit (initial): Answer'"},
		"detached HEAD": {"git checkout -q --detach", "test $(git rev-parse main) = $(git rev-parse HEAD~)"},
		"symlink HEAD":  {"rm .git/HEAD && ln -s refs/heads/main .git/HEAD", "test $(git rev-parse main) = $(git rev-parse HEAD)"},
		"packed refs":   {"git pack-refs --all", ""},
		"after gc":      {"git gc -q --prune=now", ""},
		"maintenance packs": {
			"git maintenance run --task=loose-objects && git prune-packed && git multi-pack-index write && ls .git/objects/pack/loose-*", "",
		},
		"linked worktree": {
			"git worktree add -q ../other",
			"test $(git rev-parse main) = $(git rev-parse HEAD~) && test ! -e $(git rev-parse --git-dir)/objects",
		},
		"relative worktree": {
			"git worktree add -q --relative-paths ../other || { git worktree add -q ../other && echo 'gitdir: ../work/.git/worktrees/other' >../other/.git; }", "",
		},
		"worktree config": {
			"git config extensions.worktreeConfig true && git worktree add -q ../other && git -C ../other config --worktree user.name Linked",
			"test $(git log -1 --format=%an) = Linked",
		},
		"worktree of a bare repository": {"git clone -q --bare . ../bare && git -C ../bare worktree add -q ../other main", ""},
		"separate git dir":              {"git clone -q --separate-git-dir ../apart . ../other", ""},
		"alternates":                    {"git clone -q --shared . ../other", ""},
		"shallow clone":                 {`git commit -q --allow-empty -m second && git clone -q --depth 1 "file://$PWD" ../other`, ""},
		"blobless clone":                {`git config uploadpack.allowFilter true && git clone -q --filter=blob:none "file://$PWD" ../other`, ""},
		"treeless clone":                {`git config uploadpack.allowFilter true && git clone -q --filter=tree:0 "file://$PWD" ../other`, ""},
		"split index":                   {"git config core.splitIndex true && git update-index --split-index", `test -n "$(git rev-parse --shared-index-path)"`},
		"sparse index":                  {"git sparse-checkout set --sparse-index notes", "git ls-files --sparse | grep -x far/"},
		"sparse patterns":               {"git sparse-checkout set --no-cone '/*' '!/far/'", ""},
		"v4 index":                      {"git update-index --index-version 4", "test $(od -An -j7 -N1 -tu1 .git/index) = 4"},
		"many files":                    {"git config feature.manyFiles true && git config index.skipHash true", ""},
		"marks on other files":          {"git update-index --assume-unchanged notes.md && git update-index --skip-worktree far/away.txt && touch later && git add -N later", ""},
		"beside a submodule":            {"git clone -q . ../sub && git submodule -q add ../sub notes/sub && git commit -qm sub", ""},
		"beside a symlink":              {"ln -s doc.md notes/link && git add . && git commit -qm link", ""},
		"staged version":                {"echo staged >notes/doc.md && git add notes/doc.md", ""},
		"intent to add":                 {"git rm -q --cached notes/doc.md && git commit -qm gone && git add -N notes/doc.md", ""},
		"executable":                    {"chmod +x notes/doc.md && git commit -qam mode", "git ls-tree HEAD notes/doc.md | grep ^100755"},
		"shared repository": {
			"git config core.sharedRepository 0660",
			`test -n "$(find .git/index -perm 660)" && test -n "$(find .git/objects/$(git rev-parse HEAD | sed 's,..,&/,') -perm 440)"`,
		},
	} {
		cases[name] = func(f *fixture) {
			f.sh(c.setup)
			if other := f.in("../other"); paths.Exists(other.dir) {
				f = other
			}
			f.closeout(doc, "new\n")
			f.sh(c.afterwards)
		}
	}
	cases["inside a submodule"] = func(f *fixture) {
		f.sh("git clone -q . ../sub && git submodule -q add ../sub sub && git commit -qm sub")
		before := f.state()
		f.in("sub").closeout(doc, "new\n")
		if f.state() != before {
			f.Fatal("the superproject changed")
		}
	}
	cases["repacked between two commits"] = func(f *fixture) {
		r := f.open()
		for _, content := range []string{"one\n", "two\n"} {
			_, err := r.Commit(f.Context(), change(doc, content))
			f.must(err)
			f.sh("git gc -q --prune=now")
		}
		f.expect("git show HEAD~:$1 HEAD:$1", "one\ntwo", doc)
	}
	cases["line break in the root"] = func(f *fixture) {
		f.sh(`git clone -q . "$1"`, "../two\nlines")
		f.in("../two\nlines").commit(change(doc, "new\n"))
		f.in("../two\nlines").expect("git show HEAD:$1", "new", doc)
	}
	eachCase(t, cases)
}

// eachFormat runs test in each format of objects and refs.
func eachFormat(t *testing.T, test func(f *fixture)) {
	t.Parallel()
	for name, option := range map[string]string{"default": "", "sha256": "--object-format=sha256", "reftable": "--ref-format=reftable"} {
		t.Run(name, func(t *testing.T) {
			eachGit(t, func(f *fixture) { test(f.seed(option)) })
		})
	}
}

func TestFormats(t *testing.T) {
	eachFormat(t, func(f *fixture) {
		f.sh("git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),sub && git commit -qm sub")
		f.closeout(doc, "new\n")
		f.closeout("a/new/folder.md", "")
		f.sh("git checkout -q --detach")
		f.closeout(doc, "detached\n")
		f.sh("git checkout -q --orphan fresh")
		f.closeout(doc, "unborn\n")
	})
}

func TestCommitIsTheOneGitMakes(t *testing.T) {
	eachFormat(t, func(f *fixture) {
		f = f.with("GIT_AUTHOR_DATE=1700000000 -0330", "GIT_COMMITTER_DATE=1700000001 +0545", "GIT_AUTHOR_NAME=Zoë \"Z\" Test")
		// These names sort differently as files and as folders.
		c := Commit{Message: "Subject ❯\n\nBody.\n\nKey: value", Changes: []Change{
			{Path: "notes-a", Content: []byte("a")}, {Path: "notes0/b", Content: []byte("b"), Executable: true}, {Path: "far/away.txt", Remove: true},
		}}
		ours := f.commit(c).Commit
		f.sh("git reset -q --hard HEAD~ && printf a >notes-a && mkdir notes0 && printf b >notes0/b && chmod +x notes0/b && rm -r far")
		f.expect(`git add -A && git commit -qm "$1" && git rev-parse HEAD`, ours, c.Message)
	})
}

func TestOddNames(t *testing.T) {
	eachGit(t, func(f *fixture) {
		f.seed()
		f.sh("echo '* eol=crlf' >.gitattributes")
		for _, path := range []string{
			"two words.md", " spaces around ", "-rf", ":(top)a.md", "notes/*.md", "line\nbreak/tab\t.md", `"quoted\".md`, "a,b/❯ é.md", "latin\xe9.md", "$(false).md", ".github/a.md",
		} {
			f.closeout(path, "new\r\n")
		}
	})
}

func TestIndexKeepsWhatGitKnows(t *testing.T) {
	eachCase(t, map[string]func(f *fixture){
		"cache tree": func(f *fixture) {
			f.commit(change(doc, "new\n"))
			if index, _ := os.ReadFile(filepath.Join(f.dir, ".git/index")); !strings.Contains(string(index), "far\x001 0\n") {
				f.Fatal("the index lost its record of the tree of an untouched folder")
			}
		},
		"size and times of the file": func(f *fixture) {
			f.write(doc, "new\n")
			f.commit(change(doc, "new\n"))
			f.expect("git diff-files && git reset -q --keep HEAD~ && cat $1", "old", doc)
		},
		"checksum": func(f *fixture) {
			f.sh("git config index.skipHash true")
			f.commit(change(doc, "new\n"))
			if f.sh("tail -c 20 .git/index | tr -d '\\0' | wc -c") == "0" {
				f.Fatal("the index has no checksum, so `git status` cannot tell that it changed")
			}
		},
		"edit of the same size and time": func(f *fixture) {
			f.sh("git config core.trustCtime false && touch -t 202001010000 notes.md && git add notes.md && echo odd >notes.md && touch -t 202001010000 notes.md .git/index")
			f.commit(change(doc, "new\n"))
			f.expect("git status --porcelain notes.md", " M notes.md")
		},
		"marks on the path": func(f *fixture) {
			f.sh("git update-index --assume-unchanged $1 && git update-index --skip-worktree $1", doc)
			f.commit(change(doc, "new\n"))
			f.expect("git ls-files -v $1", "s "+doc, doc)
		},
		"staged mode": func(f *fixture) {
			f.sh("git update-index --chmod=+x $1", doc)
			f.commit(change(doc, "new\n"))
			f.expect("git diff --cached --summary --shortstat", " 1 file changed, 0 insertions(+), 0 deletions(-)\n mode change 100644 => 100755 "+doc)
		},
		"text typed since": func(f *fixture) {
			f.write(doc, "new\n")
			_, err := f.interfering("compared", func() { f.write(doc, "new\ntyped\n") }).Commit(f.Context(), change(doc, "new\n"))
			f.must(err)
			f.expect("git show HEAD:$1 :$1; cat $1; git status --porcelain", "new\nnew\nnew\ntyped\n M "+doc, doc)
			f.expect("git cat-file -e $(git hash-object $1) || echo absent", "absent", doc)
		},
		"file deleted since": func(f *fixture) {
			f.write(doc, "new\n")
			_, err := f.interfering("compared", func() { f.sh("rm $1", doc) }).Commit(f.Context(), change(doc, "new\n"))
			f.must(err)
			f.expect("git status --porcelain", " D "+doc)
		},
	})
}

func TestCopyOfTheIndexKeepsItsTime(t *testing.T) {
	f := newFixture(t, os.Getenv("PATH"))
	f.sh("echo content >index && touch -t 202001010000 index")
	f.must(copyIndex(filepath.Join(f.dir, "index"), filepath.Join(f.dir, "copy")))
	f.expect("cat copy; find copy -newer index", "content")
}

func TestFirstCommitOfANewRepository(t *testing.T) {
	eachGit(t, func(f *fixture) {
		f.sh("git init -q")
		if v := f.read("HEAD", doc); v.Commit != "" || v.Blob != "" {
			f.Fatalf("an unborn branch holds %+v", v)
		}
		f.write(doc, "new\n")
		f.commit(change(doc, "new\n"))
		f.expect("git status --porcelain; git ls-files", doc)
		f.commit(Commit{Message: "Remove", Changes: []Change{{Path: doc, Remove: true}}})
		f.expect("git ls-tree HEAD; git ls-files; git rev-list --count HEAD", "2")
		f.sound()
	})
}

func TestOpen(t *testing.T) {
	open := func(f *fixture) error {
		_, err := Open(f.Context(), f.dir, f.env)
		return err
	}
	eachCase(t, map[string]func(f *fixture){
		"no repository": func(f *fixture) {
			if err := open(f.in("../home")); !errors.Is(err, ErrNoRepository) {
				f.Fatal(err)
			}
		},
		"git dir": func(f *fixture) { f.refusal(open(f.in(".git")), Unsupported) },
		"unknown extension": func(f *fixture) {
			f.sh("git config core.repositoryFormatVersion 1 && git config extensions.unheardOf true")
			f.refusal(open(f), Unsupported)
		},
		"old git": func(f *fixture) {
			f.script("../bin/git", `test "$1" = version && echo git version 2.30.2 || exec '`+f.open().program+`' "$@"`)
			f.refusal(open(f.with("PATH="+f.in("../bin").dir)), Unsupported)
		},
		"broken worktree link": func(f *fixture) {
			f.write("notes/.git", "gitdir: ../gone\n")
			f.refusal(open(f.in("notes")), Unsupported)
		},
		"through a symlink": func(f *fixture) {
			f.sh("git worktree add -q ../other && ln -s other/notes ../link")
			r, common := f.in("../link").open(), f.in(".git").dir
			if r.Root != f.in("../other").dir || r.CommonDir != common || r.GitDir != filepath.Join(common, "worktrees", "other") {
				f.Fatalf("%q %q %q", r.Root, r.GitDir, r.CommonDir)
			}
		},
		"GIT_DIR alone, from a subfolder": func(f *fixture) {
			if r := f.with("GIT_DIR=" + f.in(".git").dir).in("notes").open(); r.Root != f.dir {
				f.Fatal(r.Root)
			}
		},
		"GIT_DIR elsewhere": func(f *fixture) {
			f.sh("mv .git ../apart")
			f.with("GIT_DIR=../apart", "GIT_WORK_TREE=.").closeout(doc, "new\n")
		},
		"deleted inside another": func(f *fixture) {
			r := f.in("far").seed().open()
			f.sh("rm -rf far/.git && mkdir far/.git")
			before := f.state()
			if _, err := r.Commit(f.Context(), change("away.txt", "new\n")); err == nil || f.state() != before {
				f.Fatal("the commit went to the enclosing repository:", err)
			}
		},
		"a client's environment": func(f *fixture) {
			client := f.with("GIT_AUTHOR_NAME=Client", "GIT_DIR=/nowhere", "GIT_INDEX_FILE=/nowhere", "GIT_OBJECT_DIRECTORY=/nowhere", "GIT_LITERAL_PATHSPECS=1")
			f.write("new.md", "new\n")
			_, err := f.with("GIT_COMMITTER_NAME=Opener").open().WithEnv(client.env).Commit(f.Context(), change("new.md", "new\n"))
			f.must(err)
			f.expect("git log -1 --format='%an %cn'; git status --porcelain", "Client Test")
			kept := WithoutRepositoryEnv(f.with("GIT_CONFIG_COUNT=0").env)
			for _, name := range strings.Fields(f.sh("git rev-parse --local-env-vars")) {
				if len(WithoutRepositoryEnv([]string{name + "=x"})) > 0 != strings.HasPrefix(name, "GIT_CONFIG_") || len(kept) != len(f.env)+1 {
					f.Errorf("%s is handled wrongly", name)
				}
			}
		},
	})
}

func TestFolderThatPosesAsARepositoryIsRefused(t *testing.T) {
	eachGit(t, func(f *fixture) {
		f.sh(`git init -q --bare planted && mkdir planted/w && git -C planted config core.bare false && git -C planted config core.worktree w`)
		_, err := Open(context.Background(), f.in("planted/w").dir, f.env)
		f.refusal(err, Unsupported)
	})
}
