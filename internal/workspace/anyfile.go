package workspace

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"docsync/internal/paths"
	"docsync/internal/process"
)

// RealPath returns the absolute path of something that exists, past any symlinks, and spelled as the file system does.
func RealPath(file string) (string, error) {
	resolved, err := paths.Resolve(file)
	if err != nil {
		return "", err
	}
	return disk.spellPath(resolved), nil
}

// IsInternal reports whether a real name is in a folder of git's own, under any name or spelling.
func (t Tree) IsInternal(name string) bool {
	isDotGit := func(part string) bool { return strings.EqualFold(part, ".git") }
	return slices.ContainsFunc(strings.Split(name, "/"), isDotGit) || t.isInGitFolder(t.Path(name))
}

// InnerRepository returns the root of the submodule or nested repository that a real name lies in, or "".
func (t Tree) InnerRepository(name string) string {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(t.Path(dir), ".git")); err == nil {
			return t.Path(dir)
		}
	}
	return ""
}

// Git returns how to ask git about the tree's files, which must be in a repository. It takes no lock and
// fetches nothing, and the caller's environment cannot point it at another index or change how paths match.
func (t Tree) Git(env []string) process.Git {
	env = process.Without(env, process.RepositoryVariables...)
	env = process.Without(env, "GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS")
	gitDir := t.Repo.GitDir
	if gitDir == filepath.Join(t.Root, ".git") {
		gitDir = ".git" // as in gitclose, so that includeIf finds the same settings
	}
	return process.Git{Dir: t.Root, Env: append(env, "GIT_DIR="+gitDir, "GIT_WORK_TREE="+t.Root, "GIT_OPTIONAL_LOCKS=0", "GIT_ALLOW_PROTOCOL=none", "GIT_FLUSH=1")}
}
