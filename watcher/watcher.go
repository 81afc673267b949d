// Package watcher reports changes to the files under a folder.
//
// It treats the system's notifications as hints and keeps an inventory as the
// truth: every event comes from comparing the disk with that inventory, so a
// notification that is lost, repeated or late can delay an event but cannot
// falsify one. An editor's save is one Changed, whichever way the editor writes.
// What git ignores is skipped. Where notifications are not to be had, it polls.
package watcher

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"docsync/internal/paths"
)

// Options configures a Watcher. The zero value tracks every file that git would not ignore.
type Options struct {
	// Match says which files are tracked; nil means all. It gets a
	// slash-separated path relative to the root, from one goroutine at a time,
	// and must always give the same answer for the same path.
	Match func(path string) bool
	// Shallow limits the watcher to the root folder, without its subfolders.
	Shallow bool
	// Poll finds changes by scanning alone, without notifications.
	Poll bool
	// Interval is the pause between scans when polling, and otherwise between
	// checks of what sends no notification. Zero means a second, or longer for
	// a tree so large that polling it would take over a tenth of a core.
	Interval time.Duration
	// MaxWatches is how many watches to use before changing to polling. Zero
	// means a share of what the system allows.
	MaxWatches int
}

// Kind says what an Event reports.
type Kind string

// The kinds of event.
const (
	Ready   Kind = "ready"   // the first scan is over, and Files lists what it found
	Changed Kind = "changed" // Path is new or was written
	Removed Kind = "removed" // Path is gone, or is no longer tracked
	Renamed Kind = "renamed" // the file at From is now at Path, replacing any that was there
	Warning Kind = "warning" // Message says what is wrong and what to do; watching goes on
)

// Event is one report. Paths are slash-separated and relative to the root.
type Event struct {
	Kind    Kind   // says which of the other fields are set
	Path    string // the file; in a Warning, the path that it is about, or ""
	From    string // in Renamed, the file's old path
	Message string // in a Warning, the cause and the remedy
}

// Watcher watches one folder, from [New] until [Watcher.Close]. Its methods are safe for concurrent use.
type Watcher struct {
	root string
	opts Options
	rig  rig

	ctx     context.Context // ends at Close
	stop    context.CancelFunc
	workers sync.WaitGroup
	in      *inbox
	out     *outbox
	git     *repository

	// All below belongs to the goroutine in run. It takes mu to change what
	// Files reads, and never holds it across a system call.
	mu      sync.Mutex
	folders map[string]*folder // by path; the root is "."
	pending map[string]*change // where the inventory differs from what was announced

	notifier    *notifier // nil when polling
	rules       *gitRules
	gitignores  patternFiles
	kept        pathSet
	links       map[string]bool      // tracked symlinks, whose targets change without a hint
	newcomers   map[string]time.Time // when each recently created file was announced
	round       []string             // folders that the background sweep has yet to visit
	backlog     chan listing         // set during the first scan
	scanCost    time.Duration
	ready       bool
	newPatterns bool // a .gitignore has changed since git was last asked
}

// rig holds what tests replace in order to inject a fault.
type rig struct {
	quiet time.Duration // how long a path must be silent before it is looked at
	grace time.Duration // how long a file may be missing or empty in the middle of a save
	relay func(fsnotify.Event) []fsnotify.Event
	add   func(*fsnotify.Watcher, string) error
}

func defaultRig() rig {
	return rig{quiet: 3 * time.Millisecond, grace: 100 * time.Millisecond, add: (*fsnotify.Watcher).Add}
}

// New starts watching the folder root and returns at once. The first scan runs
// in the background and ends with one Ready event; the files that it finds are
// not announced one by one.
func New(root string, o Options) (*Watcher, error) {
	return start(root, o, defaultRig())
}

