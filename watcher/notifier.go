package watcher

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/fsnotify/fsnotify"
)

// A notifier is one fsnotify watcher and the account of its watches.
type notifier struct {
	fs      *fsnotify.Watcher
	drained chan struct{}
	holders map[uint64]*folder // the folder that each inode is watched as
	used    int
	budget  int
	remedy  string // for a tree that needs more than the budget
}

func (w *Watcher) startNotifier() {
	if remote(w.root) {
		w.pollInstead("this is a network or FUSE mount, which does not report every change", "turn polling on to silence this warning")
		return
	}
	fs, err := fsnotify.NewWatcher()
	if err != nil {
		w.pollInstead(err.Error(), raiseInstances)
		return
	}
	budget, remedy := defaultBudget()
	if w.opts.MaxWatches != 0 {
		budget, remedy = w.opts.MaxWatches, "raise the MaxWatches option"
	}
	w.notifier = &notifier{fs: fs, drained: make(chan struct{}), holders: map[uint64]*folder{}, budget: budget, remedy: remedy}
	go w.drain(w.notifier)
}

func (w *Watcher) stopNotifier() {
	n := w.notifier
	if n == nil {
		return
	}
	w.notifier = nil
	_ = n.fs.Close() // the descriptor is released whatever it returns
	<-n.drained
	for _, f := range n.holders {
		f.watched, f.cost = false, 0
	}
}

// pollInstead gives up every watch, and not only those past the limit: other
// programs draw on the same allowance.
func (w *Watcher) pollInstead(cause, remedy string) {
	w.stopNotifier()
	w.out.warn("", fmt.Sprintf("polling %q for changes: %s; %s", w.root, cause, remedy))
}

// drain does nothing but empty fsnotify's channels. That library sends errors
// while it holds the lock that Add and Remove need, so a goroutine that both
// read and called those would deadlock.
func (w *Watcher) drain(n *notifier) {
	defer close(n.drained)
	events, errs := n.fs.Events, n.fs.Errors
	for events != nil || errs != nil {
		select {
		case e, ok := <-events:
			if !ok {
				events = nil
			} else if w.rig.relay == nil {
				w.hear(e)
			} else {
				for _, e := range w.rig.relay(e) {
					w.hear(e)
				}
			}
		case err, ok := <-errs:
			if !ok {
				errs = nil
			} else if !errors.Is(err, syscall.EINVAL) { // which only says that a moved folder's watch had already gone
				w.in.request(func(r *requests) { r.restart = true })
			}
		}
	}
}

func (w *Watcher) hear(e fsnotify.Event) {
	if p, ok := strings.CutPrefix(e.Name, w.root); ok {
		p = strings.TrimLeft(filepath.ToSlash(p), "/")
		w.in.notify(cmp.Or(p, "."), e.Op != fsnotify.Write, w.rig)
	}
}

// watch adds a watch for f, which has none. If it cannot, each tick visits f.
func (w *Watcher) watch(f *folder) {
	n := w.notifier
	if n == nil || f.scope == linked {
		return
	}
	// The kernel has one watch for each inode. While a moved folder holds it
	// under its old name, adding the new one would do nothing.
	if holder := n.holders[f.id]; holder != nil {
		if w.inPlace(holder) {
			return // one folder in two places, as with a bind mount
		}
		w.unwatch(holder)
	}
	err := w.rig.add(n.fs, w.abs(f.path))
	limits := []error{syscall.ENOSPC, syscall.EMFILE, syscall.ENFILE, syscall.ENOMEM}
	if slices.ContainsFunc(limits, func(limit error) bool { return errors.Is(err, limit) }) {
		w.pollInstead("the system has no watches left", raiseWatches)
		return
	}
	f.watched, n.holders[f.id] = true, f
	// RACE: if the folder is swapped away and back around the call above, another
	// folder may be left without its watch until the sweep's next round.
	if err != nil || !w.inPlace(f) {
		w.unwatch(f)
	}
}

func (w *Watcher) inPlace(f *folder) bool {
	info, err := stat(nil, w.abs(f.path), f.parent == nil)
	return err == nil && info.id == f.id
}

// charge counts f's watch against the budget, now that its size is known.
func (w *Watcher) charge(f *folder, entries int) {
	if !f.watched {
		return
	}
	n, cost := w.notifier, 1+entries*watchesPerEntry
	n.used += cost - int(f.cost)
	f.cost = int32(cost)
	if n.used <= n.budget {
		return
	}
	w.pollInstead(fmt.Sprintf("it needs more than its budget of %d watches", n.budget), n.remedy)
}

// unwatch must come between any two watches of one path. Otherwise fsnotify
// leaks the kernel's watch, or panics later if two folders have swapped.
func (w *Watcher) unwatch(f *folder) {
	if !f.watched {
		return
	}
	n := w.notifier
	err := n.fs.Remove(w.abs(f.path)) // fails if the kernel has dropped it already
	// On Windows, fsnotify cannot remove the watch of a folder that has moved, and it goes on reporting under the old name.
	isStuck := err != nil && runtime.GOOS == "windows" && slices.Contains(n.fs.WatchList(), w.abs(f.path))
	if isStuck {
		w.in.request(func(r *requests) { r.restart = true })
	}
	delete(n.holders, f.id)
	n.used -= int(f.cost)
	f.watched, f.cost = false, 0
}

func (w *Watcher) unwatchTree(f *folder) {
	w.unwatch(f)
	for _, sub := range f.folders {
		w.unwatchTree(sub)
	}
}

// auditWatches finds the watches that fsnotify dropped without our hearing of it.
func (w *Watcher) auditWatches() {
	if w.notifier == nil {
		return
	}
	list := w.notifier.fs.WatchList()
	if len(list) == len(w.notifier.holders) {
		return
	}
	live := make(map[string]bool, len(list))
	for _, name := range list {
		live[name] = true
	}
	for _, f := range w.notifier.holders {
		if !live[w.abs(f.path)] {
			w.unwatch(f)
		}
	}
}
