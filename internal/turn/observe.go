package turn

// Observe looks at a document that has changed. It lands what waits, and says
// in Err if the text has fallen back. It does not follow a checkout, which may
// be one of many on the way through a rebase.
type Observe struct{}

func (Observe) apply(s *step) verdict {
	if s.Stage() == StageUnseen {
		if IsHeld(s.Live.Err) {
			return hold(s.Live.Err)
		}
		return goOn
	}
	if v := s.advance(); v.stops() {
		return v
	}
	if s.fileIsGone() && s.Past.OtherBranch() != "" {
		return goOn
	}
	if v := s.requireText(); v.stops() {
		return v
	}
	s.noticeCommit()
	s.noticeEditsToQueue()
	if s.placeOf(s.Live.Doc) != fellBack || s.gitTookTurnAway() {
		return goOn
	}
	// An editor has left or reloaded in a pause of the stream. A buffer gets its lines back now, and a file with the next batch.
	if s.Stage() == StageStreaming && s.fellBackUnsaved() {
		if s.Live.hasEditor() {
			return s.restore("")
		}
		return goOn
	}
	if !s.undoneInEditor() {
		return refuse(s.whyFellBack())
	}
	// An undo in the middle of a stream ends nothing: the next batch waits for a redo or a cancel.
	if s.Stage() != StageStreaming {
		s.goBack()
	}
	return s.tendArchive()
}
