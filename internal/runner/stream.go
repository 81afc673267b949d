package runner

import (
	"context"
	"strings"
	"sync"
	"time"

	"docsync/internal/agent"
	"docsync/internal/document"
	"docsync/internal/errcode"
	"docsync/internal/task"
	"docsync/internal/turn"
	"docsync/ipc"
)

// BatchPause spaces the batches of a stream: each is a write, and in some editors an undo step.
const BatchPause = 40 * time.Millisecond

// stream is how far an agent's text has come into its turn.
type stream struct {
	more chan struct{} // a line has ended since the last batch

	mu      sync.Mutex // keeps the pieces in order. It is taken before the document's lock.
	stored  int        // how much of the text the turn has
	restart bool       // what the turn has was narration, and the next piece replaces it
}

// recordPause spaces the saves of a turn's record, which a daemon that is killed leaves as it last stood.
const recordPause = time.Second

// answer runs a command or ACP agent, and streams its text into the turn.
func (r *run) answer(request agent.Request) error {
	r.beside("watching the turn", r.cancelWithTurn)
	ended := make(chan error, 1)
	go func() { ended <- task.Catch(func() error { return r.runAgent(request) }) }()

	var refusal error
	var pause <-chan time.Time
	more := r.stream.more // nil during a pause
	for recordIsDue := time.Tick(recordPause); ; {
		select {
		case <-more:
			if err := r.storeBatch(); err != nil && refusal == nil {
				refusal = err
				r.cancel(refusal)
			}
			more, pause = nil, time.After(BatchPause)
		case <-pause:
			more = r.stream.more
		case <-recordIsDue:
			r.saveRecord()
		case err := <-ended:
			switch {
			case hasCode(refusal, errcode.StoreCorrupt): // what was stored is set aside with the store
				return r.runner.Desk.Documents.Refused().Keep(r.doc.Name(), r.textFrom(0), nil, refusal)
			case refusal != nil:
				return refusal
			case err != nil:
				return r.breakOff(err)
			}
			return r.finish(r.session)
		}
	}
}

// cancelWithTurn ends the agent if its turn ends without it: by a checkout, or by a cancel that came before the agent was registered.
func (r *run) cancelWithTurn() {
	if r.doc.Await(r.ctx, func(s *turn.State) bool { return s.Turn.ID != r.turn || s.Turn.Phase == turn.Abandoned }) {
		r.cancel(nil)
	}
}

// storeBatch returns only a refusal. A piece that the disk would not take goes again with the next.
func (r *run) storeBatch() error {
	err := r.store(false, turn.Session{})
	if hasCode(err, errcode.Failed) {
		r.logError("storing a piece of the answer", err)
		return nil
	}
	return err
}

// breakOff keeps what an agent had streamed before it failed, and says why it did.
func (r *run) breakOff(cause error) error {
	_ = r.storeBatch() // a refusal here only repeats that the turn has ended
	if r.runner.Tasks.Context().Err() != nil {
		return turn.DaemonEnded()
	}
	return cause
}

// finish stores the end of a complete answer, or else keeps the answer in a file.
func (r *run) finish(session turn.Session) error {
	if err := r.store(true, session); err != nil {
		return r.runner.Desk.Documents.Refused().Keep(r.doc.Name(), r.textFrom(0), nil, err)
	}
	return nil
}

func (r *run) textFrom(offset int) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text.String()[offset:]
}

// store gives the turn the text that it does not have yet. It does so even while the daemon stops.
func (r *run) store(final bool, session turn.Session) error {
	s := &r.stream
	s.mu.Lock()
	defer s.mu.Unlock()
	piece := turn.Respond{Turn: r.turn, Text: r.textFrom(s.stored), Offset: s.stored, Restart: s.restart, Final: final, Quiet: true, Session: session}
	o := &document.Order{Event: piece, Env: r.env}
	_, err := r.doc.Do(context.Background(), o)
	storeIsLost := hasCode(err, errcode.StoreCorrupt)
	if !o.Result.Accepted || storeIsLost {
		return err
	}
	s.stored, s.restart = s.stored+len(piece.Text), false
	r.doc.TakeOver() // the piece is safe, whatever became of its write
	return nil
}

func (r *run) write(chunk string) {
	r.update(ipc.Progress{Text: chunk}, func() {
		r.text.WriteString(chunk)
		r.activity = ""
	})
	if strings.Contains(chunk, "\n") {
		select {
		case r.stream.more <- struct{}{}:
		default:
		}
	}
}

// rewind drops the text so far, which has turned out to be narration. The patches in it still count.
func (r *run) rewind() {
	_ = r.storeBatch() // the next batch meets the same refusal
	s := &r.stream
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stored, s.restart = 0, true
	r.update(ipc.Progress{Restart: true}, r.text.Reset)
}
