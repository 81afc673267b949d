package deliver

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"strings"
	"time"
)

// A post is what is known of one Slack message.
//
// Slack has no idempotency key. So each write is recorded in Intent before it
// is made, and a new message carries a tag by which it can be found.
type post struct {
	TS     string  `json:"ts,omitempty"`     // Slack's id for it, once known
	Shows  Phase   `json:"shows,omitempty"`  // what it says, once it exists
	Intent *intent `json:"intent,omitempty"` // a write that may have happened
}

// An intent is to edit its post if that has a TS, and else to create it.
type intent struct {
	Shows  Phase     `json:"shows"`
	At     time.Time `json:"at,omitzero"`
	Tag    string    `json:"tag,omitempty"`
	Thread string    `json:"thread,omitempty"`
	After  string    `json:"after,omitempty"` // the TS of an earlier message
	Search search    `json:"search,omitzero"`
}

// A search is how far the look for an intent's message has come. Slack lets some
// apps read one page a minute, so it may take many attempts.
type search struct {
	Began time.Time `json:"began,omitzero"`
	// InChannel says that the intent's thread has been deleted, so its message can only be in the channel.
	InChannel bool   `json:"in_channel,omitempty"`
	Cursor    string `json:"cursor,omitempty"` // for the next page
	Pages     int    `json:"pages,omitempty"`  // read so far
}

// slackDocument is the state for a document. That for a turn is its post.
type slackDocument struct {
	Root post   `json:"root"`           // the message that heads the thread
	Last string `json:"last,omitempty"` // the TS of the newest message
	// The latest turn's post is copied here, so that a continuation, whose own
	// state starts empty, goes on with the same message.
	Turn     string `json:"turn,omitempty"`
	Progress post   `json:"progress"`
}

// A slackSend is one call of Send or Settle.
type slackSend struct {
	api      slackAPI
	state    State
	turnID   string
	turn     post
	document slackDocument
}

// load reports whether both states could be read. One that cannot is left empty.
func (s *slackSend) load() bool {
	ok := true
	if b := s.state.Turn(); len(b) > 0 && json.Unmarshal(b, &s.turn) != nil {
		s.turn, ok = post{}, false
	}
	if b := s.state.Document(); len(b) > 0 && json.Unmarshal(b, &s.document) != nil {
		s.document, ok = slackDocument{}, false
	}
	return ok
}

func (s *slackSend) save() *Failure {
	if s.turnID != "" {
		s.document.Turn, s.document.Progress = s.turnID, s.turn
	}
	return save(s.state, s.turn, s.document)
}

func sendSlack(ctx context.Context, t Target, m Message, state State) *Failure {
	s := &slackSend{api: slackAPI{ctx, t}, state: state, turnID: m.Turn}
	if isReadable := s.load(); !isReadable {
		return unknown("the record of earlier messages is unreadable", "")
	}
	if len(state.Turn()) == 0 && s.document.Turn == m.Turn && !s.document.Progress.mayBeAnswer() {
		s.turn = s.document.Progress
		// Settle is told of no turn, and must find an intent in the turn's own state.
		if f := s.save(); f != nil {
			return f
		}
	}
	if f := s.lookUp(&s.turn); f != nil {
		return f
	}
	showsItAlready := s.turn.Intent == nil && s.turn.Shows == m.Phase
	if showsItAlready || s.turn.Shows == Answered {
		return nil
	}
	if m.Phase != Answered && s.turn.mayBeAnswer() {
		return nil
	}
	if s.turn.TS != "" {
		if done, f := s.edit(m); done || f != nil {
			return f
		}
	}
	// Only an answer is worth a second message where the first cannot be edited.
	if m.Phase == Abandoned || m.Phase == Started && s.turn.Shows != "" {
		return nil
	}

	root := &s.document.Root
	if f := s.lookUp(root); f != nil {
		return f
	}
	if root.Shows == "" {
		if f := s.create(root, Started, forms{asText("Conversation in "+m.Path, m.Path)}); f != nil {
			return f
		}
	}
	return s.create(&s.turn, m.Phase, render(m))
}

func (p post) mayBeAnswer() bool {
	return p.Shows == Answered || p.Intent != nil && p.Intent.Shows == Answered
}

// pendingTag returns the tag of a creation that may have happened, or "".
func (p post) pendingTag() string {
	if p.Intent == nil {
		return ""
	}
	return p.Intent.Tag
}

