package watcher

import (
	"path"
	"slices"
	"time"
)

// tempLifetime is how long a new file may still be an editor's temporary one.
const tempLifetime = 10 * time.Second

// A change is the net difference between what the reader was last told of a
// path and what the inventory holds. A zero stamp means no file.
type change struct {
	was, now stamp
	due      time.Time // when its grace ends; zero until holdPending has seen it
	ripe     bool      // the grace is over, and the path was looked at again
	notified bool      // found after its notifications fell quiet, and not by a scan that may have met half a save
}

func (c *change) gone() bool    { return !c.now.exists }
func (c *change) arrived() bool { return c.now.exists && c.now.id != c.was.id }

// note is told of each update to the inventory, with mu held.
func (w *Watcher) note(p string, old, now stamp) {
	c := w.pending[p]
	if c == nil {
		if old.differs(now) {
			w.pending[p] = &change{was: old, now: now}
		}
		return
	}
	if !now.exists {
		c.ripe, c.due = false, time.Time{} // this may be the next save, which gets a grace of its own
	}
	c.notified = c.notified && !old.differs(now)
	if c.now = now; !c.was.differs(now) {
		delete(w.pending, p)
	}
}

// holdPending starts the grace of new changes, and says when the last grace ends.
func (w *Watcher) holdPending(now time.Time) time.Time {
	last := now
	for _, c := range w.pending {
		if c.due.IsZero() {
			c.due = now.Add(w.rig.grace)
		}
		if c.due.After(last) {
			last = c.due
		}
	}
	return last
}

// ripen looks again at each change whose grace is over, and says when the next one's is.
func (w *Watcher) ripen(now time.Time) (next time.Time) {
	var due []string
	mayBeMove := false
	for p, c := range w.pending {
		if !c.ripe && !c.due.IsZero() && !c.due.After(now) {
			due = append(due, p)
			mayBeMove = mayBeMove || c.gone() || !c.was.exists
		}
	}
	if mayBeMove && w.notifier == nil {
		w.scan() // one scan can see either end of a move without the other
	}
	for _, p := range due {
		w.look(p)
		w.mu.Lock()
		if c := w.pending[p]; c != nil {
			c.ripe = !c.due.IsZero()
		}
		w.mu.Unlock()
	}
	w.holdPending(time.Now())
	for _, c := range w.pending {
		if !c.ripe {
			next = earlier(next, c.due)
		}
	}
	return next
}

// announce turns into events the changes that need wait no longer.
//
// Vim, Helix, JetBrains and git make a file vanish while they save it, and
// VS Code empties it, so neither is believed until the grace is over.
//
// RACE: a save that leaves the file missing for longer than the grace is
// reported as Removed and then Changed, and one that pauses between two writes
// for longer than the quiet time as Changed twice.
func (w *Watcher) announce() {
	if len(w.pending) == 0 || w.out.full() {
		return
	}
	var gone, present []string
	arrivals := map[uint64]string{}
	for p, c := range w.pending {
		if c.gone() {
			gone = append(gone, p)
			continue
		}
		present = append(present, p)
		if c.arrived() {
			arrivals[c.now.id] = p
		}
	}
	slices.Sort(gone)
	slices.Sort(present)

	held := map[string]bool{}
	for _, p := range gone {
		moves := w.moves(p, arrivals)
		switch {
		case !w.pending[p].ripe:
			for _, m := range moves {
				held[m.Path] = true
			}
		case len(moves) == 0:
			w.settle(Event{Kind: Removed, Path: p})
		default:
			for _, m := range slices.Backward(moves) {
				w.rename(m)
			}
		}
	}
	for _, p := range present {
		c := w.pending[p]
		if c == nil || held[p] {
			continue
		}
		isCertain := c.notified && !c.now.unsure
		if !c.ripe && !isCertain {
			continue
		}
		if !c.was.exists {
			w.newcomers[p] = time.Now()
		}
		w.settle(Event{Kind: Changed, Path: p})
	}
}

// moves finds where the file that was at from went, then where the file that
// it replaced went, and so on.
func (w *Watcher) moves(from string, arrivals map[uint64]string) (moves []Event) {
	for {
		was := w.pending[from].was
		to, ok := arrivals[was.id]
		hasArrived := ok && was.exists && was.sameFile(w.pending[to].now)
		if !hasArrived || w.isSave(from, to) {
			return moves
		}
		delete(arrivals, was.id)
		moves = append(moves, Event{Kind: Renamed, Path: to, From: from})
		from = to
	}
}

// isSave tells a temporary file put in place from a file that was given a new
// name. To the system they are the same, so it takes any two of three signs.
// A mistake gives Removed and Changed in place of Renamed, which is still true.
func (w *Watcher) isSave(from, to string) bool {
	_, isNew := w.newcomers[from]
	replaces := w.pending[to].was.exists
	otherType := path.Ext(from) != path.Ext(to)
	return isNew && replaces || otherType && (isNew || replaces)
}

// rename announces a move, and leaves pending any edit that came with it.
func (w *Watcher) rename(move Event) {
	from, to := w.pending[move.From], w.pending[move.Path]
	w.out.send(move)
	delete(w.newcomers, move.From)
	w.mu.Lock()
	defer w.mu.Unlock()
	edited := from.was.edited(to.now)
	from.was = stamp{}
	if from.gone() {
		delete(w.pending, move.From)
	}
	to.was = to.now
	if edited {
		to.was.version++ // the reader has heard of this file, but not of this version
	} else {
		delete(w.pending, move.Path)
	}
}

func (w *Watcher) settle(e Event) {
	w.mu.Lock()
	delete(w.pending, e.Path)
	w.mu.Unlock()
	w.out.send(e)
}
