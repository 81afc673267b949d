package compact

import (
	"errors"
	"os"

	"docsync/internal/archive"
	"docsync/internal/errcode"
	"docsync/internal/live"
	"docsync/internal/paths"
	"docsync/internal/turn"
	"docsync/internal/workspace"
	"docsync/ipc"
	"docsync/patch"
)

// Files is the archives of a work tree, as [document.Archives].
type Files struct{ Tree workspace.Tree }

// writeID names an archive's temporary file. One name will do, since only its document writes it.
const writeID = "archive"

// Read returns an archive as it is on disk.
func (f Files) Read(name string) turn.ArchiveFile {
	path := f.Tree.Path(name)
	live.DropUnfinished(path, writeID)
	unusable := func(code, why string) turn.ArchiveFile {
		return turn.ArchiveFile{Exists: true, Err: ipc.Errorf(code, "Put that right, or give it another name so that a new archive is begun.", "%s cannot be the archive: %s", name, why)}
	}
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return turn.ArchiveFile{}
	case err != nil:
		return unusable(errcode.BadPath, err.Error())
	case !info.Mode().IsRegular(): // A link may lead anywhere, and git would not have the turns.
		return unusable(errcode.AlreadyExists, "it is a link or a folder")
	case info.Size() > patch.MaxDocument:
		return unusable(errcode.TooLarge, "it is larger than 16 MiB")
	}
	data, err := paths.ReadShared(path)
	if err != nil {
		return unusable(errcode.Failed, err.Error())
	}
	text, encoding, err := patch.Decode(data)
	if err != nil {
		return unusable(errcode.BadEncoding, ipc.AsError(err).Message)
	}
	return turn.ArchiveFile{Exists: true, Text: text, Encoding: encoding}
}

// Write makes, replaces or removes an archive, unless it has changed since it was read.
func (f Files) Write(w *turn.ArchiveWrite) (err error) {
	path, data := f.Tree.Path(w.Name), w.Encoding.Encode(w.Text)
	switch {
	case w.Text == "":
		// RACE: a save in the instant since the archive was read is lost. It then held nothing but the turns that are back in the document.
		err = paths.IgnoreMissing(os.Remove(path))
	case w.From.Exists:
		_, err = live.Replace(path, writeID, w.From.Encoding.Encode(w.From.Text), data)
	default:
		err = live.Create(path, writeID, data, live.ModeLike(f.Tree.Path(archive.Document(w.Name))))
		if errors.Is(err, os.ErrExist) {
			return nil
		}
	}
	if err != nil {
		return ipc.Errorf(errcode.Failed, "Put that right, and try again.", "%s cannot be written: %v", w.Name, err)
	}
	return nil
}
