package turn

import (
	"cmp"
	"strings"

	"docsync/internal/archive"
)

// ArchiveCommit is the archive's part in a commit.
type ArchiveCommit struct {
	Name string
	File ArchiveFile

	of Archiving
}

// archiveGoesWithSnapshot reports whether the snapshot is on the side of the last compaction that the archive has followed.
func (s *step) archiveGoesWithSnapshot() bool {
	a, doc := s.Archiving, s.Version.Doc()
	if a.Moved {
		return s.isCompacted(doc)
	}
	return !s.isCompacted(doc) && a.turnsAreIn(doc)
}

// archiveCommit returns what the snapshot's commit takes along, or nil.
func (s *step) archiveCommit() *ArchiveCommit {
	if !s.OwesArchive() || !s.archiveGoesWithSnapshot() {
		return nil
	}
	return &ArchiveCommit{Name: s.Archiving.Archive, File: s.Archive(s.Archiving.Archive), of: s.Archiving}
}

// noteArchiveCommitted is for a commit that has been made, or that was not to be made.
func (s *step) noteArchiveCommitted(e Closed) {
	if e.Commit.Archive != nil {
		s.Archiving.Owed, s.Archiving.Commit = false, e.ID
	}
}

// ArchiveText returns what to commit as the archive, given its committed text. "" stands for no file. Edits that
// the person made to the archive before the compaction stay out of the commit, where a branch lets them commit those.
func (c *Commit) ArchiveText(committed string) string {
	a, file := c.Archive.of, c.Archive.File.Text
	if !a.Moved {
		rest, found := archive.Remove(committed, a.appended())
		if !found || digestOf(committed) == a.Was {
			return committed
		}
		return rest
	}
	if file == "" { // It is deleted, or halfway through a save. The commit must not lose the turns by that.
		if archive.Has(committed, a.appended()) {
			return committed
		}
		return archive.Append(cmp.Or(committed, archive.Header(sessionOf(c.Text))), a.appended())
	}
	onlyGrew := 0 < a.Length && a.Length <= len(file) && digestOf(file[:a.Length]) == a.Was
	if committed == "" || !onlyGrew || c.Target == Ref {
		return file
	}
	was, added := file[:a.Length], strings.TrimLeft(file[a.Length:], "\r\n")
	_, inGit := archive.Split(committed)
	_, inFile := archive.Split(was)
	switch {
	case committed == was, len(inGit) < len(inFile): // An earlier compaction may never have been committed here.
		return file
	case len(inGit) > len(inFile) && archive.Has(committed, added): // The commit was made just before a crash.
		return committed
	}
	return archive.Append(committed, added)
}
