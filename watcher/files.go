package watcher

import (
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"sync"
)

type file struct {
	name string
	stamp
}

// A listing is the tracked files of one folder, not yet looked at.
type listing struct {
	folder  *folder
	dir     *directory
	entries []entry
}

func (f *folder) find(name string) (int, bool) {
	return slices.BinarySearchFunc(f.files, name, func(e file, name string) int { return strings.Compare(e.name, name) })
}

// firstScan leaves the files to other goroutines while it walks on. That is safe
// this once: it passes each folder a single time, and nothing is announced.
func (w *Watcher) firstScan() {
	backlog := make(chan listing, 32) // each holds a descriptor
	var recorders sync.WaitGroup
	for range min(max(runtime.GOMAXPROCS(0)-1, 1), 3) {
		recorders.Go(func() {
			for l := range backlog {
				w.recordAll(l)
			}
		})
	}
	w.backlog = backlog
	w.scan()
	w.backlog = nil
	close(backlog)
	recorders.Wait()
}

func (w *Watcher) recordAll(l listing) {
	defer l.dir.close()
	f := l.folder
	if cap(f.files) < len(l.entries) {
		w.mu.Lock()
		f.files = slices.Grow(f.files, len(l.entries)-len(f.files))
		w.mu.Unlock()
	}
	for _, e := range l.entries {
		if info, err := stat(l.dir, e.name, false); err == nil {
			w.record(f, e.name, info)
		} else if absent(err) {
			w.dropFile(f, e.name)
		}
	}
}

// record puts what was seen of a tracked file into the inventory.
func (w *Watcher) record(f *folder, name string, info status) {
	var err error
	if info.mode&fs.ModeSymlink != 0 {
		if info, err = throughLink(w.abs(f.child(name)), info); err != nil && !absent(err) {
			return
		}
	}
	if err != nil || !info.mode.IsRegular() {
		w.dropFile(f, name)
		return
	}
	i, existed := f.find(name)
	now, old := info.stamp(), stamp{}
	if existed {
		if old = f.files[i].stamp; old.vouchesFor(now) {
			return
		}
	}
	hasJustChanged := w.ready && info.recent()
	if now.fresh || old.fresh || hasJustChanged {
		now.sum = digest(w.abs(f.child(name)), info.size)
	}
	if now.fresh {
		w.in.remind(f.child(name), info.clockTick())
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if existed {
		f.files[i].stamp = now
	} else {
		f.files = slices.Insert(f.files, i, file{name, now})
	}
	if w.ready {
		w.note(f.child(name), old, now)
	}
}

func (w *Watcher) dropFile(f *folder, name string) {
	i, ok := f.find(name)
	if !ok {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ready {
		w.note(f.child(name), f.files[i].stamp, stamp{})
	}
	f.files = slices.Delete(f.files, i, i+1)
}
