package document

import (
	"context"
	"errors"
	"reflect"

	"docsync/internal/receipt"
	"docsync/internal/store"
	"docsync/internal/turn"
	"docsync/ipc"
	"docsync/patch"
)

// An Order is an event with the request that it belongs to. If it is held, it can be given again.
type Order struct {
	Event turn.Event
	Env   []string
	// Within, if set, is the only conversation in which the event may be taken.
	Within *Conversation

	// Attempt, if set, gets its receipt in the transaction that accepts the event.
	// Note makes that receipt's note from the new state, and Unknown is as for [receipt.Attempt.Risk].
	Attempt *receipt.Attempt
	Note    func(turn.State) receipt.Note
	Unknown *ipc.Error

	// Result is the effects of the step that accepted the event.
	Result turn.Effects
	// BehindCommit says that the last step was taken while another order's commit was under way.
	BehindCommit bool

	// These are closed when something has happened since the last step.
	textChanged, stateChanged <-chan struct{}
}

// mostRounds bounds how often a write or a commit that was outrun is planned again in one go.
const mostRounds = 25

// errOvertaken says that the document changed while a step had let go of the lock.
var errOvertaken = errors.New("the document changed during the step")

// Do gives the document an event, and carries out the effects. A refusal is
// returned both in the effects and as the error. A hold is no error.
func (d *Document) Do(ctx context.Context, o *Order) (fx turn.Effects, err error) {
	o.stateChanged = nil // loading the state after a panic must not end the pause before the next try
	err = d.locked(ctx, func() (err error) {
		fx, err = d.run(ctx, o)
		d.mu.Lock()
		defer d.mu.Unlock()
		o.stateChanged = d.changed
		if !o.BehindCommit { // such a step cannot tell what the document waits for
			commitRefused := d.tending.refusals > 0 && (d.state.Auto || d.state.Compacted)
			d.waiting = stillWaiting(d.waiting, fx, err != nil || commitRefused)
		}
		return err
	})
	if err == nil && fx.Err != nil {
		err = fx.Err
	}
	return fx, err
}

// run takes steps until the order is done, held or refused. It needs the lock.
func (d *Document) run(ctx context.Context, o *Order) (turn.Effects, error) {
	for range mostRounds {
		s, fx, err := d.decide(ctx, o)
		if err != nil {
			return fx, err
		}
		switch {
		case fx.Write != nil:
			s.file.Write(s.world.Live, fx.Write, func() bool { return turn.IsHeld(d.occupied(o.Env)) })
			continue // the next step learns what became of it
		case fx.Archive != nil:
			if fx, err = d.writeArchive(s, o, fx.Archive); err == nil && fx.Hold == nil {
				continue
			}
		case fx.Save && s.mustWait(): // only a stream's step gets this far
			fx.Hold = s.occupied()
		case fx.Save:
			s.file.Save()
		case fx.Commit != nil:
			fx, err = d.closeOut(ctx, s, o, fx.Commit)
			if errors.Is(err, errOvertaken) {
				continue
			}
		}
		return fx, err
	}
	return turn.Effects{Hold: turn.Held("It goes on by itself once the file rests.", "the file keeps changing")}, nil
}

// writeArchive carries out a write to the archive, and reports a failure to the rules.
func (d *Document) writeArchive(s *sight, o *Order, w *turn.ArchiveWrite) (turn.Effects, error) {
	failure := d.services.Archives.Write(w)
	if failure == nil {
		return turn.Effects{}, nil
	}
	s.revision = d.revision
	return d.apply(s, o, turn.ArchiveFailed{Err: ipc.AsError(failure)})
}

// decide takes one step on the order's event, as often as it is overtaken.
func (d *Document) decide(ctx context.Context, o *Order) (*sight, turn.Effects, error) {
	var s *sight
	for {
		if o.Within != nil {
			if err := d.StillIs(*o.Within); err != nil {
				return nil, turn.Effects{}, err
			}
		}
		var err error
		if s, err = d.look(ctx, o.Env, s); err != nil {
			return nil, turn.Effects{}, err
		}
		o.textChanged, o.BehindCommit = s.textChanged, s.world.Committing
		fx, err := d.apply(s, o, o.Event)
		if !errors.Is(err, errOvertaken) {
			return s, fx, err
		}
	}
}

// apply asks the rules and stores their answer. If that fails, the step never happened.
func (d *Document) apply(s *sight, o *Order, event turn.Event) (turn.Effects, error) {
	next, fx := d.services.Rules(d.state, s.world, event)
	if err := s.spoiled(); err != nil {
		return turn.Effects{}, err
	}
	change := store.Change{Effects: fx, Unsynced: s.world.Live.Editor != "" && isMidStream(d.state, next, fx)}
	var err error
	if change.Deliveries, err = d.services.Mail.Compose(d.Name(), o.Env, fx.Notices); err != nil {
		return turn.Effects{}, err
	}
	if fx.Accepted && o.Attempt != nil {
		change.Receipts = []store.Receipt{o.Attempt.Draft(o.Note(next), o.Unknown)}
	}
	if err := d.save(next, change); err != nil {
		return turn.Effects{}, err
	}
	if fx.Accepted {
		o.Event, o.Result = turn.Advance{}, fx
	}
	if len(change.Receipts) > 0 {
		o.Attempt.Stored(change.Receipts[0])
		o.Attempt.BelongTo(d.record.ID())
	}
	if len(change.Deliveries) > 0 {
		d.services.Mail.Queued()
	}
	return fx, nil
}

func (d *Document) save(next turn.State, change store.Change) error {
	rows := len(change.Log) + len(change.Keep) + len(change.Done) + len(change.Receipts)
	if rows == 0 && sameState(next, d.state) {
		return nil
	}
	if err := d.record.Save(next, change); err != nil {
		return d.services.Journal.Checked(err)
	}
	if d.state.Version.IsZero() {
		d.services.Tree.Follow(d.Name())
	}
	d.publish(next)
	return nil
}

// isMidStream reports whether a step only carries a stream on, and neither starts nor ends anything.
func isMidStream(before, after turn.State, fx turn.Effects) bool {
	streaming := before.Stage() == turn.StageStreaming && after.Stage() == turn.StageStreaming
	return streaming && len(after.Jobs)+len(fx.Done)+len(fx.Notices) == 0
}

// sameState compares two states. Texts never change, so comparing their pointers first settles most of it at once.
func sameState(a, b turn.State) bool {
	others := textsOf(&b)
	for name, text := range textsOf(&a) {
		if text != others[name] {
			return false
		}
	}
	return reflect.DeepEqual(a, b)
}

func textsOf(s *turn.State) map[string]*patch.Document {
	all := map[string]*patch.Document{}
	docs, snapshots := s.Texts()
	for name, doc := range docs {
		all[name] = *doc
	}
	for name, snapshot := range snapshots {
		all[name] = snapshot.Document()
	}
	return all
}

// Inspect reports on the document as it now is, and changes nothing.
func (d *Document) Inspect(ctx context.Context, env []string, withDiff bool) (report turn.Report, live turn.Live, err error) {
	err = d.locked(ctx, func() (err error) {
		var s *sight
		for {
			if s, err = d.look(ctx, env, s); err != nil {
				return err
			}
			report, live = turn.Inspect(d.state, s.world, withDiff), s.world.Live
			if err := s.spoiled(); !errors.Is(err, errOvertaken) {
				return err
			}
		}
	})
	return report, live, err
}
