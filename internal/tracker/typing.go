package tracker

import (
	"slices"
	"strings"
	"time"

	"docsync/internal/errcode"
	"docsync/internal/kept"
	"docsync/internal/live"
	"docsync/ipc"
	"docsync/patch"
)

// reloadTime is how soon a window must be back for its typing to be put back unasked.
// Later, the person may have forgotten it, and would not expect the text to change.
const reloadTime = 5 * time.Minute

// Kept returns where the tree's lost buffers are kept.
func (t *Tracker) Kept() kept.Shelf { return kept.Shelf(t.Tree.StateDir) }

// A keeper is the [live.Keeper] of the file with one name.
type keeper struct {
	*Tracker
	name string
}

func (k keeper) Keep(lost live.Lost) {
	typed := lost.Typing().Text()
	if typed == "" && lost.Window == "" {
		return // it holds only docsync's own writes, which are written again
	}
	_, err := k.Kept().Keep(k.name, lost, typed != "")
	k.Journal.Error(k.name, "keeping unsaved typing", err)
	if err == nil && typed != "" {
		k.Journal.Event(k.name, errcode.TypingKept, map[string]any{"editor": lost.Editor, "bytes": len(typed)})
	}
}

func (k keeper) Discard(editor string) {
	for _, c := range slices.Backward(k.copies(k.name)) {
		if c.Editor == editor {
			k.Journal.Error(k.name, "deleting kept typing", k.Kept().Drop(k.name, c))
			return
		}
	}
}

func (k keeper) Latest(window string) (live.Lost, bool) {
	for _, c := range slices.Backward(k.copies(k.name)) {
		if c.Window == window {
			return c.Lost, true
		}
	}
	return live.Lost{}, false
}

func (t *Tracker) copies(name string) []kept.Copy {
	copies, err := t.Kept().List(name)
	t.Journal.Error(name, "reading kept typing", err)
	return copies
}

// dropCopies deletes those of a document's copies that match, and returns the others.
func (t *Tracker) dropCopies(name string, match func(kept.Copy) bool) (left []kept.Copy) {
	for _, c := range t.copies(name) {
		if match(c) {
			t.Journal.Error(name, "deleting kept typing", t.Kept().Drop(name, c))
		} else {
			left = append(left, c)
		}
	}
	return left
}

// KeptTyping says that a document has typing to be given back, or returns nil. It reads no text.
func (t *Tracker) KeptTyping(name string) *ipc.Error {
	has, err := t.Kept().HasTyping(name)
	t.Journal.Error(name, "looking for kept typing", err)
	if !has {
		return nil
	}
	return ipc.Errorf(errcode.TypingKept, "`docsync recover FILE` puts it back, and `docsync recover FILE --accept` gives it up.",
		"docsync has kept typing that the file lacks, since its editor went away or another program undid its save")
}

// ReviewTyping is KeptTyping, after DropSavedTyping.
func (t *Tracker) ReviewTyping(name string) *ipc.Error {
	t.DropSavedTyping(name)
	return t.KeptTyping(name)
}

// DropSavedTyping lets go of the kept typing that a document's file has by now.
func (t *Tracker) DropSavedTyping(name string) {
	if t.KeptTyping(name) == nil {
		return
	}
	file := t.OnDisk(name)
	t.dropCopies(name, func(c kept.Copy) bool { return c.HasTyping() && c.Typing().IsIn(file) })
}

// GiveUpTyping deletes a document's kept typing, and reports whether there was any. The log keeps its words.
func (t *Tracker) GiveUpTyping(name string) (had bool) {
	t.dropCopies(name, func(c kept.Copy) bool {
		if c.HasTyping() {
			had = true
			t.Journal.Event(name, "typing_given_up", map[string]any{"text": c.Typing().Text()})
		}
		return true
	})
	return had
}

// announceLoss follows the end of an editor's connection, or a save that was undone.
func (t *Tracker) announceLoss(name string) {
	if now := t.MovedTo(name); now != name { // the editor still had the old name
		t.Journal.Error(name, "moving kept typing", t.Kept().Move(name, now))
		name = now
	}
	if notice := t.ReviewTyping(name); notice != nil {
		t.Warn(name, notice.Message+". "+notice.Hint)
	}
	t.wake(name)
}

// reviewOpened lets go of the typing that an editor has brought back by itself, which its mirror
// now guards. It returns the copies that the same window lost a moment ago, as by a reload.
func (t *Tracker) reviewOpened(name string, b ipc.Buffer, isOwner bool) (reloaded []kept.Copy) {
	left := t.dropCopies(name, func(c kept.Copy) bool {
		if !c.HasTyping() {
			return isOwner
		}
		// A buffer whose save was undone counts as unmodified, and is about to be reloaded.
		return !c.Undone && c.Typing().IsIn(patch.Parse(strings.Join(b.Lines, "\n")))
	})
	for _, c := range left {
		sameWindow := b.Window != "" && c.Window == b.Window
		// The editor that lost the connection is still the same one, so it was the person who reloaded the buffer.
		isNewEditor := c.Editor != b.Editor
		cameBack := sameWindow && isNewEditor && time.Since(c.Time) < reloadTime
		if cameBack && isOwner {
			reloaded = append(reloaded, c)
		}
	}
	return reloaded
}
