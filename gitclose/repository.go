// Package gitclose commits or stages given contents for a few paths in a git
// repository that other programs are using, or refuses and changes nothing.
//
// A commit holds the given changes on top of its parent and nothing else: other
// staged and unstaged work stays as it was, the work tree is never written, and
// no hook runs. go-git builds the objects. Refs, the index, settings and filters
// are left to the git program, which must be on the PATH, because go-git takes
// none of git's locks and applies none of its filters.
//
// Paths are slash-separated and relative to [Repository.Root]. All methods are
// safe for concurrent use.
package gitclose

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"docsync/internal/paths"
	"docsync/internal/process"
)

// ErrNoRepository is what [Open] returns for a folder outside any repository.
var ErrNoRepository = errors.New("not in a git repository")

// Repository is one work tree of a git repository. Its paths are absolute, with
// symlinks resolved, and are only to be read. [Open] makes one.
type Repository struct {
	Root      string // the top of the work tree
	GitDir    string // holds this work tree's HEAD and index
	CommonDir string // holds the objects and branches; differs from GitDir in a linked worktree

	index     string   // the index file
	inherited bool     // whether GIT_INDEX_FILE named it, as it does in a hook
	sha1      bool     // go-git builds no other kind of object
	pinned    []string // the variables that tie git to this repository
	env       []string
	program   string

	// reached is told of each finished step, so that tests can crash or
	// interfere between any two.
	reached func(step string)
}

// Open finds the repository that holds the folder dir. Git runs with env, or
// with this process's environment if env is nil. GIT_DIR, GIT_INDEX_FILE and
// their kin are honoured, so a hook sees the index that is being committed.
//
// Outside any repository the error wraps [ErrNoRepository]. For a repository that
// cannot be used, or too old a git, it is a [*Refusal].
//
// Open also removes the index lock of a commit whose process was killed.
func Open(ctx context.Context, dir string, env []string) (*Repository, error) {
	if env == nil {
		env = os.Environ()
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(dir); err != nil {
		return nil, err
	}
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	r, err := discover(ctx, dir, env)
	if process.Getenv(env, "GIT_DIR") != "" && process.Getenv(env, "GIT_WORK_TREE") == "" {
		// Hooks in linked worktrees get GIT_DIR alone, which makes git take any
		// folder that it starts in for the top of the work tree.
		found, plainErr := discover(ctx, dir, process.Without(env, "GIT_DIR"))
		if plainErr == nil && samePath(found.Root, process.Getenv(env, "GIT_DIR"), found.GitDir) {
			r, err = found, nil
		}
	}
	if err != nil {
		return nil, err
	}
	if process.Getenv(env, "GIT_DIR") == "" && r.standsIn(resolved) {
		return nil, refuse(Unsupported, "Move the file out of that folder.", "git takes the folder %s for a repository, though no .git leads to it", r.GitDir)
	}

	// Without GIT_DIR, git would fall through to an enclosing repository if this
	// one were deleted. The relative form keeps includeIf patterns that go
	// through a symlink working, as git matches them against $PWD.
	gitDir := r.GitDir
	if gitDir == filepath.Join(r.Root, ".git") {
		gitDir = ".git"
	}
	r.pinned = append(repositoryEnv(env), "GIT_DIR="+gitDir, "GIT_WORK_TREE="+r.Root, "GIT_INDEX_FILE="+r.index)
	r.inherited = process.Getenv(env, "GIT_INDEX_FILE") != ""
	r.removeDeadLock()
	return r.WithEnv(env), nil
}

// standsIn reports whether git found the repository by standing in its git dir.
// A clone can bring such a folder, with settings that name programs to run. It cannot bring a .git.
// dir has no symbolic links in it.
func (r *Repository) standsIn(dir string) bool {
	for above := ""; dir != above; dir, above = filepath.Dir(dir), dir {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return false
		} else if dir == r.GitDir {
			return true
		}
	}
	return false
}

// WithEnv returns the same repository and index, with git, filters and signers
// run in env (nil for this process's). Variables in env that name a repository
// or an index are ignored.
func (r *Repository) WithEnv(env []string) *Repository {
	if env == nil {
		env = os.Environ()
	}
	other := *r
	other.env = append(gitEnv(WithoutRepositoryEnv(env)), r.pinned...)
	other.program = process.FindGit(env)
	return &other
}

func discover(ctx context.Context, dir string, env []string) (*Repository, error) {
	r := &Repository{Root: dir, env: gitEnv(env), program: process.FindGit(env), reached: func(string) {}}
	questions := [][]string{{"--show-toplevel"}, {"--git-dir"}, {"--git-common-dir"}, {"--git-path", "index"}, {"--show-object-format"}}
	args := []string{"rev-parse", "--path-format=absolute"}
	for _, question := range questions {
		args = append(args, question...)
	}
	var out string
	err := together(func() (err error) {
		if out, err = r.line(ctx, args...); err != nil {
			return openError(dir, err)
		}
		return nil
	}, func() error { return r.checkVersion(ctx) })
	if err != nil {
		return nil, err
	}
	answers := strings.Split(out, "\n")
	if len(answers) != len(questions) { // a folder's name holds a line break
		answers = make([]string, len(questions))
		for i, question := range questions {
			if answers[i], err = r.line(ctx, append(args[:2:2], question...)...); err != nil {
				return nil, err
			}
		}
	}
	for i, field := range []*string{&r.Root, &r.GitDir, &r.CommonDir} {
		if *field, err = filepath.EvalSymlinks(answers[i]); err != nil {
			return nil, err
		}
	}
	r.index, r.sha1 = filepath.Clean(answers[3]), answers[4] == "sha1"
	return r, nil
}

// checkVersion refuses a git whose update-ref holds back its answers, for which
// a commit would wait for ever.
func (r *Repository) checkVersion(ctx context.Context) error {
	version, err := r.line(ctx, "version")
	var major, minor int
	_, unreadable := fmt.Sscanf(version, "git version %d.%d", &major, &minor)
	// A git that words its version in another way is given a try.
	if unreadable == nil && major*1000+minor < 2034 {
		return refuse(Unsupported, "Install git 2.34 or later.", "%s is too old", oneLine(version))
	}
	return err
}

func openError(dir string, err error) error {
	said := complaint(err)
	switch {
	case said == "":
		return err
	case strings.Contains(said, "not a git repository (or any"):
		return fmt.Errorf("%q is %w", dir, ErrNoRepository)
	case strings.Contains(said, "must be run in a work tree"):
		return refuse(Unsupported, "Use a folder in a work tree; `git worktree add` makes one.", "%q is in a bare repository or a git folder", dir)
	}
	return refuse(Unsupported, "Run `git status` in that folder and put right what it reports.", "git cannot open the repository at %q: %s", dir, said)
}

// samePath reports whether name, which may be relative to base, is the resolved path want.
func samePath(base, name, want string) bool {
	resolved, err := filepath.EvalSymlinks(paths.From(base, name))
	return err == nil && resolved == want
}

func (r *Repository) onDisk(path string) string {
	return filepath.Join(r.Root, filepath.FromSlash(path))
}
