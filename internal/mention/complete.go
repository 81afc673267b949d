package mention

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Completer offers the paths that can follow an "@". The zero value is ready, and it is safe for concurrent use.
type Completer struct {
	mu     sync.Mutex // held while git lists, so that quick typing starts one git and not many
	recent *listing
}

const (
	mostOffered = 100
	// A tree of this many files takes too long to list at each key, so its listing is used for listingLife.
	largeTree   = 5000
	listingLife = 5 * time.Second
)

// A listing is the files that git does not ignore.
type listing struct {
	names  []string // sorted
	folded []string // the same, in lower case
}

// Paths returns what to put after the "@" for each file that could be sent and has the typed text
// in its path, the best first. more says that there are others, which a longer text would find.
func (c *Completer) Paths(ctx context.Context, t Tree, document, typed string) (offered []string, more bool, err error) {
	files, err := c.listing(ctx, t)
	if err != nil {
		return nil, false, err
	}
	offered = []string{}
	for _, name := range files.matching(strings.TrimPrefix(strings.Trim(typed, `"`), "./")) {
		if len(offered) == mostOffered || ctx.Err() != nil {
			return offered, true, ctx.Err()
		}
		spelling, canBeTyped := afterAtSign(name)
		if canBeTyped && t.isSendable(files, document, name) {
			offered = append(offered, spelling)
		}
	}
	return offered, false, nil
}

func (c *Completer) listing(ctx context.Context, t Tree) (*listing, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.recent != nil {
		return c.recent, nil
	}
	names, err := t.list(ctx)
	if err != nil {
		return nil, err
	}
	slices.Sort(names)
	files := &listing{names: names, folded: make([]string, len(names))}
	for i, name := range names {
		files.folded[i] = strings.ToLower(name)
	}
	if len(names) >= largeTree {
		c.recent = files
		time.AfterFunc(listingLife, c.forget)
	}
	return files, nil
}

func (c *Completer) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.recent = nil
}

// matching returns the paths that start with a text, then the files whose own names do, then
// the paths that have it elsewhere. Among equals, those nearer to the root come first.
func (l *listing) matching(typed string) []string {
	type match struct{ rank, depth, index int }
	var matches []match
	typed = strings.ToLower(typed)
	for i, name := range l.folded {
		m := match{depth: strings.Count(name, "/"), index: i}
		switch {
		case strings.HasPrefix(name, typed):
		case !strings.Contains(name, typed):
			continue
		case strings.HasPrefix(name[strings.LastIndexByte(name, '/')+1:], typed):
			m.rank = 1
		default:
			m.rank = 2
		}
		matches = append(matches, m)
	}
	slices.SortFunc(matches, func(a, b match) int { return cmp.Or(a.rank-b.rank, a.depth-b.depth, a.index-b.index) })
	names := make([]string, len(matches))
	for n, m := range matches {
		names[n] = l.names[m.index]
	}
	return names
}

// isSendable weeds out what git lists all the same: deleted files, submodules, symlinks that lead astray, and binary files.
func (t Tree) isSendable(files *listing, document, name string) bool {
	real, err := t.locate(name)
	if _, isListed := slices.BinarySearch(files.names, real); err != nil || !isListed || real == document {
		return false
	}
	file, err := t.open(real)
	if err != nil {
		return false
	}
	defer file.Close()
	_, err = sniff(file)
	return err == nil
}
