package lsp

import (
	"time"

	"github.com/sergi/go-diff/diffmatchpatch"
	"go.lsp.dev/protocol"

	"docsync/ipc"
)

// A flight is an edit that has been sent to the editor. There is one at a time.
//
// It has landed when the editor reports a text that has it. The editor's answer does not prove
// that: Zed says "applied" for an edit that it has dropped, and before or after the report.
type flight struct {
	from, to string // the buffer's text before and after
	version  int32  // that of from
	// patch is the daemon's, and came on conn. Both are empty for an edit of the server's own.
	patch ipc.EditorPatch
	conn  *ipc.Conn
}

// reportPatience is how long after "applied" the report may come. Later the edit counts as dropped.
var reportPatience = 10 * time.Second

func (b *buffer) takesPatches() bool { return !b.holdsReports() && !b.stalled && !b.astray }

func (b *buffer) takePatch(p ipc.EditorPatch) {
	switch {
	case p.Base != b.seq:
		b.notify("editor/refused", ipc.Buffer{Patch: p.Patch, Reason: "stale"})
	case !b.takesPatches():
		b.refuseAsBusy(p.Patch)
	default:
		b.send(&flight{to: afterEdits(b.text, p.Edits), patch: p, conn: b.conn}, splicesFor(b.text, p.Edits))
	}
}

func (b *buffer) refuseAsBusy(patch string) {
	b.owesReady = true
	b.notify("editor/refused", ipc.Buffer{Patch: patch, Reason: "busy"})
}

// send is the only place where an edit goes to the editor.
//
// RACE: Zed moves the edit over what was typed while it was on its way. If it deletes
// text, as a retry does, a key that was just typed inside that text goes with it. A key
// that was just typed exactly where it inserts stays above the new text, and the next go below.
func (b *buffer) send(f *flight, splices []splice) {
	f.from, f.version = b.text, b.version
	b.flight = f
	if f.to == f.from { // the editor would report nothing
		b.land()
		return
	}
	request := b.editRequest(splices)
	patience := reportPatience
	go func() {
		// A suspended editor applies the edit whenever it wakes, so there is no deadline.
		answer, err := b.server.editor.ApplyEdit(b.server.ctx, request)
		if err != nil || answer == nil || !answer.Applied {
			b.update(func() { b.miss(f, false) })
			return
		}
		time.AfterFunc(patience, func() { b.update(func() { b.miss(f, true) }) })
	}()
}

func (b *buffer) editRequest(splices []splice) *protocol.ApplyWorkspaceEditParams {
	document := protocol.OptionalVersionedTextDocumentIdentifier{
		TextDocumentIdentifier: protocol.TextDocumentIdentifier{URI: b.uri},
		Version:                new(b.version),
	}
	var steps []protocol.DocumentChange
	if b.server.profile.joinsUndoSteps { // an empty edit ends the typing's step, and leaves the version as it is
		steps = append(steps, &protocol.TextDocumentEdit{TextDocument: document, Edits: []protocol.TextDocumentEditElement{}})
	}
	steps = append(steps, &protocol.TextDocumentEdit{TextDocument: document, Edits: textEdits(b.text, splices)})
	return &protocol.ApplyWorkspaceEditParams{Label: new("docsync"), Edit: protocol.WorkspaceEdit{DocumentChanges: steps}}
}

// hasLanded looks at the text that has just been reported.
func (b *buffer) hasLanded(f *flight) bool {
	if b.text == f.to {
		return true
	}
	if !b.server.profile.movesStaleEdits {
		return false
	}
	// Typing puts the text equally far from both. So it is nearer, by the edit's size, to the one that it came from.
	return distance(f.to, b.text)+distance(f.from, f.to)/2 < distance(f.from, b.text)
}

// distance counts the bytes that are deleted and inserted between two texts.
func distance(from, to string) (bytes int) {
	for _, s := range splicesBetween(from, to) {
		for _, d := range diffmatchpatch.New().DiffMain(from[s.start:s.end], s.text, false) {
			if d.Type != diffmatchpatch.DiffEqual {
				bytes += len(d.Text)
			}
		}
	}
	return bytes
}

// land acknowledges the patch as it was sent. Typing that the editor has moved it over is reported next.
func (b *buffer) land() {
	f := b.flight
	b.flight = nil
	for _, key := range b.keys {
		if key.text == f.from {
			key.text = f.to
		} else {
			key.text = b.text // which has what was typed in the moment since the key, too
		}
	}
	if f.conn == nil {
		b.rewind, b.completions = nil, nil
		return
	}
	b.lastPatch, b.hasUnsavedPatch = f.patch.Patch, true
	b.carryToCompletions(f.patch.Edits)
	if f.conn == b.conn { // otherwise the next "editor/open" names it
		b.reportChange(f.to, f.patch.Patch)
	}
}

// miss is for an edit that the editor has refused, or says it has applied. It does nothing if the edit has landed.
func (b *buffer) miss(f *flight, saysApplied bool) {
	if b.flight != f {
		return
	}
	b.flight = nil
	b.stalled = b.version == f.version
	// To send the edit again might add its text again, without end.
	b.astray = saysApplied && !b.stalled && !b.server.profile.movesStaleEdits
	if f.conn == nil || f.conn != b.conn {
		return
	}
	if !b.takesPatches() {
		b.refuseAsBusy(f.patch.Patch)
		return
	}
	b.report()
	if b.seq == f.patch.Base {
		b.reportChange(b.text, "") // the typing has cancelled itself out, and the daemon would doubt a refusal on this number
	}
	b.notify("editor/refused", ipc.Buffer{Patch: f.patch.Patch, Reason: "stale"})
}
