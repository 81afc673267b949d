package list

import (
	"bufio"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"docsync/internal/process"
	"docsync/internal/workspace"
)

// A checkout is git as one listing sees it. Each question is about all files at once, and is asked only if it comes up.
type checkout struct {
	ctx context.Context
	git process.Git
	// head names HEAD's commit. It is never empty.
	head      func() string
	standings func() (map[string]standing, error)
}

// A standing is how a file compares with HEAD.
type standing int

const (
	notCommitted standing = iota
	asCommitted
	modified
)

// documents are the pathspecs of Markdown files.
var documents = []string{":(icase)*.md", ":(icase)*.markdown", ":(icase)*.mdx"}

func newCheckout(ctx context.Context, tree workspace.Tree, env []string) *checkout {
	const noCommit = "none"
	if tree.Repo == nil {
		return &checkout{head: func() string { return noCommit }, standings: func() (map[string]standing, error) { return nil, nil }}
	}
	c := &checkout{ctx: ctx, git: tree.Git(env)}
	c.standings = sync.OnceValues(c.compare)
	c.head = sync.OnceValue(func() string {
		commit, unborn := c.git.Output(ctx, "rev-parse", "--verify", "--quiet", "HEAD")
		if unborn != nil {
			return noCommit
		}
		return commit
	})
	return c
}

// standing is modified if git fails, so that the document is loaded and says why.
func (c *checkout) standing(name string) standing {
	all, err := c.standings()
	if err != nil {
		return modified
	}
	return all[name]
}

func (c *checkout) compare() (map[string]standing, error) {
	tracked, err := c.records("ls-files", "-z")
	if err != nil {
		return nil, err
	}
	all := make(map[string]standing, len(tracked))
	for _, name := range tracked {
		all[name] = asCommitted
	}
	changes, err := c.records("status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules")
	for _, change := range changes {
		code, name := change[:len("XY")], change[len("XY "):]
		all[name] = modified
		if isOnlyStaged := code == "A " || code == "AM" || code == " A"; isOnlyStaged {
			all[name] = notCommitted
		}
	}
	return all, err
}

func (c *checkout) records(args ...string) ([]string, error) {
	out, err := c.git.Run(c.ctx, nil, slices.Concat(args, []string{"--"}, documents)...)
	if err != nil {
		return nil, err
	}
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 }), nil
}

// longestWalk bounds the search of a long history.
const longestWalk = 2 * time.Second

// lastCommits returns when the last commit that changed each file was written. Those that
// the search does not reach get the oldest time that it saw. If git fails, there are none.
func (c *checkout) lastCommits(names map[string]bool) map[string]time.Time {
	if len(names) == 0 {
		return nil
	}
	pathspecs := documents
	const few = 20
	if len(names) <= few { // git then skips the other files' commits quickly
		pathspecs = nil
		for name := range maps.Keys(names) {
			pathspecs = append(pathspecs, ":(literal)"+name)
		}
	}
	ctx, stop := context.WithTimeout(c.ctx, longestWalk)
	defer stop()
	// No path starts with a slash, so that marks a time.
	log, err := c.git.Start(ctx, append([]string{"-c", "log.follow=false", "log", "--format=/%at", "--name-only", "-z", "--no-renames",
		"--root", "--no-show-signature", "--diff-merges=combined", "HEAD", "--"}, pathspecs...)...)
	if err != nil {
		return nil
	}
	defer log.Close()
	defer stop() // before the rest of the history would be read

	found, when := make(map[string]time.Time, len(names)), time.Time{}
	for records := bufio.NewReader(log); len(found) < len(names); {
		record, err := records.ReadString(0)
		if err != nil {
			break
		}
		record = strings.Trim(record, "\x00\n")
		if stamp, isTime := strings.CutPrefix(record, "/"); isTime {
			seconds, _ := strconv.ParseInt(stamp, 10, 64) // a broken commit counts as very old
			when = time.Unix(seconds, 0)
		} else if names[record] && found[record].IsZero() {
			found[record] = when
		}
	}
	for name := range names {
		if found[name].IsZero() && !when.IsZero() {
			found[name] = when
		}
	}
	return found
}