// create posts p, in the document's thread if there is one.
func (s *slackSend) create(p *post, shows Phase, content forms) *Failure {
	p.Intent = &intent{Shows: shows, At: time.Now(), Tag: rand.Text(), Thread: s.document.Root.TS, After: s.document.Last}
	if f := s.save(); f != nil {
		return f
	}
	ts, err := s.api.post(*p.Intent, content)
	if err == nil {
		return s.created(p, ts)
	}
	if err.noEffect {
		p.Intent = nil
		if threadClosed[err.code] && s.document.Root.TS != "" {
			s.document.Root = post{}
			err.Permanent, err.Hint = false, "The next attempt starts a new thread."
		}
		if f := s.save(); f != nil {
			f.RetryAfter = err.RetryAfter
			return f
		}
	}
	return &err.Failure
}

func (s *slackSend) created(p *post, ts string) *Failure {
	// A turn's message heads the thread if the root's TS has been lost.
	if p.Intent.Thread == "" && s.document.Root.TS == "" {
		s.document.Root.TS = ts
	}
	*p = post{TS: ts, Shows: p.Intent.Shows}
	s.document.Last = ts
	return s.save()
}

// lookUp settles an interrupted creation of p, one way or the other.
func (s *slackSend) lookUp(p *post) *Failure {
	if p.Intent == nil || p.TS != "" {
		return nil
	}
	earlier := p.Intent.Search
	ts, reached, err := s.api.find(*p.Intent)
	if ts != "" {
		return s.created(p, ts)
	}
	if err != nil && err.Permanent {
		return unknown("the lookup failed: "+err.Message, err.Hint)
	}
	if err != nil {
		p.Intent.Search = reached
		err.Advanced = reached.Pages > earlier.Pages
		// Should this save fail, the next attempt only reads some pages again.
		_ = s.save()
		return &err.Failure
	}

	// Slack may still be working on the request, so "not there" counts only from a
	// search that began well after it was given up. Abs copes with a clock that was set back.
	//
	// RACE: if Slack takes longer still to show a post, it is made twice.
	patience := 2 * s.api.target.timeout()
	if reached.Began.Sub(p.Intent.At).Abs() >= patience {
		p.Intent = nil
		return s.save()
	}
	p.Intent.Search = search{}
	if f := s.save(); f != nil {
		return f
	}
	wait := max(0, patience-time.Since(p.Intent.At).Abs())
	return &Failure{Message: "waiting to see whether an interrupted post reaches Slack", Hint: willRetry, RetryAfter: wait, Advanced: reached.Pages > 0}
}

// edit rewrites the turn's message, which is safe to repeat. If Slack will
// never allow it, the message is forgotten and done is false.
func (s *slackSend) edit(m Message) (done bool, f *Failure) {
	earlier := s.turn.Intent
	s.turn.Intent = &intent{Shows: m.Phase}
	if f := s.save(); f != nil {
		return false, f
	}
	err := s.api.update(s.turn.TS, render(m))
	if err == nil {
		s.turn.Shows, s.turn.Intent = m.Phase, nil
		return true, s.save()
	}
	if !err.noEffect {
		return false, &err.Failure
	}
	s.turn.Intent = earlier
	if !uneditable[err.code] {
		// Should this save fail, the intent stays, which errs on the safe side.
		_ = s.save()
		return false, &err.Failure
	}
	if s.turn.mayBeAnswer() {
		return false, unknown("an edit was interrupted, and now "+err.Message, "")
	}
	s.turn = post{Shows: s.turn.Shows}
	return false, s.save()
}

func unknown(why, remedy string) *Failure {
	return &Failure{
		Message: "it is unknown whether Slack got the message: " + why,
		Hint:    strings.TrimSpace("Look in the channel, and settle it with docsync recover. " + remedy),
		Unknown: true,
	}
}

func settleSlack(state State, landed bool) *Failure {
	s := &slackSend{state: state}
	if isReadable := s.load(); !isReadable && landed {
		s.turn = post{Shows: Answered}
	}
	// If the document's state has a copy of this turn's post, that copy is settled too.
	if tag := s.turn.pendingTag(); tag != "" && tag == s.document.Progress.pendingTag() {
		s.turnID = s.document.Turn
	}
	// A turn's intent is settled before the root is touched, so it is the one
	// that was asked about.
	p := &s.turn
	if p.Intent == nil {
		p = &s.document.Root
	}
	if p.Intent != nil && landed {
		p.Shows = p.Intent.Shows
	}
	p.Intent = nil
	return s.save()
}
