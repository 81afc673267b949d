package config

import (
	"path"
	"slices"
	"strings"
)

// matches applies patterns as in .gitignore to a file: the last that matches it,
// or one of its folders, decides. go-git's matcher parts from git on "[!a]" and
// on "**", so with it a document whose commits are off could be committed.
func matches(patterns []string, file string) bool {
	for _, pattern := range slices.Backward(patterns) {
		pattern, negated := strings.CutPrefix(strings.TrimRight(pattern, " "), "!")
		pattern, foldersOnly := strings.CutSuffix(pattern, "/")
		names := strings.Split(file, "/")
		if foldersOnly {
			names = names[:len(names)-1]
		}
		if !strings.Contains(pattern, "/") {
			pattern = "**/" + pattern
		}
		if startsWith(names, strings.Split(strings.TrimPrefix(pattern, "/"), "/")) {
			return !negated
		}
	}
	return false
}

// negation respells the start of a negated class for [path.Match], unless it is escaped.
var negation = strings.NewReplacer(`\[`, `\[`, "[!", "[^")

// startsWith reports whether the globs match the first of the names, one by one.
func startsWith(names, globs []string) bool {
	switch {
	case len(globs) == 0:
		return true
	case len(names) == 0:
		return false
	case globs[0] == "**":
		return startsWith(names, globs[1:]) || startsWith(names[1:], globs)
	}
	matched, _ := path.Match(negation.Replace(globs[0]), names[0]) // as in git, a malformed glob matches nothing
	return matched && startsWith(names[1:], globs[1:])
}
