package turn

import (
	"fmt"
	"slices"
	"strings"

	"docsync/patch"
)

// meddle is what happens between any two of docsync's steps.
func (s *simulation) meddle() {
	for s.wild && s.chance(30) {
		switch n := s.IntN(100); {
		case s.away != "":
			s.comeBack()
		case n < 45:
			s.typeLine(s.chance(75))
		case n < 55:
			s.format()
		case n < 63:
			s.double()
		case n < 72:
			s.userCommit()
		case n < 78:
			s.staleSave()
		case n < 84:
			s.takeBack()
		case n < 92:
			s.checkout()
		case n < 95:
			s.stashAway()
		case n < 98:
			s.toggleEditor()
		default:
			s.deleteBoundary()
		}
		if s.chance(50) { // the watcher
			s.give(Observe{})
		}
	}
}

func (s *simulation) typeLine(atEnd bool) {
	first, end := s.live.find("<!-- agent:exchange")+1, s.live.find("<!-- /agent:exchange")
	at, word := end, []string{"go", "go", "yes", "go  ", "go please", ""}[s.IntN(6)]
	if !atEnd {
		at = []int{1, first + s.IntN(end-first+1), s.live.find("<!-- /agent:status")}[s.IntN(3)]
	}
	// Inside a list or fence a line is something else, and after a stale save
	// nothing can tell a new "go" from the one that was lost.
	if doc := s.parse(s.live); doc.Kind(at-1) == patch.Other || doc.Kind(at-1) == patch.Code {
		return
	}
	if word == "" || s.stale || at < first || !atEnd && s.state.Turn.Phase == Captured {
		word = fmt.Sprint("typed ", s.ids)
	}
	// Without an editor, this has the same bytes as the duplicate that repair is for.
	if !s.editor && s.besideItsTwin(at, word) {
		word = fmt.Sprint("typed ", s.ids)
	}
	s.note("types %q at %d", word, at)
	if s.chance(50) && s.live[at-1].text == "" && atEnd {
		at, s.live = at-1, slices.Delete(s.live, at-1, at)
	}
	s.live, s.undo = slices.Insert(s.live, at, s.newLine(word, person)), nil
	s.copies = append(s.copies, slices.Clone(s.live))
}

func (s *simulation) besideItsTwin(at int, word string) bool {
	return slices.ContainsFunc(s.live[max(0, at-4):min(len(s.live), at+4)], func(l line) bool {
		return l.text != word && strings.HasPrefix(l.text, patch.Mark) && words(l.text) == words(word)
	})
}

func (s *simulation) format() {
	s.note("formats")
	s.live, s.undo = slices.CompactFunc(s.live, func(a, b line) bool { return a.text == "" && b.text == "" }), nil
	for i := range s.live {
		s.live[i].text = strings.Replace(strings.TrimRight(s.live[i].text, " "), "* ", "- ", 1)
	}
}

func (s *simulation) double() {
	at := s.IntN(len(s.live))
	if l := s.live[at]; strings.HasPrefix(l.text, patch.Mark+"typed") && !s.stale && s.state.Pending.IsZero() && s.state.Turn.Phase != Open &&
		census(s.live.String())[words(l.text)] == 1 {
		s.note("a tool doubles line %d", at)
		s.live, s.undo = slices.Insert(s.live, at+s.IntN(2), s.newLine(words(l.text), duplicate)), nil
		s.copies = nil
		if fx := s.give(Repair{}); fx.Hold == nil && fx.Err == nil && slices.ContainsFunc(s.live, func(l line) bool { return l.author == duplicate }) {
			s.fail("the duplicate is still there")
		}
		s.live = slices.DeleteFunc(s.live, func(l line) bool { return l.author == duplicate })
	}
}

func (s *simulation) save() { s.file = s.live.String() }

