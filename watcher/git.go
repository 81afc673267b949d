package watcher

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"time"

	"docsync/internal/gitignore"
	"docsync/internal/paths"
	"docsync/internal/process"
)

const gitTimeout = 30 * time.Second

// gitRules is what decides whether git ignores a path, apart from the
// .gitignore files under the root. It is never changed once made.
type gitRules struct {
	outer    []outerPatterns // strongest first
	indexed  pathSet         // files that match a pattern but are in the index, so not ignored
	foldCase bool
	problem  string
}

// outerPatterns apply from a folder at or above the root.
type outerPatterns struct {
	*patterns
	prefix string // the way from that folder down to the root
}

// ignores reports whether the patterns exclude p, an entry of the folder f.
func (r *gitRules) ignores(f *folder, p string, isFolder bool) bool {
	options := gitignore.Options{FoldCase: r.foldCase}
	for ; f != nil; f = f.parent {
		if f.patterns == nil {
			continue
		}
		below := p
		if f.parent != nil {
			below = p[len(f.path)+1:]
		}
		if ignore, decided := f.patterns.list.Match(below, isFolder, options); decided {
			return ignore
		}
	}
	for _, o := range r.outer {
		if ignore, decided := o.list.Match(o.prefix+p, isFolder, options); decided {
			return ignore
		}
	}
	return false
}

// repository asks git for the rules, again only when a file behind them changes.
type repository struct {
	root string

	mu      sync.Mutex
	current *gitRules
	sources map[string]status
	doubted bool // the rules may have changed though no source shows it
}

// rules returns the same pointer for as long as the rules stay the same.
func (g *repository) rules(ctx context.Context) *gitRules {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.current != nil && !g.doubted && !g.stale() {
		return g.current
	}
	g.sources, g.doubted = map[string]status{}, false
	rules := &gitRules{indexed: pathSet{}}
	if err := g.load(ctx, rules); err != nil {
		if g.current != nil {
			*rules = *g.current // a broken config is no reason to start tracking what it hid
		}
		rules.problem = fmt.Sprintf("cannot ask git what it ignores in %q (%v); .gitignore files still apply; check that git status works there", g.root, err)
	}
	if !reflect.DeepEqual(rules, g.current) {
		g.current = rules
	}
	return g.current
}

func (g *repository) stale() bool {
	for name, was := range g.sources {
		if describeSource(name) != was {
			return true
		}
	}
	return false
}

func describeSource(name string) status {
	info, err := stat(nil, name, true)
	if err != nil {
		return status{}
	}
	if info.mode.IsDir() {
		return status{id: info.id}
	}
	return info
}

// dependOn must come before name is read, so that no change is missed.
func (g *repository) dependOn(name string) string {
	name = paths.From(g.root, name)
	if _, ok := g.sources[name]; !ok {
		g.sources[name] = describeSource(name)
		g.doubted = g.doubted || g.sources[name].stamp().fresh
	}
	return name
}

// findTop returns the top of the work tree that holds the root, or "".
func (g *repository) findTop() string {
	for dir := g.root; ; dir = filepath.Dir(dir) {
		dotGit := g.dependOn(filepath.Join(dir, ".git"))
		head := g.dependOn(filepath.Join(dotGit, "HEAD"))
		if g.sources[head].id != 0 || g.sources[dotGit].size > 0 {
			g.dependOn(filepath.Join(dotGit, "config"))
			return dir
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

func (g *repository) load(ctx context.Context, rules *gitRules) error {
	top := g.findTop()
	if root := g.dependOn(g.root); top == "" || g.sources[root].id == 0 {
		return nil
	}
	home := os.Getenv("HOME")
	if home == "" {
		home, _ = os.UserHomeDir() // without a home, git has no settings there either
	}
	userDir := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	g.dependOn(cmp.Or(os.Getenv("GIT_CONFIG_GLOBAL"), filepath.Join(home, ".gitconfig")))
	g.dependOn(filepath.Join(userDir, "config"))

	var failure error
	ask := func(dir string, args ...string) string {
		out, err := runGit(ctx, dir, args...)
		failure = cmp.Or(failure, err)
		return out
	}
	fromTop := func(name string) string { return g.dependOn(paths.From(top, name)) }
	gitPath := func(name string) string {
		return fromTop(ask(top, "rev-parse", "--git-path", name))
	}
	exclude := gitPath("info/exclude")
	if failure != nil {
		return failure
	}
	gitPath("index")

	// Each setting is two fields: where it comes from, and its key and value.
	fields := strings.Split(ask(top, "config", "--list", "--show-origin", "-z"), "\x00")
	global := filepath.Join(userDir, "ignore")
	for i := 0; i+1 < len(fields); i += 2 {
		if name, ok := strings.CutPrefix(fields[i], "file:"); ok {
			fromTop(name)
		}
		switch key, _, _ := strings.Cut(fields[i+1], "\n"); key {
		case "core.excludesfile":
			global = strings.TrimSuffix(ask(top, "config", "-z", "--type=path", key), "\x00")
		case "core.ignorecase":
			rules.foldCase = ask(top, "config", "--type=bool", key) == "true"
		}
	}

	prefix := ""
	add := func(name string, follow bool) {
		if p := parsePatterns(readPatternFile(fromTop(name), follow)); p != nil {
			rules.outer = append(rules.outer, outerPatterns{p, prefix})
		}
	}
	for dir := g.root; dir != top; dir = filepath.Dir(dir) {
		prefix = filepath.Base(dir) + "/" + prefix
		add(filepath.Join(filepath.Dir(dir), ".gitignore"), false)
	}
	add(exclude, true)
	add(global, true)

	for p := range strings.SplitSeq(ask(g.root, "ls-files", "-z", "--cached", "--ignored", "--exclude-standard"), "\x00") {
		if p != "" {
			rules.indexed.add(p)
		}
	}
	return failure
}

// invalidate makes the next call to rules ask git again.
func (g *repository) invalidate() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.doubted = true
}

func runGit(ctx context.Context, dir string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	// A program started from a git hook inherits variables that name some other repository.
	env := process.Without(os.Environ(), process.RepositoryVariables...)
	// Git matches includeIf patterns against $PWD, too.
	git := process.Git{Dir: dir, Env: append(env, "PWD="+dir)}
	// Reading the index would otherwise run whatever command core.fsmonitor names.
	return git.Output(ctx, append([]string{"-c", "core.fsmonitor="}, args...)...)
}
