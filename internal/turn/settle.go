package turn

import (
	"docsync/internal/errcode"
	"docsync/ipc"
	"docsync/patch"
)

// Settle is the person's word on a write whose outcome is unknown.
type Settle struct {
	Write  string
	Landed bool
}

func (e Settle) apply(s *step) verdict {
	if !s.WriteInFlight() || s.Pending.ID != e.Write {
		return goOn
	}
	if e.Landed {
		s.land(s.Pending)
	}
	s.Pending = Pending{}
	s.log("outcome_settled", map[string]any{"landed": e.Landed})
	return goOn
}

// settle finds out what became of the write in flight, and holds while that is not known.
func (s *step) settle() verdict {
	if !s.WriteInFlight() {
		return goOn
	}
	outcome := s.Live.Write
	if outcome == Unsure {
		if s.Live.Err != nil {
			return hold(s.Live.Err)
		}
		outcome = s.deduceOutcome(s.Pending)
	}
	switch outcome {
	case InFlight:
		return hold(errAwaitingEditor("Wake the editor if it is suspended.", "the editor has not taken the new text yet"))
	case Unsure:
		e := ipc.Errorf(errcode.OutcomeUnknown, "Look at the document, then run `docsync recover --outcome "+s.Pending.ID+"` with --landed or --retry.",
			"docsync was interrupted while writing, and the text has changed too much to tell whether it finished")
		e.Key = s.Pending.ID
		return hold(e)
	case Landed:
		s.land(s.Pending)
	}
	s.Pending = Pending{}
	return goOn
}

// deduceOutcome tells whether a write landed, from the best evidence that there
// is: the editor's word, the whole text, the boundary, or the lines that it adds.
func (s *step) deduceOutcome(p Pending) Outcome {
	if s.Live.Last == p.ID {
		return Landed
	}
	editorIsWhereItWas := p.Last != "" && s.Live.Last == p.Last && s.Live.Editor == p.Editor
	if editorIsWhereItWas {
		return Missed
	}

	doc, result := s.Live.Doc, p.Next.Known
	createsTheFile := p.From == nil
	switch {
	case createsTheFile && doc == nil:
		return Missed
	case createsTheFile, sameText(doc, result):
		return Landed
	case doc == nil:
		return Unsure
	case sameText(doc, p.From):
		return Missed
	}

	renewsBoundary := result.ID() != p.From.ID()
	switch {
	case renewsBoundary && doc.HasID(result.ID()):
		return Landed
	case renewsBoundary && doc.HasID(p.From.ID()):
		return Missed
	case doc.ID() == "" || doc.ID() == result.ID():
		return outcomeByAddedLines(p.From, result, doc)
	case p.Editor != "" && s.Past.Precedes(doc.ID(), p.From.ID()):
		return Missed // The editor has loaded an older text, so the write is not there even if it once was.
	}
	return Unsure
}

// outcomeByAddedLines tells whether a text has the write that turned from into
// result: it must have all of the lines that the write adds, or none.
func outcomeByAddedLines(from, result, doc *patch.Document) Outcome {
	align := patch.Align(result, doc)
	found, added := 0, 0
	for _, run := range patch.Align(from, result).Runs() {
		if !run.Format {
			kept, all := countKept(result, run.New, align)
			found, added = found+kept, added+all
		}
	}
	switch found {
	case 0:
		return Missed
	case added:
		return Landed
	}
	return Unsure
}
