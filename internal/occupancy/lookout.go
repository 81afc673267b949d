package occupancy

import (
	"slices"
	"sync"
	"sync/atomic"
)

// A lookout lets those who ask at the same time share one look at the list of processes. Each
// waiting client lengthens that list, so a look for each would cost the square of their number.
//
// It is no cache: a look counts only for those who had asked before it began.
type lookout struct {
	begun atomic.Uint64 // how many looks have begun

	mu     sync.Mutex // held during a look
	latest uint64     // the number of the look that gave found
	found  []occupant
}

// lookouts maps a work tree's root to its lookout.
var lookouts sync.Map

func lookoutFor(root string) *lookout {
	shared, _ := lookouts.LoadOrStore(root, &lookout{})
	return shared.(*lookout)
}

// share returns the result of a look that began after this call did.
func (l *lookout) share(look func() []occupant) []occupant {
	begunEarlier := l.begun.Load()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.latest <= begunEarlier {
		number := l.begun.Add(1)
		l.found = look()
		l.latest = number
	}
	return slices.Clone(l.found)
}
