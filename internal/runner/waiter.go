package runner

import (
	"context"
	"slices"

	"docsync/internal/document"
	"docsync/internal/receipt"
	"docsync/internal/turn"
	"docsync/internal/words"
	"docsync/ipc"
)

// A waiter is a caller whose prompt is queued. The document's starting lock guards it.
type waiter struct {
	// launches are those since it last looked. A quick agent may have ended by then, and its run still has the answer to show.
	launches []launched
}

type launched struct {
	*run
	warnings []ipc.Warning // from its preflight
}

// addToQueue is the start of a caller that queues. It needs the starting lock.
func (c *caller) addToQueue(earlier string, running *run) (string, *run, error) {
	id, err := c.enqueue(earlier)
	if err != nil {
		return "", nil, err
	}
	state := c.Doc.State()
	// With nothing new and nothing queued, it is a plain run: that joins the turn, or takes over one that a script has opened.
	if nothingIsQueued := id == "" || id == state.Turn.ID; nothingIsQueued {
		if own := running.ifOn(id); own != nil {
			return id, own, nil
		}
		return c.startAs(turn.RunOrJoin)
	}
	c.joinQueue()
	return id, nil, nil
}

// joinEntry is the start of a caller that waits for an entry which is queued already. It needs the starting lock.
func (c *caller) joinEntry(facts turn.RunFacts) (string, error) {
	id := facts.EarlierEntry
	if id == "" {
		id = facts.Queue.Entries[0].ID
		if err := c.Attempt.Record(receipt.Run{Turn: id}); err != nil {
			return "", err
		}
	}
	c.joinQueue()
	return id, nil
}

// enqueue queues what is new, and returns the entry or turn to wait for. It needs the starting lock.
// earlier is the entry that an earlier try has queued, if any.
func (c *caller) enqueue(earlier string) (id string, err error) {
	if err := c.Flush(); err != nil {
		return "", err
	}
	if _, err := c.resolve(); err != nil { // a wrong name is better told now than in ten minutes
		return "", err
	}
	event := turn.Enqueue{Queued: turn.Queued{ID: earlier, Agent: c.Agent, Model: c.Model, Fresh: c.Fresh}, Pin: c.pin, Repeats: earlier != ""}
	if earlier == "" {
		event.ID = document.NewID() + document.NewID()
	}
	own := event.ID
	if !c.Queue && !event.Repeats {
		own = "" // a plain run that ends a pause stays until the queue is through
	}
	o := c.Order(event)
	o.Attempt, o.Note = c.Attempt, func(s turn.State) receipt.Note { return receipt.Run{Turn: s.Awaited(own)} }
	if _, err := c.Insist(o); err != nil {
		return "", err
	}
	c.Doc.Show()
	c.warnings = c.Unread()
	noted, _ := c.Attempt.Run()
	return noted.Turn, nil
}

// joinQueue has the caller told of each launch from now on. It needs the starting lock.
func (c *caller) joinQueue() {
	c.waiter = &waiter{}
	c.runner.withQueue(c.Doc, func(q *queue) { q.waiters = append(q.waiters, c.waiter) })
}

func (c *caller) leaveQueue() {
	unlock, _ := c.runner.starting.Lock(context.Background(), c.Doc) // it fails only when its context ends
	defer unlock()
	c.runner.withQueue(c.Doc, func(q *queue) {
		q.waiters = slices.DeleteFunc(q.waiters, func(other *waiter) bool { return other == c.waiter })
	})
}

// tellWaiters needs the starting lock.
func (c *caller) tellWaiters(running *run) {
	c.runner.withQueue(c.Doc, func(q *queue) {
		for _, w := range q.waiters {
			w.launches = append(w.launches, launched{running, slices.Clone(c.warnings)})
		}
	})
}

// awaitEntry waits until an entry has left the queue, and returns the turn that it has become.
// A caller that has ended a pause is also shown the turns ahead, and gets the first of them that fails.
func (c *caller) awaitEntry(entry string) (id string, running *run, err error) {
	defer c.leaveQueue()
	for {
		state, launches, err := c.lookAtQueue()
		if err != nil {
			return "", nil, err
		}
		isQueued := state.Queue.Index(entry) >= 0
		if !isQueued {
			own, err := c.turnOf(entry)
			if err != nil {
				return "", nil, err
			}
			id = own.ID
		}
		for _, l := range launches {
			if l.turn == id {
				c.warnings = l.warnings
				return id, l.run, nil
			}
			if failed, err := c.followAhead(l.run); failed || err != nil {
				return l.turn, nil, err
			}
		}
		if !isQueued {
			return id, nil, nil
		}
		if err := c.awaitChange(state, entry); err != nil {
			return "", nil, err
		}
	}
}

// lookAtQueue returns the state, and the launches that have led to it since the last look.
func (c *caller) lookAtQueue() (*turn.State, []launched, error) {
	unlock, err := c.runner.starting.Lock(c.Ctx, c.Doc)
	if err != nil {
		return nil, nil, err
	}
	defer unlock()
	state, launches := c.Doc.State(), c.waiter.launches
	c.waiter.launches = nil
	return state, launches, c.StillItsConversation()
}

// turnOf returns a turn's record or, for an entry that was sent with another turn, that turn's.
func (c *caller) turnOf(id string) (turn.Turn, error) {
	t, err := c.Doc.Turn(c.Ctx, id)
	if err != nil || t.SentWith == "" {
		return t, err
	}
	return c.Doc.Turn(c.Ctx, t.SentWith)
}

// followAhead shows an earlier turn to the caller that has set it going, since no one else waits for it.
func (c *caller) followAhead(ahead *run) (failed bool, err error) {
	if !c.resumes {
		return false, nil
	}
	if err := c.follow(ahead); err != nil || ahead.err == nil {
		return false, err
	}
	t, err := c.Doc.Turn(c.Ctx, ahead.turn)
	return !t.Interrupted, err
}

// awaitChange tells the caller where its entry stands, and waits until that changes.
func (c *caller) awaitChange(before *turn.State, entry string) error {
	if before.Queue.Paused != "" {
		return turn.ErrQueuePaused(entry, before.Queue.Paused)
	}
	place, name := before.Queue.Index(entry), c.Doc.Name()
	if !c.resumes {
		notifyProgress(c.Notify, ipc.Progress{Path: name, File: c.runner.Desk.Tree.Path(name), Turn: entry,
			Queued: place + 1, Activity: words.Queued(place)})
	}
	ctx, cancel := context.WithCancel(c.Ctx)
	defer cancel()
	defer context.AfterFunc(c.runner.Tasks.Context(), cancel)()
	hasChanged := c.Doc.Await(ctx, func(s *turn.State) bool {
		queueHasChanged := s.Queue.Index(entry) != place || s.Queue.Paused != ""
		return queueHasChanged || s.Turn.ID != before.Turn.ID || c.Doc.Name() != name
	})
	if hasChanged || c.Ctx.Err() != nil {
		return c.Ctx.Err()
	}
	return turn.ErrQueuePaused(entry, turn.DaemonRestarted)
}

// unqueued returns the result for an entry that has become a draft again, and false for any other turn.
func (c *caller) unqueued(id string) (ipc.TurnResult, bool) {
	t, err := c.Doc.Turn(c.Ctx, id)
	if err != nil || !t.WasUnqueued() { // whatever reads the turn next meets the same error
		return ipc.TurnResult{}, false
	}
	return ipc.TurnResult{NoChanges: true, Conflicts: []ipc.Conflict{}, Warnings: []ipc.Warning{{Code: t.Cut.Code, Message: t.Cut.Message}}}, true
}
