package outbox

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"docsync/internal/deliver"
	"docsync/internal/errcode"
	"docsync/internal/store"
)

// target finds a delivery's settings, which hold secrets and so are not stored with it. If they
// are gone, the error says so, and heir is the id of the only target of that kind, if there is one.
func (o *Outbox) target(d store.Delivery, env []string) (target deliver.Target, heir string, err error) {
	settings, err := o.Tree.Settings(env)
	if err != nil {
		return target, "", err
	}
	var sameKind []string
	for _, t := range settings.Deliver {
		if t.ID() == d.Target {
			return t, "", nil
		}
		if strings.HasPrefix(d.Target, t.Kind+"/") {
			sameKind = append(sameKind, t.ID())
		}
	}
	hint := "Put it back, or leave exactly one of its kind, to which --retry then moves the document's waiting answers."
	if len(sameKind) == 1 {
		heir = sameKind[0]
		hint = "Put it back, or let --retry move the document's waiting answers to " + heir + "."
	}
	return target, heir, &deliver.Failure{Message: "the settings no longer have this target", Hint: hint}
}

var errOvertaken = errors.New("earlier answers have joined the route")

// inherit keeps the order when an address changes: what waits for the old one goes to the new one first.
func (o *Outbox) inherit(d store.Delivery, env []string) error {
	queue, err := o.Store.Deliveries()
	checked := map[string]bool{} // each look reads the settings, and a target that is down has a long queue
	for _, earlier := range queue {
		if earlier.Key == d.Key {
			break
		}
		if earlier.Document != d.Document || earlier.Claim == d.Claim || checked[earlier.Target] {
			continue
		}
		checked[earlier.Target] = true
		if _, heir, _ := o.target(earlier, env); heir == d.Target { // an heir comes with an error
			defer o.nudge(routeOf(earlier))
			return cmp.Or(o.Store.MoveDeliveries(earlier, heir, answered), errOvertaken)
		}
	}
	return err
}

// Settle takes the person's word on a delivery that has failed. It reports whether the key names such a delivery.
func (o *Outbox) Settle(key string, landed bool, env []string) (found bool, err error) {
	queue, err := o.Store.Deliveries()
	isThatFailure := func(d store.Delivery) bool { return d.Key == key && d.Error != nil }
	n := slices.IndexFunc(queue, isThatFailure)
	if n < 0 {
		return false, err
	}
	d, err := o.Store.NextDelivery(queue[n].Document, queue[n].Target)
	if err != nil || !isThatFailure(d) { // it has just gone out
		return true, err
	}
	target, heir, targetMissing := o.target(d, env)
	switch {
	case d.Error.Code == errcode.OutcomeUnknown && targetMissing == nil:
		if err := o.tellAdapter(d, target, landed); err != nil {
			return true, err
		}
	case landed:
		err = o.Store.DeleteDelivery(d.Key)
	case heir != "":
		err = o.Store.MoveDeliveries(d, heir, answered)
	}
	d.Error, d.Due = nil, time.Time{}
	err = cmp.Or(err, o.Store.UpdateDelivery(d))
	o.nudge(routeOf(d))
	o.nudge(route{d.Document, heir})
	o.Queued()
	o.Dispatch()
	return true, err
}

// tellAdapter lets an adapter that sends a message in parts go on after the one that was in doubt.
func (o *Outbox) tellAdapter(d store.Delivery, target deliver.Target, landed bool) error {
	state, err := o.Store.AdapterState(d)
	if err != nil {
		return err
	}
	return deliver.Settle(target, state, landed)
}

// answered is the phase of the only messages that follow a target to a new address.
const answered = string(deliver.Answered)
