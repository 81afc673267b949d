package tracker

import (
	"context"
	"maps"
	"os"
	"slices"

	"docsync/gitclose"
	"docsync/internal/document"
	"docsync/internal/history"
	"docsync/internal/occupancy"
	"docsync/internal/paths"
	"docsync/internal/turn"
	"docsync/patch"
)

// The watcher tells of most renames. This file finds the others by the files' texts: those that it has
// not told of yet, those made while no daemon ran, and those that look like edits to it, as a swap does.

// FindTurn returns the document that has a turn, under whatever name. If none has, it is
// the one at the path, or the one that has just left it. The caller must release it.
func (t *Tracker) FindTurn(ctx context.Context, path, id string) (*document.Document, error) {
	name, err := t.Tree.Document(path)
	if err != nil {
		return nil, err
	}
	d, err := t.ownerOf(ctx, id, name)
	if err != nil {
		return nil, err
	}
	if d == nil {
		return t.Find(ctx, t.MovedTo(name))
	}
	// A stream into an editor does not touch the file, and is spared this look.
	if state := *d.State(); state.Turn.Active() && !t.InEditor(d.Name()) && !t.isAtHome(d.Name(), state) {
		t.FindOrigin(ctx, name) // of a file and its copy, the request has named the one that is meant
		t.searchAll(ctx)
	}
	return d, nil
}

// ownerOf returns the document that has a turn, or nil. likely is the name that it probably has.
func (t *Tracker) ownerOf(ctx context.Context, id, likely string) (*document.Document, error) {
	if id == "" {
		return nil, nil
	}
	t.mu.Lock()
	d := t.documents[likely]
	if d != nil && d.State().Turn.ID == id {
		d.Retain()
		t.mu.Unlock()
		return d, nil
	}
	t.mu.Unlock()

	// No rename may come between learning the name and using it.
	unlock, err := t.moving.Lock(ctx, struct{}{})
	if err != nil {
		return nil, err
	}
	defer unlock()
	name, err := t.Store.NameOfTurn(id, likely)
	if err != nil || name == "" {
		return nil, t.Journal.Checked(err)
	}
	return t.Named(ctx, name)
}

// FindOrigin gives a name the state of the document which its file is, if that is stored under another name.
func (t *Tracker) FindOrigin(ctx context.Context, name string) {
	state := t.stateOf(ctx, name)
	if t.isAtHome(name, state) {
		return
	}
	// The name's own turn must find its file first, or the request would end it.
	if state.Phase() != turn.Idle && state.IsForeign(t.OnDisk(name)) {
		t.searchAll(ctx)
	}
	s := search{Tracker: t}
	s.claim(ctx, name)
	s.finish(ctx)
	t.awaitRename(ctx)
}

// awaitRename lets a rename that has begun end.
//
// RACE: The store has the new name before the document does. A search in between finds
// no origin, and the caller would get the empty document that is about to be retired.
func (t *Tracker) awaitRename(ctx context.Context) {
	if unlock, err := t.moving.Lock(ctx, struct{}{}); err == nil {
		unlock()
	}
}

// FindMoved looks under every name for a document whose file is missing.
func (t *Tracker) FindMoved(ctx context.Context, name string) {
	if t.hasState(name) && !t.Tree.Has(name) {
		t.searchAll(ctx)
	}
}

func (t *Tracker) searchAll(ctx context.Context) {
	s := search{Tracker: t}
	s.claimAll(ctx)
	s.dropDisplaced(ctx)
}

// A search brings states to their files.
type search struct {
	*Tracker
	// displaced has the documents that gave up their names in this search, and are retained by it.
	displaced []displaced
}

type displaced struct {
	*document.Document
	spareName string
}

// finish looks for the files of the documents that were displaced.
func (s *search) finish(ctx context.Context) {
	if len(s.displaced) > 0 {
		s.claimAll(ctx)
		s.dropDisplaced(ctx)
	}
}

func (s *search) claimAll(ctx context.Context) {
	if err := s.watcher.Reconcile(ctx); err != nil {
		return // the request or the daemon has ended
	}
	heirs := map[string][]string{}
	for _, file := range s.watcher.Files() {
		name := s.Tree.Listed(file)
		if from, _ := s.originOf(ctx, name); from != "" {
			heirs[from] = append(heirs[from], name)
		}
	}
	for _, from := range slices.Sorted(maps.Keys(heirs)) {
		if len(heirs[from]) == 1 { // Text cannot tell a file from its copy, so that is left to a request that names one.
			s.claim(ctx, heirs[from][0])
		}
	}
}

// dropDisplaced forgets the displaced documents whose files are nowhere, since those were overwritten.
func (s *search) dropDisplaced(ctx context.Context) {
	for _, d := range s.displaced {
		if d.Name() == d.spareName && !s.mustStay(d.Document) {
			s.Journal.Error(d.spareName, "forgetting a document that was overwritten", s.Forget(ctx, d.Document))
		}
		d.Release()
	}
	s.displaced = nil
}

// mustStay reports whether a displaced document keeps its spare name. In mid-turn its file may be on
// its way, under a name that is not watched. Kept typing and kept responses exist nowhere else.
func (s *search) mustStay(d *document.Document) bool {
	hasTyping, err := s.Kept().HasTyping(d.Name())
	s.Journal.Error(d.Name(), "looking for kept typing", err)
	mayHaveTyping := hasTyping || err != nil
	return d.State().Turn.Active() || mayHaveTyping || s.Refused().Has(d.Name())
}

