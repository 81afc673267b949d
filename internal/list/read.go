package list

import (
	"time"

	"docsync/internal/archive"
	"docsync/internal/turn"
	"docsync/internal/workspace"
	"docsync/ipc"
	"docsync/patch"
)

// read makes a file's entry. The file's stamp and the stored states were looked at first, so a change since then is read again next time.
func (s *survey) read(name string, file stamp) entry {
	stored, hasState := s.stored[name]
	e := entry{file: file, stored: stored, updated: time.Unix(0, file.modified)}
	const storePrecision = 2 * time.Millisecond
	e.fleeting = !file.isSettledAt(s.began) || s.began.Sub(stored.Updated).Abs() < storePrecision
	if isArchive := archive.IsName(name) && !s.Desk.Tree.IsConversationIn(s.Store, name); isArchive {
		return e
	}
	if s.inUse[name] || stored.Waits {
		return s.load(name, e)
	}
	if !hasState && s.mayHaveMoved {
		s.Desk.Documents.FindOrigin(s.ctx, name)
	}
	if !hasState && !s.Desk.Tree.IsConversationIn(s.Store, name) {
		return e
	}
	if glanced, isSure := s.glance(name, e); isSure {
		return glanced
	}
	return s.load(name, e)
}

// glance applies the rules to the file and its stored state, and keeps neither.
func (s *survey) glance(name string, e entry) (glanced entry, isSure bool) {
	record, state, err := s.Store.Load(name)
	text := s.Desk.Documents.OnDisk(name)
	isUnderWay := state.Turn.Active() || state.Queue.GoesOn() // unless its daemon has ended, which loading finds out
	if err != nil || isUnderWay {
		return e, false
	}
	if text.Text() == "" || state.IsForeign(text) {
		return e, false
	}
	if _, hasSession := workspace.Session(text); !hasSession && state.Turn.ID == "" {
		return e, true
	}
	past := &shortPast{name: name, text: text, record: record, git: s.git}
	report := turn.Inspect(state, turn.World{Live: turn.Live{Doc: text, OnDisk: true}, Past: past}, true)
	if past.wasTooShort {
		return e, false
	}
	e.attention = Attention(ipc.Status{Waiting: report.Err}, state, report.Change, text)
	e.title, e.cameFromGit = title(name, text), past.wasCommitted
	if report.Err != nil { // a text that has fallen back is in order once git has taken HEAD back too
		e.head = s.git.head()
	}
	return e, true
}

// load has the daemon load the document, as status does.
func (s *survey) load(name string, e entry) entry {
	e.head = s.git.head()
	status, live, err := s.Status(s.ctx, s.env, name)
	e.title = title(name, live.Doc)
	if err != nil {
		e.fleeting = true
		if e.file != (stamp{}) && s.Desk.Tree.IsConversationIn(s.Store, name) { // it cannot be read, and status says why
			e.attention = Held
		}
		return e
	}
	isBusy := status.Waiting != nil || status.Kept != nil || status.Agent != ""
	if isBusy || s.inUse[name] {
		e.fleeting = true
	}
	if isGone := live.Doc == nil && e.file == (stamp{}); !isGone {
		e.attention = status.Attention
	}
	if hasUnsavedTyping := live.Doc != nil && !live.OnDisk; hasUnsavedTyping {
		e.updated = s.began
	}
	return e
}

// A shortPast is the [turn.Past] that needs no git process for each file. It knows the store, and
// HEAD's version of a file that is untracked or unmodified. Any other question spoils the rules' answer.
type shortPast struct {
	name   string
	text   *patch.Document
	record interface {
		Version(id string) (turn.Version, bool, error)
		Precedes(id, of string) (bool, error)
	}
	git *checkout

	wasCommitted, wasTooShort bool
}

func (p *shortPast) Head() *patch.Document {
	switch p.git.standing(p.name) {
	case asCommitted:
		p.wasCommitted = true
		return p.text
	case notCommitted:
		return nil
	}
	p.wasTooShort = true
	return nil
}

// Committed takes HEAD's version for that of the turn's own commit. They differ only by what a person has committed by hand since.
func (p *shortPast) Committed(string) *patch.Document { return p.Head() }

func (p *shortPast) Stored(id string) (turn.Version, bool) {
	version, found, err := p.record.Version(id)
	p.wasTooShort = p.wasTooShort || err != nil
	// It is still HEAD that says whether a checkout brought this version.
	p.wasCommitted = p.git.standing(p.name) == asCommitted
	return version, found
}

func (p *shortPast) Precedes(id, of string) bool {
	precedes, err := p.record.Precedes(id, of)
	p.wasTooShort = p.wasTooShort || err != nil
	return precedes
}

func (p *shortPast) Target() (turn.Target, *patch.Document) {
	p.wasTooShort = true
	return turn.Nowhere, nil
}

func (p *shortPast) Branch() string {
	p.wasTooShort = true
	return ""
}

func (p *shortPast) OtherBranch() string { return p.Branch() }

func (p *shortPast) Stashed() *patch.Document {
	p.wasTooShort = true
	return nil
}

func (p *shortPast) EarlierHeads() []*patch.Document {
	p.wasTooShort = true
	return nil
}

func (p *shortPast) Turn(string) (turn.Turn, bool) {
	p.wasTooShort = true
	return turn.Turn{}, false
}
