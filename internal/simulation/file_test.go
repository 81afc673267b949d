package simulation

import (
	"fmt"
	"slices"

	"docsync/internal/document"
	"docsync/internal/turn"
	"docsync/ipc"
)

// file is the document's file, and the editor that may have it open.
type file struct {
	name string
	crlf bool
	live text
	busy bool // it can be read, but not written
	// copies is what the live text has been, and so what another editor may still hold.
	copies []text

	editor    bool
	editors   int    // how many have come and gone
	disk      text   // under an editor
	loaded    text   // the buffer at its last load or patch
	lastPatch string // the last that the buffer took
	saved     bool   // since that patch
	slowSaves bool   // the editor ignores requests to save
	pins      []turn.Pin

	landed map[string]bool // the truth about each write, by its id
}

// replace changes the file from outside. An attached editor reloads.
func (f *file) replace(t text) {
	f.live = slices.Clone(t)
	for i := range f.live {
		f.live[i].typed = false
	}
	f.reload()
}

func (f *file) reload() {
	f.loaded, f.lastPatch = slices.Clone(f.live), ""
	f.save()
}

func (f *file) save() { f.disk = slices.Clone(f.live) }

func (w *world) attachOrDetach() {
	w.editor = !w.editor
	w.editors++
	w.note("editor attached: %v", w.editor)
	w.reload()
}

// tree is the work tree as one daemon sees it.
type tree struct{ *daemon }

func (t tree) File(name string) document.File { return handle{t.daemon, name} }
func (tree) CleanUp(string, turn.State)       {}
func (tree) Follow(string)                    {}
func (tree) MovedTo(name string) string       { return name }
func (tree) Warn(string, string)              {}

// A handle is the live text at a name, which is missing unless the file has that name.
type handle struct {
	*daemon
	path string
}

func (handle) Changed() <-chan struct{} { return nil }
func (handle) Show(ipc.Status)          {}

func (h handle) Read(pendingWrite string, _ func() bool) turn.Live {
	w := h.world
	live := turn.Live{OnDisk: true, Write: h.outcomes[pendingWrite]}
	if h.path != w.name {
		return live
	}
	lines := slices.Clone(w.live)
	live.Doc, live.File = w.parse(lines), lines.String()
	live.Typed = func(i int) bool { return lines[i].typed }
	if w.busy {
		live.Busy = turn.Held("Close it.", "another program has the file open")
	}
	if w.editor {
		live.Editor, live.Last, live.Saved, live.Loaded = fmt.Sprint("editor", w.editors), w.lastPatch, w.saved, w.parse(w.loaded)
		live.Pins = slices.Clone(w.pins)
		live.File, live.OnDisk = w.disk.String(), w.disk.equals(lines)
	}
	return live
}

// Write is a compare and swap that may be outrun, lost, or cut off by a crash on either side.
func (h handle) Write(from turn.Live, write *turn.Write, _ func() bool) {
	w := h.world
	if h.dead {
		return
	}
	if w.mishap(15) {
		w.story.interfere()
	}
	lost := w.mishap(10)
	neverSent := lost && w.chance(50)
	h.outcomes[write.ID] = turn.Missed
	if !neverSent && h.stillHas(from) {
		h.swap(write)
		h.outcomes[write.ID] = turn.Landed
	}
	if !lost {
		return
	}
	w.occur("the outcome of a write is lost")
	h.outcomes[write.ID] = turn.Unsure
	w.doubt(w.state().Pending.Job)
	if w.chance(50) {
		w.crash("a crash during a write")
	}
	if w.chance(60) {
		w.story.interfere()
	}
}

func (h handle) stillHas(from turn.Live) bool {
	return h.path == h.world.name && h.world.parse(h.world.live) == from.Doc
}

func (h handle) swap(write *turn.Write) {
	w := h.world
	w.note("docsync writes %s: %v", write.ID, write.Edits)
	before := slices.Clone(w.live)
	w.checkWrite(write)
	w.story.land(write)
	if w.encode(w.live) != write.Result.Text() {
		w.fail("the edits do not give the result")
	}
	if result := write.Result.Text(); w.parsed[result] == nil {
		w.parsed[result] = write.Result // Parsing is most of a seed's time.
	}
	if shared, ok := w.oneLineOfTwoPrompts(before, write); ok {
		w.checkNothingIsDoubled(slices.DeleteFunc(w.live, func(l line) bool { return l.id == shared.id }))
		w.note("%q is kept in two prompts, and so no longer tells them apart", shared.text)
		w.end()
	}
	w.checkNothingIsDoubled(w.live)
	w.loaded, w.lastPatch, w.saved = slices.Clone(w.live), write.ID, false
	w.landed[write.ID] = true
	for n, pin := range w.pins {
		w.pins[n] = pin.After(w.parse(before), write.Edits)
	}
	if before != nil {
		w.copies = append(w.copies, before)
	}
}

func (h handle) Save() <-chan struct{} {
	if w := h.world; !h.dead && !w.slowSaves {
		w.save()
		w.saved = true
	}
	return nil
}
