package watcher

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// seenByGit lists the files on disk that git does not ignore.
func seenByGit(t *testing.T, root string) []string {
	t.Helper()
	files := strings.Split(git(t, root, "ls-files", "-z", "--cached", "--others", "--exclude-standard"), "\x00")
	slices.Sort(files)
	return slices.DeleteFunc(files, func(p string) bool { return p == "" || strings.HasSuffix(p, "/") })
}

func repositoryOf(t *testing.T, names ...string) string {
	root := tree(t, names...)
	git(t, root, "init", "-q")
	return root
}

func expectSameAsGit(t *testing.T, root, context string) {
	t.Helper()
	tr := watch(t, root, Options{Poll: true})
	defer tr.Close()
	got, want := tr.Files(), seenByGit(t, root)
	if !slices.Equal(got, want) {
		only := func(a, b []string) []string {
			return slices.DeleteFunc(slices.Clone(a), func(p string) bool { return slices.Contains(b, p) })
		}
		t.Errorf("%s: git ignores %q, but not %q", context, only(got, want), only(want, got))
	}
}

var oddNames = possibleNames(
	"a.md", "A.md", "b", "ab", "é", "#x", "!x", "x ", " x", "[a]", "]", "-", "*", `\`, "1",
	"a/b/c/b/a.md", "a/b/a.md", "a/a/b", "a/ab/c", "a/B/x", "a/x", "c/a/b/x", "c/b", "c/c/c/a.md",
)

func TestRandomPatternsAgreeWithGit(t *testing.T) {
	t.Parallel()
	root := repositoryOf(t, oddNames...)
	r := rand.New(rand.NewPCG(1, 1))
	names := []string{"a", "b", "c", "x", "B", "*", "**", "?", "a*", "*b", "*.md", "A.MD", "[ab]", "[!a]", "[A-B]", "[[:lower:]]*"}
	for round := range 50 {
		if round == 35 {
			git(t, root, "config", "core.ignoreCase", "true")
		}
		var context string
		for _, name := range []string{".gitignore", "a/.gitignore", "a/b/.gitignore", "c/.gitignore", ".git/info/exclude"} {
			var text string
			for range r.IntN(3) {
				text += []string{"", "", "/", "!", "!/"}[r.IntN(5)] + names[r.IntN(len(names))]
				for r.IntN(2) == 0 {
					text += "/" + names[r.IntN(len(names))]
				}
				text += []string{"\n", "\n", "/\n"}[r.IntN(3)]
			}
			write(t, root, name, text)
			context += fmt.Sprintf("%s %q ", name, text)
		}
		expectSameAsGit(t, root, context)
	}
}

func TestRootInsideARepository(t *testing.T) {
	t.Parallel()
	top := repositoryOf(t, "d/e/a.md", "d/e/b.md", "d/e/c.md", "d/e/f/d.md", "d/e/forced.md", "d/e/plain.md")
	write(t, top, ".gitignore", "/d/e/a.md\nc.md\nforced.md\n/plain.md\n")
	write(t, top, "d/.gitignore", "e/b.md\n!c.md\n")
	write(t, top, ".git/info/exclude", "d/e/f\n")
	git(t, top, "add", "-f", "d/e/forced.md")
	expectSameAsGit(t, filepath.Join(top, "d/e"), "in a subfolder")
}

func TestLinkedWorkTree(t *testing.T) {
	t.Parallel()
	top := repositoryOf(t, "a.md")
	git(t, top, "add", ".")
	git(t, top, "commit", "-qm", "First")
	git(t, top, "worktree", "add", "-q", "linked")
	write(t, top, ".git/info/exclude", "b.md\n")
	write(t, top, "linked/b.md", "text")
	expectSameAsGit(t, filepath.Join(top, "linked"), "in the linked tree")
	expectSameAsGit(t, top, "around it")
}

func TestSymlinkedGitignoreIsNotRead(t *testing.T) {
	t.Parallel()
	root := repositoryOf(t, "a.md")
	write(t, root, "rules", "a.md\n")
	symlink(t, "rules", filepath.Join(root, ".gitignore"))
	expectSameAsGit(t, root, "a link")
}

func TestChangesToWhatIsIgnored(t *testing.T) {
	file := func(name, text string) [2]func(*trial) {
		return [2]func(*trial){func(tr *trial) { tr.put(name, text) }, func(tr *trial) { tr.remove(name) }}
	}
	for name, steps := range map[string][2]func(*trial){
		"gitignore":        file(".gitignore", "e/\n"),
		"nested gitignore": file("d/.gitignore", "/e/a.md\n"),
		"info/exclude":     file(".git/info/exclude", "a.md\n"),
		"excludesFile":     file("../excludes", "d\n"),
		"another excludesFile": {
			func(tr *trial) {
				tr.put("../other", "e\n")
				git(tr.t, tr.root, "config", "core.excludesFile", "../other")
			},
			func(tr *trial) { git(tr.t, tr.root, "config", "--unset", "core.excludesFile") }},
		"nested repository": {
			func(tr *trial) { git(tr.t, tr.abs("d"), "init", "-q") },
			func(tr *trial) { tr.remove("d/.git") }},
	} {
		t.Run(name, func(t *testing.T) {
			inBothModes(t, func(t *testing.T, o Options) {
				root := repositoryOf(t, "d/e/a.md", "b.md")
				git(t, root, "config", "core.excludesFile", "../excludes")
				if o.Match = markdown; !strings.HasPrefix(name, "nested") && name != "gitignore" {
					o.Interval = 20 * time.Millisecond
				}
				tr := watch(t, root, o)
				steps[0](tr)
				tr.expect("removed d/e/a.md")
				steps[1](tr)
				tr.expect("changed d/e/a.md")
				tr.edit("d/e/a.md")
				tr.expect("changed d/e/a.md")
			})
		})
	}
}

func TestFilesInTheIndexAreNotIgnored(t *testing.T) {
	inBothModes(t, func(t *testing.T, o Options) {
		root := repositoryOf(t, "d/e/added.md", "d/e/loose.md")
		git(t, root, "add", "d/e/added.md")
		o.Match = markdown
		tr := watch(t, aged(t, root), o, patient)
		tr.put(".gitignore", "d\n")
		tr.expect("removed d/e/loose.md")
		tr.edit("d/e/added.md")
		tr.expect("changed d/e/added.md")
		git(t, root, "add", "-f", "d/e/loose.md")
		tr.flush()
		tr.expect("changed d/e/loose.md")
	})
}

func TestGlobalExcludes(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	root := repositoryOf(t, "a.md", "b.md")
	write(t, home, ".config/git/ignore", "a.md\n")
	tr := watch(t, root, Options{Interval: 20 * time.Millisecond})
	tr.expectFiles("b.md")
	write(t, home, "mine", "b.md\n")
	git(t, root, "config", "--global", "core.excludesFile", "~/mine")
	tr.expect("changed a.md", "removed b.md")
}

func TestInheritedGitVariablesAreDropped(t *testing.T) {
	root, other := repositoryOf(t, "a.md", "b.md"), repositoryOf(t)
	write(t, root, ".git/info/exclude", "a.md\n")
	write(t, other, ".git/info/exclude", "b.md\n")
	t.Setenv("GIT_DIR", filepath.Join(other, ".git"))
	watch(t, root, Options{}).expectFiles("b.md")
}

func TestFsmonitorCommandIsNotRun(t *testing.T) {
	t.Parallel()
	root := repositoryOf(t, "a.md")
	git(t, root, "add", ".")
	git(t, root, "config", "core.fsmonitor", "touch ran #")
	watch(t, root, Options{}).expectFiles("a.md")
}

func TestWithoutGit(t *testing.T) {
	root, plain := repositoryOf(t, "a.md", "b.md"), tree(t, "a.md", "b.md")
	t.Setenv("PATH", t.TempDir())
	for _, dir := range []string{root, plain} {
		write(t, dir, ".gitignore", "a.md\n")
		tr := watch(t, dir, Options{Match: markdown})
		tr.expectFiles("b.md")
		if dir == root {
			tr.expectWarning("cannot ask git")
		} else if len(tr.warnings) > 0 {
			t.Fatal(tr.warnings)
		}
	}
}
