package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"docsync/internal/errcode"
	"docsync/internal/paths"
	"docsync/ipc"
)

// rootFile, in the state folder, names the root that the state was last used for.
const rootFile = "root"

// LastRoot returns what [Tree.Settle] last recorded, or "". It differs from Root in a tree that has been moved or copied.
func (t Tree) LastRoot() string {
	root, _ := os.ReadFile(filepath.Join(t.StateDir, rootFile)) // a new state folder has none
	return string(root)
}

// Settle records that the state now belongs to this root. The caller must hold the daemon's lock.
func (t Tree) Settle() error {
	path := filepath.Join(t.StateDir, rootFile)
	if err := os.WriteFile(path+".new", []byte(t.Root), 0o600); err != nil {
		return err
	}
	return paths.Rename(path+".new", path)
}

// MakeStateDir makes the state folder. It never makes a git dir again that has been moved or deleted.
func (t Tree) MakeStateDir() error {
	if t.Repo == nil && !paths.Exists(t.Root) {
		return ipc.Errorf(errcode.BadPath, "Make that folder, or name the document where it now is.", "there is no folder %s", t.Root)
	}
	if t.Repo == nil {
		return os.MkdirAll(t.StateDir, 0o700)
	}
	err := os.Mkdir(t.StateDir, 0o700)
	switch {
	case errors.Is(err, os.ErrExist):
		return nil
	case errors.Is(err, os.ErrNotExist):
		return t.Left()
	}
	return err
}

// Left is the error for a tree that is no longer at its root.
func (t Tree) Left() error {
	return ipc.Errorf(errcode.Gone, "Run the command again where the work tree now is.", "the work tree at %s has been moved or deleted", t.Root)
}

// IsAt reports whether a path is a real name of the root. A folder that is mounted twice has two.
func (t Tree) IsAt(path string) bool {
	resolved, err := paths.Resolve(path)
	return err == nil && resolved == path && disk.sameFile(path, t.Root)
}

// Servable says why no daemon can serve the tree, if none can.
func (t Tree) Servable() error {
	if !utf8.ValidString(t.Root) { // the socket speaks JSON, which cannot carry such a name
		return ipc.Errorf(errcode.BadPath, "Rename that folder.", "the work tree's path, %q, is not UTF-8", t.Root)
	}
	return t.NoCopy()
}

// NoCopy refuses a copy of a tree that still shares the original's state.
func (t Tree) NoCopy() error {
	if original := t.sharesGitDirWith(); original != "" {
		return ipc.Errorf(errcode.CopiedTree, "Work in the original, or make a work tree with `git worktree add`. If this is to replace the original, delete that first.",
			"%s is a copy of the work tree %s, and shares its HEAD, its index and its turns", t.Root, original)
	}
	if original := t.sharesStateFilesWith(); original != "" {
		return ipc.Errorf(errcode.CopiedTree, "Delete "+t.StateDir+"; the copy's conversations then go on from git and the files.",
			"%s is a copy of %s that shares docsync's state with it through hard links", t.Root, original)
	}
	return nil
}

// sharesGitDirWith returns the work tree that the git dir really belongs to, if that is another.
// A .git that is a file or a symlink is copied with its tree, and goes on leading to the original's git dir.
func (t Tree) sharesGitDirWith() string {
	if t.Repo == nil {
		return ""
	}
	owner := t.LastRoot()
	if link, err := os.ReadFile(filepath.Join(t.Repo.GitDir, "gitdir")); err == nil { // git's own record of a linked work tree
		registered := filepath.Dir(paths.From(t.Repo.GitDir, strings.TrimRight(string(link), "\r\n")))
		if sameFolder(gitDirOf(registered), t.Repo.GitDir) {
			owner = registered
		}
	}
	if t.IsOther(owner) && sameFolder(gitDirOf(owner), t.Repo.GitDir) {
		return owner
	}
	return ""
}

// sharesStateFilesWith finds the original of a copy made as by `cp -al`, whose lock and store are the original's very files.
func (t Tree) sharesStateFilesWith() string {
	owner := t.LastRoot()
	if t.Repo == nil || !t.IsOther(owner) {
		return ""
	}
	theirs := filepath.Join(gitDirOf(owner), filepath.Base(t.StateDir))
	if !sameFolder(theirs, t.StateDir) && disk.sameFile(filepath.Join(theirs, rootFile), filepath.Join(t.StateDir, rootFile)) {
		return owner
	}
	return ""
}

// IsOther reports whether a path is given, and does not lead to the root.
func (t Tree) IsOther(root string) bool { return root != "" && !sameFolder(root, t.Root) }

// gitDirOf returns where a folder's .git leads, which need not exist.
func gitDirOf(root string) string {
	dotGit := filepath.Join(root, ".git")
	link, err := os.ReadFile(dotGit)
	gitDir, isLink := strings.CutPrefix(strings.TrimRight(string(link), "\r\n"), "gitdir: ")
	if err != nil || !isLink {
		return dotGit
	}
	return paths.From(root, gitDir)
}

func sameFolder(a, b string) bool {
	if a == b {
		return true
	}
	one, err := os.Stat(a)
	if err != nil {
		return false
	}
	other, err := os.Stat(b)
	return err == nil && os.SameFile(one, other)
}
