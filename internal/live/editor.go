package live

import (
	"context"
	"slices"
	"strings"

	"docsync/ipc"
	"docsync/patch"
)

// Peer is the connection to an editor. Notify must not wait for the editor,
// and Call must return when the connection ends.
type Peer interface {
	Call(ctx context.Context, method string, params, result any) error
	Notify(method string, params any) error
	Close() error
}

// An editor is the mirror of one buffer, made from its reports and from nothing
// else. Each "editor/open" makes a new one. The file's lock guards every field.
//
// An editor is in one of three states:
//   - trusted: it is connected, and lines is its buffer as of seq. Only a trusted
//     editor's text is read or patched.
//   - doubted: it is connected, but the mirror may be wrong. Its changes are
//     ignored until it opens the buffer again, which it has been asked to do.
//   - reconnecting: its connection has dropped, or was to an earlier daemon, in
//     which case only the attachment is known. It may hold unsaved text, so it
//     keeps the file.
//
// Only "editor/open" leads back to trusted. In every state, typed is as long as lines.
type editor struct {
	attachment
	peer    Peer // nil while it is reconnecting
	doubted bool
	kept    bool   // its buffer went to the keeper when its connection dropped
	path    string // as the editor spells it
	window  string // its name across reloads, if it has one

	lines []string
	typed []bool // for each line, whether the person typed it
	eol   string
	seq   int // the number of the last change that was reported
	// parsed is lines as a document, or an earlier text while needsParse is set.
	// It is nil if only the attachment is known. Read it through document.
	parsed     *patch.Document
	needsParse bool

	lastPatch       string          // the id of the last patch that it applied
	savedSincePatch bool            // it has saved since that patch
	beforeTyping    *patch.Document // its text at the last load or patch
	busy            bool            // it refused a patch as busy, and has not said that it is ready
	pins            []pin

	// base is the file's text that the buffer is an edit of, or nil if there was
	// no file. Where the file differs from base, another program has changed it.
	base *patch.Document
	// backupOf is the lost buffer that this one is an earlier state of, until base moves on.
	backupOf *Lost
	// mustOverwrite says that the buffer has taken in a change to the file, and has
	// not been saved since. The editor takes the file for changed behind its back,
	// and saves only if it is told to overwrite.
	mustOverwrite bool
	// saving is closed when the save that was asked for is over. It is nil if there is none.
	saving chan struct{}
	// overwriteAgain says that a reason to repeat an overwrite came while a save was under way.
	overwriteAgain bool
	merge          merge
	// exposure is nil unless it has saved while another program had the work tree.
	exposure *exposure
}

func (e *editor) reconnecting() bool { return e.peer == nil }

func (e *editor) trusted() bool { return !e.reconnecting() && !e.doubted }

// trustedOn reports whether the mirror has followed the buffer on that connection without a gap.
func (e *editor) trustedOn(peer Peer) bool { return e.peer == peer && !e.doubted }

// hasMirror is false for an editor that only an earlier daemon has heard from.
func (e *editor) hasMirror() bool { return e.parsed != nil }

// modified reports whether the buffer differs from the text that it is an edit of.
func (e *editor) modified() bool { return !sameLines(e.document(), e.base) }

// document returns the buffer, parsed. Parsing is put off until here so that a
// keystroke does not pay for it.
func (e *editor) document() *patch.Document {
	if e.needsParse {
		e.parsed = e.parsed.Reparse(strings.Join(e.lines, e.eol))
		e.needsParse = false
	}
	return e.parsed
}

// takeIn notes that the buffer holds everything in a text of the file that the
// editor itself neither loaded nor saved.
func (e *editor) takeIn(file *patch.Document) {
	e.base, e.mustOverwrite, e.backupOf = file, true, nil
}

// apply makes reported changes to the mirror, at a cost that follows their size
// and not the buffer's. It returns false at a change that does not fit, and the
// mirror must then be doubted.
func (e *editor) apply(changes []ipc.LineChange, typed bool) bool {
	for _, c := range changes {
		inRange := 0 <= c.Start && c.Start <= c.End && c.End <= len(e.lines)
		if !inRange || hasLineEnd(c.Lines) {
			return false
		}
		c = e.narrow(c)
		e.lines = slices.Replace(e.lines, c.Start, c.End, c.Lines...)
		e.typed = slices.Replace(e.typed, c.Start, c.End, slices.Repeat([]bool{typed}, len(c.Lines))...)
		e.needsParse = true
	}
	return true
}

// narrow drops the lines at both ends of a change that it leaves as they are.
// An editor may report more lines than changed, and those must not come to count as typed.
func (e *editor) narrow(c ipc.LineChange) ipc.LineChange {
	for c.Start < c.End && len(c.Lines) > 0 && e.lines[c.Start] == c.Lines[0] {
		c.Start++
		c.Lines = c.Lines[1:]
	}
	for c.Start < c.End && len(c.Lines) > 0 && e.lines[c.End-1] == c.Lines[len(c.Lines)-1] {
		c.End--
		c.Lines = c.Lines[:len(c.Lines)-1]
	}
	return c
}

func hasLineEnd(lines []string) bool {
	return slices.ContainsFunc(lines, func(line string) bool { return strings.IndexByte(line, '\n') >= 0 })
}

// sameLines compares two texts, either of which may be nil, apart from their line ends.
func sameLines(a, b *patch.Document) bool {
	if a == nil || b == nil {
		return a == b
	}
	if a.Len() != b.Len() {
		return false
	}
	if a.Text() == b.Text() {
		return true
	}
	// A conversation changes near its end, so a difference is found soonest from there.
	for i := a.Len() - 1; i >= 0; i-- {
		if a.Line(i) != b.Line(i) {
			return false
		}
	}
	return true
}
