package live

import (
	"time"

	"docsync/internal/turn"
	"docsync/ipc"
	"docsync/patch"
)

// A write is one attempt to change the live text. On disk it lands or misses at
// once. A patch to an editor is in flight until the editor acknowledges or
// refuses it; if no answer can come, its outcome is unsure.
type write struct {
	id      string
	outcome turn.Outcome
	result  *patch.Document // the text once it has landed
	isMerge bool
	began   time.Time

	plannedAtSeq int   // for a patch, the buffer's sequence number that it was sent for
	diskErr      error // why the disk refused it

	// from and edits are a patch as it was sent.
	from  *patch.Document
	edits []patch.Edit
}

// Write applies edits if the live text is still the one that they were planned
// on. It only starts a write to an editor. Read tells what became of it.
//
// Syncing takes long enough for another program to start on the work tree. So unsettled is asked, under the
// file's lock, in the last moment before the file is replaced. If it reports true, the write misses.
func (f *File) Write(from turn.Live, w *turn.Write, unsettled func() bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.dropDeadOwner()
	if f.patchInFlight() {
		// A merge got in first.
		f.displacedWrite = write{id: w.ID, outcome: turn.Missed}
		return
	}
	// The write has missed, unless something below says otherwise.
	f.lastWrite = write{id: w.ID, outcome: turn.Missed, result: w.Result, began: time.Now()}

	owner := f.owner()
	plannedOnDisk := owner == nil && from.Editor == ""
	plannedOnBuffer := owner != nil && owner.ID == from.Editor
	switch {
	case plannedOnDisk:
		f.writeDisk(from, w, unsettled)
	case plannedOnBuffer && owner.trusted():
		f.writeBuffer(owner, from, w)
	}
}

func (f *File) writeDisk(from turn.Live, w *turn.Write, unsettled func() bool) {
	data := from.Encoding.Encode(w.Result.Text())
	var landed bool
	var err error
	f.lastWrite.outcome = turn.Unsure // After a panic below, as after a crash, only the text can tell.
	switch from.Doc {
	case nil:
		err = Create(f.path, w.ID, data, 0o666)
		landed = err == nil
	case f.disk.doc:
		landed, err = replaceFile(f.path, w.ID, f.disk.data, data, unsettled)
	}
	f.lastWrite.outcome, f.lastWrite.diskErr = turn.Missed, err
	if landed {
		f.lastWrite.outcome = turn.Landed
		f.disk = diskText{data: data, doc: w.Result, encoding: from.Encoding}
	}
}

func (f *File) writeBuffer(e *editor, from turn.Live, w *turn.Write) {
	if from.Doc == nil {
		// The file is gone, and saving the buffer is what brings it back.
		e.takeIn(nil)
		f.askToSave(e)
		return
	}
	unchanged := e.parsed == from.Doc && !e.needsParse
	if unchanged {
		f.sendPatch(e, w.Edits, w.Turn)
	}
}

// sendPatch gives the editor lastWrite, whose edits were planned on its buffer as it now is.
func (f *File) sendPatch(e *editor, edits []patch.Edit, turnID string) {
	err := e.peer.Notify("editor/patch", ipc.EditorPatch{
		Path:  e.path,
		Patch: f.lastWrite.id,
		Base:  e.seq,
		Turn:  turnID,
		Edits: wireEdits(e.document(), edits, f.lastWrite.result, e.eol),
	})
	if err != nil {
		f.failures.check("editor/patch", err)
		return
	}
	f.lastWrite.outcome = turn.InFlight
	f.lastWrite.plannedAtSeq = e.seq
	f.lastWrite.from, f.lastWrite.edits = e.document(), edits
}

func (f *File) patchInFlight() bool { return f.lastWrite.outcome == turn.InFlight }

// abandonPatch stops waiting for an answer that will not come. The patch in
// flight, if there is one, may or may not have been applied.
func (f *File) abandonPatch() {
	if f.patchInFlight() {
		f.lastWrite.outcome = turn.Unsure
	}
}

// outcomeOf says what became of a write. It is unsure of one that it does not know, such as an earlier daemon's.
func (f *File) outcomeOf(id string) turn.Outcome {
	switch id {
	case "":
		return turn.Unsure
	case f.lastWrite.id:
		return f.lastWrite.outcome
	case f.displacedWrite.id:
		return f.displacedWrite.outcome
	}
	return turn.Unsure
}
