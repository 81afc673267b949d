package outbox

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"docsync/internal/deliver"
	"docsync/internal/receipt"
	"docsync/internal/store"
	"docsync/internal/turn"
	"docsync/ipc"
	"docsync/patch"
)

var phases = map[turn.Phase]deliver.Phase{turn.Open: deliver.Started, turn.Written: deliver.Answered, turn.Abandoned: deliver.Abandoned}

// Compose makes the messages for a step's notices, one for each target that wants it.
func (o *Outbox) Compose(name string, env []string, notices []turn.Notice) (all []store.Delivery, err error) {
	if len(notices) == 0 {
		return nil, nil
	}
	targets, err := o.targetsFor(name, env)
	hasAnswer := slices.ContainsFunc(notices, func(n turn.Notice) bool { return n.Phase == turn.Written })
	if err != nil && hasAnswer {
		return nil, err // the answer waits, rather than go undelivered
	}
	for _, notice := range notices {
		for _, target := range targets {
			if !target.Wants(phases[notice.Phase]) {
				continue
			}
			d, err := newDelivery(name, notice, target)
			if err != nil {
				return nil, err
			}
			all = append(all, d)
		}
	}
	return all, nil
}

// targetsFor reads the settings. If they are bad, those that last worked for the document will do.
func (o *Outbox) targetsFor(name string, env []string) ([]deliver.Target, error) {
	settings, err := o.Tree.Settings(env)
	if err == nil {
		o.lastTargets.Store(name, settings.Deliver)
		return settings.Deliver, nil
	}
	if last, ok := o.lastTargets.Load(name); ok {
		return last.([]deliver.Target), nil
	}
	return nil, err
}

func newDelivery(name string, notice turn.Notice, target deliver.Target) (store.Delivery, error) {
	t := notice.Turn
	claim := fmt.Sprintf("%s.%d", t.ID, t.Continuations)
	m := deliver.Message{ID: "msg_" + receipt.Hash(claim, target.ID(), notice.Phase)[:32], Phase: phases[notice.Phase],
		Path: name, Turn: t.ID, Topic: t.Topic, Prompts: t.Prompts, Time: time.Now()}
	if notice.Phase == turn.Written {
		m.Text = patch.ParseResponse(t.Response).Text
	}
	data, err := json.Marshal(m)
	return store.Delivery{Delivery: ipc.Delivery{Key: m.ID, Turn: t.ID, Target: target.ID()}, Claim: claim, Message: string(data)}, err
}
