package live

import (
	"time"

	"docsync/internal/turn"
	"docsync/ipc"
)

// An editor that refuses patches for no known reason is asked to open again at
// once, but after so many in a row only with a pause.
const (
	refusalsBeforePause = 3
	refusalPause        = time.Second
)

// Report takes one of an editor's notifications.
func (f *File) Report(peer Peer, method string, b ipc.Buffer) {
	f.mu.Lock()
	defer f.mu.Unlock()
	e := f.editorOn(peer)
	if e == nil && method == "editor/close" {
		// The buffer was closed while its editor had no connection.
		e = f.reconnectingEditor(editorID(b))
	}
	if e == nil {
		if method == "editor/change" {
			f.askToReopen(peer, b.Path)
		}
		return
	}
	defer f.announce()
	switch method {
	case "editor/change":
		f.onChange(e, b)
	case "editor/pin":
		e.pin(b.Seq)
	case "editor/refused":
		f.onRefusal(e, b)
	case "editor/ready":
		e.busy = false
		f.retryOverwrite(e)
	case "editor/saved":
		f.readDisk()
		f.noteSave(e)
	case "editor/close":
		f.discardKept(e)
		f.detach(e)
	}
}

// editorOn returns the editor on a connection, or nil.
func (f *File) editorOn(peer Peer) *editor {
	for _, e := range f.editors {
		if e.peer == peer {
			return e
		}
	}
	return nil
}

// reconnectingEditor returns the editor with that id if it has no connection, or nil.
func (f *File) reconnectingEditor(id string) *editor {
	for _, e := range f.editors {
		if e.reconnecting() && e.ID == id {
			return e
		}
	}
	return nil
}

// answersPatch reports whether an editor that names a patch means the one in flight.
func (f *File) answersPatch(e *editor, id string) bool {
	return e == f.owner() && f.patchInFlight() && id == f.lastWrite.id
}

// onChange takes the person's typing, or the acknowledgement of a patch.
func (f *File) onChange(e *editor, b ipc.Buffer) {
	if e.doubted {
		return
	}
	if b.Seq != e.seq+1 {
		f.doubt(e)
		return
	}
	typed := b.Patch == ""
	fits := e.apply(b.Changes, typed)
	if !fits {
		f.doubt(e)
		return
	}
	e.seq = b.Seq
	if !typed {
		e.lastPatch, e.savedSincePatch = b.Patch, false
	}
	if f.answersPatch(e, b.Patch) {
		f.patchLanded(e)
	}
	f.retryOverwrite(e)
}

func (f *File) patchLanded(e *editor) {
	f.lastWrite.outcome = turn.Landed
	f.refusals = 0
	e.beforeTyping = f.lastWrite.result
	e.carryToPins(f.lastWrite.from, f.lastWrite.edits)
	// needsParse stays set, so the text still comes from the reported lines. The
	// planned result only spares the parser its work if the two are the same.
	e.parsed = f.lastWrite.result
	if f.lastWrite.id == e.merge.patchID {
		f.finishMerge(e, e.merge.patchedFrom)
	}
}

func (f *File) onRefusal(e *editor, b ipc.Buffer) {
	if !f.answersPatch(e, b.Patch) {
		return
	}
	f.lastWrite.outcome = turn.Missed
	e.busy = b.Reason == "busy"
	typedMeanwhile := e.seq != f.lastWrite.plannedAtSeq
	if !e.busy && !typedMeanwhile {
		f.doubtAfterRefusal(e)
	}
}

// doubtAfterRefusal is for an editor that refuses a patch on its current number:
// it has a change that it never reported. One that does so again and again is at
// fault, and must not keep the daemon spinning.
func (f *File) doubtAfterRefusal(e *editor) {
	f.refusals++
	if f.refusals <= refusalsBeforePause {
		f.doubt(e)
		return
	}
	e.doubted = true
	peer, path := e.peer, e.path
	f.inBackground("editor/reopen", func() {
		time.Sleep(refusalPause)
		f.askToReopen(peer, path)
	})
}

// doubt stops trusting a connected editor's mirror, and asks for the whole buffer again.
func (f *File) doubt(e *editor) {
	e.doubted = true
	f.askToReopen(e.peer, e.path)
}