func start(root string, o Options, r rig) (*Watcher, error) {
	if o.Interval < 0 || o.MaxWatches < 0 {
		return nil, fmt.Errorf("watch %q: Interval and MaxWatches cannot be negative; use 0 for the default", root)
	}
	resolved, err := resolveRoot(root)
	if err != nil {
		return nil, fmt.Errorf("watch %q: %w; name a folder that exists", root, err)
	}
	w := &Watcher{
		root: resolved, opts: o, rig: r,
		in:         newInbox(),
		git:        &repository{root: resolved},
		folders:    map[string]*folder{},
		pending:    map[string]*change{},
		gitignores: patternFiles{},
		kept:       pathSet{},
		links:      map[string]bool{},
		newcomers:  map[string]time.Time{},
	}
	w.out = newOutbox(w.in.wakeUp)
	w.ctx, w.stop = context.WithCancel(context.Background())
	w.workers.Go(w.run)
	w.workers.Go(w.followGit)
	w.workers.Go(func() { w.out.deliver(w.ctx) })
	return w, nil
}

func resolveRoot(root string) (string, error) {
	info, err := os.Stat(root)
	if err != nil {
		return "", err
	}
	if !info.IsDir() {
		return "", errNotFolder
	}
	if root, err = filepath.Abs(root); err != nil {
		return "", err
	}
	return paths.Resolve(root)
}

// Events returns the channel of events, which Close closes. Applied in order
// to the files of the first scan, they give the files that exist now.
//
// A slow reader stalls nothing. Once it is far behind, what happens to each
// file is merged into one net change, so memory is bounded by the number of
// files and not by the number of changes.
func (w *Watcher) Events() <-chan Event { return w.out.events }

// Keep tracks a file from now on, even if Match rejects it, git ignores it, it
// lies in a skipped folder or it does not exist yet. The path is relative to the
// root; one that leads out of it gets a Warning. A file that Keep brings into
// the inventory after Ready is announced as Changed. Keep never blocks.
func (w *Watcher) Keep(name string) {
	clean := path.Clean(filepath.ToSlash(name))
	if clean == "." || !filepath.IsLocal(name) {
		w.out.warn(name, fmt.Sprintf("cannot keep %q: give the path of a file inside %q, relative to that folder", name, w.root))
		return
	}
	w.in.request(func(r *requests) { r.keep[clean] = true })
}

// Files returns the inventory, sorted. It does not wait for the first scan, so
// before Ready it is incomplete. A file stays listed while an editor replaces it.
func (w *Watcher) Files() []string {
	var files []string
	w.mu.Lock()
	for _, f := range w.folders {
		for i := range f.files {
			files = append(files, f.child(f.files[i].name))
		}
	}
	for p, c := range w.pending {
		if c.gone() && !c.ripe {
			files = append(files, p)
		}
	}
	w.mu.Unlock()
	slices.Sort(files)
	return files
}

// Reconcile compares the whole tree with the inventory. When it returns nil,
// Files reflects every change made before the call, and the events for them are
// on their way; it does not wait for anyone to read them. After Close it
// returns fs.ErrClosed.
func (w *Watcher) Reconcile(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	var done chan struct{}
	w.in.request(func(r *requests) {
		if r.reconciled == nil {
			r.reconciled = make(chan struct{})
		}
		done, r.scan = r.reconciled, true
	})
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-w.ctx.Done():
		return fs.ErrClosed
	}
}

// Close releases every watch, ends every goroutine and closes the channel of
// events, dropping those not yet read. It may be called more than once.
func (w *Watcher) Close() error {
	w.stop()
	w.workers.Wait()
	return nil
}

// abs turns a path relative to the root into one for the system.
func (w *Watcher) abs(p string) string { return filepath.Join(w.root, filepath.FromSlash(p)) }

// pathSet holds files (true) and the folders that lead to them (false).
type pathSet map[string]bool

func (s pathSet) add(file string) {
	s[file] = true
	for p := path.Dir(file); p != "."; p = path.Dir(p) {
		if !s.reaches(p) {
			s[p] = false
		}
	}
}

func (s pathSet) reaches(p string) bool {
	_, ok := s[p]
	return ok
}
