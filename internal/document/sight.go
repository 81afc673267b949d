package document

import (
	"cmp"
	"context"
	"sync"

	"docsync/internal/turn"
	"docsync/ipc"
	"docsync/patch"
)

// A sight is what one step sees of the world. It is also the step's [turn.Past].
//
// The rules ask git only what they need, in the middle of a step. The lock is let
// go for each answer, so the step counts only if no other has been taken meanwhile,
// and the text is still the one that it read.
// After an error the answers are empty, and the step does not count either.
type sight struct {
	doc         *Document
	file        File
	textChanged <-chan struct{}
	world       turn.World
	revision    int
	git         *gitAnswers
	err         error
	// text is what the file gave, and wrote the id of the last write at that time.
	text  *patch.Document
	wrote string
	// waitedForGit says that git has run since the text was last seen to be the same.
	waitedForGit bool
	// occupied asks [Services.Occupied] at most once, and only after the text has been read.
	occupied func() *ipc.Error
}

// gitAnswers outlast a step that was overtaken. Its next try then keeps the lock, and so cannot be starved by a stream.
type gitAnswers struct {
	history History
	moves   int
	known   map[string]any
}

// look reads the live text for a step. overtaken is the sight of the last try, if any. It needs the lock.
func (d *Document) look(ctx context.Context, env []string, overtaken *sight) (*sight, error) {
	if err := d.load(); err != nil {
		return nil, err
	}
	s := &sight{doc: d, file: d.file(), revision: d.revision, wrote: d.state.Wrote}
	s.textChanged = s.file.Changed() // before the read, so that no change falls between the two
	s.occupied = sync.OnceValue(func() *ipc.Error { return d.occupied(env) })
	live := s.read()
	s.text = live.Doc
	if overtaken != nil && s.mayKeepAnswersOf(overtaken) {
		s.git = overtaken.git
	} else {
		s.git = &gitAnswers{history: d.services.History(ctx, env, d.Name(), d.state), moves: d.moves, known: map[string]any{}}
	}
	streamsIntoEditor := live.Editor != "" && d.state.Stage() == turn.StageStreaming
	if !streamsIntoEditor && s.mustWait() {
		live.Doc, live.Err = nil, s.occupied()
	}
	s.world = turn.World{Live: live, Past: s, NewID: d.services.NewID, Running: d.Agent() != nil, Committing: d.commit != nil}
	s.world.Archive = func(name string) turn.ArchiveFile { return d.services.Archives.Read(name) }
	return s, nil
}

func (s *sight) read() turn.Live {
	return s.file.Read(s.doc.state.Pending.ID, func() bool { return s.occupied() != nil })
}

// mayKeepAnswersOf reports whether what an earlier try has read from git still
// goes with the text. A new boundary that docsync did not write means a checkout.
func (s *sight) mayKeepAnswersOf(earlier *sight) bool {
	if earlier.git.moves != s.doc.moves {
		return false
	}
	hasWritten := s.wrote != earlier.wrote || s.doc.state.WriteInFlight()
	return hasWritten || boundaryOf(s.text) == boundaryOf(earlier.text)
}

func boundaryOf(text *patch.Document) string {
	if text == nil {
		return ""
	}
	return text.ID()
}

// textHasChanged reports whether the text is no longer the one that the step
// read. Git's answers may then be of another branch, to which the text must not be committed.
func (s *sight) textHasChanged() bool {
	now := s.read().Doc
	if now == nil || s.text == nil {
		return now != s.text
	}
	return now != s.text && now.Text() != s.text.Text()
}

func (d *Document) occupied(env []string) *ipc.Error {
	if d.services.Occupied == nil {
		return nil
	}
	return d.services.Occupied(env, d.Name())
}

// mustWait reports whether another program has the work tree, so that the step must leave it alone.
func (s *sight) mustWait() bool { return turn.IsHeld(s.occupied()) }

// spoiled says why what the rules made of this sight must be thrown away, if it must.
func (s *sight) spoiled() error {
	if s.err != nil {
		return s.doc.services.Journal.Checked(s.err)
	}
	if s.revision != s.doc.revision {
		return errOvertaken
	}
	waited := s.waitedForGit
	s.waitedForGit = false
	if waited && s.textHasChanged() {
		return errOvertaken
	}
	return nil
}

// askGit answers a question once, without the lock.
func askGit[T any](s *sight, question string, ask func(History) (T, error)) T {
	if known, ok := s.git.known[question]; ok {
		return known.(T)
	}
	var answer T
	var err error
	s.doc.unlocked(func() { answer, err = ask(s.git.history) })
	s.waitedForGit = true
	s.git.known[question], s.err = answer, cmp.Or(s.err, err)
	return answer
}

func (s *sight) Head() *patch.Document { return askGit(s, "head", History.Head) }

func (s *sight) Target() (turn.Target, *patch.Document) {
	type place struct {
		target  turn.Target
		version *patch.Document
	}
	p := askGit(s, "target", func(h History) (place, error) {
		target, version, err := h.Target()
		return place{target, version}, err
	})
	return p.target, p.version
}

func (s *sight) Branch() string {
	return askGit(s, "branch", func(h History) (string, error) { return h.Branch(), nil })
}

func (s *sight) OtherBranch() string { return askGit(s, "other branch", History.OtherBranch) }

func (s *sight) Stashed() *patch.Document {
	return askGit(s, "stash", func(h History) (*patch.Document, error) { return h.Stashed(), nil })
}

func (s *sight) EarlierHeads() []*patch.Document {
	return askGit(s, "earlier heads", func(h History) ([]*patch.Document, error) { return h.EarlierHeads(), nil })
}

func (s *sight) Committed(id string) *patch.Document {
	return askGit(s, "boundary "+id, func(h History) (*patch.Document, error) { return h.Committed(id) })
}

// askStore answers from the record, unless the step is spoiled already: the record may then be gone.
func askStore[T any](s *sight, ask func(Record) (T, bool, error)) (answer T, found bool) {
	if s.revision != s.doc.revision {
		return answer, false
	}
	answer, found, err := ask(s.doc.record)
	s.err = cmp.Or(s.err, err)
	return answer, found
}

func (s *sight) Stored(id string) (turn.Version, bool) {
	return askStore(s, func(r Record) (turn.Version, bool, error) { return r.Version(id) })
}

func (s *sight) Turn(id string) (turn.Turn, bool) {
	return askStore(s, func(r Record) (turn.Turn, bool, error) { return r.Turn(id) })
}

func (s *sight) Precedes(id, of string) bool {
	precedes, _ := askStore(s, func(r Record) (bool, bool, error) {
		precedes, err := r.Precedes(id, of)
		return precedes, true, err
	})
	return precedes
}
