// Package list says which conversations a work tree has, and which of them need the person.
//
// It remembers a line about each file, and reads a file again only when that or its stored state has
// changed. Even then the document is not loaded into the daemon, unless it is in use or git has to be asked about it.
package list

import (
	"cmp"
	"context"
	"maps"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"docsync/internal/request"
	"docsync/internal/store"
	"docsync/internal/task"
	"docsync/internal/turn"
	"docsync/ipc"
)

// A Lister is safe for concurrent use.
type Lister struct {
	Desk  *request.Desk
	Store *store.Store
	// Status loads a document, and returns where it stands and its live text.
	Status func(ctx context.Context, env []string, name string) (ipc.Status, turn.Live, error)

	listing task.Locks[struct{}] // held for a whole listing. It guards known.
	known   map[string]entry
}

// An entry is what is known of one Markdown file.
type entry struct {
	// The entry holds while these two stay the same, and HEAD too unless head is empty.
	file   stamp
	stored store.Summary
	head   string
	// fleeting says that it may change with none of them.
	fleeting bool

	// attention is "" for a file that is no conversation.
	attention, title string
	updated          time.Time
	// cameFromGit says that the file is as it was committed, and docsync did not write it here.
	cameFromGit bool
}

// A survey is one listing under way.
type survey struct {
	*Lister
	ctx   context.Context
	env   []string
	began time.Time
	git   *checkout

	stored map[string]store.Summary
	inUse  map[string]bool
	// mayHaveMoved says that some stored state has lost its file, which may be here under another name.
	mayHaveMoved bool
}

// List returns the conversations: those that need the person first, and then the newest.
func (l *Lister) List(ctx context.Context, env []string) ([]ipc.Conversation, error) {
	unlock, err := l.listing.Lock(ctx, struct{}{})
	if err != nil {
		return nil, err
	}
	defer unlock()
	s := &survey{Lister: l, ctx: ctx, env: env, began: time.Now(), git: newCheckout(ctx, l.Desk.Tree, env)}
	files, err := s.files()
	if err != nil {
		return nil, err
	}
	entries := make(map[string]entry, len(files))
	var stale []string
	for name, file := range files {
		if known, isKnown := l.known[name]; isKnown && s.isUpToDate(name, known, file) {
			entries[name] = known
		} else {
			stale = append(stale, name)
		}
	}
	fresh, err := s.readAll(stale, files)
	if err != nil {
		return nil, err
	}
	maps.Copy(entries, fresh)
	l.known = entries
	return l.sorted(entries), nil
}

// files returns the stamp of each Markdown file that may be a conversation. That of a buffer with no file yet is zero.
func (s *survey) files() (map[string]stamp, error) {
	names, err := s.Desk.Documents.Files(s.ctx)
	if err != nil {
		return nil, err
	}
	stored, err := s.Store.Documents()
	if err != nil {
		return nil, s.Desk.Journal.Checked(err)
	}
	files := make(map[string]stamp, len(names))
	add := func(name string) {
		if file, exists := stampOf(s.Desk.Tree.Path(name)); exists {
			files[name] = file
		}
	}
	for _, name := range names {
		add(name)
	}
	s.stored = make(map[string]store.Summary, len(stored))
	for _, summary := range stored {
		s.stored[summary.Path] = summary
		if _, isWatched := files[summary.Path]; isWatched {
			continue
		}
		if s.Desk.Tree.Has(summary.Path) { // git ignores it, and the daemon has only just started
			add(summary.Path)
		} else {
			s.mayHaveMoved = true
		}
	}
	s.inUse = s.Desk.Documents.InUse()
	for name := range s.inUse {
		if _, isWatched := files[name]; !isWatched && s.Desk.Documents.InEditor(name) {
			files[name], _ = stampOf(s.Desk.Tree.Path(name))
		}
	}
	return files, nil
}

func (s *survey) isUpToDate(name string, known entry, file stamp) bool {
	mayChangeUnseen := known.fleeting || s.inUse[name]
	hasChanged := known.file != file || known.stored != s.stored[name]
	if mayChangeUnseen || hasChanged {
		return false
	}
	return known.head == "" || known.head == s.git.head()
}

// readAll makes new entries, a few at a time, so that only those few texts are in memory.
func (s *survey) readAll(names []string, files map[string]stamp) (map[string]entry, error) {
	read := make([]entry, len(names))
	var group errgroup.Group
	group.SetLimit(min(runtime.GOMAXPROCS(0), 4))
	for n, name := range names {
		group.Go(func() error {
			return task.Catch(func() error {
				read[n] = s.read(name, files[name])
				return s.ctx.Err()
			})
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}

	// A clone or a checkout gives all its files the same time, so their commits have to tell which is the newest.
	fromGit := map[string]bool{}
	for n, name := range names {
		if read[n].cameFromGit {
			fromGit[name] = true
		}
	}
	committed := s.git.lastCommits(fromGit)
	entries := make(map[string]entry, len(names))
	for n, name := range names {
		const commitPrecision = 2 * time.Second
		if when, found := committed[name]; found && read[n].updated.Sub(when) > commitPrecision {
			read[n].updated = when
		}
		entries[name] = read[n]
	}
	return entries, s.ctx.Err()
}

func (l *Lister) sorted(entries map[string]entry) []ipc.Conversation {
	all := []ipc.Conversation{}
	for name, e := range entries {
		if e.attention == "" {
			continue
		}
		// Typing is kept, and given up, with no change to the file or the state.
		isAtRest := e.attention == Answered || e.attention == Unanswered
		if isAtRest && l.Desk.Documents.KeptTyping(name) != nil {
			e.attention = Held
		}
		all = append(all, ipc.Conversation{Path: name, File: l.Desk.Tree.Path(name), Title: e.title,
			Updated: e.updated.UTC().Truncate(time.Millisecond), Attention: e.attention})
	}
	slices.SortFunc(all, func(a, b ipc.Conversation) int {
		return cmp.Or(urgency[b.Attention]-urgency[a.Attention], b.Updated.Compare(a.Updated), strings.Compare(a.Path, b.Path))
	})
	return all
}
