package turn

import (
	"path"
	"slices"
	"strings"

	"docsync/internal/archive"
	"docsync/internal/errcode"
	"docsync/ipc"
	"docsync/patch"
)

// Fork works out a new conversation that holds this one's first turns, and returns it in [Effects.Forked].
type Fork struct {
	// Turns is how many it holds. nil means all.
	Turns *int
	// Session and Boundary are its own ids.
	Session, Boundary string
	// Back is the path from its folder to this document's.
	Back string
}

// Forked is a new conversation.
type Forked struct {
	Text     *patch.Document
	Encoding patch.Encoding
	Turns    int
	// Version is its snapshot. What the person has changed in those turns since their answers is new in the fork too.
	Version Version
}

func (e Fork) apply(s *step) verdict {
	if v := s.advance(); v.stops() {
		return v
	}
	if v := s.requireConversation(); v.stops() {
		return v
	}
	if !s.Turn.Active() {
		if v := s.locate(); v.stops() {
			return v
		}
	} else if s.placeOf(s.Live.Doc) != current {
		return refuse(errNotTurnsVersion())
	}
	forked, err := e.fork(s.Version, s.Live.Doc)
	if err != nil {
		return refuse(err)
	}
	forked.Encoding = s.Encoding
	s.fx.Forked = &forked
	return goOn
}

func (e Fork) fork(v Version, live *patch.Document) (Forked, error) {
	doc, turns := v.Doc(), v.Doc().Turns()
	count := len(turns) - 1
	if e.Turns != nil && (*e.Turns < 0 || *e.Turns > count) {
		return Forked{}, ipc.Errorf(errcode.BadRequest, "Give --at a number from 0 to that, or leave it out.", "the document has %d answered turns", count)
	}
	if e.Turns != nil {
		count = *e.Turns
	}
	end := doc.Summary().End
	switch {
	case count > 0:
		end, _ = endOfTurn(doc, turns, count-1, v.Asked) // If that is not known, the fork ends above the next answer.
	case doc.Summary().Len() == 0:
		end = firstMovableLine(doc)
	}

	text := live.Apply(e.ending(live, patch.Align(doc, live).Position(end)))
	edits := e.ending(doc, end)
	v = Version{Snapshot: v.Snapshot, Answer: v.Answer, Asked: v.Asked}.edited(edits, doc.Apply(edits))
	if !v.hasAnswer() {
		v.Asked, v.Answer = nil, v.lastResponse()
	}
	for _, change := range []func(*patch.Document) []patch.Edit{e.relinking, e.renaming} {
		text = text.Apply(change(text))
		edits = change(v.Doc())
		v = v.edited(edits, v.Doc().Apply(edits))
	}
	if text.Err() != nil || v.Doc().Err() != nil {
		return Forked{}, ipc.Errorf(errcode.BrokenMarkers, "Give another --at.", "the conversation cannot end there without breaking its markers")
	}
	if sessionOf(text) != e.Session {
		return Forked{}, ipc.Errorf(errcode.BadRequest, "Write it as YAML with one key on each line.", "docsync cannot give the fork a session of its own in this frontmatter")
	}
	return Forked{Text: text, Turns: count, Version: v}, nil
}

// ending returns the edits that end the conversation above a line, ready for the next prompt.
func (e Fork) ending(doc *patch.Document, end int) (edits []patch.Edit) {
	exchange, hasExchange := doc.Exchange()
	if !hasExchange {
		return nil
	}
	end = min(max(end, exchange.Start), exchange.End)
	for _, boundary := range doc.Boundaries() {
		if boundary.Line < end {
			edits = append(edits, patch.Edit{Line: boundary.Line, Delete: 1})
		}
	}
	above := doc.Trim(patch.Span{Start: exchange.Start, End: end})
	ending := "\n"
	if isInline(doc) {
		ending += userHeading + "\n\n"
	} else if above.Len() > 0 {
		ending += patch.Boundary{ID: e.Boundary}.String() + "\n\n"
	}
	return append(edits, patch.Edit{Line: above.End, Text: ending}, patch.Edit{Line: above.End, Delete: exchange.End - above.End})
}

// relinking keeps a summary's link leading to the archive that has its turns.
func (e Fork) relinking(doc *patch.Document) []patch.Edit {
	linked := archive.Linked(doc)
	if linked == "" || e.Back == "." {
		return nil
	}
	return []patch.Edit{archive.Relink(doc, path.Join(e.Back, linked))}
}

// renaming gives a text the fork's session, and takes out the agent's session that agent-doc keeps beside it.
func (e Fork) renaming(doc *patch.Document) (edits []patch.Edit) {
	field := "agent_doc_session: " + e.Session + "\n"
	if doc.Len() == 0 || doc.Kind(0) != patch.Frontmatter {
		return []patch.Edit{{Text: "---\n" + field + "---\n\n"}}
	}
	for i := 1; i < doc.Len() && doc.Kind(i) == patch.Frontmatter; i++ {
		switch key, _, _ := strings.Cut(doc.Line(i), ":"); strings.TrimRight(key, " ") {
		case "agent_doc_session", `"agent_doc_session"`, "'agent_doc_session'":
			edits, field = append(edits, patch.Edit{Line: i, Delete: 1, Text: field}), ""
		case "resume":
			edits = append(edits, patch.Edit{Line: i, Delete: 1})
		}
	}
	return slices.Insert(edits, 0, patch.Edit{Line: 1, Text: field})
}

// Seed gives a fork that has just been made its snapshot. First contact could not tell which of its lines are answered.
type Seed struct{ Version Version }

func (e Seed) apply(s *step) verdict {
	if v := s.requireText(); v.stops() {
		return v
	}
	live, doc := s.Live.Doc, e.Version.Doc()
	isTheFork := sessionOf(live) == sessionOf(doc) && live.ID() == doc.ID() && !diffTurns(live, doc).gainedAny()
	hasTakenATurn := s.Phase() != Idle || s.writeWaits() || !s.Before.IsZero()
	if isTheFork && !hasTakenATurn {
		s.adopt(e.Version)
		s.Known = live
		s.keep(Kept{Version: s.Version})
		s.log("forked", nil)
	}
	return goOn
}
