package changes

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"docsync/gitclose"
	"docsync/internal/config"
	"docsync/internal/process"
)

// git asks about the work tree, and takes no lock.
type git struct{ process.Git }

// git runs in a client's environment, which its filters may need, but never on a hook's index.
func (k *Keeper) git(env []string) git {
	program := process.FindGit(env)
	// A client that an agent or the desktop has started may not know of the folder with the person's own ignore file.
	if folders := config.OtherFolders(env, k.Tree.CommonDir()); len(folders) > 0 {
		env = append(slices.Clip(env), "XDG_CONFIG_HOME="+folders[0])
	}
	env = process.Without(gitclose.WithoutRepositoryEnv(env), "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS")
	env = append(env, "GIT_DIR="+k.Tree.Repo.GitDir, "GIT_WORK_TREE="+k.Tree.Root, "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "GIT_FLUSH=0")
	return git{process.Git{Dir: k.Tree.Root, Env: env, Program: program}}
}

// withIndex has git take another file for its index.
func (g git) withIndex(file string) git {
	g.Env = append(slices.Clip(g.Env), "GIT_INDEX_FILE="+file)
	return g
}

// branch returns the branch that is checked out, or "" if there is none.
func (g git) branch(ctx context.Context) (string, error) {
	return g.Output(ctx, "branch", "--show-current")
}

// The modes that git records.
const (
	gitNothing    = "000000"
	gitFile       = "100644"
	gitExecutable = "100755"
	gitLink       = "120000"
	gitSubmodule  = "160000"
)

// A status is how the work tree differs from the index.
type status struct {
	// differing has each file that is modified, deleted, in conflict or untracked, with the mode that git finds it to have, if it says.
	differing map[string]string
	// leftOut is what git ignores, and the repositories inside this one.
	leftOut pathSet
	// editorsOwn are the untracked files among differing that an editor keeps for itself.
	editorsOwn pathSet
}

// editorsOwnName matches Emacs's locks and auto-save files, backups, and the swap files of Vim, nano and Kate.
var editorsOwnName = regexp.MustCompile(`(?s)^(\.#.+|#.+#|.+~|(\..+)?\.sw[a-p]|\..+\.kate-swp)$`)

func (g git) status(ctx context.Context) (status, error) {
	out, err := g.Run(ctx, nil, "status", "--porcelain=v2", "-z", "--untracked-files=all", "--ignored=matching", "--ignore-submodules=all", "--no-renames")
	if err != nil {
		return status{}, err
	}
	return parseStatus(string(out)), nil
}

func parseStatus(out string) status {
	s := status{differing: map[string]string{}, leftOut: pathSet{}, editorsOwn: pathSet{}}
	for entry := range strings.SplitSeq(out, "\x00") {
		kind, rest, _ := strings.Cut(entry, " ")
		switch {
		case kind == "!", kind == "?" && strings.HasSuffix(rest, "/"):
			s.leftOut[rest] = true
		case kind == "?":
			s.differing[rest] = ""
			if editorsOwnName.MatchString(path.Base(rest)) {
				s.editorsOwn[rest] = true
			}
		case kind == "1":
			const states, modeOnDisk, name = 0, 4, 7
			fields := strings.SplitN(rest, " ", name+1)
			if len(fields) > name && !strings.HasSuffix(fields[states], ".") {
				s.differing[fields[name]] = fields[modeOnDisk]
			}
		case kind == "u":
			const name = 9
			if fields := strings.SplitN(rest, " ", name+1); len(fields) > name {
				s.differing[fields[name]] = ""
			}
		}
	}
	return s
}

// unwatched counts the index's files, and lists those that git has been told not to look at: assume-unchanged and skip-worktree.
func (g git) unwatched(ctx context.Context) (names []string, tracked int, err error) {
	out, err := g.Run(ctx, nil, "ls-files", "-v", "-z")
	for entry := range strings.SplitSeq(string(out), "\x00") {
		tag, name, isEntry := strings.Cut(entry, " ")
		if !isEntry {
			continue
		}
		tracked++
		if tag != "H" && tag != "M" {
			names = append(names, name)
		}
	}
	return names, tracked, err
}

// An indexEntry is what the index says of a file.
type indexEntry struct {
	mode, blob string
	// size is that of the file in the work tree when git last found it to match the blob. It is 0 if git is not sure.
	size int64
}

var debugEntry = regexp.MustCompile(`(?s)(\d{6}) ([0-9a-f]+) 0\t([^\x00]+)\x00[^\x00]*?  size: (\d+)\t[^\n]*\n`)

// indexEntries looks files up. Nothing but --debug shows their sizes.
func (g git) indexEntries(ctx context.Context, names []string) (map[string]indexEntry, error) {
	const mostArguments = 100
	entries := map[string]indexEntry{}
	if len(names) == 0 {
		return entries, nil
	}
	args := []string{"--literal-pathspecs", "ls-files", "--stage", "--debug", "-z", "--"}
	if len(names) <= mostArguments {
		args = append(args, names...)
	}
	out, err := g.Run(ctx, nil, args...)
	for _, match := range debugEntry.FindAllStringSubmatch(string(out), -1) {
		size, _ := strconv.ParseInt(match[4], 10, 64) // The pattern lets only digits through.
		entries[match[3]] = indexEntry{mode: match[1], blob: match[2], size: size}
	}
	return entries, err
}

// blobs reads objects, and leaves out those that git no longer has.
func (g git) blobs(ctx context.Context, ids []string) (map[string][]byte, error) {
	out, err := g.Run(ctx, []byte(strings.Join(ids, "\n")+"\n"), "cat-file", "--batch", "--buffer")
	if err != nil {
		return nil, err
	}
	blobs := map[string][]byte{}
	for len(out) > 0 {
		end := slices.Index(out, '\n')
		if end < 0 {
			break
		}
		var id string
		var size int
		_, scanErr := fmt.Sscanf(string(out[:end]), "%s blob %d", &id, &size)
		out = out[end+1:]
		if isBlob := scanErr == nil; isBlob && size < len(out) {
			blobs[id], out = out[:size], out[size+1:]
		}
	}
	return blobs, nil
}

// conversions returns, for each file that git converts in more than its line ends, the attributes that say how.
func (g git) conversions(ctx context.Context, names []string, options ...string) (map[string]string, error) {
	args := slices.Concat([]string{"check-attr", "--stdin", "-z"}, options, []string{"filter", "ident", "working-tree-encoding"})
	out, err := g.Run(ctx, []byte(strings.Join(names, "\x00")+"\x00"), args...)
	found := map[string]string{}
	for fields := range slices.Chunk(strings.Split(string(out), "\x00"), 3) {
		if len(fields) == 3 && fields[2] != "unspecified" && fields[2] != "unset" {
			found[fields[0]] += fields[1] + "=" + fields[2] + " "
		}
	}
	return found, err
}
