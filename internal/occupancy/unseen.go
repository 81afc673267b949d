package occupancy

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"sync"
	"time"

	"docsync/gitclose"
	"docsync/internal/errcode"
	"docsync/internal/paths"
	"docsync/internal/process"
	"docsync/ipc"
)

// On Windows, in another container, or as another user, a program can have the tree without showing
// among the processes. There docsync goes by two signs: a lock on the index, and a document that has
// just gone back to the index's version. Either may outlast its operation, so each counts only for a while.

const (
	signLife = time.Minute
	// clockLead is how far a file's time may lie ahead of this machine's clock, and still count as now.
	clockLead = 2 * time.Second

	// strangerFile is in the state folder. Its time is when a program that cannot be seen was found to use the tree.
	strangerFile = "unseen-programs"
	strangerLife = 24 * time.Hour
)

// isBlind reports whether the tree may be used by programs that are not in the list of processes.
func (t Tree) isBlind() bool {
	if t.tree.Repo == nil {
		return false
	}
	if !t.canList || changedWithin(filepath.Join(t.tree.StateDir, strangerFile), strangerLife) {
		return true
	}
	// Git replaces the index whenever it changes it, so the owner is the last user who did.
	if belongsToAnother(t.indexFile(), t.user) || belongsToAnother(t.indexLock(), t.user) {
		t.noteStranger()
		return true
	}
	return false
}

// noteStranger is best effort. Before the first daemon there is no state folder, and nothing that would wait.
func (t Tree) noteStranger() {
	_ = os.WriteFile(filepath.Join(t.tree.StateDir, strangerFile), []byte("A program that docsync cannot see has used this work tree.\n"), 0o600)
}

func (t Tree) indexFile() string { return filepath.Join(t.tree.Repo.GitDir, "index") }

func (t Tree) indexLock() string { return t.indexFile() + ".lock" }

// heldByLock is for a tree that is blind.
func (t Tree) heldByLock(env []string) *ipc.Error {
	lock := t.indexLock()
	if mayBeInside(env) || !changedWithin(lock, signLife) {
		return nil
	}
	// Between the two looks, a lock of docsync's own may have gone.
	if t.tree.Repo.HasOwnLock() || !paths.Exists(lock) {
		return nil
	}
	return heldBySign("it has locked the index")
}

// mayBeInside reports whether a client is in some hook. Which operation that belongs to cannot be known, so it waits for no sign.
func mayBeInside(env []string) bool {
	return len(marksIn(env)) > 0 || process.Getenv(env, preCommitVariable) != ""
}

func heldBySign(sign string) *ipc.Error {
	return ipc.Errorf(errcode.Held, "docsync waits for a minute at most. "+afterHold,
		"a program that docsync cannot see may be using the work tree: %s", sign)
}

func changedWithin(path string, limit time.Duration) bool {
	info, err := os.Stat(path)
	return err == nil && isWithin(info.ModTime(), limit)
}

func isWithin(moment time.Time, limit time.Duration) bool {
	age := time.Since(moment)
	return -clockLead < age && age < limit
}

// A Watch is a Tree that also remembers its documents' files, as long as the tree is blind. It is safe for concurrent use.
type Watch struct {
	tree  Tree
	files sync.Map // from a document's name to a seenFile
}

// A seenFile is a document's file at the last look at which it had not gone back.
type seenFile struct {
	modified time.Time
	content  []byte
}

// Watch returns a new watch of the tree.
func (t Tree) Watch() *Watch { return &Watch{tree: t} }

// Occupied is [Tree.Occupied] for work on one document.
func (w *Watch) Occupied(env []string, name string) *ipc.Error {
	if err := w.tree.Occupied(env); err != nil {
		return err
	}
	if !w.tree.isBlind() {
		w.files.Delete(name)
		return nil
	}
	hasGoneBack := w.lookAt(name)
	if hasGoneBack && !mayBeInside(env) {
		return heldBySign(name + " has just gone back to the index's version")
	}
	return nil
}

// lookAt reports whether a file has just lost lines and is now what the index holds, as when a hook manager hides
// unstaged changes. A file that was only added to and then staged equals the index too, but has lost nothing.
func (w *Watch) lookAt(name string) (hasGoneBack bool) {
	path := w.tree.tree.Path(name)
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() { // Git removes a file before it writes it, so the last look still counts.
		return false
	}
	remembered, _ := w.files.Load(name)
	before, _ := remembered.(seenFile)
	if info.ModTime().Equal(before.modified) && info.Size() == int64(len(before.content)) {
		return false
	}
	content, err := paths.ReadShared(path)
	if err != nil { // The step that reads the document reports this.
		return false
	}
	if isWithin(info.ModTime(), signLife) && lacksALineOf(content, before.content) && w.indexHolds(name, content) {
		return true
	}
	// Git may be halfway through writing the file, and the start of a text proves nothing against the whole.
	if !bytes.HasPrefix(before.content, content) || len(content) == len(before.content) {
		w.files.Store(name, seenFile{info.ModTime(), content})
	}
	return false
}

func lacksALineOf(now, before []byte) bool {
	left := map[string]int{}
	for line := range bytes.Lines(now) {
		left[string(line)]++
	}
	for line := range bytes.Lines(before) {
		left[string(line)]--
		if left[string(line)] < 0 {
			return true
		}
	}
	return false
}

// indexHolds reports false if git cannot say. The document is locked meanwhile, so a filter that hangs is cut short.
func (w *Watch) indexHolds(name string, content []byte) bool {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	staged, err := w.tree.tree.Repo.Read(ctx, gitclose.Index, name)
	return err == nil && staged.Blob != "" && bytes.Equal(withoutCR(staged.Content), withoutCR(content))
}

// withoutCR allows for a checkout's line ends, which depend on settings that the other program may not share.
func withoutCR(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) }
