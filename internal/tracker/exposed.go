package tracker

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"docsync/gitclose"
	"docsync/internal/errcode"
	"docsync/internal/kept"
	"docsync/internal/live"
	"docsync/internal/occupancy"
	"docsync/internal/task"
	"docsync/internal/turn"
	"docsync/ipc"
	"docsync/patch"
)

// A save is exposed if an editor makes it while another program has the work tree. A hook manager
// may roll it back, or apply the hidden changes to it a second time, and a checkout may overwrite it.
// So a copy waits on a shelf of its own until the tree is free, and is then compared with the file.
//
// RACE: a save is missed if the program has ended by the time that its report is read.

// exposurePoll is short, so that the file is judged before the person's next command changes it.
const exposurePoll = 25 * time.Millisecond

func (t *Tracker) exposed() kept.Shelf { return kept.Shelf(filepath.Join(t.Tree.StateDir, "exposed")) }

func (t *Tracker) exposedSaves(name string) []kept.Copy {
	saves, err := t.exposed().List(name)
	t.Journal.Error(name, "reading exposed saves", err)
	return saves
}

// guardSave must come before the file hears of the save, and forgets what the buffer was an edit of.
func (t *Tracker) guardSave(editor *ipc.Conn, b buffer, isBackdated bool) {
	t.exposing.Lock()
	defer t.exposing.Unlock()
	tree := occupancy.New(t.Tree)
	wasOccupied := tree.WasOccupied
	if isBackdated { // the file's time says nothing about this save
		wasOccupied = func(time.Time) bool { return tree.IsInUse() }
	}
	save, isExposed := b.file.Expose(editor, wasOccupied)
	if !isExposed {
		return
	}
	earlier := t.exposedSaves(b.name)
	superseded := slices.IndexFunc(earlier, func(c kept.Copy) bool { return c.Exposure == save.Exposure })
	if superseded >= 0 {
		save.Hidden = earlier[superseded].Hidden
	}
	if save.Hidden == nil && tree.HasManager(nil) {
		save.Hidden = t.unstagedLines(b.name, save.Saved)
	}
	_, err := t.exposed().Keep(b.name, save, true)
	if err == nil && superseded >= 0 {
		err = t.exposed().Drop(b.name, earlier[superseded])
	}
	t.Journal.Error(b.name, "keeping an exposed save", err)
	if superseded < 0 {
		t.watchExposed(b.name)
	}
}

// watchExposed needs the lock for exposed saves.
func (t *Tracker) watchExposed(name string) {
	t.unjudged.Store(name, true)
	t.Tasks.Go(func() { t.settleSaves(name) })
}

// Unjudged holds a document from the other program's end until its exposed saves
// have been compared with the file, which a merge or an answer would change. It takes no lock.
func (t *Tracker) Unjudged(name string) *ipc.Error {
	if _, waits := t.unjudged.Load(name); !waits || occupancy.New(t.Tree).IsInUse() {
		return nil
	}
	return turn.Held("It goes on in a moment.", "docsync is checking a save that was made while another program had the work tree")
}

// staged returns the index's version of a document, or nil if it has none or git cannot say soon.
func (t *Tracker) staged(name string) *patch.Document {
	if t.Tree.Repo == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(t.Tasks.Context(), 10*time.Second)
	defer cancel()
	version, err := t.Tree.Repo.Read(ctx, gitclose.Index, name)
	t.Journal.Error(name, "reading the staged version", err)
	text, _, undecodable := patch.Decode(version.Content)
	if version.Blob == "" || undecodable != nil {
		return nil
	}
	return patch.Parse(text)
}

func (t *Tracker) unstagedLines(name, text string) []string {
	staged := t.staged(name)
	if staged == nil {
		return nil
	}
	return turn.LinesBeyond(patch.Parse(text), staged)
}

// resumeExposed picks up the exposed saves that the last daemon left.
func (t *Tracker) resumeExposed(name string) {
	t.exposing.Lock()
	defer t.exposing.Unlock()
	has, err := t.exposed().HasTyping(name)
	t.Journal.Error(name, "looking for exposed saves", err)
	if has {
		t.watchExposed(name)
	}
}

// settleSaves waits until the tree is free, and makes good what has been done to a document's exposed saves.
func (t *Tracker) settleSaves(name string) {
	for occupancy.New(t.Tree).IsInUse() {
		if !task.Sleep(t.Tasks.Context(), exposurePoll) {
			return
		}
	}
	name, file, spoiled := t.judgeSaves(name)
	if len(spoiled) == 0 {
		t.wake(name)
		return
	}
	if !t.mayBeDiscarded(name, file) {
		t.putAllBack(name, spoiled)
	}
	t.announceLoss(name)
}

// mayBeDiscarded reports whether a file is gone or has the index's lines. Checkout,
// reset and stash all leave it so, and the person may have meant that.
func (t *Tracker) mayBeDiscarded(name string, file *patch.Document) bool {
	if file.Text() == "" {
		return true
	}
	staged := t.staged(name)
	return staged != nil && turn.LinesBeyond(file, staged) == nil && turn.LinesBeyond(staged, file) == nil
}

func (t *Tracker) putAllBack(name string, copies []kept.Copy) {
	d, err := t.Named(t.Tasks.Context(), name)
	if err != nil {
		t.Journal.Error(name, "loading the document", err)
		return
	}
	defer d.Release()
	for _, c := range copies {
		t.PutBack(d, c)
	}
}

// judgeSaves empties the shelf of a document's exposed saves. It returns the document's name and
// file by now, and the kept copies that would make good what has been done to them, the oldest first.
func (t *Tracker) judgeSaves(savedAs string) (name string, file *patch.Document, spoiled []kept.Copy) {
	t.exposing.Lock()
	defer t.exposing.Unlock()
	defer t.unjudged.Delete(savedAs)
	name = t.MovedTo(savedAs)
	isGuarded := t.Live(savedAs).EndExposure()
	file = t.OnDisk(name)
	for _, save := range t.exposedSaves(savedAs) {
		var err error
		if remedy, event := remedyFor(save.Lost, file); event != "" && !isGuarded(save.Lost) {
			var c kept.Copy
			c, err = t.Kept().Keep(name, remedy, event == errcode.TypingKept)
			spoiled = append(spoiled, c) // Even one that could not be stored can be put back.
			t.Journal.Event(name, event, map[string]any{"editor": save.Editor, "exposed": true})
		}
		if err == nil {
			err = t.exposed().Drop(savedAs, save)
		}
		t.Journal.Error(name, "settling an exposed save", err)
	}
	return name, file, spoiled
}

// remedyFor returns what to put into a file, and the event to log. That is "" if the save is intact.
func remedyFor(save live.Lost, file *patch.Document) (remedy live.Lost, event string) {
	typing := save.Typing()
	before, saved := patch.Parse(save.Saved), patch.Parse(save.Buffer)
	isUndone := turn.IsUndone(before, saved, file) && !typing.IsIn(file)
	switch {
	case isUndone:
		return live.Lost{Saved: save.Saved, Buffer: save.Buffer, Typed: save.Typed, Undone: true}, errcode.TypingKept
	case turn.OnlyRepeats(file, saved, save.Hidden):
		return live.Lost{Saved: file.Text(), Buffer: save.Buffer}, "hidden_lines_doubled" // as if the person had deleted the copies
	}
	return live.Lost{}, ""
}
