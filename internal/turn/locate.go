package turn

import (
	"slices"

	"docsync/patch"
	"docsync/snapshot"
)

// locate makes the snapshot the one that belongs to the live text, or refuses a
// text that has fallen back by accident. No write may be waiting.
func (s *step) locate() verdict {
	if s.Version.IsZero() {
		s.firstContact(s.Past.Head())
		return goOn
	}
	switch s.placeOf(s.Live.Doc) {
	case current:
		if s.gitMergedAnotherTurn() {
			s.firstContact(s.Past.Head())
		}
		for _, name := range s.Version.Patched {
			s.followComponent(name)
		}
	case elsewhere:
		s.follow()
	case fellBack:
		switch {
		case s.gitTookTurnAway():
			s.follow()
		case s.undoneInEditor():
			s.goBack()
		default:
			return refuse(s.whyFellBack())
		}
	}
	return goOn
}

// followComponent takes a patched component into the snapshot as it now is, if
// git has made it so. A patch has no boundary id of its own to tell that by.
func (s *step) followComponent(name string) {
	own, live := s.Version.Doc(), s.Live.Doc
	was, inSnapshot := bodyOf(own, name)
	now, inLive := bodyOf(live, name)
	if !inSnapshot || !inLive {
		return
	}
	text := live.Lines(now)
	nestsAnother := slices.ContainsFunc(live.Components(), func(c patch.Component) bool { return now.Has(c.Body.End) })
	if nestsAnother || text == own.Lines(was) {
		return
	}
	head := s.Past.Head()
	committed, inHead := bodyOf(head, name)
	if inHead && text == head.Lines(committed) {
		edits := []patch.Edit{{Line: was.Start, Delete: was.Len(), Text: text}}
		s.Version = s.Version.edited(edits, own.Apply(edits))
	}
}

// follow takes up the conversation that the live text belongs to.
func (s *step) follow() {
	id := s.Live.Doc.ID()
	if id != "" && len(s.Live.Doc.Boundaries()) == 1 {
		if stored, ok := s.Past.Stored(id); ok {
			s.adopt(stored)
			return
		}
		if doc := s.Past.Committed(id); doc != nil && doc.ID() == id {
			s.adopt(Version{Snapshot: snapshot.FirstContact(doc, doc), Synced: doc, InHead: true})
			return
		}
	}
	old := s.Version
	s.firstContact(s.Past.Head())
	s.keepUnansweredAfterMerge(old)
}

// goBack returns to the earlier snapshot that the live text belongs to, since the person has undone the later writes.
func (s *step) goBack() {
	doc, synced := s.Live.Doc, s.Version.Synced
	// It is still the same conversation, so a patch that is yet to be written goes on waiting.
	patches := s.takeJobs(func(job Job) bool { return job.Kind == jobPatch && !job.Applied })
	stored, isStored := s.Past.Stored(doc.ID())
	switch {
	case isStored:
		s.adopt(stored)
	case s.isFromBeforeLastTurn(doc):
		s.adopt(Version{Snapshot: s.Before.Snapshot})
	default:
		s.firstContact(nil)
	}
	s.Version.Synced, s.Jobs = synced, patches
	s.noteCompactionUndone()
	s.log("went_back", map[string]any{"boundary": doc.ID()})
}

// isFromBeforeLastTurn reports whether a text with no boundary has just the turns that the last turn started from.
func (s *step) isFromBeforeLastTurn(doc *patch.Document) bool {
	if doc.ID() != "" || isInline(doc) || s.Before.IsZero() {
		return false
	}
	return diffTurns(s.Before.Doc(), doc).hasSameTurns()
}

// firstContact makes a snapshot from the live text and HEAD's version, which may be nil.
func (s *step) firstContact(head *patch.Document) { s.firstContactWith(s.Live.Doc, head) }

func (s *step) firstContactWith(live, head *patch.Document) {
	v := Version{Snapshot: snapshot.FirstContact(live, head), Synced: head}
	v.Answer = v.lastResponse()
	if v.Doc().ID() != live.ID() || !v.answerIsIn(live) {
		v.Answer = patch.Span{} // docsync never saw the live text hold that response, so it cannot have lost it.
	}
	v.InHead = v.answerIsIn(head)
	s.adopt(v)
	s.Fresh = true
	if head != nil {
		s.Known = head
	}
	s.keep(Kept{Version: v})
}

// adopt starts over from another snapshot, or from none. It is the only way in
// which a document changes its conversation, so everything that is active, owed
// or queued ends here: it all belonged to the old snapshot.
func (s *step) adopt(v Version) {
	if s.Turn.Active() {
		s.abandon("the document changed to another version")
	}
	s.finishOwed("", 0, nil)
	for _, job := range s.Jobs {
		s.reportJob(job, errJobOutlived(job))
	}
	s.Jobs = nil
	s.dropQueue()
	s.Ledger = Ledger{Version: v.withDeferredWaiting(), Known: v.Doc()}
}
