package gitclose

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// repositoryVariables is `git rev-parse --local-env-vars` and three more that
// describe one repository. It leaves out the two that carry `git -c` settings,
// which git itself passes on to other repositories.
var repositoryVariables = []string{
	"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_COMMON_DIR", "GIT_CONFIG", "GIT_DIR", "GIT_GRAFT_FILE",
	"GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_INTERNAL_SUPER_PREFIX", "GIT_NAMESPACE",
	"GIT_NO_REPLACE_OBJECTS", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX", "GIT_QUARANTINE_PATH",
	"GIT_REFERENCE_BACKEND", "GIT_REPLACE_REF_BASE", "GIT_SHALLOW_FILE", "GIT_WORK_TREE",
}

// WithoutRepositoryEnv returns a copy of env without GIT_DIR, GIT_INDEX_FILE and
// the other variables that tie git to one repository. The result is never nil.
func WithoutRepositoryEnv(env []string) []string {
	return without(env, repositoryVariables...)
}

func repositoryEnv(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		// GIT_CONFIG would show `git config` other settings than the rest of git obeys.
		return !sets(entry, repositoryVariables...) || sets(entry, "GIT_CONFIG")
	})
}

// gitEnv makes git's behaviour predictable. LANGUAGE gives messages that can be
// recognised and, unlike LC_ALL, leaves filters and signers their character set.
func gitEnv(env []string) []string {
	env = without(env, "GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS")
	return append(env, "LANGUAGE=en", "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "GIT_FLUSH=1")
}

func without(env []string, names ...string) []string {
	return slices.DeleteFunc(append([]string{}, env...), func(entry string) bool { return sets(entry, names...) })
}

func sets(entry string, names ...string) bool {
	name, _, _ := strings.Cut(entry, "=")
	if runtime.GOOS == "windows" {
		name = strings.ToUpper(name)
	}
	return slices.Contains(names, name)
}

func lookup(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if sets(entry, name) {
			_, value, _ := strings.Cut(entry, "=")
			return value
		}
	}
	return ""
}

// findGit prefers the git on env's PATH to this process's, which may be too old
// for a repository that the client's git made.
func findGit(env []string) string {
	for _, dir := range filepath.SplitList(lookup(env, "PATH")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if program, err := exec.LookPath(dir + string(os.PathSeparator) + "git"); err == nil {
			return program
		}
	}
	return "git"
}
