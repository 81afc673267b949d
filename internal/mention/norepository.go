package mention

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"docsync/internal/gitignore"
)

// listWithoutGit is [Tree.list] outside a repository. Nothing there says which files are private,
// and the folder may be the person's home. So it leaves out hidden files, and obeys any .gitignore.
func (t Tree) listWithoutGit(ctx context.Context, names []string) (listed []string, err error) {
	rules := ignoreFiles{tree: t, read: map[string]gitignore.List{}}
	if len(names) > 0 {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return rules.excludes(name, false) }), nil
	}
	err = fs.WalkDir(os.DirFS(t.Root), ".", func(name string, entry fs.DirEntry, unreadable error) error {
		switch {
		case unreadable != nil || name == ".": // what cannot be read cannot be sent
		case entry.IsDir() && (t.Shallow || rules.excludes(name, true)):
			return fs.SkipDir
		case !entry.IsDir() && !rules.excludes(name, false):
			listed = append(listed, t.Listed(name))
		}
		return ctx.Err()
	})
	return listed, err
}

// ignoreFiles reads each folder's .gitignore once.
type ignoreFiles struct {
	tree Tree
	read map[string]gitignore.List
}

// excludes reports whether a path, or a folder above it, is hidden or ignored.
func (f ignoreFiles) excludes(name string, isFolder bool) bool {
	if name == "." {
		return false
	}
	if strings.HasPrefix(path.Base(name), ".") || f.excludes(path.Dir(name), true) {
		return true
	}
	for folder := name; folder != "."; {
		folder = path.Dir(folder)
		ignored, decided := f.patternsIn(folder).Match(strings.TrimPrefix(name, folder+"/"), isFolder, gitignore.Options{FoldCase: true})
		if decided {
			return ignored
		}
	}
	return false
}

func (f ignoreFiles) patternsIn(folder string) gitignore.List {
	if list, known := f.read[folder]; known {
		return list
	}
	f.read[folder] = nil
	if file, err := f.tree.open(path.Join(folder, ".gitignore")); err == nil { // as in git, one that cannot be read has no patterns
		defer file.Close()
		text, _ := io.ReadAll(io.LimitReader(file, mostText))
		f.read[folder] = gitignore.Parse(string(text))
	}
	return f.read[folder]
}
