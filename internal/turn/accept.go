package turn

// Accept takes the live text as it is. A turn or a job that belongs to another version ends.
type Accept struct{}

func (Accept) apply(s *step) verdict {
	if v := s.settle(); v.stops() {
		return v
	}
	if s.fileIsGone() {
		_ = Cancel{}.apply(s) // With no file it can only be held, and adopt ends whatever it leaves.
		s.adopt(Version{})
		s.log("accepted", map[string]any{"missing": true})
		return goOn
	}
	if v := s.requireText(); v.stops() {
		return v
	}
	if s.Stage() == StageUnseen {
		return goOn
	}
	switch s.placeOf(s.Live.Doc) {
	case fellBack:
		s.goBack()
	case elsewhere:
		s.follow()
	case current:
		if s.responseLacksItsPrompt() {
			s.abandon("its prompt is gone")
		}
		if !s.Turn.Active() {
			s.acceptSilentEdits()
		}
	}
	if v := s.tendArchive(); v.stops() {
		return v
	}
	s.log("accepted", nil)
	return goOn
}

// acceptSilentEdits takes the live text into the snapshot if its changes start
// no turn. A deleted comment or turn has no other way in.
func (s *step) acceptSilentEdits() {
	baseline := s.Version.baseline(s.withoutDuplicates())
	if baseline.Changed {
		return
	}
	text := baseline.Draft.Document()
	edits := s.Version.Doc().Edits(text)
	s.Version = s.Version.edited(edits, text)
	if len(edits) > 0 {
		s.Dirty = true
	}
}
