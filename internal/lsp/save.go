package lsp

import (
	"context"
	"errors"
	"hash/maphash"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/uuid"

	"docsync/internal/errcode"
	"docsync/internal/live"
	"docsync/internal/paths"
	"docsync/ipc"
	"docsync/patch"
)

// The protocol has no request to save or to reload, and reports a reload as a change.
// So the server writes the file for the editor, and recognizes its loads and saves by their texts.

// A file is what the server knows about the file of a buffer that streams.
type file struct {
	// saved is the file's text that the buffer is an edit of. It is unknown for a buffer that
	// differed from its file from the start, which may hold changes that the buffer has never seen.
	saved      string
	knowsSaved bool
	// editorSaved is the text that the editor itself last loaded or saved, and editorTime the file's time then.
	editorSaved string
	editorTime  time.Time

	hasUnsavedPatch bool
	saveErr         *ipc.Error // why the last save that the daemon asked for was not made

	recent         []uint64 // hashes of the buffer's last texts, oldest first
	textsSinceSave int      // how many of them came after the last load or save
	disk           diskText // as it was last read
}

const (
	mostRecent = 1000
	// reloadPatience is how long an editor that reloads by itself is given for that.
	reloadPatience = 10 * time.Second
)

type diskText struct {
	info     os.FileInfo
	data     []byte
	text     string
	encoding patch.Encoding
}

func readDisk(path string) (diskText, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() { // opening a named pipe would wait
		return diskText{}, errors.New("it is not a regular file")
	}
	f, err := paths.OpenShared(path)
	if err != nil {
		return diskText{}, err
	}
	defer f.Close()
	var d diskText
	if d.data, err = io.ReadAll(io.LimitReader(f, patch.MaxDocument+1)); err != nil {
		return diskText{}, err
	}
	if d.info, err = f.Stat(); err != nil {
		return diskText{}, err
	}
	d.text, d.encoding, err = patch.Decode(d.data)
	return d, err
}

// refreshDisk spares a keystroke the reading of a file that has not changed. It reports whether there is a text.
func (b *buffer) refreshDisk() bool {
	info, err := os.Stat(b.path)
	last := b.disk.info
	isSameFile := err == nil && last != nil && os.SameFile(info, last)
	if isSameFile && info.Size() == int64(len(b.disk.data)) && info.ModTime().Equal(last.ModTime()) {
		return true
	}
	return b.rereadDisk()
}

func (b *buffer) rereadDisk() bool {
	disk, err := readDisk(b.path)
	if err != nil {
		disk = diskText{}
	}
	b.disk = disk
	return err == nil
}

// equalsDisk reports whether the buffer has the lines of its file, as that was last read.
func (b *buffer) equalsDisk() bool { return sameLines(b.disk.text, b.text) }

var seed = maphash.MakeSeed()

func hashOf(text string) uint64 { return maphash.String(seed, withLF(text)) }

func (b *buffer) rememberText() {
	b.recent = append(b.recent, hashOf(b.text))
	b.recent = slices.Delete(b.recent, 0, max(0, len(b.recent)-mostRecent))
	b.textsSinceSave = min(b.textsSinceSave+1, len(b.recent))
}

func (b *buffer) sinceSave() []uint64 { return b.recent[len(b.recent)-b.textsSinceSave:] }

func (b *buffer) noteFirstText() {
	b.rememberText()
	if hasFile := b.rereadDisk(); hasFile && b.equalsDisk() {
		b.noteEditorHasFile()
	}
}

// noteEditorHasFile is for the file as just read, which the editor itself has loaded or saved.
func (b *buffer) noteEditorHasFile() {
	b.editorSaved, b.editorTime = b.disk.text, b.disk.info.ModTime()
	b.noteSaved(b.disk.text)
}

func (b *buffer) noteSaved(text string) {
	b.saved, b.knowsSaved, b.saveErr = text, true, nil
	if sameLines(text, b.text) {
		b.hasUnsavedPatch, b.textsSinceSave = false, 0
	}
}

// noticeLoad takes a change that leaves the buffer equal to its file for a reload, which must not count as typing.
// It need not be told from an undo if all that it has discarded is typing.
func (b *buffer) noticeLoad() {
	if hasFile := b.refreshDisk(); !hasFile || !b.equalsDisk() {
		return
	}
	hadAnEdit := b.hasUnsavedPatch || b.astray
	onlyDiscardsTyping := b.knowsSaved && sameLines(b.saved, b.text) && !hadAnEdit
	if onlyDiscardsTyping {
		return
	}
	b.noteEditorHasFile()
	b.needsOpen, b.lastPatch, b.astray, b.completions = true, "", false, nil
	b.mayHaveBecomeConversation = true
}

