package edit

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"docsync/internal/paths"
)

// name is how a diff calls a file: from the root if it is below that, and on one line.
func name(path, root string) string {
	if below, ok := strings.CutPrefix(path, root+string(filepath.Separator)); ok && filepath.IsLocal(below) {
		path = below
	}
	if strings.ContainsFunc(path, unicode.IsControl) {
		return strconv.Quote(path)
	}
	return path
}

// fullName adds what the name alone would hide: that a link leads elsewhere, or that the file is outside the work tree.
func fullName(path, root string) string {
	realPath, realRoot := Resolve(path), Resolve(root)
	var remarks []string
	if real := name(realPath, realRoot); real != name(path, root) && realPath != path {
		remarks = append(remarks, "which leads to "+real)
	}
	if below, err := filepath.Rel(realRoot, realPath); err != nil || !filepath.IsLocal(below) {
		remarks = append(remarks, "outside the work tree")
	}
	if len(remarks) == 0 {
		return name(path, root)
	}
	return name(path, root) + " (" + strings.Join(remarks, ", ") + ")"
}

// Resolve returns the file that a write to a path reaches. It follows links, also to a file or folder that does not exist yet.
func Resolve(path string) string {
	const mostSteps = 255 // Links can form a circle.
	missing := ""
	for range mostSteps {
		if real, err := filepath.EvalSymlinks(path); err == nil {
			return filepath.Join(real, missing)
		}
		path = strings.TrimRight(path, string(filepath.Separator))
		// Not filepath.Dir, which takes a ".." away without following the link before it.
		folder, last := filepath.Split(path)
		target, err := os.Readlink(path)
		if err != nil {
			path, missing = folder, filepath.Join(last, missing)
			continue
		}
		if real, err := filepath.EvalSymlinks(folder); err == nil {
			folder = real
		}
		path = paths.From(folder, target)
	}
	return filepath.Join(path, missing)
}
