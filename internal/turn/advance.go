package turn

// Advance lands whatever waits and can land now.
type Advance struct{}

func (Advance) apply(s *step) verdict { return s.advance() }

// advance settles the write in flight, and then writes the jobs and the response,
// in that order. It goes on when no write waits any more. A captured turn is then
// in [StageStreaming], since any other has ended.
func (s *step) advance() verdict {
	if s.Committing {
		if s.writeWaits() {
			return hold(errCommitting())
		}
		return goOn
	}
	if v := s.settle(); v.stops() {
		return v
	}
	s.noticeSave()
	s.takeInToolText()
	if v := s.tendArchive(); v.stops() {
		return v
	}
	if v := s.runJobs(); v.stops() {
		return v
	}
	if s.lastBatchIsToCome() {
		if v := s.writeBatch(); v.stops() {
			return v
		}
	}
	// The middle of a stream need not be saved, but a job is not done until the file holds it.
	if len(s.Jobs) > 0 || !s.lastBatchIsToCome() {
		if v := s.awaitSave(); v.stops() {
			return v
		}
	}
	for _, job := range s.Jobs {
		s.reportJob(job, nil)
	}
	s.Jobs = nil
	if s.Stage() == StageAwaitingSave {
		s.endWriting()
	}
	return goOn
}
