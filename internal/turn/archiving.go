package turn

import (
	"path"
	"slices"

	"docsync/internal/archive"
	"docsync/internal/errcode"
	"docsync/ipc"
	"docsync/patch"
)

// Two files cannot be written at once. So the last compaction is remembered, and the rules here bring the
// archive in line with the document: it is to have the turns exactly while the document does not.

// Archiving is the last compaction, as far as the archive goes. It outlasts an undo, since a redo may follow.
type Archiving struct {
	Job     string `json:"job"`
	Archive string `json:"archive"`
	Turns   int    `json:"turns"`
	// Text is what leaves the document, and Overlap the part of it that the archive had already.
	Text    *patch.Document `json:"-"`
	Overlap archive.Overlap `json:"overlap,omitzero"`
	// Was is the digest of the archive before the rest was appended, and Length its length.
	Was    string `json:"was"`
	Length int    `json:"length"`
	// Boundary is the id of the compacted text, if it has one, and Summary the digest of its summary.
	Boundary string `json:"boundary,omitempty"`
	Summary  string `json:"summary"`
	// Splices has this compaction and those before it, the oldest first.
	Splices []Splice `json:"splices,omitempty"`

	// Moved says that the document has lost the turns, and Settled that the archive has been seen to agree.
	Moved   bool `json:"moved,omitempty"`
	Settled bool `json:"settled,omitempty"`
	// Owed says that the document's next commit takes the archive along. Commit is the last that did.
	Owed   bool   `json:"owed,omitempty"`
	Commit string `json:"commit,omitempty"`
}

func (a Archiving) appended() string {
	moved := a.Text.Text()
	return moved[:a.Overlap.Start] + moved[a.Overlap.End:]
}

// OwesArchive reports whether the archive has changed since the document's last commit.
func (s State) OwesArchive() bool { return s.Archiving.Owed }

// ArchiveFile is an archive at one moment.
type ArchiveFile struct {
	Exists   bool
	Text     string
	Encoding patch.Encoding
	// Err says why it cannot be read.
	Err *ipc.Error
}

// ArchiveWrite replaces an archive, unless it has changed. An empty Text removes it.
type ArchiveWrite struct {
	Name     string
	From     ArchiveFile
	Text     string
	Encoding patch.Encoding
}

// archiveFault says why the file with an archive's name must not be added to, if it must not.
func (s *step) archiveFault(name string) *ipc.Error {
	file := s.Archive(name)
	if file.Err != nil || isBlank(file.Text) {
		return file.Err
	}
	session, isArchive := archive.Session(file.Text)
	isOwn := isArchive && (session == "" || archive.Header(session) == archive.Header(sessionOf(s.Live.Doc)))
	if !isOwn && archive.Linked(s.Live.Doc) == path.Base(name) {
		isOwn = sessionOf(patch.Parse(file.Text)) == "" // Its header has been edited, or the document's session.
	}
	if isOwn {
		return nil
	}
	return ipc.Errorf(errcode.AlreadyExists, "Give that file another name, and try again.", "%s exists, and is not this conversation's archive", name)
}

func (s *step) beginArchiving(job Job, moved, summary string) Archiving {
	name := job.Compact.Moving.Archive
	was := s.Archive(name).Text
	a := Archiving{Job: job.Key, Archive: name, Turns: job.Compact.Moving.Turns, Text: patch.Parse(moved),
		Was: digestOf(was), Length: len(was), Summary: digestOf(summary), Splices: s.Archiving.Splices}
	if followsTheLast := s.Archiving.Moved && s.isCompacted(s.Live.Doc); followsTheLast {
		a.Overlap = s.Archiving.Overlap.Next(was, moved)
	} else {
		a.Overlap = archive.FindOverlap(was, moved)
	}
	return a
}

// isCompacted reports whether a text has seen the last compaction.
func (s *step) isCompacted(doc *patch.Document) bool {
	a := s.Archiving
	if a.Boundary != "" && doc.ID() != "" {
		return doc.HasID(a.Boundary) || s.Past.Precedes(a.Boundary, doc.ID())
	}
	if doc.ID() != "" || doc.Summary().Len() == 0 {
		return false
	}
	return a.summaryIsIn(doc) || a.Moved && !a.turnsAreIn(doc)
}

func (a Archiving) summaryIsIn(doc *patch.Document) bool {
	return digestOf(doc.Lines(doc.Summary())) == a.Summary
}

// turnsAreIn reports whether a text has most of the lines that the compaction moves.
func (a Archiving) turnsAreIn(doc *patch.Document) bool {
	kept, all := countKept(a.Text, patch.Span{End: a.Text.Len()}, patch.Align(a.Text, doc))
	return 2*kept > all
}

// placeByCompaction places a text that has no boundary, if it is on the other side of the last compaction from the snapshot.
func (s *step) placeByCompaction(doc *patch.Document) place {
	a := s.Archiving
	if a.Job == "" {
		return current
	}
	snapshotIsCompacted := s.isCompacted(s.Latest().Doc())
	if !snapshotIsCompacted && a.summaryIsIn(doc) && !a.summaryIsIn(s.Latest().Doc()) {
		return elsewhere
	}
	if !snapshotIsCompacted || s.isCompacted(doc) || !a.turnsAreIn(doc) {
		return current
	}
	if head := s.Past.Head(); s.Version.InHead && head != nil && !s.isCompacted(head) {
		return elsewhere // Git has taken both files back.
	}
	return fellBack
}

