package turn

import (
	"docsync/internal/errcode"
	"docsync/ipc"
)

// Interrupt ends a turn to make way for the next. All that its agent had sent is written, and marked
// as cut short. Unlike [Cancel] it drops no job, does not pause the queue, and spares a whole response.
type Interrupt struct {
	Turn string
	// Session, if set, is that of the turn's agent, which the next turn can resume.
	Session Session
}

func (e Interrupt) apply(s *step) verdict {
	if s.Turn.ID != e.Turn || !s.Turn.Active() || s.Turn.Final {
		return s.advance()
	}
	s.Turn.Interrupted = true
	if e.Session.ID != "" {
		s.Turn.Session = e.Session
	}
	why := ipc.Errorf(errcode.Cancelled, "Its prompt is sent again with the new one.", "it was interrupted by a newer prompt")
	return Cut{Turn: e.Turn, Why: why}.apply(s)
}
