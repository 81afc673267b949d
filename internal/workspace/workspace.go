// Package workspace finds the work tree that a path belongs to, and makes new ones.
package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"docsync/gitclose"
	"docsync/internal/config"
	"docsync/internal/errcode"
	"docsync/ipc"
)

// Tree is what one daemon serves.
type Tree struct {
	Root     string // absolute, with no symlinks, and spelled as the file system does
	StateDir string
	Repo     *gitclose.Repository // nil outside a repository
	// Shallow says that the tree is a lone folder, without its subfolders.
	Shallow bool

	// signpost is the file that tells all of the user's clients where StateDir is. It is "" in a repository.
	signpost string
}

// Find returns the tree of a folder, which need not exist yet.
func Find(ctx context.Context, dir string, env []string) (Tree, error) {
	dir, rest, err := resolve(dir)
	if err != nil {
		return Tree{}, err
	}
	repo, err := gitclose.Open(ctx, dir, env)
	if err == nil {
		return Tree{Root: disk.spellPath(repo.Root), StateDir: filepath.Join(repo.GitDir, "docsync"), Repo: repo}, nil
	}
	if !errors.Is(err, gitclose.ErrNoRepository) {
		return Tree{}, Refusal(err)
	}
	t := Tree{Root: filepath.Join(dir, rest), Shallow: true}
	for above, below := dir, ""; above != below && t.Shallow; above, below = filepath.Dir(above), above {
		for _, sign := range []string{".docsync", ".obsidian"} {
			if _, err := os.Stat(filepath.Join(above, sign)); err == nil {
				t.Root, t.Shallow = above, false
			}
		}
	}
	return t.withUserState(env)
}

// FindFile returns the tree of a document, and its name there.
//
// A symlink in a repository may have come with a clone, so it is not followed out
// of that repository. Any other belongs to the tree that it leads to.
func FindFile(ctx context.Context, file string, env []string) (Tree, string, error) {
	file, err := absolute(file)
	if err != nil {
		return Tree{}, "", err
	}
	dir, _ := split(file)
	t, err := Find(ctx, dir, env)
	if err != nil {
		return Tree{}, "", err
	}
	if _, notLink := os.Readlink(file); notLink == nil && t.Repo == nil {
		if existing, rest, err := resolve(file); err == nil { // Document says why a link cannot be followed
			if t, err = Find(ctx, filepath.Dir(filepath.Join(existing, rest)), env); err != nil {
				return Tree{}, "", err
			}
		}
	}
	name, err := t.Document(file)
	return t, name, err
}

// Refusal turns one of git's refusals into the error that users see, and leaves other errors as they are.
func Refusal(err error) error {
	if r, ok := errors.AsType[*gitclose.Refusal](err); ok {
		return &ipc.Error{Code: string(r.Reason), Message: r.Message, Hint: r.Hint}
	}
	return err
}

// IsDocument reports whether a name is that of a Markdown file.
func IsDocument(path string) bool {
	return slices.Contains([]string{".md", ".markdown", ".mdx"}, strings.ToLower(filepath.Ext(path)))
}

// Document returns the name of a document in the tree: relative to the root,
// with slashes, past any symlinks, and the same however the path spells it.
func (t Tree) Document(path string) (string, error) {
	bad := func(hint, why string) (string, error) {
		return "", ipc.Errorf(errcode.BadPath, hint, "%.200q %s", path, why)
	}
	if !IsDocument(path) || strings.ContainsRune(path, 0) {
		return bad("Name a .md, .markdown or .mdx file.", "is not a Markdown file")
	}
	existing, rest, err := resolve(below(t.Root, path))
	if err != nil {
		return bad("Check the path.", "cannot be followed: "+err.Error())
	}
	full := filepath.Join(existing, rest)
	name, err := filepath.Rel(t.Root, full)
	tooDeep := t.Shallow && filepath.Dir(name) != "."
	if err != nil || !filepath.IsLocal(name) || tooDeep {
		return bad("Use the daemon of the work tree that holds it: `docsync endpoint FILE`.", "leads outside "+t.Root)
	}
	if t.IsInternal(filepath.ToSlash(name)) {
		return bad("Name a file in the work tree.", "is in git's own folder")
	}
	if !IsDocument(name) {
		return bad("Name a .md, .markdown or .mdx file.", "links to a file that is not Markdown")
	}
	if !utf8.ValidString(name) {
		return bad("Rename the file or its folder.", "leads to a name that is not UTF-8")
	}
	if dir := t.InnerRepository(filepath.ToSlash(name)); dir != "" {
		return bad("Use the daemon of that work tree: `docsync endpoint FILE`.", "belongs to the repository in "+dir)
	}
	return t.Listed(filepath.ToSlash(name)), nil
}

// Path returns where a document is on disk.
func (t Tree) Path(name string) string { return filepath.Join(t.Root, filepath.FromSlash(name)) }

// CommonDir is git's common dir, or "" outside a repository.
func (t Tree) CommonDir() string {
	if t.Repo == nil {
		return ""
	}
	return t.Repo.CommonDir
}

// Settings reads the settings for a caller's environment.
func (t Tree) Settings(env []string) (config.Settings, error) { return config.Load(env, t.CommonDir()) }

// isInGitFolder knows git's folder under any name. It is false throughout a work tree that itself lies in there.
func (t Tree) isInGitFolder(path string) bool {
	if t.Repo == nil || strings.HasPrefix(t.Root, t.Repo.CommonDir) {
		return false
	}
	return strings.HasPrefix(path, t.Repo.CommonDir+string(filepath.Separator))
}
