package turn

import (
	"path"
	"strings"

	"docsync/internal/archive"
	"docsync/internal/errcode"
	"docsync/ipc"
	"docsync/patch"
	"docsync/snapshot"
)

const jobCompact = "compaction"

// KeptTurns is how many of the last turns stay, unless the person says otherwise.
const KeptTurns = 3

// PlanCompaction finds the turns that a compaction would move, and returns them in [Effects.Movable].
type PlanCompaction struct {
	// Keep is how many of the last turns stay.
	Keep int
	// Archive is the path of the document's archive.
	Archive string
}

// Movable is the first turns of a conversation, as they were when their summary was asked for.
type Movable struct {
	Archive string `json:"archive"`
	Turns   int    `json:"turns"`
	// Digest identifies their words.
	Digest string `json:"digest"`
	// Text is what the summary is to stand for: the earlier summary and the turns, as an agent is shown them.
	Text     string        `json:"-"`
	Warnings []ipc.Warning `json:"-"`
}

func (e PlanCompaction) apply(s *step) verdict {
	if v := s.awaitRest(); v.stops() {
		return v
	}
	version := s.withSilentEdits()
	p := movablePrefix(version, s.Live.Doc, len(answeredTurns(version.Doc()))-e.Keep)
	if p.turns == 0 && p.hindrance != nil {
		return refuse(ipc.Errorf(errcode.Conflict, p.hindrance.remedy, "nothing was moved: %s", p.hindrance.cause))
	}
	movable := p.describe(version, e.Archive)
	if p.turns > 0 {
		if err := s.archiveFault(e.Archive); err != nil {
			return refuse(err)
		}
	}
	if p.hindrance != nil {
		movable.Warnings = []ipc.Warning{{Code: "turns_kept", Message: "more turns stay than you asked for, since " + p.hindrance.cause}}
	}
	s.fx.Movable = &movable
	return goOn
}

func (p prefix) describe(v Version, archiveName string) Movable {
	text := snapshot.Restore(patch.Parse("\n"+v.Doc().Lines(p.inSnapshot)), nil, false).Visible()
	words := strings.Join(strings.Fields(text), " ")
	return Movable{Archive: archiveName, Turns: p.turns, Digest: digestOf(words), Text: strings.TrimLeft(text, "\n")}
}

// awaitRest holds until no turn is under way, and the snapshot belongs to a live text that needs no repair.
func (s *step) awaitRest() verdict {
	if v := s.advance(); v.stops() {
		return v
	}
	if s.Turn.Active() {
		return hold(Held("Wait for its answer, or end it with `docsync cancel FILE`.", "a turn is under way"))
	}
	if v := s.requireConversation(); v.stops() {
		return v
	}
	s.noticeCommit()
	if v := s.locate(); v.stops() {
		return v
	}
	_, v := s.repairFirst()
	return v
}

// withSilentEdits returns the snapshot with the live text's changes, if none of them starts a turn.
func (s *step) withSilentEdits() Version {
	baseline := s.Version.baseline(s.withoutDuplicates())
	text := baseline.Draft.Document()
	// Only a deleted turn would stand in the way. Anything else that was typed stays out of the commit.
	if baseline.Changed || !diffTurns(s.Version.Doc(), text).lostAny() {
		return s.Version
	}
	return s.Version.edited(s.Version.Doc().Edits(text), text)
}

// Compact queues moving turns to the archive, and putting a summary in their place. [Done] with the key says how it ended.
type Compact struct {
	Key     string  `json:"-"`
	Moving  Movable `json:"moving"`
	Summary string  `json:"summary"`
}

func (e Compact) apply(s *step) verdict {
	if v := s.awaitRest(); v.stops() {
		return v
	}
	if s.OwesArchive() && s.archiveGoesWithSnapshot() {
		return refuse(ipc.Errorf(errcode.Conflict, "Run `docsync commit FILE`, then compact again.", "nothing was moved: the last compaction is not committed yet"))
	}
	e.Moving.Text, e.Moving.Warnings = "", nil
	return s.queueJob(Job{Key: e.Key, Kind: jobCompact, Compact: &e})
}