// lacksOnlyTheCompaction reports whether a live text that has fallen back has missed one write, and that was a compaction.
func (s *step) lacksOnlyTheCompaction() bool {
	a := s.Archiving
	isLastWrite := a.Moved && a.Boundary != "" && s.Latest().Doc().ID() == a.Boundary
	return isLastWrite && !s.Before.IsZero() && s.Live.Doc.ID() == s.Before.Doc().ID()
}

func errMissedCompaction() *ipc.Error {
	return ipc.Errorf(errcode.UnsafeDrift, "`docsync recover FILE` compacts it again, and keeps what you typed; `docsync recover FILE --accept` takes the compaction back.",
		"the text is from before it was compacted, as when an editor saves an older copy")
}

// tendArchive has the archive follow the live text across the last compaction.
func (s *step) tendArchive() verdict {
	a := &s.Archiving
	isAtRest := a.Job == "" || a.Moved && a.Settled
	mustWait := s.Committing || s.Turn.Phase == Captured || !s.Live.isSound()
	if isAtRest || mustWait {
		return goOn
	}
	isQueued := func(job Job) bool { return job.Key == a.Job }
	if slices.ContainsFunc(s.Jobs, func(job Job) bool { return isQueued(job) && !job.Applied }) {
		return goOn
	}
	if s.isCompacted(s.Live.Doc) {
		a.Moved, a.Settled, a.Owed = true, false, true
		v := s.appendToArchive()
		if v.refusal != nil {
			return hold(v.refusal)
		}
		a.Settled = !v.stops()
		return v
	}
	// While only an editor's buffer has the turns back, the archive is the one file that holds them.
	isOnlyInBuffer := s.Live.hasEditor() && !s.Live.OnDisk
	turnsAreBack := !a.Moved && !isOnlyInBuffer && !slices.ContainsFunc(s.Jobs, isQueued)
	if a.Settled || !turnsAreBack || !a.turnsAreIn(s.Live.Doc) {
		return goOn
	}
	file := s.Archive(a.Archive)
	rest, found := archive.Remove(file.Text, a.appended())
	if !found || digestOf(file.Text) == a.Was {
		a.Settled = true
		return goOn
	}
	return verdict{archive: &ArchiveWrite{Name: a.Archive, From: file, Text: rest, Encoding: file.Encoding}}
}

// appendToArchive goes on once the archive has the turns.
func (s *step) appendToArchive() verdict {
	a := &s.Archiving
	file := s.Archive(a.Archive)
	hasGrown := digestOf(file.Text) != a.Was && archive.Has(file.Text, a.appended())
	hadThemAll := a.appended() == "" && file.Text != ""
	if hasGrown || hadThemAll {
		return goOn
	}
	if err := s.archiveFault(a.Archive); err != nil {
		return refuse(err)
	}
	w := &ArchiveWrite{Name: a.Archive, From: file, Text: file.Text, Encoding: file.Encoding}
	if isBlank(file.Text) {
		w.Text, w.Encoding, a.Overlap = archive.Header(sessionOf(s.Live.Doc)), s.Encoding, archive.Overlap{}
	}
	w.Text = archive.Append(w.Text, a.appended())
	if len(w.Encoding.Encode(w.Text)) > patch.MaxDocument {
		return refuse(ipc.Errorf(errcode.TooLarge, "Give the archive another name, so that a new one is begun.", "%s would be larger than 16 MiB", a.Archive))
	}
	a.Was, a.Length = digestOf(file.Text), len(file.Text)
	return verdict{archive: w}
}

// noteCompactionUndone follows [step.goBack]. If that went back across the last compaction, the archive is to lose the turns again.
func (s *step) noteCompactionUndone() {
	if a := &s.Archiving; a.Moved && !s.isCompacted(s.Live.Doc) && a.turnsAreIn(s.Live.Doc) {
		a.Moved, a.Settled, a.Owed = false, false, true
	}
}

// doubtArchive has the archive checked again when a restore is about to repeat the last compaction. Whatever
// took the document back may have taken the archive back too. An archive that is only edited stays as it is.
func (s *step) doubtArchive() {
	a := &s.Archiving
	if !a.Moved || !a.turnsAreIn(s.Live.Doc) || s.isCompacted(s.Live.Doc) {
		return
	}
	file := s.Archive(a.Archive)
	wentBack := !file.Exists || digestOf(file.Text) == a.Was
	neverCommitted := a.Owed && !archive.Has(file.Text, a.appended())
	if wentBack || neverCommitted {
		a.Settled = false
	}
}

// ArchiveFailed reports that an [ArchiveWrite] could not be carried out.
type ArchiveFailed struct{ Err *ipc.Error }

func (e ArchiveFailed) apply(s *step) verdict {
	jobs := s.takeJobs(func(job Job) bool { return job.Key == s.Archiving.Job && !job.Applied })
	if len(jobs) == 0 {
		return hold(e.Err) // The turns are in both files, or in neither.
	}
	s.reportJob(jobs[0], e.Err)
	return goOn
}
