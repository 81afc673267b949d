package gitclose

import (
	"slices"

	"docsync/internal/process"
)

// WithoutRepositoryEnv returns a copy of env without GIT_DIR, GIT_INDEX_FILE and
// the other variables that tie git to one repository. The result is never nil.
func WithoutRepositoryEnv(env []string) []string {
	return process.Without(env, process.RepositoryVariables...)
}

func repositoryEnv(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		// GIT_CONFIG would show `git config` other settings than the rest of git obeys.
		return !process.Sets(entry, process.RepositoryVariables...) || process.Sets(entry, "GIT_CONFIG")
	})
}

// gitEnv makes git's behaviour predictable. LANGUAGE gives messages that can be
// recognised and, unlike LC_ALL, leaves filters and signers their character set.
func gitEnv(env []string) []string {
	env = process.Without(env, "GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS")
	return append(env, "LANGUAGE=en", "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "GIT_FLUSH=1")
}
