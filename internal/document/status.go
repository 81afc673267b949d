package document

import (
	"reflect"

	"docsync/internal/errcode"
	"docsync/internal/turn"
	"docsync/ipc"
)

// stillWaiting returns why a document cannot go on after a step, given why it could not before.
// inconclusive says that the step's success proves nothing about an earlier refusal.
func stillWaiting(before *ipc.Error, fx turn.Effects, inconclusive bool) *ipc.Error {
	switch {
	case fx.Hold != nil:
		return fx.Hold
	case fx.Err != nil && concernsDocument(fx.Err):
		return fx.Err
	case turn.IsHeld(before):
		return nil
	case fx.Err != nil || inconclusive:
		return before
	}
	return nil
}

// concernsDocument reports whether a refusal is about the document, and not about one request.
func concernsDocument(refusal *ipc.Error) bool {
	switch refusal.Code {
	case errcode.UnsafeDrift, errcode.BrokenMarkers, errcode.PromptResidue, errcode.BadEncoding:
		return true
	}
	return refusal.Phase == PhaseCommit
}

// SetAgent says which agent is at work on the document.
func (d *Document) SetAgent(agent Agent) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.agent, d.lastWork = agent, nil
}

// ClearAgent says that no agent is at work, and what the status is to show of the last one.
func (d *Document) ClearAgent(afterwards *ipc.Work) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.agent, d.lastWork = nil, afterwards
}

// Agent returns the agent at work, or nil.
func (d *Document) Agent() Agent {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.agent
}

// Status says where the document stands, without reading anything.
func (d *Document) Status() ipc.Status {
	state := d.State()
	d.mu.Lock()
	status := ipc.Status{Path: d.name, State: string(state.Phase()), Waiting: d.waiting, Conversation: state.Turn.ID != "", Work: d.lastWork}
	agent := d.agent
	d.mu.Unlock()
	status.Queued, status.QueuePaused = state.Queue.Len(), state.Queue.Paused != ""
	if state.Phase() != turn.Idle {
		status.Turn = state.Turn.ID
	}
	if agent != nil {
		status.Agent, status.Activity, status.Permission, status.Work = agent.Status()
	}
	return status
}

// Show tells the document's editors where it stands, if that has changed.
func (d *Document) Show() {
	if d.retired.Load() {
		return
	}
	// One at a time, so that an older status never follows a newer one.
	d.showing.Lock()
	defer d.showing.Unlock()
	status := d.Status()
	status.Editor, status.Failure = true, d.State().Turn.Failure()
	if status.Waiting != nil && status.Waiting.Phase == turn.PhaseEditor {
		status.Waiting = nil // it lasts a moment, or the editor is in no state to show it
	}
	if d.services.KeptTyping != nil {
		status.Kept = d.services.KeptTyping(status.Path)
	}
	if status.Waiting == nil && !d.State().Waits() && status.Agent == "" {
		status.Waiting = status.Kept // every plugin shows this field, with its remedy
	}
	if now := d.services.Tree.MovedTo(status.Path); now != status.Path {
		status.Waiting = ipc.Errorf(errcode.Renamed, "Open it under that name, and take any unsaved text along.", "the document has been renamed to %s", now)
	}
	if !reflect.DeepEqual(status, d.shown) {
		d.shown = status
		d.file().Show(status)
	}
}

// Greet has the document look at its text and tell its editors where it stands, as a new editor needs.
func (d *Document) Greet() {
	d.showing.Lock()
	d.shown = ipc.Status{}
	d.showing.Unlock()
	d.Wake()
}