// noticeSave is for a save that the editor has announced. The buffer may have changed since, and so may the
// file, as by a formatter. That is then another program's change, which the daemon merges.
func (b *buffer) noticeSave() {
	if hasFile := b.rereadDisk(); hasFile && slices.Contains(b.recent, hashOf(b.disk.text)) {
		b.noteEditorHasFile()
		b.owesSaved = true
	}
}

// suspectSave looks for a save that is still to be announced. It leaves editorTime alone, since the file
// may as well have a text of the buffer because a patch has brought another program's change into the buffer.
func (b *buffer) suspectSave() {
	hasFile := b.rereadDisk()
	isUnchanged := b.knowsSaved && b.disk.text == b.saved
	if !hasFile || isUnchanged {
		return
	}
	if slices.Contains(b.sinceSave(), hashOf(b.disk.text)) {
		b.noteSaved(b.disk.text)
		b.owesSaved = true
	}
}

// awaitReload lets an editor that is about to reload do so. The daemon would otherwise send the file's
// change as a patch, and the buffer would get it twice. Any other buffer is left to that patch.
func (b *buffer) awaitReload(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, reloadPatience)
	defer cancel()
	b.await(ctx, func() bool {
		looksUnmodified := b.knowsSaved && sameLines(b.text, b.editorSaved)
		if !b.server.profile.reloadsItself || !looksUnmodified {
			return true
		}
		hasFile := b.refreshDisk()
		return !hasFile || b.equalsDisk()
	})
	return nil
}

// save writes the buffer to its file.
func (b *buffer) save(ctx context.Context, request ipc.EditorRequest) error {
	if err := b.flush(ctx); err != nil {
		return err
	}
	if b.conn == nil {
		return ipc.ErrClosed
	}
	if !b.knowsSaved {
		b.saveErr = ipc.Errorf(errcode.Failed, "Save it yourself this once.", "the buffer had unsaved changes before docsync saw it, so docsync does not save it")
		return b.saveErr
	}
	err := b.write(request)
	if errors.Is(err, errFileChanged) {
		return err // the daemon merges the change, or says why it cannot
	}
	if err != nil {
		b.saveErr = ipc.Errorf(errcode.Failed, "Save it yourself.", "the document was not saved: %v", err)
		return b.saveErr
	}
	b.noteSaved(b.disk.text)
	b.notify("editor/saved", ipc.Buffer{Backdated: !request.Shared})
	return nil
}

var errFileChanged = errors.New("another program has changed the file")

// write gives the file the time that the editor knows. With a later one, the editor would refuse the person's next save.
// A shared file gets the present time, since the other editor would otherwise save its older text over this one unasked.
func (b *buffer) write(request ipc.EditorRequest) error {
	path := b.tree.Path(b.name) // which has no symlinks
	modified := b.editorTime
	if request.Shared {
		modified = time.Time{} // which leaves a new file its own
	}
	disk, err := readDisk(path)
	if errors.Is(err, os.ErrNotExist) {
		return b.writeMissing(path, modified)
	}
	if err != nil {
		return err
	}
	isKnownText := sameLines(disk.text, b.saved) || sameLines(disk.text, b.text)
	isMerged := request.Over == live.Hash(disk.data) // Force alone would also overwrite what was written since
	if !isKnownText && !isMerged {
		return errFileChanged
	}
	if disk.info.Mode()&0o200 == 0 { // replacing a file needs no permission to write it
		return errors.New(filepath.Base(path) + " is read-only")
	}
	text := b.server.profile.forFile(b.text, disk.text)
	if request.Shared && text == disk.text { // a new time would only alarm the editor that wrote it
		b.disk = disk
		return nil
	}
	replaced, err := live.ReplaceBackdated(path, uuid.NewString(), disk.data, disk.encoding.Encode(text), modified)
	if err == nil && !replaced {
		return errFileChanged
	}
	b.disk = diskText{text: text}
	return err
}

func (b *buffer) writeMissing(path string, modified time.Time) error {
	text := b.server.profile.forFile(b.text, b.saved)
	if err := live.Create(path, uuid.NewString(), []byte(text), 0o666); err != nil {
		return err
	}
	b.disk = diskText{text: text}
	return os.Chtimes(path, time.Time{}, modified)
}
