package gitclose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"docsync/internal/paths"
)

const (
	// patience is how long another program may hold a lock before it is a refusal.
	patience = 2 * time.Second
	// marker is the content of an index lock of ours. git's own hold an index or nothing.
	marker = "docsync holds this lock for a commit, and removes it on its next start if it was killed.\n"
	// privatePrefix starts the names of temporary files, which lie beside the index.
	privatePrefix = "docsync-tmp-"
)

// queues maps a git dir to a channel that admits one writer at a time, in order.
var queues sync.Map

// enter waits for this process's earlier commits in the work tree, however many
// there are, and removes the lock of one that was killed.
func (r *Repository) enter(ctx context.Context) (leave func(), err error) {
	shared, _ := queues.LoadOrStore(r.GitDir, make(chan struct{}, 1))
	queue := shared.(chan struct{})
	select {
	case queue <- struct{}{}:
		r.removeDeadLock()
		return func() { <-queue }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// removeDeadLock removes an index lock of ours, unless its process is alive.
func (r *Repository) removeDeadLock() {
	if marked(r.index + ".lock") {
		if release, err := r.guard(); err == nil {
			release()
		}
	}
}

// guard takes a lock that the system lets go of when its process dies, or
// returns fs.ErrExist. Marked locks and private files exist only under it, so any
// that its new holder finds are a dead process's, and it removes them. A lock
// that cannot be removed is reported by lockIndex, and a private file only takes room.
func (r *Repository) guard() (release func(), err error) {
	guard := flock.New(filepath.Join(r.GitDir, "docsync.flock"), flock.SetPermissions(0o666))
	if held, err := guard.TryLock(); !held {
		return nil, cmp.Or(err, fs.ErrExist)
	}
	if marked(r.index + ".lock") {
		_ = os.Remove(r.index + ".lock")
	}
	// An index elsewhere may share its folder with another repository's.
	files, _ := os.ReadDir(r.GitDir)
	for _, file := range files {
		if strings.HasPrefix(file.Name(), privatePrefix) {
			_ = os.Remove(filepath.Join(r.GitDir, file.Name()))
		}
	}
	// Should unlocking fail, the system still lets go when this process ends.
	return func() { _ = guard.Unlock() }, nil
}

// HasOwnLock reports whether the lock on the index is one that this package has made.
func (r *Repository) HasOwnLock() bool { return marked(r.index + ".lock") }

// marked reports whether a lock is ours. One that cannot be read counts as
// someone else's, and so is never removed.
func marked(name string) bool {
	f, err := os.Open(name)
	if err != nil {
		return false
	}
	defer f.Close()
	content, err := io.ReadAll(io.LimitReader(f, int64(len(marker))+1))
	return err == nil && string(content) == marker
}

// privateName is new each time, since a killed process's git may still be
// writing under the last one.
func privateName(index string) string {
	return filepath.Join(filepath.Dir(index), fmt.Sprintf("%s%d-%d", privatePrefix, os.Getpid(), time.Now().UnixNano()))
}

// lockIndex takes git's lock on the index, waiting a little for whoever has it.
// mayLock, if not nil, is asked before each try. A rebase or a stash locks the index
// several times, and would stop halfway if the lock were taken in between.
func (r *Repository) lockIndex(ctx context.Context, mayLock func() error) (unlock func(), err error) {
	name := r.index + ".lock"
	for start := time.Now(); ; {
		if mayLock != nil {
			if err := mayLock(); err != nil {
				return nil, err
			}
		}
		if unlock, err := r.tryLockIndex(name); !errors.Is(err, fs.ErrExist) {
			return unlock, err
		}
		// Counting from the lock's last change spares each queued commit its own wait.
		if info, err := os.Lstat(name); time.Since(start) > patience || err == nil && time.Since(info.ModTime()) > patience {
			return nil, refuse(Locked, fmt.Sprintf("Let the other git command finish; it may be waiting in an editor. If none is running, delete %q.", name),
				"another program has locked the index")
		}
		r.reached("waiting")
		select {
		case <-time.After(time.Millisecond):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (r *Repository) tryLockIndex(name string) (unlock func(), err error) {
	// The guard is not held while waiting: the lock may be a `git commit -a`'s,
	// whose hook needs the guard to stage.
	if paths.Exists(name) && !marked(name) {
		return nil, fs.ErrExist
	}
	release, err := r.guard()
	if err != nil {
		return nil, err
	}
	source := privateName(r.index) + "-marker"
	if err = os.WriteFile(source, []byte(marker), 0o666); err == nil {
		// A link makes the lock and its marker appear as one step.
		if err = os.Link(source, name); err != nil && !errors.Is(err, fs.ErrExist) {
			// RACE: on a file system without hard links, a kill between creating
			// the lock and writing the marker leaves a lock to remove by hand.
			err = createWith(name, strings.NewReader(marker), 0o666)
		}
	}
	_ = os.Remove(source) // else the next holder of the guard removes it
	if err != nil {
		release()
		return nil, err
	}
	return func() {
		_ = os.Remove(name) // it is marked, so the next holder of the guard tries again
		release()
	}, nil
}

// createWith makes a file that must not exist yet, or leaves none.
func createWith(name string, content io.Reader, mode fs.FileMode) error {
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	if err = errors.Join(err, f.Close()); err != nil {
		return errors.Join(err, os.Remove(name))
	}
	return nil
}
