package gitclose

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

// fixture is a scratch repository, with real git as the judge of what happens in it.
type fixture struct {
	testing.TB
	dir, home string
	env       []string
}

// eachGit runs test on the git on the PATH and on the one in DOCSYNC_TEST_GIT,
// each time in an empty folder with a home of its own.
func eachGit(t *testing.T, test func(f *fixture)) {
	t.Parallel()
	t.Run("system", func(t *testing.T) {
		t.Parallel()
		test(newFixture(t, os.Getenv("PATH")))
	})
	t.Run("newest", func(t *testing.T) {
		t.Parallel()
		bin := os.Getenv("DOCSYNC_TEST_GIT")
		if bin == "" {
			missing(t, "set DOCSYNC_TEST_GIT to the bin folder of a second git, such as conda-forge's newest")
		}
		if _, err := exec.LookPath(filepath.Join(bin, "git")); err != nil {
			t.Fatalf("DOCSYNC_TEST_GIT: %v", err)
		}
		test(newFixture(t, bin+string(os.PathListSeparator)+os.Getenv("PATH")))
	})
}

// eachCase runs every case on each git, in a repository made by seed.
func eachCase(t *testing.T, cases map[string]func(f *fixture)) {
	t.Parallel()
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			eachGit(t, func(f *fixture) { test(f.seed()) })
		})
	}
}

func missing(t testing.TB, remedy string) {
	if os.Getenv("CI") == "true" {
		t.Fatal(remedy)
	}
	t.Skip(remedy)
}

func (f *fixture) need(program, debianPackage string) {
	if _, err := exec.LookPath(program); err != nil {
		missing(f, "install "+debianPackage)
	}
}

func newFixture(t testing.TB, path string) *fixture {
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	f := &fixture{TB: t, dir: filepath.Join(top, "work"), home: filepath.Join(top, "home")}
	f.env = []string{"PATH=" + path, "HOME=" + f.home, "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1", "GIT_EDITOR=true", "GIT_CEILING_DIRECTORIES=" + top}
	f.must(os.Mkdir(f.dir, 0o755))
	f.write("../home/.gitconfig", `[user]
	name = Test
	email = test@example.com
[init]
	defaultBranch = main
	templateDir =
[protocol "file"]
	allow = always
[maintenance]
	auto = false
`)
	return f
}

// seed makes a repository with one commit.
func (f *fixture) seed(initOptions ...string) *fixture {
	f.Helper()
	if out, err := f.try("git init -q " + strings.Join(initOptions, " ")); strings.Contains(out, "unknown option `ref-format") {
		f.Skip("this git predates reftable")
	} else if err != nil {
		f.Fatal(out)
	}
	for _, path := range []string{doc, "notes/sibling.md", "notes.md", "staged.txt", "unstaged.txt", "far/away.txt"} {
		f.write(path, "old\n")
	}
	f.sh("git add . && git commit -qm first")
	return f
}

const doc = "notes/doc.md"

// in returns the fixture for another folder.
func (f *fixture) in(dir string) *fixture {
	other := *f
	other.dir = filepath.Join(f.dir, dir)
	return &other
}

func (f *fixture) with(env ...string) *fixture {
	other := *f
	other.env = slices.Concat(f.env, env)
	return &other
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) write(path, content string) {
	f.Helper()
	name := filepath.Join(f.dir, path)
	f.must(os.MkdirAll(filepath.Dir(name), 0o755))
	f.must(os.WriteFile(name, []byte(content), 0o644))
}

func (f *fixture) script(path, body string) {
	f.Helper()
	// A file written by this process could be open in another test's fork, and so "busy".
	f.sh(`mkdir -p "$(dirname "$1")" && printf '#!/bin/sh\n%s\n' "$2" >"$1" && chmod +x "$1"`, path, body)
}

func (f *fixture) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = f.dir, f.env
	return cmd
}

// try runs a shell script, with args as $1 and onwards.
func (f *fixture) try(script string, args ...string) (string, error) {
	out, err := f.command("sh", append([]string{"-ec", script, "sh"}, args...)...).CombinedOutput()
	return strings.TrimSuffix(string(out), "\n"), err
}

func (f *fixture) sh(script string, args ...string) string {
	f.Helper()
	out, err := f.try(script, args...)
	if err != nil {
		f.Fatalf("%s: %v\n%s", script, err, out)
	}
	return out
}

func (f *fixture) expect(script, want string, args ...string) {
	f.Helper()
	if got := f.sh(script, args...); got != want {
		f.Fatalf("%s %q:\n got %q\nwant %q", script, args, got, want)
	}
}