// claim brings the state that owns a name's file to that name.
func (s *search) claim(ctx context.Context, name string) {
	if from, text := s.originOf(ctx, name); from != "" {
		s.rename(ctx, from, name, func(state turn.State) bool { return state.Owns(text) })
	}
}

// originOf returns the other name whose state owns a name's file, with the file's text. It is "" if there is none.
func (t *Tracker) originOf(ctx context.Context, name string) (from string, text *patch.Document) {
	if ctx.Err() != nil || t.isAtHome(name, t.stateOf(ctx, name)) {
		return "", nil
	}
	if text = t.OnDisk(name); text.Text() == "" {
		return "", nil
	}
	for _, from := range t.candidates(text) {
		if from != name && t.hasMoved(ctx, from, name, text) {
			return from, text
		}
	}
	return "", nil
}

// hasMoved reports whether the document that is stored under one name is now the text at another.
func (t *Tracker) hasMoved(ctx context.Context, from, to string, text *patch.Document) bool {
	state := t.stateOf(ctx, from)
	if !t.hasLeft(ctx, from, state) || !state.Owns(text) {
		return false
	}
	return !t.isCopy(ctx, from, to, state) && !t.isLeftByCheckout(ctx, from, to)
}

// hasLeft reports whether the file at a name is missing, or is known to be another
// conversation. A text that is only unfamiliar may be an old save of the same one.
func (t *Tracker) hasLeft(ctx context.Context, name string, state turn.State) bool {
	if !t.Tree.Has(name) {
		return true
	}
	if t.isAtHome(name, state) {
		return false
	}
	text := t.OnDisk(name)
	ownsIt := func(other string) bool { return other != name && t.stateOf(ctx, other).Owns(text) }
	return state.IsForeign(text) || slices.ContainsFunc(t.candidates(text), ownsIt)
}

// isAtHome reports whether the file at a name is a state's own. Of most files it reads only the start.
func (t *Tracker) isAtHome(name string, state turn.State) bool {
	if state.Version.IsZero() || !t.Tree.HasWithoutLinks(name) {
		return false
	}
	if own := state.SessionID(); own != "" {
		if session, _ := t.Tree.Session(name); session != "" {
			return session == own
		}
	}
	return state.Is(state.Known.Reparse(t.read(name)))
}

// isCopy tells a copy from a move: HEAD has the document under both names.
func (t *Tracker) isCopy(ctx context.Context, from, to string, state turn.State) bool {
	if t.Tree.Repo == nil {
		return false
	}
	committed := func(name string) (text *patch.Document, found bool) {
		version := t.inGit(ctx, "HEAD", name)
		decoded, _, _ := patch.Decode(version.Content) // what is not text is no known document
		return patch.Parse(decoded), version.Blob != ""
	}
	atTo, found := committed(to)
	if !found || t.stateOf(ctx, to).Is(atTo) { // then HEAD has what the file replaced
		return false
	}
	_, found = committed(from)
	return found && !state.IsForeign(atTo)
}

// isLeftByCheckout tells a copy from a move when a checkout has taken the original away, or may be doing so: git does not track the copy.
func (t *Tracker) isLeftByCheckout(ctx context.Context, from, to string) bool {
	if t.Tree.Repo == nil || t.Tree.Has(from) {
		return false
	}
	has := func(rev, name string) bool { return t.inGit(ctx, rev, name).Blob != "" }
	// A checkout removes files before it moves HEAD, so this is asked first.
	isGoing := turn.IsHeld(occupancy.New(t.Tree).Occupied(nil)) && has("HEAD", from)
	return (isGoing || t.OnOtherBranch(ctx, from)) && !has(gitclose.Index, to)
}

// inGit returns a file's version at a revision. One that git cannot give in time counts as absent.
func (t *Tracker) inGit(ctx context.Context, rev, name string) gitclose.Version {
	ctx, cancel := context.WithTimeout(ctx, history.ReadLimit)
	defer cancel()
	version, err := t.Tree.Repo.Read(ctx, rev, name)
	t.Journal.Error(name, "telling a copy from a move", err)
	return version
}

// OnDisk returns a file's text. What cannot be read as a document is empty, and so is no known document.
func (t *Tracker) OnDisk(name string) *patch.Document { return patch.Parse(t.read(name)) }

func (t *Tracker) read(name string) string {
	path := t.Tree.Path(name)
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > patch.MaxDocument {
		return ""
	}
	if !t.Tree.HasWithoutLinks(name) { // the text belongs to the name that the link leads to
		return ""
	}
	data, err := paths.ReadShared(path)
	if err != nil {
		return ""
	}
	text, _, err := patch.Decode(data)
	if err != nil {
		return ""
	}
	return text
}

// stateOf returns the state under a name, or the zero State if there is none or it cannot be had.
func (t *Tracker) stateOf(ctx context.Context, name string) turn.State {
	t.mu.Lock()
	_, inMemory := t.documents[name]
	t.mu.Unlock()
	if !inMemory && !t.hasState(name) { // most Markdown files are not worth keeping in memory
		return turn.State{}
	}
	d, err := t.Named(ctx, name)
	if err != nil {
		t.Journal.Error(name, "loading the document", err)
		return turn.State{}
	}
	defer d.Release()
	return *d.State()
}
