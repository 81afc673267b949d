package watcher

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"
)

const (
	pollShare  = 10  // by default, polling rests this many times as long as a scan takes
	sweepShare = 500 // the background sweep works for this fraction of each interval
)

// A waiter is a call to Reconcile whose scan is done.
type waiter struct {
	done chan struct{}
	due  time.Time
}

// run is the one goroutine that looks at the disk, changes the inventory and
// adds and removes watches.
func (w *Watcher) run() {
	defer w.stopNotifier()
	if !w.opts.Poll {
		w.startNotifier()
	}
	w.firstScan()
	waiters := w.serve(nil) // so that a file kept by now is part of the first scan
	if w.ctx.Err() != nil {
		return
	}
	w.ready = true
	w.out.send(Event{Kind: Ready})

	nextTick, nextPoll := time.Now().Add(w.interval()), time.Now().Add(w.pollInterval())
	timer := time.NewTimer(0)
	defer timer.Stop()
	for w.ctx.Err() == nil {
		waiters = w.serve(waiters)
		if now := time.Now(); !now.Before(nextTick) {
			w.tick()
			if w.notifier == nil && !now.Before(nextPoll) {
				w.scan()
				nextPoll = now.Add(w.pollInterval())
			}
			nextTick = time.Now().Add(w.interval())
		}
		hints, nextHint := w.in.takeHints()
		w.follow(hints)
		w.checkIndex()
		now := time.Now()
		next := earlier(earlier(nextTick, nextHint), w.ripen(now))
		if w.ctx.Err() != nil {
			return // a scan may have been cut short
		}
		w.announce()
		for len(waiters) > 0 && !waiters[0].due.After(now) {
			close(waiters[0].done)
			waiters = waiters[1:]
		}
		if len(waiters) > 0 {
			next = earlier(next, waiters[0].due)
		}
		timer.Reset(time.Until(next))
		select {
		case <-timer.C:
		case <-w.in.wake:
		case <-w.ctx.Done():
		}
	}
}

func (w *Watcher) interval() time.Duration { return cmp.Or(w.opts.Interval, time.Second) }

func (w *Watcher) pollInterval() time.Duration {
	return cmp.Or(w.opts.Interval, max(time.Second, pollShare*w.scanCost))
}

// serve carries out what other goroutines asked for.
func (w *Watcher) serve(waiters []waiter) []waiter {
	r := w.in.takeRequests()
	for p := range r.keep {
		if !w.kept[p] {
			w.kept.add(p)
			w.look(p)
		}
	}
	if r.restart && w.notifier != nil {
		w.stopNotifier()
		w.startNotifier()
	}
	hasNewRules := r.rules != nil && r.rules != w.rules
	if r.scan || r.restart || hasNewRules {
		w.scan()
	}
	if r.reconciled != nil {
		waiters = append(waiters, waiter{r.reconciled, w.holdPending(time.Now())})
	}
	return waiters
}

// scan compares the whole tree with the inventory.
func (w *Watcher) scan() {
	rules := w.git.rules(w.ctx)
	if rules.problem != "" && (w.rules == nil || w.rules.problem != rules.problem) {
		w.out.warn("", rules.problem)
	}
	w.rules = rules
	began := time.Now()
	w.auditWatches()
	w.visitRoot(true)
	w.scanCost = time.Since(began)
}

// checkRoot notices that the root has gone, come back or been replaced, none of
// which need send anything: its parent may have been renamed.
func (w *Watcher) checkRoot() {
	info, err := stat(nil, w.root, true)
	if f := w.folders["."]; f == nil || err != nil || info.id != f.id {
		w.visitRoot(true)
	}
}

func (w *Watcher) visitRoot(deep bool) {
	f := w.folders["."]
	if f == nil {
		if info, err := stat(nil, w.root, true); err != nil || !info.mode.IsDir() {
			return
		}
		f = w.addFolder(nil, ".")
	}
	w.visit(f, deep)
}

func (w *Watcher) warnRootGone() {
	w.out.warn("", fmt.Sprintf("the folder %q is gone; watching resumes when it is back", w.root))
}

// follow looks at each hinted path.
func (w *Watcher) follow(hints []hint) {
	if len(hints) == 0 {
		return
	}
	w.checkRoot()
	slices.SortFunc(hints, func(a, b hint) int { return strings.Compare(a.path, b.path) })
	// Rules come first, so that a file is judged by the rules that came with it.
	for _, h := range hints {
		if name := path.Base(h.path); name == ".git" || name == ".gitignore" {
			w.followRules(h)
		}
	}
	for _, h := range hints {
		if f := w.folders[h.path]; f != nil && h.moved {
			w.unwatchTree(f)
			w.visit(f, true)
		}
		if h.path != "." {
			w.look(h.path)
		}
		if c := w.pending[h.path]; c != nil && h.notified {
			c.notified = true
		}
	}
}

func (w *Watcher) followRules(h hint) {
	f := w.folders[path.Dir(h.path)]
	if f == nil {
		return
	}
	if h.notified && f.patterns != nil && path.Base(h.path) == ".gitignore" {
		// In the middle of a save it is missing or empty, and acting on that
		// would bring everything that it hides into the inventory.
		if info, err := os.Lstat(w.abs(h.path)); err != nil || info.Size() == 0 {
			w.in.remind(h.path, w.rig.grace)
			return
		}
	}
	w.visit(f, false)
}

// checkIndex runs after a .gitignore has changed: git does not ignore a file that
// is in its index, and only git knows which of those the new patterns match.
func (w *Watcher) checkIndex() {
	if !w.newPatterns {
		return
	}
	w.newPatterns = false
	w.git.invalidate()
	if w.git.rules(w.ctx) != w.rules {
		w.scan()
	}
}

// tick checks whatever can change without a notification.
func (w *Watcher) tick() {
	w.checkRoot()
	for p, isFile := range w.kept {
		if isFile {
			w.look(p)
		}
	}
	links := w.links
	w.links = map[string]bool{} // a look puts back each that is still there
	for p := range links {
		w.look(p)
	}
	maps.DeleteFunc(w.newcomers, func(_ string, since time.Time) bool {
		return time.Since(since) > tempLifetime+2*w.pollInterval()
	})
	if w.notifier == nil {
		return
	}
	for _, f := range w.folders {
		if !f.watched {
			w.visit(f, false)
		}
	}
	w.sweep()
}

// sweep reconciles a few folders. It works in slices so that a save never waits
// for a whole scan, and an idle watcher costs the same whatever the tree's size.
func (w *Watcher) sweep() {
	if len(w.round) == 0 {
		w.auditWatches()
		w.round = slices.Collect(maps.Keys(w.folders))
	}
	for end := time.Now().Add(w.interval() / sweepShare); len(w.round) > 0; {
		if f := w.folders[w.round[0]]; f != nil {
			w.visit(f, false)
		}
		w.round = w.round[1:]
		if time.Now().After(end) {
			return
		}
	}
}

// followGit notices changes to the rules that lie outside the tree. It runs
// apart because git can be slow, and every commit changes the index.
func (w *Watcher) followGit() {
	ticker := time.NewTicker(w.interval())
	defer ticker.Stop()
	for {
		select {
		case <-w.ctx.Done():
			return
		case <-ticker.C:
		}
		rules := w.git.rules(w.ctx)
		w.in.request(func(r *requests) { r.rules = rules })
	}
}
