// Package deliver sends each turn's answer to a webhook or to Slack.
//
// The caller owns order, retries and storage. An adapter owns what is stored,
// and uses it to make a repeated Send safe. Every error is a *Failure.
package deliver

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// Phase is the point of a turn that a Message reports.
type Phase string

const (
	// Started says that a turn began, or a continuation such as an approval.
	Started Phase = "started"
	// Answered carries the answer.
	Answered Phase = "answered"
	// Abandoned says that the turn was cancelled or failed.
	Abandoned Phase = "abandoned"
)

// Message is one thing to report about a turn.
type Message struct {
	// ID is the same in every attempt, and differs for each turn and phase.
	ID                              string
	Phase                           Phase
	Path, Turn, Topic, Text, Commit string
	Prompts                         []string
	Time                            time.Time
}

// State is an adapter's memory for one target. Only the adapter reads the bytes.
type State interface {
	// Turn starts empty for each turn.
	Turn() []byte
	// Document lasts as long as the document.
	Document() []byte
	// Save replaces both or neither, and is durable when it returns.
	Save(turn, document []byte) error
}

// Failure is an attempt that did not succeed. It never holds a secret. Unless
// Permanent or Unknown is set, try again, but not before RetryAfter has passed.
type Failure struct {
	Message, Hint string
	RetryAfter    time.Duration
	// Permanent says that the person must change something first. Send can be
	// called again once they have.
	Permanent bool
	// Unknown says that the message may have arrived and cannot be looked up.
	// Send repeats nothing until a lookup works, or Settle has been called.
	Unknown bool
	// Advanced says that the attempt got further than the last, so the next need not wait longer than RetryAfter.
	Advanced bool
}

func (f *Failure) Error() string { return f.Message }

const willRetry = "It will be tried again."

// Send makes one attempt to deliver m. Calls for one document and target must
// be made in order, one at a time. It is safe to repeat a call that failed,
// succeeded or was killed.
func Send(ctx context.Context, t Target, m Message, s State) error {
	if err := t.Validate(); err != nil {
		return err
	}
	if m.ID == "" || !slices.Contains([]Phase{Started, Answered, Abandoned}, m.Phase) {
		return &Failure{Message: fmt.Sprintf("a message with id %q and phase %q cannot be sent", m.ID, m.Phase), Hint: "This is a bug in docsync.", Permanent: true}
	}
	if t.Kind == kindWebhook {
		return asError(sendWebhook(ctx, t, m, s))
	}
	return asError(sendSlack(ctx, t, m, s))
}

// Settle records the person's word on an Unknown outcome. Call Send again
// afterwards, in either case: it does whatever is left to do.
func Settle(t Target, s State, landed bool) error {
	// A webhook is never in doubt: its receiver knows a repeat by its id.
	if t.Kind != kindSlack {
		return nil
	}
	return asError(settleSlack(s, landed))
}

func asError(f *Failure) error {
	if f == nil {
		return nil
	}
	return f
}

func save(s State, turn, document any) *Failure {
	// The states are structs of strings, booleans and times, which always encode.
	turnBytes, _ := json.Marshal(turn)
	documentBytes, _ := json.Marshal(document)
	if err := s.Save(turnBytes, documentBytes); err != nil {
		return &Failure{Message: "cannot record the delivery: " + err.Error(), Hint: "Check that the disk has room and can be written to. " + willRetry}
	}
	return nil
}
