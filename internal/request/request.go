// Package request is one call's dealings with one document: its key, how long
// it may wait, and the parts of a turn that several methods share.
package request

import (
	"cmp"
	"context"
	"time"

	"docsync/internal/document"
	"docsync/internal/errcode"
	"docsync/internal/journal"
	"docsync/internal/live"
	"docsync/internal/occupancy"
	"docsync/internal/receipt"
	"docsync/internal/tracker"
	"docsync/internal/turn"
	"docsync/internal/workspace"
	"docsync/ipc"
)

// Call is a method's parameters with its caller.
type Call struct {
	ipc.Params
	Env []string
	// Notify sends the caller a notification.
	Notify func(method string, params any) error
	// PartOf, in a stage of another request, is that request's key.
	PartOf string
}

// A Desk takes the requests for one work tree.
type Desk struct {
	Tree      workspace.Tree
	Documents *tracker.Tracker
	Book      *receipt.Book
	Journal   *journal.Journal
	Mail      document.Mail
	// Warnings is what every caller should hear about this daemon's start.
	Warnings []ipc.Warning
}

// A Request belongs to the conversation that its document was when it began.
type Request struct {
	Call
	Ctx     context.Context
	Doc     *document.Document
	Attempt *receipt.Attempt // nil for a call that changes nothing

	desk         *Desk
	conversation document.Conversation
	wait         time.Duration // how long it may be held
	heldSince    time.Time
}

const (
	defaultWait = 5 * time.Second
	// editorGrace is the least that an attached editor is given to answer.
	editorGrace = time.Second / 2
)

// Begin finds a call's document. End must follow.
func (desk *Desk) Begin(ctx context.Context, c Call) (*Request, error) {
	return desk.begin(ctx, c, func() (*document.Document, error) { return desk.Documents.Find(ctx, c.Path) })
}

// BeginTurn is Begin for a call that is meant for a turn. Its document may no longer have the name that the turn opened under.
func (desk *Desk) BeginTurn(ctx context.Context, c Call) (*Request, error) {
	return desk.begin(ctx, c, func() (*document.Document, error) { return desk.Documents.FindTurn(ctx, c.Path, c.Turn) })
}

// BeginNamed is Begin for a call whose path is a name from the tracker's own inventory.
func (desk *Desk) BeginNamed(ctx context.Context, c Call) (*Request, error) {
	return desk.begin(ctx, c, func() (*document.Document, error) { return desk.Documents.Named(ctx, c.Path) })
}

// BeginOn is Begin for work of the daemon's own on a document that it has at hand, whatever its name is by now.
func (desk *Desk) BeginOn(ctx context.Context, c Call, d *document.Document) (*Request, error) {
	return desk.begin(ctx, c, func() (*document.Document, error) {
		d.Retain()
		return d, nil
	})
}

func (desk *Desk) begin(ctx context.Context, c Call, find func() (*document.Document, error)) (*Request, error) {
	wait, err := parseWait(string(c.Wait))
	if err != nil {
		return nil, err
	}
	d, err := find()
	if err != nil {
		return nil, err
	}
	c.Path = d.Name()
	r := &Request{Call: c, Ctx: ctx, Doc: d, desk: desk, conversation: d.Conversation(), wait: wait}
	if r.File().Attached() {
		r.wait = max(wait, editorGrace)
	}
	return r, nil
}

func parseWait(text string) (time.Duration, error) {
	if text == "" {
		return defaultWait, nil
	}
	wait, err := time.ParseDuration(text)
	if err != nil || wait < 0 {
		return 0, ipc.Errorf(errcode.BadRequest, "Give a duration such as 5s or 200ms.", "%.40q is not a time to wait", text)
	}
	return wait, nil
}

// End hands what is left over to the document itself.
func (r *Request) End() {
	defer r.Doc.Release()
	if r.Attempt != nil {
		r.Attempt.End()
		r.Doc.EndChange()
	}
	r.Doc.TakeOver()
	r.desk.Mail.Dispatch()
}

// StillItsConversation returns an error if the document has been forgotten or replaced since the request began.
func (r *Request) StillItsConversation() error { return r.Doc.StillIs(r.conversation) }

// File returns the document's live text.
func (r *Request) File() *live.File { return r.desk.Documents.Live(r.Doc.Name()) }

// Claim takes the request's key. The fingerprint is of the method and the arguments that matter to it.
func (r *Request) Claim(key string, arguments ...any) (err error) {
	if r.Attempt, err = r.desk.Book.Begin(r.Ctx, key, receipt.Hash(arguments...)); err != nil {
		return r.desk.Journal.Checked(err)
	}
	r.Doc.BeginChange(occupancy.Unmark(r.Env)) // No hook waits for what the document does later by itself.
	return nil
}

// Explain completes an error with what the caller needs to try again.
func (r *Request) Explain(err error) error {
	if err == nil {
		return nil
	}
	failure := ipc.AsError(err)
	if r.Attempt != nil {
		failure.Key = cmp.Or(failure.Key, r.Attempt.Key)
	}
	if failure.Phase == turn.PhaseEditor {
		failure.Phase = ""
	}
	if state := r.Doc.State(); state.Phase() != turn.Idle {
		failure.Turn = cmp.Or(failure.Turn, state.Turn.ID)
	}
	return failure
}

// Once runs a request that changes something, unless its key has a result. stamp is the Receipt inside result.
func (desk *Desk) Once(ctx context.Context, c Call, method string, result any, stamp *ipc.Receipt, act func(*Request) error) error {
	begin := desk.Begin
	if method == "cancel" && c.Turn != "" {
		begin = desk.BeginTurn
	}
	r, err := begin(ctx, c)
	if err != nil {
		return err
	}
	defer r.End()
	arguments := c.Params
	arguments.Path, arguments.IdempotencyKey, arguments.Wait = "", "", ""
	if err := r.Claim(c.IdempotencyKey, method, r.Path, arguments); err != nil {
		return err
	}
	stamp.Key = r.Attempt.Key
	if replayed := r.Attempt.Replay(result); replayed {
		stamp.Replayed = true
		return nil
	}
	if err := act(r); err != nil {
		return r.Explain(err)
	}
	r.Attempt.BelongTo(r.Doc.ID())
	return r.Explain(r.Attempt.Finish(result))
}

// Order returns an order that leaves no receipt.
func (r *Request) Order(event turn.Event) *document.Order {
	return &document.Order{Event: event, Env: r.Env}
}

// Noted returns an order whose receipt is stored with its first effect.
func (r *Request) Noted(event turn.Event, note receipt.Note) *document.Order {
	return &document.Order{Event: event, Env: r.Env, Attempt: r.Attempt, Note: func(turn.State) receipt.Note { return note }}
}

// List is for JSON, where a list is never null.
func List[T any](items []T) []T { return append([]T{}, items...) }

// Optional is for JSON, where a text that is absent is null.
func Optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
