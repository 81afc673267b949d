package gitmerge

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"docsync/gitclose"
	"docsync/internal/live"
	"docsync/internal/paths"
	"docsync/internal/process"
)

// The paths are listed one by one in info/attributes. That file outranks every
// .gitattributes, so a pattern such as *.md would override the project's own choices.
const (
	listStart = "# docsync keeps the lines from here..."
	listEnd   = "# ...to here. `docsync install git --remove` takes them out."
	attribute = " merge=docsync"
)

// A list is the attributes file, taken apart.
type list struct {
	present bool
	names   []string
	others  string // the lines that are not docsync's
}

func (c Clone) attributesFile() string {
	return filepath.Join(c.Tree.CommonDir(), "info", "attributes")
}

// readList finds no list in a file that cannot be read.
func (c Clone) readList() list {
	text, _ := os.ReadFile(c.attributesFile())
	return parseList(string(text))
}

func parseList(text string) (l list) {
	var others strings.Builder
	inside := false
	for raw := range strings.Lines(text) {
		line := strings.TrimRight(raw, "\r\n")
		name, isOurs := nameIn(line)
		switch {
		case line == listStart:
			l.present, inside = true, true
		case line == listEnd:
			inside = false
		case inside && isOurs:
			l.names = append(l.names, name)
		default:
			others.WriteString(raw)
		}
	}
	l.others = others.String()
	return l
}

// text puts the list first, so that the person's own lines outrank it.
func (l list) text() string {
	var text strings.Builder
	text.WriteString(listStart + "\n")
	for _, name := range l.names {
		text.WriteString(lineFor(name) + "\n")
	}
	return text.String() + listEnd + "\n" + l.others
}

var (
	wildcard        = regexp.MustCompile(`[\\*?\[]`)
	escapedWildcard = regexp.MustCompile(`\\([\\*?\[])`)
)

// lineFor returns the line that gives just that path the driver. Its pattern is quoted as in C.
func lineFor(name string) string {
	return process.QuoteForGit("/"+wildcard.ReplaceAllString(name, `\$0`)) + attribute
}

func nameIn(line string) (name string, found bool) {
	quoted, hasAttribute := strings.CutSuffix(line, attribute)
	pattern, err := strconv.Unquote(quoted)
	name, isAnchored := strings.CutPrefix(pattern, "/")
	return escapedWildcard.ReplaceAllString(name, "$1"), hasAttribute && err == nil && isAnchored
}

// longestLine is the most that git reads of an attributes file's line without a warning.
const longestLine = 2047

// relist writes the list that choose makes of the present one, if it wants one, less the paths that have a merge attribute of their own.
func (c Clone) relist(ctx context.Context, choose func(list) (names []string, wanted bool)) (names []string, err error) {
	err = c.editAttributes(ctx, func(text string) (string, error) {
		l := parseList(text)
		chosen, wanted := choose(l)
		if !wanted {
			return text, nil
		}
		chosen = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(chosen))), func(name string) bool { return len(lineFor(name)) > longestLine })
		names, err = c.withoutOwnAttribute(ctx, chosen, l.others)
		l.names = names
		return l.text(), err
	})
	return names, err
}

func (c Clone) unlist(ctx context.Context) error {
	return c.editAttributes(ctx, func(text string) (string, error) { return parseList(text).others, nil })
}

// lockLimit is how long another work tree's daemon may keep a merge waiting.
const lockLimit = 5 * time.Second

// editAttributes changes the file under a lock that the daemons of all work trees share.
func (c Clone) editAttributes(ctx context.Context, edit func(string) (string, error)) error {
	file := c.attributesFile()
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	lock := flock.New(file + ".docsync-lock")
	waiting, cancel := context.WithTimeout(ctx, lockLimit)
	defer cancel()
	if _, err := lock.TryLockContext(waiting, 10*time.Millisecond); err != nil {
		return fmt.Errorf("locking %s: %w", file, err)
	}
	defer c.unlock(lock)

	old, err := os.ReadFile(file)
	if paths.IgnoreMissing(err) != nil {
		return err
	}
	text, err := edit(string(old))
	if err != nil || text == string(old) {
		return err
	}
	return overwrite(file, text, 0o666)
}

// unlock also removes the lock's file if there is no list for it to guard. Windows cannot remove it while it is open.
//
// RACE: two programs that install the driver in that instant may each lock a file of their own. One list then replaces the other.
func (c Clone) unlock(lock *flock.Flock) {
	lock.Close()
	if !c.readList().present {
		os.Remove(lock.Path()) // One that stays is only clutter.
	}
}

// overwrite replaces a file, or the one that it links to, in one step. mode is for a new one.
func overwrite(path, text string, mode fs.FileMode) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	old, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return live.Create(path, rand.Text(), []byte(text), mode)
	}
	if err != nil {
		return err
	}
	replaced, err := live.Replace(path, rand.Text(), old, []byte(text))
	if err == nil && !replaced {
		return fmt.Errorf("another program has just changed %s", path)
	}
	return err
}

// withoutOwnAttribute asks git which paths would have no merge attribute without the list. Git cannot
// be told to leave info/attributes out, so it is given a scratch git folder whose file has only the other lines.
func (c Clone) withoutOwnAttribute(ctx context.Context, names []string, otherLines string) (free []string, err error) {
	if len(names) == 0 {
		return nil, nil
	}
	scratch, err := os.MkdirTemp(filepath.Dir(c.attributesFile()), "docsync-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	for _, dir := range []string{"info", "objects", "refs"} {
		err = errors.Join(err, os.Mkdir(filepath.Join(scratch, dir), 0o700))
	}
	err = errors.Join(err,
		os.WriteFile(filepath.Join(scratch, "HEAD"), []byte("ref: refs/heads/none\n"), 0o600),
		os.WriteFile(filepath.Join(scratch, "info", "attributes"), []byte(otherLines), 0o600))
	if err != nil {
		return nil, err
	}

	args := []string{"--git-dir=" + scratch, "--work-tree=" + c.Tree.Root}
	for _, key := range []string{"core.attributesFile", "core.ignoreCase"} {
		if value, err := c.git().Output(ctx, "config", "--get", key); err == nil {
			args = append(args, "-c", key+"="+value)
		}
	}
	git := process.Git{Dir: c.Tree.Root, Env: gitclose.WithoutRepositoryEnv(c.Env)}
	out, err := git.Run(ctx, []byte(strings.Join(names, "\x00")+"\x00"), append(args, "check-attr", "-z", "--stdin", "merge")...)
	if err != nil {
		return nil, err
	}
	const path, value, fields = 0, 2, 3
	for answer := range slices.Chunk(splitAtNUL(out), fields) {
		if len(answer) == fields && answer[value] == "unspecified" {
			free = append(free, answer[path])
		}
	}
	return free, nil
}

func splitAtNUL(out []byte) []string {
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
}
