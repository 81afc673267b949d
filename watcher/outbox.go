package watcher

import (
	"context"
	"slices"
	"sync"
)

// maxBacklog is how far the reader may fall behind before changes are left to
// merge in Watcher.pending instead of being queued.
const maxBacklog = 256

// outbox queues events so that nothing but deliver waits for the reader.
type outbox struct {
	events  chan Event
	filled  chan struct{}
	onSpace func()

	mu    sync.Mutex
	queue []Event
}

func newOutbox(onSpace func()) *outbox {
	return &outbox{events: make(chan Event), filled: make(chan struct{}, 1), onSpace: onSpace}
}

func (o *outbox) full() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.queue) >= maxBacklog
}

func (o *outbox) send(e Event) {
	o.mu.Lock()
	if e.Kind != Warning || !slices.Contains(o.queue, e) {
		o.queue = append(o.queue, e)
	}
	o.mu.Unlock()
	select {
	case o.filled <- struct{}{}:
	default:
	}
}

// warn queues a warning and reports whether it did. There is no end to the paths
// that one could be about, so those are refused while the reader is behind.
func (o *outbox) warn(p, message string) bool {
	if p != "" && o.full() {
		return false
	}
	o.send(Event{Kind: Warning, Path: p, Message: message})
	return true
}

func (o *outbox) next() (e Event, ok bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.queue) == 0 {
		o.queue = nil
		return Event{}, false
	}
	if len(o.queue) == maxBacklog {
		o.onSpace()
	}
	e, o.queue = o.queue[0], o.queue[1:]
	return e, true
}

func (o *outbox) deliver(ctx context.Context) {
	defer close(o.events)
	for ctx.Err() == nil {
		if e, ok := o.next(); ok {
			select {
			case o.events <- e:
			case <-ctx.Done():
			}
			continue
		}
		select {
		case <-o.filled:
		case <-ctx.Done():
		}
	}
}
