package turn

import (
	"slices"

	"docsync/internal/errcode"
	"docsync/ipc"
)

// A job is queued by [Patch], [Retry], [Compact], [PutBack] or [Recover], and ends in exactly one
// [Done]: when the file holds its write, when it proves impossible, at [Cancel],
// or when the document stops being the conversation that it was asked about.

// prepareToQueueJob brings the snapshot up to date where it can, for a job that may be asked for at any time.
// Only a document with no snapshot needs a text that can be read now.
func (s *step) prepareToQueueJob() verdict {
	if s.Stage() == StageUnseen {
		if v := s.requireText(); v.stops() {
			return v
		}
	}
	if s.Live.isSound() && s.snapshotMayFollowText() {
		_ = s.locate() // A text that has fallen back does not refuse the job: it holds its write.
	}
	return goOn
}

// snapshotMayFollowText reports whether nothing under way depends on the snapshot staying the one that it is.
func (s *step) snapshotMayFollowText() bool {
	if s.Turn.Active() || s.Committing {
		return false
	}
	return !s.writeWaits() && !s.EditorOwesSave()
}

// queueJob accepts a request for a job, and writes what can be written now.
func (s *step) queueJob(job Job) verdict {
	s.Jobs = append(s.Jobs, job)
	s.fx.Accepted = true
	return s.advance()
}

// runJobs writes the queued jobs in order. It goes on when each has been applied, or has failed.
func (s *step) runJobs() verdict {
	for _, job := range slices.Clone(s.Jobs) {
		if s.needsWriting(job) {
			if v := s.runJob(job); v.stops() {
				return v
			}
		}
	}
	return goOn
}

// needsWriting reports whether a job's write is missing from the live text. A
// retry or restore that an editor discards shows in the boundary, and is put back that way.
func (s *step) needsWriting(job Job) bool {
	if !job.Applied {
		return true
	}
	if job.Kind == jobTyping {
		return job.Editor != s.Live.Editor // That editor has left, perhaps without saving.
	}
	return job.Kind == jobPatch && s.editorDiscardedWrite()
}

func (s *step) runJob(job Job) verdict {
	switch job.Kind {
	case jobRestore:
		return s.runRestore(job)
	case jobTyping:
		return s.runPutBack(job)
	case jobCompact:
		return s.runCompact(job)
	case jobRetry:
		return s.runRetry(job)
	}
	return s.runPatch(job)
}

// noteApplied is for the job whose write has landed, if any. A patch that the file
// holds ends at once: whatever stops a later write must not make it look as if it had failed.
func (s *step) noteApplied(key string) {
	n := slices.IndexFunc(s.Jobs, func(job Job) bool { return job.Key == key })
	if n < 0 {
		return
	}
	s.Jobs[n].Applied = true
	if job := s.Jobs[n]; job.Kind == jobPatch && !s.EditorOwesSave() {
		s.takeJobs(func(queued Job) bool { return queued.Key == key })
		s.reportJob(job, nil)
	}
}

// failJob ends a job that cannot be done. The step goes on with the others.
func (s *step) failJob(job Job, err error) verdict {
	s.takeJobs(func(queued Job) bool { return queued.Key == job.Key })
	s.reportJob(job, err)
	return goOn
}

// takeJobs takes the jobs that match out of the queue, and returns them.
func (s *step) takeJobs(match func(Job) bool) (taken []Job) {
	var left []Job
	for _, job := range s.Jobs {
		if match(job) {
			taken = append(taken, job)
		} else {
			left = append(left, job)
		}
	}
	s.Jobs = left
	return taken
}

// reportJob tells whoever asked for a job how it ended.
func (s *step) reportJob(job Job, err error) {
	s.fx.Done = append(s.fx.Done, Done{job.Key, ipc.AsError(err)})
}

// acceptAsDone accepts a request for a job that has nothing to write.
func (s *step) acceptAsDone(key string) verdict {
	s.fx.Accepted = true
	s.reportJob(Job{Key: key}, nil)
	return goOn
}

func errJobOutlived(job Job) *ipc.Error {
	return ipc.Errorf(errcode.Conflict, "Look at the document, and ask again with a new key if you still want it.",
		"the document changed to another version while the %s waited", job.Kind)
}
