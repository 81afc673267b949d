package workspace

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// RealPath returns the absolute path of something that exists, past any symlinks, and spelled as the file system does.
func RealPath(file string) (string, error) {
	resolved, err := filepath.EvalSymlinks(file)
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
