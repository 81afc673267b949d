package turn

import (
	"slices"

	"docsync/internal/errcode"
	"docsync/ipc"
)

// PutBack queues typing that was lost with its editor. It goes into the live
// text alone, and so is new to the next turn. [Done] with the key says how it ended.
type PutBack struct {
	Key    string
	Typing Typing
	// Unasked makes it fail unless [Typing.Into] is certain of the result.
	Unasked bool
}

func (e PutBack) apply(s *step) verdict {
	if v := s.prepareToQueueJob(); v.stops() {
		return v
	}
	return s.queueJob(Job{Key: e.Key, Kind: jobTyping, Seen: e.Typing.Around, Pieces: e.Typing.Pieces, Unasked: e.Unasked})
}

func (s *step) runPutBack(job Job) verdict {
	if v := s.awaitWritable(); v.stops() {
		return v
	}
	edits, certain := Typing{Around: job.Seen, Pieces: job.Pieces}.Into(s.Live.Doc)
	if job.Unasked && !certain {
		return s.failJob(job, ipc.Errorf(errcode.Conflict, "`docsync recover FILE` puts it back and keeps both texts.", "the text has changed where the typing was"))
	}
	job.Applied, job.Editor = false, s.Live.Editor
	s.Jobs = slices.Clone(s.Jobs)
	s.Jobs[slices.IndexFunc(s.Jobs, func(queued Job) bool { return queued.Key == job.Key })] = job
	entry := Entry{"typing_put_back", map[string]any{"unasked": job.Unasked}}
	return s.write(edits, s.Live.Doc.Apply(edits), Pending{Next: s.Ledger, Job: job.Key, Log: []Entry{entry}})
}