func (f *fixture) open() *Repository {
	f.Helper()
	r, err := Open(f.Context(), f.dir, f.env)
	f.must(err)
	return r
}

func (f *fixture) read(rev, path string) Version {
	f.Helper()
	v, err := f.open().Read(f.Context(), rev, path)
	f.must(err)
	return v
}

func change(path, content string) Commit {
	return Commit{Message: "Answer", Changes: []Change{{Path: path, Content: []byte(content)}}}
}

func (f *fixture) commit(c Commit) Result {
	f.Helper()
	result, err := f.open().Commit(f.Context(), c)
	f.must(err)
	return result
}

// closeout commits content at path amid other staged and unstaged work, and has
// git confirm that exactly that happened.
func (f *fixture) closeout(path, content string) {
	f.Helper()
	f.sh("echo more >>staged.txt && git add staged.txt && echo more >>unstaged.txt")
	const others = `git ls-files --stage -v -- . ":(exclude,literal)$1"; git status --porcelain -uall -- . ":(exclude,literal)$1"`
	f.write(path, content)
	before, r := f.sh(others, path), f.open()
	base, err := r.Read(f.Context(), "HEAD", path)
	f.must(err)
	c := change(path, content)
	c.Changes[0].Base = &base
	result, err := r.Commit(f.Context(), c)
	f.must(err)

	f.expect("git log -1 --format='%H %P'", result.Commit+" "+base.Commit)
	f.expect("git diff-tree -r --root -z --no-commit-id --name-only HEAD", path+"\x00")
	f.expect(`git status --porcelain -- ":(literal)$1"`, "", path)
	f.expect(others, before, path)
	f.expect("git reflog -1 --format='%H %gs' | sed 's/ (initial)//'", result.Commit+" commit: Answer")
	if head, err := r.Read(f.Context(), "HEAD", path); err != nil || string(head.Content) != content || head.Commit != result.Commit {
		f.Fatalf("HEAD reads as %.100q in %s, %v; want %.100q in %s", head.Content, head.Commit, err, content, result.Commit)
	}
	if again, err := r.Commit(f.Context(), change(path, content)); err != nil || again.Commit != "" {
		f.Fatal("the same content again:", again, err)
	}
	f.sound()
}

// sound fails unless git finds no damage and nothing is left lying about.
func (f *fixture) sound() {
	f.Helper()
	f.sh("git fsck --strict --no-dangling")
	f.expect(`find "$(git rev-parse --git-common-dir)" -name '*.lock' -o -name 'docsync-tmp-*'`, "")
}

// state is all that a refusal must leave as it was.
func (f *fixture) state() string {
	f.Helper()
	return f.sh(`git for-each-ref; git rev-parse HEAD; git ls-files --stage -v; git reflog --all; ls "$(git rev-parse --git-dir)" | grep -v docsync.flock`)
}

func (f *fixture) refusal(err error, reason Reason) (hint string) {
	f.Helper()
	refusal, ok := errors.AsType[*Refusal](err)
	if !ok || refusal.Reason != reason || refusal.Hint == "" {
		f.Fatalf("got %#v, want a refusal for %s with a hint", err, reason)
	}
	return refusal.Hint
}

// refuses checks that c is refused and changes nothing.
func (f *fixture) refuses(c Commit, reason Reason) (hint string) {
	f.Helper()
	before := f.state()
	_, err := f.open().Commit(f.Context(), c)
	hint = f.refusal(err, reason)
	if after := f.state(); after != before {
		f.Fatalf("the refusal changed\n%s\ninto\n%s", before, after)
	}
	return hint
}

// refusesUntil checks that a commit of path is refused with a hint that holds
// hinted, and that it goes through after the remedy.
func (f *fixture) refusesUntil(path string, reason Reason, hinted, remedy string) {
	f.Helper()
	if hint := f.refuses(change(path, "new\n"), reason); !strings.Contains(hint, hinted) {
		f.Fatalf("the hint %q lacks %q", hint, hinted)
	}
	f.sh(remedy)
	f.closeout(path, "new\n")
}

// interfering returns the repository, set to call act the first time a step is reached.
func (f *fixture) interfering(step string, act func()) *Repository {
	r := f.open()
	done := false
	r.reached = func(reached string) {
		if reached == step && !done {
			done = true
			act()
		}
	}
	f.Cleanup(func() {
		if !done {
			f.Errorf("the step %q was never reached", step)
		}
	})
	return r
}

func (f *fixture) await(condition func() bool) {
	f.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); runtime.Gosched() {
		if time.Now().After(deadline) {
			f.Fatal("gave up waiting")
		}
	}
}
