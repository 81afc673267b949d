package live

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"docsync/internal/errcode"
	"docsync/ipc"
	"docsync/patch"
)

// The roles that Attach gives an editor.
const (
	RoleOwner  = "owner"
	RoleSecond = "second"
)

// Attach takes an "editor/open", and returns the editor's role. known gives the
// text that docsync last saw, if any. It runs under the file's lock, so it must
// not call the file's methods.
func (f *File) Attach(peer Peer, b ipc.Buffer, known func() *patch.Document) (string, error) {
	b.EOL = cmp.Or(b.EOL, "\n")
	if err := checkBuffer(b); err != nil {
		return "", err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	defer f.announce()
	f.dropDeadOwner()
	f.readDisk()

	e := newEditor(peer, b, f.disk.doc)
	previous := f.enlist(e)
	if !f.matchesDisk(e.document()) {
		f.explainDifference(e, previous, b.Saved, known)
		f.recognizeBackup(e, previous, b)
	}
	e.inheritTyped(previous)
	if previous != nil && previous.hasMirror() && !e.modified() {
		e.unmarkDoubled(previous, known)
	}
	e.inheritPins(previous)
	f.noteReturn(e, previous)
	if e != f.owner() {
		return RoleSecond, nil
	}

	// A patch that was sent before a reload is still answered, if the connection is the same.
	answerMayBeLost := previous != nil && !previous.trustedOn(peer)
	alreadyApplied := b.Last == f.lastWrite.id
	if answerMayBeLost || alreadyApplied {
		f.abandonPatch()
	}
	if previous != nil && previous.attachment == e.attachment {
		return RoleOwner, nil
	}
	return RoleOwner, f.rememberOwner()
}

// checkBuffer refuses a buffer that cannot be mirrored.
func checkBuffer(b ipc.Buffer) error {
	knownEOL := b.EOL == "\n" || b.EOL == "\r\n"
	splitIntoLines := b.Lines != nil && !hasLineEnd(b.Lines) && !hasLineEnd(b.Saved)
	if !knownEOL || !splitIntoLines {
		return ipc.Errorf(errcode.BadRequest, `Send "lines" without their line ends, and "eol" as "\n" or "\r\n".`, "the buffer is not well formed")
	}
	if b.Encoding != "" && !supportedEncoding(b.Encoding) {
		return ipc.Errorf(errcode.BadEncoding, "Save the file as UTF-8.", "the buffer's encoding is %.30q", b.Encoding)
	}
	return nil
}

// supportedEncoding takes an editor's name for an encoding, such as "UTF-8", "utf8bom" or "ucs-2le".
func supportedEncoding(name string) bool {
	name = strings.ReplaceAll(strings.ToLower(name), "-", "")
	return strings.HasPrefix(name, "utf8") || strings.HasPrefix(name, "utf16") || strings.HasPrefix(name, "ucs2")
}

// editorID names the editor that sent a message.
func editorID(b ipc.Buffer) string { return cmp.Or(b.Editor, strconv.Itoa(b.PID)) }

// newEditor mirrors a buffer, and takes it for an edit of the file's text.
func newEditor(peer Peer, b ipc.Buffer, file *patch.Document) *editor {
	buffer := file.Reparse(strings.Join(b.Lines, b.EOL))
	return &editor{
		attachment:   attachment{ID: editorID(b), PID: b.PID, Started: processStart(b.PID)},
		peer:         peer,
		path:         b.Path,
		window:       b.Window,
		lines:        b.Lines,
		typed:        make([]bool, len(b.Lines)),
		eol:          b.EOL,
		seq:          b.Seq,
		parsed:       buffer,
		lastPatch:    b.Last,
		beforeTyping: buffer,
		base:         file,
	}
}

// enlist puts a mirror in the place of the same editor's previous one, which it
// returns. An editor that is new goes last, and the result is nil.
func (f *File) enlist(e *editor) (previous *editor) {
	n := slices.IndexFunc(f.editors, func(other *editor) bool { return other.ID == e.ID })
	if n < 0 {
		f.editors = append(f.editors, e)
		return nil
	}
	previous, f.editors[n] = f.editors[n], e
	return previous
}

// explainDifference is for a buffer that differs from its file when it opens. It
// works out how much of that is the person's typing, and how much a change to
// the file that the buffer has yet to take in. saved is the buffer as it was last
// loaded or saved, or nil if the editor does not say. previous may be nil.
func (f *File) explainDifference(e, previous *editor, saved []string, known func() *patch.Document) {
	baseIsKnown := saved != nil
	if baseIsKnown {
		// Only the editor knows what changed while no daemon was following it.
		e.base = e.document().Reparse(strings.Join(saved, e.eol))
	}
	if e.base != nil {
		// What a buffer has and its file lacked came from its person.
		e.inferTyped(e.base)
	}

	followedBefore := previous != nil && previous.hasMirror()
	switch {
	case followedBefore && previous.trustedOn(e.peer):
		// An editor that opens again unasked has, as a rule, loaded the file. If the
		// file has changed once more since docsync asked for that, perhaps after
		// the load, then the difference is not typing.
		changedAgain := previous.merge.refreshing && previous.merge.refreshedFor != f.disk.doc
		if !baseIsKnown && changedAgain {
			f.refresh(e, alwaysReload)
		}
	case followedBefore:
		f.inheritBase(e, previous, baseIsKnown)
		e.inferTyped(previous.document())
	case !baseIsKnown && f.disk.doc != nil && sameLines(e.document(), known()):
		// The buffer is the text that docsync last saw, so the file may have gone on without it.
		f.refresh(e, alwaysReload)
	}
}

// inheritBase decides which text of the file a buffer is an edit of, after a gap
// in its reports. With too new a base, a save would overwrite another program's
// change. With too old a one, a change would be merged twice.
func (f *File) inheritBase(e, previous *editor, baseIsKnown bool) {
	switch {
	case previous.mustOverwrite && f.matchesDisk(previous.base):
		// It had taken the file in, and has not saved yet.
		e.takeIn(previous.base)
	case baseIsKnown:
		// The editor's own word stands.
	case f.matchesDisk(previous.document()):
		// It saved, and could not say so. The file is its base.
	case previous.merge.landedUnreported(e.lastPatch, previous.base):
		e.takeIn(previous.merge.patchedFrom)
	default:
		e.base, e.mustOverwrite = previous.base, previous.mustOverwrite
	}
}
