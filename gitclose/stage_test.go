package gitclose

import (
	"slices"
	"strings"
	"testing"
)

func TestStageInAHook(t *testing.T) {
	const doubled = `printf 'new\ntwice\n' >notes/doc.md && echo new >staged.txt && git add staged.txt && echo new >unstaged.txt`
	cases := map[string]func(f *fixture){}
	for name, c := range map[string]struct{ commit, committed, stillStaged, count string }{
		"plain":           {"git add $1 && git commit -qm mine", doc + " staged.txt", "", "2"},
		"partly staged":   {"git add $1 && echo typed >>$1 && git commit -qm mine", doc + " staged.txt", "", "2"},
		"all":             {"git commit -qam mine", doc + " staged.txt unstaged.txt", "", "2"},
		"include":         {"git commit -qm mine -i $1", doc + " staged.txt", "", "2"},
		"path":            {"git commit -qm mine -- $1", doc, "staged.txt", "2"},
		"from its folder": {"cd notes && git commit -qm mine doc.md", doc, "staged.txt", "2"},
		"amend":           {"git commit -q --no-verify --allow-empty --only -m draft && git add $1 && git commit -q --amend -m mine", doc + " staged.txt", "", "2"},
		"amend a path":    {"git commit -q --no-verify --allow-empty --only -m draft && git commit -q --amend -m mine $1", doc, "staged.txt", "2"},
	} {
		for layout, setup := range map[string]string{"main": "", "linked": "git worktree add -q ../other && git config core.splitIndex true"} {
			if layout == "linked" && !slices.Contains([]string{"plain", "all", "path"}, name) { // one for each kind of index
				continue
			}
			cases[name+"/"+layout] = func(f *fixture) {
				f.installHook()
				if f.sh(setup); setup != "" {
					f = f.in("../other")
				}
				f.sh(doubled)
				f.sh(c.commit, doc)
				f.expect("git show HEAD:$1 :$1; grep twice $1", "new\nnew\ntwice", doc)
				f.expect("git diff --name-only HEAD~ HEAD", strings.ReplaceAll(c.committed, " ", "\n"))
				f.expect("git diff --name-only --cached", c.stillStaged)
				f.expect("git rev-list --count HEAD", c.count)
				f.sound()
			}
		}
	}
	cases["abandoned"] = func(f *fixture) {
		f.installHook()
		f.sh(doubled)
		before := f.state()
		f.sh("! git commit -m '' -- $1", doc)
		if f.state() != before {
			f.Fatal("a commit that was given up left something staged")
		}
	}
	cases["another version staged for later"] = func(f *fixture) {
		f.script(".git/hooks/pre-commit", "GITCLOSE_TEST_ROLE=stage exec '"+f.testBinary()+"'")
		f.sh("echo later >$1 && git add $1 && echo new >notes.md && git commit -qm mine notes.md", doc)
		f.expect("git show HEAD:$1 :$1", "new\nlater", doc)
	}
	cases["concluding a merge"] = func(f *fixture) {
		f.sh(diverge + "! git merge side")
		f.installHook()
		f.sh(doubled + " && git commit -qam merged")
		f.expect("git show HEAD:$1; git log -1 --format=%s HEAD^2", "new\nside2", doc)
	}
	eachCase(t, cases)
}

func (f *fixture) installHook() {
	f.script(".git/hooks/pre-commit", "GITCLOSE_TEST_ROLE=hook exec '"+f.testBinary()+"'")
}

func TestStage(t *testing.T) {
	eachFormat(t, func(f *fixture) {
		stage := func(changes ...Change) error { return f.open().Stage(f.Context(), changes) }
		f.sh("git update-index --chmod=+x $1", doc)
		head, staged := f.read("HEAD", doc), f.read(Index, doc)
		f.must(stage(Change{Path: doc, Content: []byte("one\n"), Base: &staged}, Change{Path: "new.md", Base: &Version{}}, Change{Path: "notes.md", Remove: true}))
		f.expect("git diff --cached --name-status; git rev-list --count HEAD", "A\tnew.md\nD\tnotes.md\nM\t"+doc+"\n1")

		before := f.state()
		f.refusal(stage(Change{Path: "other.md"}, Change{Path: doc, Base: &staged}), Stale)
		f.refusal(stage(Change{Path: "new.md", Base: &Version{}}), Stale)
		if f.state() != before {
			f.Fatal("a refusal changed the index")
		}

		f.must(stage(Change{Path: doc, Content: []byte("two\n"), Base: &head}))
		f.expect("git show :$1; git ls-files --stage $1 | cut -c1-6; cat $1", "two\n100755\nold", doc)
		f.sh("git commit -qm mine")
		f.refusal(stage(Change{Path: doc, Base: &head}), Stale)

		f.sh("git checkout -q --orphan fresh")
		unborn := f.read("HEAD", doc)
		f.must(stage(Change{Path: doc, Base: &unborn}))
		f.sound()
	})
}

func TestStageIntoAnotherIndex(t *testing.T) {
	eachGit(t, func(f *fixture) {
		other := f.seed().with("GIT_INDEX_FILE=" + f.home + "/index")
		other.sh("git read-tree HEAD")
		f.must(other.open().WithEnv(f.env).Stage(f.Context(), change(doc, "new\n").Changes))
		other.expect("git show :$1", "new", doc)
		f.expect("git show :$1", "old", doc)
	})
}
