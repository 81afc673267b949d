package gitmerge

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"docsync/internal/merge"
	"docsync/internal/paths"
	"docsync/internal/workspace"
	"docsync/patch"
)

// Notice gives the driver to those of some files that have become conversations or archives. It does nothing unless that is installed.
func (c Clone) Notice(ctx context.Context, names ...string) error {
	if c.Tree.Repo == nil {
		return nil
	}
	l := c.readList()
	if !l.present {
		return nil
	}
	found := slices.DeleteFunc(l.lacking(names), func(name string) bool { return !c.needsDriver(name) })
	if len(found) == 0 {
		return nil
	}
	_, err := c.relist(ctx, func(l list) ([]string, bool) { return append(l.names, found...), l.present })
	return err
}

// lacking returns the names of those Markdown files that are not listed.
func (l list) lacking(names []string) []string {
	listed := make(map[string]bool, len(l.names))
	for _, name := range l.names {
		listed[name] = true
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return listed[name] || !workspace.IsDocument(name) })
}

// BeforeMerge brings the list up to date for a merge or a rebase that git has just begun. A conversation
// may come under a name that this clone has never seen, or have been given an attribute of its own.
func (c Clone) BeforeMerge(ctx context.Context) error {
	l := c.readList()
	if !l.present {
		return nil
	}
	// A path with no file may be that of a conversation on another branch.
	outdated := slices.DeleteFunc(slices.Clone(l.names), func(name string) bool { return !c.isFile(name) || c.needsDriver(name) })
	l.names = list{names: outdated}.lacking(l.names)
	found := c.findIn(ctx, l, c.incoming())
	_, err := c.relist(ctx, func(now list) ([]string, bool) {
		return append(list{names: outdated}.lacking(now.names), found...), now.present
	})
	return err
}

// incoming names the commits that the operation may be about. Some may not exist.
func (c Clone) incoming() (commits []string) {
	for _, setting := range c.Env {
		name, _, _ := strings.Cut(setting, "=")
		if commit, isMerged := strings.CutPrefix(name, "GITHEAD_"); isMerged {
			commits = append(commits, commit)
		}
	}
	if onto, err := os.ReadFile(filepath.Join(c.Tree.Repo.GitDir, "rebase-merge", "onto")); err == nil {
		commits = append(commits, strings.TrimSpace(string(onto)))
	}
	if len(commits) == 0 {
		commits = append(commits, "FETCH_HEAD") // A pull that only fast-forwards names nothing else.
	}
	return append(commits, "ORIG_HEAD")
}

// mostBranches bounds how many branches Install looks at, the most recently changed first.
const mostBranches = "100"

// findAll lists the conversations and archives in the work tree and on the branches.
func (c Clone) findAll(ctx context.Context) ([]string, error) {
	files, err := c.git().Run(ctx, nil, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	here := slices.DeleteFunc(list{}.lacking(splitAtNUL(files)), func(name string) bool { return !c.needsDriver(name) })
	branches, err := c.git().Output(ctx, "for-each-ref", "--sort=-committerdate", "--count="+mostBranches, "--format=%(objectname)", "refs/heads", "refs/remotes")
	if err != nil {
		return nil, err
	}
	return append(here, c.findIn(ctx, list{names: here}, slices.Compact(strings.Fields(branches)))...), nil
}

// findIn returns the conversations and archives that the list lacks, among the files in which
// some commits differ from HEAD. No other file is merged. A commit that cannot be read has none.
func (c Clone) findIn(ctx context.Context, l list, commits []string) []string {
	listed := len(l.names)
	for _, name := range commits {
		commit, err := c.git().Output(ctx, "rev-parse", "--quiet", "--verify", name+"^{commit}")
		if err != nil {
			continue
		}
		differing, _ := c.git().Run(ctx, nil, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "HEAD", commit, "--")
		names := l.lacking(splitAtNUL(differing))
		if len(names) == 0 {
			continue
		}
		versions, _ := c.Tree.Repo.WithEnv(c.Env).ReadMany(ctx, commit, names)
		for _, name := range names {
			if merge.Applies(versions[name].Content) || c.needsDriver(name) {
				l.names = append(slices.Clip(l.names), name)
			}
		}
	}
	return l.names[listed:]
}

func (c Clone) isFile(name string) bool {
	info, err := os.Lstat(c.Tree.Path(name))
	return err == nil && info.Mode().IsRegular()
}

// needsDriver reports whether a file of the work tree is a conversation or an archive.
func (c Clone) needsDriver(name string) bool {
	if !c.isFile(name) {
		return false
	}
	if _, hasSession := c.Tree.Session(name); hasSession {
		return true
	}
	content, _ := paths.ReadShared(c.Tree.Path(name)) // one that cannot be read is neither
	if merge.Applies(content) {
		return true
	}
	// Only the store knows any other conversation, and opening that for every file would be slow.
	text, _, _ := patch.Decode(content)
	mayHaveTurns := strings.Contains(text, "## Assistant") || strings.Contains(text, "### Re:")
	return mayHaveTurns && c.Tree.IsConversation(name)
}
