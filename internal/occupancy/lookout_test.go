package occupancy

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestLooksAreSharedButNeverOlderThanTheQuestion(t *testing.T) {
	const askers, rounds = 20, 10
	var l lookout
	var clock, looks atomic.Int64
	look := func() []occupant {
		began := clock.Add(1)
		looks.Add(1)
		time.Sleep(time.Millisecond) // so that others ask meanwhile
		return []occupant{{pid: int(began)}}
	}
	var all sync.WaitGroup
	for range askers {
		all.Go(func() {
			for range rounds {
				asked := int(clock.Add(1))
				if began := l.share(look)[0].pid; began < asked {
					t.Errorf("the question at %d got the look of %d", asked, began)
				}
			}
		})
	}
	all.Wait()
	if looks.Load() == askers*rounds {
		t.Error("no look was shared")
	}
}
