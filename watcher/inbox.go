package watcher

import (
	"sync"
	"time"
)

// maxHints bounds the inbox. Past it, one scan is cheaper than the hints.
const maxHints = 1 << 14

// A hint says that a path is worth a look. It says nothing of what is there.
type hint struct {
	path       string
	first, due time.Time
	notified   bool // it came from the system, and not from the watcher's own wish to look again
	moved      bool // more than a write: if this is a folder, its watches are in doubt
}

// requests is what other goroutines have asked of run since it last looked.
type requests struct {
	keep       map[string]bool
	rules      *gitRules // the latest that followGit has seen
	scan       bool
	restart    bool          // hints were lost, so no watch can be trusted
	reconciled chan struct{} // closed when the scan's findings are announced
}

// inbox collects work for run. Adding to it never waits for that goroutine.
type inbox struct {
	wake chan struct{}

	mu       sync.Mutex
	hints    map[string]hint
	requests requests
}

func newInbox() *inbox {
	return &inbox{wake: make(chan struct{}, 1), hints: map[string]hint{}, requests: requests{keep: map[string]bool{}}}
}

func (in *inbox) wakeUp() {
	select {
	case in.wake <- struct{}{}:
	default:
	}
}

func (in *inbox) request(ask func(*requests)) {
	in.mu.Lock()
	ask(&in.requests)
	in.mu.Unlock()
	in.wakeUp()
}

// notify records a notification. Each one puts the look off until the path has
// been quiet, but not for ever: a file that is always being written is reported too.
func (in *inbox) notify(p string, moved bool, r rig) {
	now := time.Now()
	in.mu.Lock()
	defer in.mu.Unlock()
	h := in.hints[p]
	if !h.notified {
		if len(in.hints) >= maxHints {
			clear(in.hints)
			in.requests.restart = true
		}
		h.path, h.first, h.notified = p, now, true
		in.wakeUp()
	}
	h.moved = h.moved || moved
	if now.Sub(h.first) < r.grace {
		h.due = now.Add(r.quiet)
	}
	in.hints[p] = h
}

// remind asks for another look at p, unless one is coming anyway.
func (in *inbox) remind(p string, after time.Duration) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if _, ok := in.hints[p]; !ok && len(in.hints) < maxHints/2 {
		in.hints[p] = hint{path: p, due: time.Now().Add(after)}
		in.wakeUp()
	}
}

func (in *inbox) takeRequests() requests {
	in.mu.Lock()
	defer in.mu.Unlock()
	r := in.requests
	in.requests = requests{keep: map[string]bool{}}
	return r
}

// takeHints removes the hints that are due, and says when the next one will be.
func (in *inbox) takeHints() (due []hint, next time.Time) {
	now := time.Now()
	in.mu.Lock()
	defer in.mu.Unlock()
	var oldestMove time.Time
	for _, h := range in.hints {
		if h.due.After(now) {
			next = earlier(next, h.due)
			if h.moved {
				oldestMove = earlier(oldestMove, h.first)
			}
		}
	}
	for p, h := range in.hints {
		// The far end of a move must not be looked at before the near end.
		overtakes := h.moved && !oldestMove.IsZero() && !h.first.Before(oldestMove)
		if !h.due.After(now) && !overtakes {
			due = append(due, h)
			delete(in.hints, p)
		}
	}
	return due, next
}

// earlier takes the zero time to mean never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