func (s *simulation) userCommit() {
	if !s.stale && s.stash == nil {
		s.note("commits")
		s.save()
		s.moveHead(s.branch, s.live)
		s.handCommitted = true
	}
}

// staleSave is another editor saving an old copy.
func (s *simulation) staleSave() {
	if len(s.copies) == 0 || s.editor || s.stash != nil || s.live.find("<!-- agent:boundary") < 0 {
		return
	}
	old := s.copies[len(s.copies)-1-s.IntN(min(3, len(s.copies)))]
	if s.parse(old).ID() != s.parse(s.live).ID() && s.Head() != nil && (s.Head().ID() != s.parse(old).ID() || !s.state.Version.InHead) {
		s.note("a stale save")
		s.replace(old)
		s.stale = s.parse(old).ID() != s.state.Latest().Doc().ID() // else it undid a write in flight
	}
}

func (s *simulation) takeBack() {
	if s.editor && s.undo != nil && s.state.Phase() == Idle {
		s.note("undoes the response")
		s.live, s.undo, s.copies = s.undo, nil, nil
		s.save()
		if fx := s.give(Observe{}); fx.Err != nil {
			s.fail("an undo is refused: %v", fx.Err)
		}
	}
}

func (s *simulation) checkout() {
	if s.live.String() != s.branches[s.branch].String() || s.stale || s.stash != nil || s.state.Unsaved != "" || !s.state.Pending.IsZero() {
		return
	}
	for i, l := range s.live {
		if l.typed && !s.baseline.has(l.id) && s.besideItsTwin(i, l.text) {
			return // a reload forgets that it was typed
		}
	}
	other := map[string]string{"main": "side", "side": "main"}[s.branch]
	if s.branches[other] == nil {
		s.branches[other] = slices.Clone(s.live)
	}
	if s.state.Turn.Active() {
		if s.parse(s.branches[other]).ID() == "" || s.parse(s.branches[other]).ID() == s.parse(s.live).ID() {
			return // the same point of the same conversation
		}
		s.away = s.branch
	}
	s.note("checks out %s", other)
	s.moveHead(other, s.branches[other])
	s.replace(s.branches[other])
	s.copies = nil
}

func (s *simulation) stashAway() {
	if head := s.branches[s.branch]; s.state.Turn.Phase == Open && head != nil && !s.stale && !s.handCommitted && !s.editor &&
		slices.ContainsFunc(s.asked, func(l line) bool { return strings.HasPrefix(l.text, "typed") && !head.has(l.id) }) {
		s.note("stashes")
		s.stash, s.away = s.live, s.branch
		s.replace(head)
	}
}

func (s *simulation) comeBack() {
	s.note("comes back")
	if s.live.String() != s.branches[s.branch].String() {
		s.fail("docsync wrote into another version")
	}
	if s.stash != nil {
		s.replace(s.stash)
	} else {
		s.moveHead(s.away, s.branches[s.away])
		s.replace(s.branches[s.away])
	}
	s.away, s.stash = "", nil
}

func (s *simulation) toggleEditor() {
	if s.stale || !s.state.Pending.IsZero() {
		return
	}
	if s.editor && s.state.Unsaved == s.file && s.savedText != nil && s.savedText.String() == s.file && s.chance(70) {
		s.note("the editor dies with the write unsaved")
		s.live, s.stale = slices.Clone(s.savedText), true
	}
	s.editor = !s.editor
	s.note("editor attached: %v", s.editor)
	s.loaded, s.file, s.last, s.undo = slices.Clone(s.live), s.live.String(), "", nil
}

func (s *simulation) deleteBoundary() {
	if at := s.live.find("<!-- agent:boundary"); at >= 0 && !s.stale && s.state.Phase() == Idle && s.live.String() == s.branches[s.branch].String() {
		s.note("deletes the boundary")
		s.live, s.undo, s.copies = slices.Delete(s.live, at, at+1), nil, nil
		s.wild = false // until the next write, the text cannot say where it stands
	}
}
