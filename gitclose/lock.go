package gitclose

import (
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

// enter waits until no other commit or staging of ours, in any process, is at
// work in this work tree, and clears away what a killed one left.
func (r *Repository) enter(ctx context.Context) (leave func(), err error) {
	shared, _ := queues.LoadOrStore(r.GitDir, make(chan struct{}, 1))
	queue := shared.(chan struct{})
	select {
	case queue <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	wait, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	guard := r.guard()
	if _, err := guard.TryLockContext(wait, 2*time.Millisecond); err != nil {
		<-queue
		if ctx.Err() == nil && errors.Is(err, context.DeadlineExceeded) {
			err = refuse(Locked, "Try again when it has finished; it may be waiting for a passphrase.", "another docsync process is committing in this work tree")
		}
		return nil, err
	}
	r.recover()
	return func() {
		_ = guard.Unlock()
		<-queue
	}, nil
}

// guard is a lock that the system lets go of when its process dies. Whoever
// holds it knows that a marked index lock is a dead process's.
func (r *Repository) guard() *flock.Flock {
	return flock.New(filepath.Join(r.GitDir, "docsync.flock"), flock.SetPermissions(0o666))
}

func (r *Repository) recoverIfIdle() {
	if !marked(r.index + ".lock") {
		return
	}
	guard := r.guard()
	if held, _ := guard.TryLock(); held {
		r.recover()
		_ = guard.Unlock()
	}
}

// recover needs the guard. What it fails to remove shows up later as a refusal.
func (r *Repository) recover() {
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
}

func marked(name string) bool {
	f, err := os.Open(name)
	if err != nil {
		return false
	}
	defer f.Close()
	content, _ := io.ReadAll(io.LimitReader(f, int64(len(marker))+1))
	return string(content) == marker
}

// privateName is new each time, since a killed process's git may still be
// writing under the last one.
func privateName(index string) string {
	return filepath.Join(filepath.Dir(index), fmt.Sprintf("%s%d-%d", privatePrefix, os.Getpid(), time.Now().UnixNano()))
}

// lockIndex takes git's lock on an index file. The caller must have entered.
func lockIndex(ctx context.Context, index string) (unlock func(), err error) {
	name, source := index+".lock", privateName(index)+"-marker"
	if err := os.WriteFile(source, []byte(marker), 0o666); err != nil {
		return nil, err
	}
	defer os.Remove(source)
	for start := time.Now(); ; {
		// A link makes the lock and its marker appear as one step.
		err := os.Link(source, name)
		if err != nil && !errors.Is(err, fs.ErrExist) {
			// RACE: on a file system without hard links, a kill between creating
			// the lock and writing the marker leaves a lock to remove by hand.
			err = createWith(name, strings.NewReader(marker), 0o666)
		}
		if err == nil {
			return func() { _ = os.Remove(name) }, nil
		}
		if !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		// Counting from the lock's last change spares each queued commit its own wait.
		if info, err := os.Lstat(name); time.Since(start) > patience || err == nil && time.Since(info.ModTime()) > patience {
			return nil, refuse(Locked, fmt.Sprintf("Let the other git command finish; it may be waiting in an editor. If none is running, delete %q.", name),
				"another program has locked the index")
		}
		select {
		case <-time.After(time.Millisecond):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// createWith makes a file that must not exist yet, or leaves none.
func createWith(name string, content io.Reader, mode fs.FileMode) error {
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	if err = errors.Join(err, f.Close()); err != nil {
		_ = os.Remove(name)
	}
	return err
}
