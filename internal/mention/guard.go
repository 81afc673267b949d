package mention

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"docsync/internal/config"
	"docsync/internal/process"
	"docsync/internal/workspace"
)

// A Tree is a work tree as one caller sees it. That caller's environment says where git's settings are.
type Tree struct {
	workspace.Tree
	Env []string
}

// Why a file is not sent. Each goes on from "a.txt was not sent: ".
var (
	errMissing      = errors.New("there is no such file; a link starts from the document's folder, and @ from the top of the work tree")
	errAbsolute     = errors.New("only a relative path mentions a file")
	errOutside      = errors.New("it leads outside the work tree")
	errSubfolder    = errors.New("outside a repository, only files beside the document are sent; a folder named .docsync there allows subfolders")
	errGitFolder    = errors.New("it is in git's own folder")
	errStateFolder  = errors.New("it is in docsync's own folder")
	errOtherRepo    = errors.New("it belongs to a submodule or another repository")
	errIgnored      = errors.New("git ignores it")
	errNoHome       = errors.New("it is not tracked, and without HOME in the environment git cannot tell whether you ignore it")
	errHidden       = errors.New("outside a repository, no hidden file is sent, nor one that a .gitignore names")
	errFolder       = errors.New("it is a folder; mention the files in it")
	errSpecial      = errors.New("it is not a regular file")
	errReplaced     = errors.New("it was replaced while docsync read it")
	errConversation = errors.New("it is this conversation, which the agent has already")
)

// locate returns the real name of the regular file that a path from the root leads to.
func (t Tree) locate(name string) (string, error) {
	switch {
	case path.IsAbs(name) || filepath.IsAbs(name) || strings.HasPrefix(name, "~/"):
		return "", errAbsolute
	case runtime.GOOS == "windows" && strings.Contains(name, ":"): // no name has one there, so "a.go:10" means a line
		return "", errMissing
	case !filepath.IsLocal(filepath.FromSlash(name)):
		return "", errOutside
	}
	return t.locateFile(t.Path(name))
}

// locateFile is locate for an absolute path. Whether git ignores the file is still to be asked.
func (t Tree) locateFile(file string) (string, error) {
	real, err := workspace.RealPath(file)
	if errors.Is(err, fs.ErrPermission) {
		return "", withoutPath(err)
	} else if err != nil {
		return "", errMissing
	}
	relative, err := filepath.Rel(t.Root, real)
	if err != nil || !filepath.IsLocal(relative) {
		return "", errOutside
	}
	name := filepath.ToSlash(relative)
	info, err := os.Lstat(real)
	switch {
	case err != nil:
		return "", errMissing
	case t.IsInternal(name):
		return "", errGitFolder
	case strings.HasPrefix(real, t.realStateDir()+string(filepath.Separator)):
		return "", errStateFolder
	case info.IsDir():
		return "", errFolder
	case !info.Mode().IsRegular():
		return "", errSpecial
	case t.Shallow && path.Dir(name) != ".":
		return "", errSubfolder
	case t.InnerRepository(name) != "":
		return "", errOtherRepo
	}
	return t.Listed(name), nil
}

// realStateDir can lie in a tree that is no repository, and holds the daemon's token.
func (t Tree) realStateDir() string {
	if t.Repo != nil {
		return t.StateDir
	}
	real, _ := workspace.RealPath(t.StateDir) // one that does not exist holds nothing
	return cmp.Or(real, t.StateDir)
}

// admit says, for each of some real names, why it may not be sent, or nil if it may.
// It goes by what git lists, so that whatever git does not know for a file of this work tree is refused.
func (t Tree) admit(ctx context.Context, names []string) map[string]error {
	verdicts := map[string]error{}
	const atOnce = 25 // a command line is short on Windows
	for some := range slices.Chunk(names, atOnce) {
		listed, err := t.list(ctx, some...)
		for _, name := range some {
			switch {
			case err != nil:
				verdicts[name] = err
			case slices.Contains(listed, name):
				verdicts[name] = nil
			case t.Repo == nil:
				verdicts[name] = errHidden
			case t.lacksHome():
				verdicts[name] = errNoHome
			default:
				verdicts[name] = errIgnored
			}
		}
	}
	return verdicts
}

// list returns those of the names that are tracked or not ignored. With none given, it returns all that are.
func (t Tree) list(ctx context.Context, names ...string) ([]string, error) {
	if t.Repo == nil {
		return t.listWithoutGit(ctx, names)
	}
	listed, err := t.askGit(ctx, t.Env, names)
	if err != nil {
		return nil, err
	}
	// A caller that an agent or the desktop has started may not know of the folder with the person's own ignore file.
	for _, folder := range config.OtherFolders(t.Env, t.CommonDir()) {
		alsoListed, err := t.askGit(ctx, append(slices.Clone(t.Env), "XDG_CONFIG_HOME="+folder), names)
		if err != nil {
			return nil, err
		}
		slices.Sort(alsoListed)
		listed = slices.DeleteFunc(listed, func(name string) bool {
			_, found := slices.BinarySearch(alsoListed, name)
			return !found
		})
	}
	return listed, nil
}

// askGit is list under one environment.
func (t Tree) askGit(ctx context.Context, env, names []string) ([]string, error) {
	args := []string{"--literal-pathspecs", "ls-files", "-z", "--cached", "--deduplicate"}
	if !t.lacksHome() {
		args = append(args, "--others", "--exclude-standard")
	}
	out, err := t.Git(env).Run(ctx, nil, slices.Concat(args, []string{"--"}, names)...)
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 }), err
}

// lacksHome reports whether git would miss the person's settings, and so take their ignored files for new ones.
func (t Tree) lacksHome() bool { return process.Home(t.Env) == "" }

// open opens a regular file by its real name. A symlink that has taken the place of any
// part of that name since it was judged is refused: os.Root alone would follow one that
// stays in the tree, to git's folder or to an ignored file.
func (t Tree) open(name string) (*os.File, error) {
	folder, err := os.OpenRoot(t.Root)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer func() { folder.Close() }()
	parts := strings.Split(name, "/")
	for _, part := range parts[:len(parts)-1] {
		inner, err := folder.OpenRoot(part + "/.") // the dot keeps a named pipe from being opened
		if err != nil {
			return nil, withoutPath(err)
		}
		opened, err := inner.Stat(".")
		isTheEntry := err == nil && isEntry(folder, part, opened)
		folder.Close()
		folder = inner
		if !isTheEntry {
			return nil, errReplaced
		}
	}

	base := parts[len(parts)-1]
	file, err := folder.OpenFile(base, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a named pipe would wait for a writer
	if err != nil {
		return nil, withoutPath(err)
	}
	opened, err := file.Stat()
	if err != nil || !opened.Mode().IsRegular() || !isEntry(folder, base, opened) {
		file.Close()
		return nil, errReplaced
	}
	return file, nil
}

// isEntry reports whether what was opened is the folder's own entry, and not where a symlink led.
func isEntry(folder *os.Root, name string, opened fs.FileInfo) bool {
	entry, err := folder.Lstat(name)
	return err == nil && os.SameFile(entry, opened)
}

// withoutPath takes the path and the system call off an error.
func withoutPath(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}
