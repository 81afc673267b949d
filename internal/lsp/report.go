package lsp

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"docsync/ipc"
)

// A mirror is what the daemon knows of a buffer. Only an editor that streams has one.
type mirror struct {
	reported  string // the text with the number seq
	seq       int
	eol       string // the line end that the daemon was told, and commits
	needsOpen bool   // the daemon needs the whole buffer
	role      string
	lastPatch string // the last that landed since the buffer was loaded
	owesSaved bool   // a save is still to be reported
	owesReady bool   // a patch was refused as busy

	flight *flight // the edit that the editor has yet to take or refuse
	// stalled says that the editor has refused an edit for a change that it has not reported, as Helix
	// does while it previews a completion. Its next report has the version that an edit must name.
	stalled bool
	// astray says that the editor has applied an edit, and has not got the text that should result.
	astray bool

	keys []*runKey
}

// A runKey is a run command whose text is still to be pinned.
type runKey struct {
	text string
	send func(seq int) // is called right after the pin
}

// holdsReports reports whether it is still open who made the buffer's latest changes.
func (b *buffer) holdsReports() bool { return b.flight != nil || b.rewind != nil }

// report brings the daemon up to date, if it can.
func (b *buffer) report() {
	if b.conn == nil || !b.server.profile.streams || b.holdsReports() {
		return
	}
	for _, key := range b.keys {
		b.reportText(key.text)
		b.notify("editor/pin", ipc.Buffer{Seq: b.seq})
		key.send(b.seq)
	}
	b.keys = nil

	if b.owesSaved && !sameLines(b.saved, b.text) {
		// "editor/saved" would say that the file has all of the buffer, and it may lack a patch.
		b.owesSaved, b.needsOpen = false, true
	}
	b.reportText(b.text)
	if b.owesSaved {
		b.owesSaved = false
		b.notify("editor/saved", ipc.Buffer{})
	}
	if b.owesReady && b.takesPatches() {
		b.owesReady = false
		b.notify("editor/ready", ipc.Buffer{})
	}
}

// reportText reports a text's difference from the last as typing.
func (b *buffer) reportText(text string) {
	hasOtherLineEnds := lineEnd(text) != lineEnd(b.reported) || b.savedLineEnd(text) != b.eol
	switch {
	case b.needsOpen || hasOtherLineEnds:
		b.open(text)
	case text != b.reported:
		b.reportChange(text, "")
	}
}

// savedLineEnd is the line end with which the editor would save a text.
func (b *buffer) savedLineEnd(text string) string {
	if b.server.profile.hidesLineEnds && lineEnd(cmp.Or(b.saved, b.disk.text)) == "\r\n" {
		return "\r\n"
	}
	return lineEnd(text)
}

func (b *buffer) reportChange(text, patch string) {
	b.seq++
	b.notify("editor/change", ipc.Buffer{Seq: b.seq, Changes: lineChanges(b.reported, text, lineEnd(b.reported)), Patch: patch})
	b.reported = text
}

// open sends the whole buffer. It names the server's process and not the editor's: once the server has gone,
// nothing can be sent to the editor, and its own check of the file's time guards what docsync then writes there.
func (b *buffer) open(text string) {
	b.seq++
	b.reported, b.needsOpen, b.owesReady = text, false, false
	b.eol = b.savedLineEnd(text)
	params := ipc.Buffer{Path: b.name, Seq: b.seq, Lines: strings.Split(text, lineEnd(text)), EOL: b.eol, PID: os.Getpid(), Editor: b.id, Last: b.lastPatch}
	if b.knowsSaved {
		params.Saved = strings.Split(b.saved, lineEnd(b.saved))
	}
	conn := b.conn
	answer := conn.Start("editor/open", params)
	go func() {
		var result ipc.OpenResult
		err := answer(b.ctx, &result)
		b.update(func() {
			if b.conn == conn && !errors.Is(err, ipc.ErrClosed) {
				b.role, b.linkErr = result.Role, ipc.AsError(err)
			}
		})
	}()
}

// flush returns once all is reported, a save included that the editor has made and not yet announced.
func (b *buffer) flush(ctx context.Context) error {
	if !b.await(ctx, func() bool { return !b.holdsReports() }) {
		return ipc.ErrClosed
	}
	b.suspectSave()
	b.report()
	return nil
}
