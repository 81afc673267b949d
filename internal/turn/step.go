package turn

import (
	"slices"

	"docsync/internal/archive"
	"docsync/internal/errcode"
	"docsync/ipc"
	"docsync/patch"
)

// Event is something that is asked of a document, or that happened to it.
type Event interface{ apply(*step) verdict }

// Step applies an event. It changes nothing that it is given.
func Step(state State, world World, event Event) (State, Effects) {
	s := &step{State: state, World: world}
	s.Jobs = slices.Clone(s.Jobs)
	if world.Live.Doc != nil {
		s.Encoding = world.Live.Encoding
	}
	var v verdict
	if world.Committing && !goesOnDuringCommit(state, event) {
		v = hold(errCommitting())
	} else {
		v = event.apply(s)
	}
	s.fx.Write, s.fx.Save, s.fx.Hold, s.fx.Err = v.write, v.save, v.hold, v.refusal
	s.fx.Archive = v.archive
	return s.State, s.fx
}

// goesOnDuringCommit reports whether an event can do its part without changing what is being committed.
func goesOnDuringCommit(state State, event Event) bool {
	switch event.(type) {
	case Prompted, Respond, Cut, Cancel, Continue, Advance, ToolsRan, CodeChanged:
		return true
	case PauseQueue, Unqueue, Interrupt:
		return true
	case Patch, Enqueue:
		return !state.Version.IsZero()
	}
	return false
}

// A step is one call of [Step]: the state as it is changed, and the effects so
// far. What a step has changed is kept whatever its verdict is.
type step struct {
	State
	World
	fx Effects
}

func (s *step) log(event string, fields map[string]any) {
	s.fx.Log = append(s.fx.Log, Entry{event, fields})
}

// notify tells the adapters that the latest turn has reached a phase.
func (s *step) notify(phase Phase) {
	s.fx.Notices = append(s.fx.Notices, Notice{phase, s.Turn})
}

// keep stores a snapshot under its boundary id, if it has one.
func (s *step) keep(k Kept) {
	if k.Doc().ID() != "" {
		s.fx.Keep = append(s.fx.Keep, k)
	}
}

// turnByID returns the latest turn or an earlier one, or the zero Turn if there is none with that id.
func (s *step) turnByID(id string) Turn {
	if id == s.Turn.ID {
		return s.Turn
	}
	earlier, _ := s.Past.Turn(id)
	return earlier
}

// unreadable says why there is no live text with sound markers. It is nil if there is one.
func (s *step) unreadable() error {
	switch {
	case s.Live.Err != nil:
		return s.Live.Err
	case s.Live.Doc != nil:
		return s.Live.Doc.Err()
	case s.Version.IsZero():
		return ipc.Errorf(errcode.NoDocument, "Check the path, or make the document with `docsync new`.", "there is no such file")
	}
	if branch := s.Past.OtherBranch(); branch != "" {
		return ipc.Errorf(errcode.UnsafeDrift, "Check that branch out to go on with it.", "the conversation belongs to the branch %s", branch)
	}
	if s.Turn.Active() && s.Past.Branch() != s.Turn.Branch {
		return errDriftOnOtherBranch("it lacks the file")
	}
	return ipc.Errorf(errcode.UnsafeDrift, "Put the file back, or let `docsync recover FILE` do so; `docsync recover FILE --accept` lets it go.", "the file is gone")
}

// requireText refuses a request unless the live text can be read. A cause that passes by itself only holds it.
func (s *step) requireText() verdict {
	err := s.unreadable()
	switch {
	case err == nil:
		return goOn
	case IsHeld(err):
		return hold(err)
	}
	return refuse(err)
}

// requireConversation is requireText for a request that would make a conversation of the text.
func (s *step) requireConversation() verdict {
	if v := s.requireText(); v.stops() {
		return v
	}
	if _, isArchive := archive.Session(s.Live.Doc.Text()); isArchive {
		return refuse(ipc.Errorf(errcode.BadRequest, "Go on in the conversation that links to it.", "this file is an archive of earlier turns, and no conversation"))
	}
	return goOn
}

// awaitText holds a write until the live text can be read.
func (s *step) awaitText() verdict {
	if err := s.unreadable(); err != nil {
		return hold(err)
	}
	return goOn
}

// liveIsHead reports whether the live text is HEAD's version, apart from blank lines.
func (s *step) liveIsHead() bool {
	head := s.Past.Head()
	return head != nil && len(patch.Align(head, s.Live.Doc).Runs()) == 0
}