// runCompact writes the archive, and then the document. So a turn is never in neither file,
// and whatever ends the job between the two writes has [step.tendArchive] take the first back.
func (s *step) runCompact(job Job) verdict {
	if v := s.awaitWritable(); v.stops() {
		return v
	}
	if s.Live.Busy != nil {
		return hold(s.Live.Busy)
	}
	asked, version, live := job.Compact.Moving, s.withSilentEdits(), s.Live.Doc
	p := movablePrefix(version, live, asked.Turns)
	moved := bytesOf(live, p.live)
	changedSinceArchived := s.Archiving.Job == job.Key && s.Archiving.Text.Text() != moved
	if p.turns != asked.Turns || p.describe(version, asked.Archive).Digest != asked.Digest || changedSinceArchived {
		return s.failCompaction(job, ipc.Errorf(errcode.Conflict, "Run `docsync compact FILE` again.", "nothing was moved: the earlier turns have changed meanwhile"))
	}
	if err := s.archiveFault(asked.Archive); err != nil {
		return s.failCompaction(job, err)
	}

	summary, id := live.FormatSummary(job.Compact.Summary, archive.Target(path.Base(asked.Archive))), s.NewID()
	edits, liveEdits := summarized(version.Doc(), p.inSnapshot, summary, id), summarized(live, p.live, summary, id)
	text, result := version.Doc().Apply(edits), live.Apply(liveEdits)
	if err := compactionFault(summary, text, result, s.Encoding); err != nil {
		return s.failCompaction(job, err)
	}

	if s.Archiving.Job != job.Key {
		s.Archiving = s.beginArchiving(job, moved, summary)
	}
	if v := s.appendToArchive(); v.stops() {
		if v.refusal != nil {
			return s.failCompaction(job, v.refusal)
		}
		return v
	}
	s.Archiving.Boundary = result.ID()
	s.noteSplice(version, p.inSnapshot, text)

	next := s.Ledger
	next.Before, next.Version = s.Version, version.edited(edits, text)
	next.Version.InHead = false
	next.Dirty, next.Compacted, next.Session = true, true, Session{}
	entry := Entry{"compacted", map[string]any{"archive": asked.Archive, "moved": p.turns}}
	return s.write(liveEdits, result, Pending{Next: next, Job: job.Key, Log: []Entry{entry}})
}

// failCompaction ends the job, and takes out of the archive what it had put there.
func (s *step) failCompaction(job Job, err error) verdict {
	s.failJob(job, err)
	return s.tendArchive()
}

// summarized returns the edits that put a summary in the place of some lines. Inserting
// and deleting are two edits, so that [patch.Shift] takes no line of the summary for an old one.
func summarized(doc *patch.Document, lines patch.Span, summary, id string) []patch.Edit {
	if lines.End < doc.Len() && doc.Words(lines.End) != "" {
		summary += "\n"
	}
	return withNewBoundary(doc, []patch.Edit{{Line: lines.Start, Text: summary}, {Line: lines.Start, Delete: lines.Len()}}, id)
}

// compactionFault says why the two texts that a compaction would leave must not be written, if they must not.
func compactionFault(summary string, snapshot, live *patch.Document, encoding patch.Encoding) error {
	if len(encoding.Encode(live.Text())) > patch.MaxDocument {
		return ipc.Errorf(errcode.TooLarge, "Give a shorter summary.", "nothing was moved: the document would be larger than 16 MiB")
	}
	for _, doc := range []*patch.Document{snapshot, live} {
		if doc.Err() != nil || doc.Lines(doc.Summary()) != summary {
			return ipc.Errorf(errcode.BrokenMarkers, "Look for a code block or comment that is left open in the earlier turns, or give another --keep.",
				"nothing was moved: the turns cannot be taken out without breaking the document's structure")
		}
	}
	return nil
}
