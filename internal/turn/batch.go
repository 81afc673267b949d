package turn

import (
	"fmt"
	"slices"
	"strings"

	"docsync/patch"
	"docsync/snapshot"
)

// writeBatch brings the document up to date with the captured response.
func (s *step) writeBatch() verdict {
	if s.Stage() == StageCancelling && !s.responseHasBegunToLand() {
		s.abandon(s.Turn.Cut.Message)
		return goOn
	}
	if !s.batchIsDue() {
		return goOn
	}
	if v := s.awaitWritable(); v.stops() {
		return v
	}
	if !s.responseHasBegunToLand() {
		if why := s.promptTakenAway(); why != nil {
			return hold(why)
		}
	}

	t, next, text := s.Turn, s.Ledger, s.textToShow()
	response := patch.ParseResponse(text)
	patches := slices.Concat(t.Patches, response.Patches)
	// A patch block that is never closed counts if the agent finished, and is only shown if it did not.
	if unclosed := response.Open; unclosed != nil {
		switch s.Stage() {
		case StageWriting:
			patches = append(patches, *unclosed)
		case StageCuttingShort, StageCancelling:
			next.spill(Spill{*unclosed, "cut_short", "the block was not finished"})
		}
	}
	batch := patch.Write{
		Text:    t.Author.withoutImitation(response.Text),
		Topic:   t.Topic,
		Patches: patches[min(s.PatchesTried, len(patches)):],
		ID:      s.NewID(),
	}
	isEmpty := len(batch.Patches) == 0 && isBlank(batch.Text)
	if isEmpty && s.Stage() == StageStreaming {
		s.ShownRevision = t.Revision
		return goOn
	}
	plan, err := s.planWithinLimit(batch, &next)
	if err != nil {
		return hold(err)
	}

	next.ShownRevision, next.ShownBytes = t.Revision, len(text)
	next.PatchesTried = max(s.PatchesTried, len(patches))
	if !s.Draft.hasAnswer() && plan.Shown.Len() > 0 {
		next.Before = s.Version
	}
	next.Draft = next.Draft.edited(plan.DraftEdits, plan.Draft)
	next.Draft.Answer = plan.Shown
	if t.Final {
		next.promote(t.Cut == nil)
		next.Session = t.Session
	}
	return s.write(plan.LiveEdits, plan.Live, Pending{Next: next})
}

// batchIsDue reports whether more of the response is to be written now. A quiet stream is shown only in an editor.
func (s *step) batchIsDue() bool {
	waitsForItsEnd := s.Stage() == StageStreaming && s.Turn.Quiet && !s.Live.hasEditor()
	return s.ShownRevision != s.Turn.Revision && !waitsForItsEnd
}

// textToShow returns the part of the response that the document is to hold after the next batch.
func (s State) textToShow() string {
	text := s.Turn.Response
	switch s.Stage() {
	case StageStreaming:
		return wholeLines(text)
	case StageCancelling:
		return wholeLines(text[:min(s.ShownBytes, len(text))])
	}
	return text
}

func wholeLines(text string) string { return text[:strings.LastIndexByte(text, '\n')+1] }

// planBatch works out a batch on next's draft. Patches that cannot be applied are
// spilled into next, and the last batch, which shows them, is planned again to match.
func (s *step) planBatch(batch patch.Write, next *Ledger) (patch.Plan, error) {
	batch.Shown, batch.Prompts = next.Draft.Answer, s.linesToMark(next.Draft)
	isLast := s.Turn.Final
	if isLast {
		batch.Notes = s.closingNotes(batch.Text, *next)
	}
	plan, err := patch.PlanWrite(next.Draft.Doc(), s.Live.Doc, batch)
	if err != nil {
		return plan, err
	}
	spills := make([]Spill, len(plan.Rejected))
	for n, rejected := range plan.Rejected {
		spills[n] = Spill{rejected.Patch, rejected.Err.Code, rejected.Err.Message}
	}
	next.spill(spills...)
	if !isLast || len(plan.Rejected) == 0 {
		return plan, nil
	}
	batch.Notes = s.closingNotes(batch.Text, *next)
	return patch.PlanWrite(next.Draft.Doc(), s.Live.Doc, batch)
}

// spill adds to Spilled, and leaves alone the ledger that this one was copied from.
func (l *Ledger) spill(more ...Spill) { l.Spilled = append(slices.Clip(l.Spilled), more...) }

// closingNotes returns the paragraphs that go below a response's text: its spilled
// patches, and then either that it was cut short or its byline.
func (s State) closingNotes(text string, next Ledger) []string {
	var notes []string
	for _, spill := range next.Spilled {
		why := fmt.Sprintf("_Not applied to `%s`: %s._", harmless(spill.Patch.Component), harmless(spill.Message))
		notes = append(notes, why, spill.Patch.Content)
	}
	if s.Turn.Cut != nil {
		// This stays the last line: by it, a clone with no store knows that the prompt is unanswered.
		return append(notes, snapshot.CutShort)
	}
	// Patches alone give a document no exchange, and a byline is no reason to add one.
	_, hasExchange := next.Draft.Doc().Exchange()
	showsInDocument := hasExchange || !isBlank(text) || len(notes) > 0
	if s.Turn.Author.hasByline() && showsInDocument {
		notes = append(notes, s.Turn.Author.byline())
	}
	return notes
}

// harmless makes text safe inside a one-line note.
var harmless = strings.NewReplacer("`", "'", "\n", " ", "\r", " ", "<", "&lt;").Replace

// promote makes the draft the snapshot. It is never read back from the live
// text, which is why a prompt typed during a turn stays unanswered.
func (l *Ledger) promote(answered bool) {
	l.Version, l.Draft = l.Draft, Version{}
	l.Complete, l.Dirty = true, true
	l.Session, l.Version.Patched = Session{}, nil
	l.Version.Asked = l.Version.Snapshot.Unanswered()
	if answered {
		l.Version.Snapshot = l.Version.Snapshot.Answered()
	}
	l.Version = l.Version.withDeferredWaiting()
}
