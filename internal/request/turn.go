package request

import (
	"cmp"
	"slices"
	"time"

	"docsync/internal/document"
	"docsync/internal/receipt"
	"docsync/internal/turn"
	"docsync/ipc"
)

// Preflight opens a turn and returns its id, which is "" if nothing is new. It has an
// editor save the turn, since agents read the file. note, if given, makes the receipt's note.
func (r *Request) Preflight(event turn.Preflight, note func(turn.State) receipt.Note) (change ipc.Change, id string, err error) {
	if _, err := r.desk.Tree.Settings(r.Env); err != nil {
		return change, "", err
	}
	if err := r.Flush(); err != nil {
		return change, "", err
	}
	event.ID = cmp.Or(event.ID, document.NewID()+document.NewID())
	o := r.Order(event)
	if note != nil {
		o.Attempt, o.Note = r.Attempt, note
	}
	if _, err := r.Insist(o); err != nil {
		return change, "", err
	}
	change = *o.Result.Change
	change.Warnings = List(slices.Concat(change.Warnings, r.desk.Warnings, r.Unread()))
	if o.Result.Opened != "" {
		r.saveBuffer()
	}
	return change, o.Result.Opened, nil
}

func (r *Request) saveBuffer() {
	file := r.File()
	if !file.Attached() || file.Peek().OnDisk {
		return
	}
	select {
	case <-file.Save():
	case <-time.After(min(r.wait, editorTime)):
	}
}

// Conclude waits until a turn is written, closes it out, and returns its result.
func (r *Request) Conclude(id string) (ipc.TurnResult, error) {
	t, err := r.awaitWritten(id)
	if err == nil && t.Phase == turn.Written {
		t, err = r.closeOut(t)
	}
	if err == nil && t.Phase == turn.Abandoned {
		err = t.Cut
	}
	if err == nil {
		err = r.Doc.StillIs(r.conversation)
	}
	if err != nil {
		return ipc.TurnResult{}, explainFailure(err, id, t.Phase)
	}
	return ipc.TurnResult{
		Turn: &id, Commit: Optional(t.Commit), Uncommitted: r.whyUncommitted(t), DriftBytes: t.Drift,
		Conflicts: List(t.Conflicts), Warnings: List(t.Warnings),
	}, nil
}

func (r *Request) awaitWritten(id string) (turn.Turn, error) {
	t, err := r.Doc.Turn(r.Ctx, id)
	if err != nil || !t.Active() {
		return t, err
	}
	_, err = r.until(r.Order(turn.Advance{}), func(turn.Effects) (done bool, err error) {
		t, err = r.Doc.Turn(r.Ctx, id)
		return !t.Active(), err
	})
	return t, err
}

// closeOut commits a written turn, unless that is left to the person or to a later turn that has opened.
func (r *Request) closeOut(t turn.Turn) (turn.Turn, error) {
	if r.NoCommit || r.Doc.State().Turn.Active() {
		return t, nil
	}
	o := r.Order(turn.Closeout{Insist: true})
	_, err := r.until(o, func(fx turn.Effects) (bool, error) {
		if o.BehindCommit {
			// That commit is this turn's too, so it is waited for as one's own would be.
			r.Doc.AwaitCommit(r.Ctx)
			r.heldSince = time.Time{}
		}
		return fx.Hold == nil, nil
	})
	if err != nil {
		return t, err
	}
	return r.Doc.Turn(r.Ctx, t.ID)
}

// explainFailure keeps an agent from answering again when its response is safe.
func explainFailure(err error, id string, phase turn.Phase) *ipc.Error {
	failure := ipc.AsError(err)
	failure.Turn = id
	switch {
	case phase == turn.Written:
		failure.Phase = document.PhaseCommit
		failure.Message = "the response is in the document, so do not answer again; it is not committed: " + failure.Message
	case phase == turn.Captured && turn.IsHeld(failure):
		failure.Phase = "write"
		failure.Message = "the response is stored and lands by itself, so do not answer again; " + failure.Message
	}
	return failure
}
