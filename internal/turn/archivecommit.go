package turn

import (
	"cmp"
	"strings"

	"docsync/internal/archive"
	"docsync/patch"
)

// ArchiveCommit is the archive's part in a commit.
type ArchiveCommit struct {
	Name string
	File ArchiveFile

	of Archiving
	// isRepeat says that the compaction has been closed out before.
	isRepeat bool
}

// archiveGoesWithSnapshot reports whether the snapshot and the archive agree about the last compaction: both have seen
// it, or neither has. Committing the two together would otherwise lose the turns, or have them twice.
func (s *step) archiveGoesWithSnapshot() bool {
	a, doc := s.Archiving, s.Version.Doc()
	if a.Moved {
		return s.isCompacted(doc)
	}
	return !s.isCompacted(doc) && a.turnsAreIn(doc)
}

// archiveCommit returns what the snapshot's commit takes along, or nil. committed is the target's version of the document, or nil.
func (s *step) archiveCommit(target Target, committed *patch.Document) *ArchiveCommit {
	isRepeat := !s.OwesArchive()
	targetHasItAlready := isRepeat && !s.lacksCompaction(target, committed)
	if targetHasItAlready || !s.archiveGoesWithSnapshot() {
		return nil
	}
	file := s.Archive(s.Archiving.Archive)
	if isRepeat && file.Text == "" { // The person has removed it since.
		return nil
	}
	return &ArchiveCommit{Name: s.Archiving.Archive, File: file, of: s.Archiving, isRepeat: isRepeat}
}

// lacksCompaction reports whether the place where commits go has not seen the last compaction, as after
// `git reset`, or when commits were off. A commit of the document alone would have the turns in neither file.
func (s *step) lacksCompaction(target Target, committed *patch.Document) bool {
	if target == Nowhere || !s.Archiving.Moved {
		return false
	}
	if committed == nil {
		return s.RenamedFrom == ""
	}
	return !s.isCompacted(committed)
}

// noteArchiveCommitted records that the archive is owed no commit any more, even where commits are off.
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
	isGone := file == "" // It is deleted, or halfway through a save. The commit must not lose the turns by that.
	if (isGone || c.Archive.isRepeat) && archive.Has(committed, a.appended()) {
		return committed
	}
	if isGone {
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
