package simulation

import (
	"docsync/internal/turn"
	"docsync/ipc"
)

const archiveName = "notes.archive.md"

// archives is the document's archive, in the work tree and in git. "" stands for no file.
type archives struct{ archive, archiveInGit string }

// shelf is the archive as one daemon sees it.
type shelf struct{ *daemon }

func (s shelf) Read(string) turn.ArchiveFile {
	return turn.ArchiveFile{Exists: s.world.archive != "", Text: s.world.archive}
}

// Write may fail, or be cut off by a crash on either side.
func (s shelf) Write(write *turn.ArchiveWrite) error {
	w := s.world
	if w.mishap(8) {
		w.crash("a crash before the archive is written")
	}
	if s.dead {
		return nil
	}
	if w.mishap(5) {
		w.occur("the archive cannot be written")
		return ipc.Errorf("failed", "Make room.", "the disk is full")
	}
	w.note("docsync writes the archive: %q", write.Text)
	w.archive = write.Text
	if w.mishap(20) {
		w.story.interfere()
	}
	if w.mishap(15) {
		w.crash("a crash after the archive is written")
	}
	return nil
}
