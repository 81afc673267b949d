package live

import (
	"context"
	"time"

	"docsync/internal/turn"
	"docsync/ipc"
)

// failedSavePause is the time between a save that did not happen and the next
// request for one. The editor may be showing the person an error.
const failedSavePause = time.Second

// Show sends the document's state to its editors.
func (f *File) Show(status ipc.Status) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, e := range f.editors {
		if !e.reconnecting() {
			status.Path = e.path
			f.failures.check("editor/status", e.peer.Notify("editor/status", status))
		}
	}
}

// askToReopen asks for a new "editor/open". It needs no lock.
func (f *File) askToReopen(peer Peer, path string) {
	f.failures.check("editor/reopen", peer.Notify("editor/reopen", ipc.EditorRequest{Path: path}))
}

// Flush waits until the editor, if there is one, has reported all its changes.
// It fails only if ctx ends first.
func (f *File) Flush(ctx context.Context) error {
	peer, path := f.ownerConnection()
	if peer == nil {
		return nil
	}
	err := peer.Call(ctx, "editor/flush", ipc.EditorRequest{Path: path}, nil)
	if err != nil && ctx.Err() != nil {
		return turn.Held("Wake the editor if it is suspended. `docsync recover FILE --force-disk` gives up on it.", "the editor does not answer")
	}
	// An editor that has left, or that answers with an error, has nothing more to report.
	f.failures.check("editor/flush", err)
	return nil
}

// ownerConnection takes the lock, and returns the owner's connection, or nil, and its spelling of the path.
func (f *File) ownerConnection() (Peer, string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.dropDeadOwner()
	if owner := f.owner(); owner != nil {
		return owner.peer, owner.path
	}
	return nil, ""
}

// callAndWait sends a request from a background goroutine, which must not hold
// the lock. It records a failure, and reports whether the editor did as it was asked.
//
// The wait has no deadline, and ends with the connection. A suspended editor
// carries out a request whenever it wakes, so giving up would not take the
// request back: it would only let more of them queue behind it. Nothing waits
// for this goroutine without a deadline of its own.
func (f *File) callAndWait(peer Peer, method string, request ipc.EditorRequest) (ok bool) {
	err := peer.Call(context.Background(), method, request, nil)
	f.failures.check(method, err)
	return err == nil
}

// Save asks the editor to save, and returns a channel that is closed when it has
// answered. A suspended editor does not answer, so wait with a deadline.
func (f *File) Save() <-chan struct{} {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.dropDeadOwner()
	if owner := f.owner(); owner != nil && !owner.reconnecting() {
		return f.askToSave(owner)
	}
	done := make(chan struct{})
	close(done)
	return done
}

// beforeSave is how things stood when a save was asked for.
type beforeSave struct {
	lastPatch string
	fileHash  string
}

// askToSave asks a connected editor to save, unless it has been asked already.
func (f *File) askToSave(e *editor) <-chan struct{} {
	if e.saving != nil {
		return e.saving
	}
	e.saving = make(chan struct{})
	peer := e.peer
	request := ipc.EditorRequest{Path: e.path, Force: e.mustOverwrite, Shared: len(f.editors) > 1}
	if request.Force && f.matchesDisk(e.base) {
		request.Over = f.disk.hash()
	}
	before := beforeSave{lastPatch: e.lastPatch, fileHash: f.disk.hash()}
	f.inBackground("editor/save", func() {
		defer f.endSave(e)
		accepted := f.callAndWait(peer, "editor/save", request)
		failed := f.reviewSave(e, before, accepted)
		if failed {
			time.Sleep(failedSavePause)
		}
	})
	return e.saving
}

// reviewSave takes the lock, and looks at what came of a request to save.
// accepted says that the editor answered without an error.
func (f *File) reviewSave(e *editor, before beforeSave, accepted bool) (failed bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.readDisk()
	if e.lastPatch != before.lastPatch {
		// A patch has landed since, which this save may lack. It needs a save of its own, at once.
		return false
	}
	fileChanged := f.disk.hash() != before.fileHash
	if accepted && fileChanged && !e.savedSincePatch {
		f.noteSave(e) // the editor saved, but sent no "editor/saved"
	}
	if !e.savedSincePatch {
		return true
	}
	return !fileChanged && !f.matchesDisk(e.document())
}

// endSave takes the lock, and lets the next save be asked for.
func (f *File) endSave(e *editor) {
	f.mu.Lock()
	defer f.mu.Unlock()
	close(e.saving)
	e.saving = nil
	if e.overwriteAgain && e.trusted() {
		e.overwriteAgain = false
		f.retryOverwrite(e)
	}
	f.announce()
}

// noteSave takes the file, just read, for the editor's own work.
//
// RACE: another program's write between the save and that read is missed, and
// the editor's next save overwrites it unless the editor notices.
func (f *File) noteSave(e *editor) {
	e.base, e.backupOf = f.disk.doc, nil
	e.savedSincePatch = true
	e.mustOverwrite = false
}
