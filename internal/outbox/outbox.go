// Package outbox keeps each turn's messages to the adapters until they are
// delivered, and tries again, in order, those that fail.
package outbox

import (
	"context"
	"sync"

	"docsync/internal/document"
	"docsync/internal/errcode"
	"docsync/internal/journal"
	"docsync/internal/store"
	"docsync/internal/task"
	"docsync/internal/workspace"
)

// Outbox is the [document.Mail] of one work tree. It is safe for concurrent use.
type Outbox struct {
	Tree    workspace.Tree
	Store   *store.Store
	Journal *journal.Journal
	Tasks   *task.Group
	// Document returns the document with a name, which the outbox releases.
	Document func(ctx context.Context, name string) (*document.Document, error)

	// lastTargets maps a document's name to the targets of its last settings that could be read.
	lastTargets sync.Map

	mu       sync.Mutex
	upToDate bool // every route with mail has a courier, or waits for the person
	couriers map[route]*courier
}

// A route is one document and one target. Its messages go one at a time, in order.
type route struct {
	document int64
	target   string
}

func routeOf(d store.Delivery) route { return route{d.Document, d.Target} }

// A courier is the task that works through a route's mail.
type courier struct {
	nudged chan struct{}
	recall context.CancelFunc
}

// Queued says that messages have been stored.
func (o *Outbox) Queued() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.upToDate = false
}

// Busy reports whether any message is on its way, or will be tried again.
func (o *Outbox) Busy() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.couriers) > 0
}

// Dispatch starts a courier for each route that has mail and none.
func (o *Outbox) Dispatch() {
	o.Journal.Error("", "reading the deliveries", o.dispatch())
}

func (o *Outbox) dispatch() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.upToDate {
		return nil
	}
	queue, err := o.Store.Deliveries()
	o.upToDate = err == nil
	if o.couriers == nil {
		o.couriers = map[route]*courier{}
	}
	for _, d := range queue {
		if r := routeOf(d); o.couriers[r] == nil {
			ctx, recall := context.WithCancel(o.Tasks.Context())
			c := &courier{nudged: make(chan struct{}, 1), recall: recall}
			o.couriers[r] = c
			o.Tasks.Go(func() { o.carry(ctx, r, c) })
		}
	}
	return err
}

// next returns a route's oldest message. If that is not to be tried, it ends the route's courier.
func (o *Outbox) next(ctx context.Context, r route) (d store.Delivery, ok bool, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	d, err = o.Store.NextDelivery(r.document, r.target)
	needsPerson := d.Error != nil && d.Error.Code != errcode.DeliveryFailed
	if d.Key != "" && !needsPerson && ctx.Err() == nil {
		return d, true, nil
	}
	delete(o.couriers, r)
	if err != nil || ctx.Err() != nil {
		o.upToDate = false
	}
	return d, false, err
}

// nudge has a route's courier, if it is waiting, look at its mail again.
func (o *Outbox) nudge(r route) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if c := o.couriers[r]; c != nil {
		select {
		case c.nudged <- struct{}{}:
		default:
		}
	}
}

// Recall ends the couriers of a document whose mail has been erased, even in the middle of a try.
func (o *Outbox) Recall(document int64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for r, c := range o.couriers {
		if r.document == document {
			c.recall()
		}
	}
}
