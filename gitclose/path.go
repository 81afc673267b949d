package gitclose

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"unicode"

	"docsync/internal/paths"
)

// gitFolder matches the names that some file system takes for ".git". git
// refuses to check them out, and fsck rejects a tree that holds one.
var gitFolder = regexp.MustCompile(`(?i)(^|[/\\])(\.git|git~1)[. ]*($|[/\\:])`)

func checkPath(path string) error {
	sound := !strings.Contains(path, "\x00") && (runtime.GOOS != "windows" || !strings.ContainsAny(path, `\:`))
	for name := range strings.SplitSeq(path, "/") {
		sound = sound && name != "" && name != "." && name != ".."
	}
	visible := strings.Map(func(c rune) rune {
		if unicode.Is(unicode.Cf, c) { // HFS+ skips these
			return -1
		}
		return c
	}, path)
	if !sound || gitFolder.MatchString(visible) {
		return fmt.Errorf("bad path %q: give a clean, slash-separated path relative to the top of the work tree and outside .git", path)
	}
	return nil
}

// folders lists the folders that lead to path, outermost first.
func folders(path string) (list []string) {
	for i := range len(path) {
		if path[i] == '/' {
			list = append(list, path[:i])
		}
	}
	return list
}

// checkPlace refuses a path that, on disk, belongs to another repository or is
// reached through a symlink. The file itself need not exist.
func (r *Repository) checkPlace(path string) error {
	for _, folder := range folders(path) {
		if isSymlink(r.onDisk(folder)) {
			return throughSymlink(path, folder)
		}
		// An empty .git folder makes no repository, for git either.
		dotGit := filepath.Join(r.onDisk(folder), ".git")
		if info, err := os.Stat(dotGit); err == nil && (!info.IsDir() || paths.Exists(filepath.Join(dotGit, "HEAD"))) {
			return refuse(Unsupported, fmt.Sprintf("Commit it in that repository: work from inside %q.", folder),
				"%q lies in %q, a submodule or nested repository", path, folder)
		}
	}
	if isSymlink(r.onDisk(path)) {
		return throughSymlink(path, path)
	}
	return nil
}

func throughSymlink(path, link string) error {
	return refuse(Unsupported, "Name the file by its real path, in the repository that holds it.",
		"%q is reached through the symlink %q", path, link)
}

func isSymlink(name string) bool {
	info, err := os.Lstat(name)
	return err == nil && info.Mode()&os.ModeSymlink != 0
}

// inTheWay refuses path because git tracks an entry of another kind at or above it.
func inTheWay(path, at string, e entry) error {
	kind := "a file"
	switch e.mode {
	case submoduleMode:
		return refuse(Unsupported, fmt.Sprintf("Check the submodule out with `git submodule update --init` and work from inside %q, or move the file out of it.", at),
			"%q lies in the submodule %q", path, at)
	case symlinkMode:
		kind = "a symlink"
	case folderMode:
		kind = "a folder"
	}
	return refuse(Unsupported, fmt.Sprintf("Commit the removal of the old %q with git first, or use another path.", at),
		"%q cannot be committed while git tracks %q as %s", path, at, kind)
}

// literal returns pathspecs that match the paths whatever characters they hold.
func literal(paths ...string) []string {
	specs := make([]string, len(paths))
	for i, path := range paths {
		specs[i] = ":(literal)" + path
	}
	return specs
}
