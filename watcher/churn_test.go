package watcher

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"
)

func onDisk(t testing.TB, root string) (files []string) {
	t.Helper()
	must(t, fs.WalkDir(os.DirFS(root), ".", func(p string, d fs.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() {
			files = append(files, p)
		}
		return err
	}))
	slices.Sort(files)
	return files
}

// replay applies the log to the files of the first scan, as a reader would.
func (tr *trial) replay(first []string) []string {
	tr.t.Helper()
	known := map[string]bool{}
	for _, p := range first {
		known[p] = true
	}
	for _, e := range tr.log {
		if e.Kind == Removed && !known[e.Path] || e.Kind == Renamed && !known[e.From] {
			tr.t.Fatalf("%q is about a file that was never announced", e.line())
		}
		delete(known, e.From)
		if known[e.Path] = true; e.Kind == Removed {
			delete(known, e.Path)
		}
	}
	return slices.Sorted(maps.Keys(known))
}

func (tr *trial) expectReplay(first []string) {
	tr.t.Helper()
	want := onDisk(tr.t, tr.root)
	tr.until(fmt.Sprintf("the events give the %d files on disk", len(want)), func() bool { return slices.Equal(tr.replay(first), want) })
	tr.expectFiles(want...)
}

// churn changes a tree at random. With so few names, paths keep changing between
// file and folder; many steps fail for that reason, which does not matter.
func churn(root string, r *rand.Rand, steps int, between func()) {
	anyPath := func() string {
		p := root
		for range 1 + r.IntN(3) {
			p = filepath.Join(p, string(rune('a'+r.IntN(4))))
		}
		return p
	}
	for step := range steps {
		p, q, aside := anyPath(), anyPath(), filepath.Join(root, "..", fmt.Sprint("aside", r.IntN(3)))
		switch r.IntN(12) {
		case 0:
			_ = os.RemoveAll(p)
		case 1, 2:
			_ = os.Rename(p, q)
		case 3:
			_, _, _ = os.Rename(p, aside+"swap"), os.Rename(q, p), os.Rename(aside+"swap", q)
		case 4:
			_ = os.Rename(p, aside)
		case 5:
			_ = os.Rename(aside, p)
		case 6:
			_ = os.MkdirAll(p, 0o755)
		case 7:
			_ = os.WriteFile(p, fmt.Appendf(nil, "%d", step), 0o644)
		default:
			_ = os.MkdirAll(p, 0o755)
			_ = os.WriteFile(filepath.Join(p, filepath.Base(q)+".md"), []byte(strings.Repeat("x", step%3)), 0o644)
		}
		if r.IntN(8) == 0 {
			between()
		}
	}
}

// unreliable drops, repeats and reorders notifications while faulty is set.
func unreliable(r *rand.Rand, faulty *atomic.Bool) func(*rig) {
	var late []fsnotify.Event
	return func(rig *rig) {
		rig.relay = func(e fsnotify.Event) (out []fsnotify.Event) {
			if !faulty.Load() {
				return []fsnotify.Event{e}
			}
			faulty.Store(filepath.Base(e.Name) != "end-of-faults")
			switch r.IntN(5) {
			case 0:
			case 1:
				late = append(late, e)
			case 2:
				late, out = append(late, e), append(out, e)
			case 3:
				r.Shuffle(len(late), func(i, j int) { late[i], late[j] = late[j], late[i] })
				late, out = nil, append(late, e)
			default:
				out = append(out, e)
			}
			return out
		}
	}
}

func hasty(r *rig) { r.quiet, r.grace = 0, 5*time.Millisecond }

// churned runs one seed, and leaves the watcher in step with the disk.
func churned(t *testing.T, seed uint64, kind string) *trial {
	root, r := tree(t), rand.New(rand.NewPCG(seed, 1))
	churn(root, r, 40, func() {})
	var faulty atomic.Bool
	faulty.Store(kind == "unreliable")
	o := modes["notified"]
	if kind == "polled" {
		o = modes["polled"]
	}
	tr := watch(t, root, o, hasty, unreliable(rand.New(rand.NewPCG(seed, 2)), &faulty))
	first := tr.Files()
	pace := time.NewTicker(time.Millisecond) // so that the watcher meets many of the states on the way
	defer pace.Stop()
	churn(root, r, 400, func() { <-pace.C })
	if kind == "unreliable" {
		tr.signal("end-of-faults")
		eventually(t, "the faults are over", func() bool { return !faulty.Load() })
		tr.flush()
	}
	want := onDisk(t, root)
	tr.until("the events give the tree", func() bool { return slices.Equal(tr.replay(first), want) && slices.Equal(tr.Files(), want) })

	// A new file in every folder shows that none is deaf, the empty ones too.
	must(t, filepath.WalkDir(root, func(p string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			write(t, p, "probe", "text")
		}
		return err
	}))
	tr.expectHearing()
	return tr
}

func TestChurn(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"reliable", "unreliable", "polled"} {
		for seed := range uint64(12) {
			t.Run(fmt.Sprint(kind, "/", seed), func(t *testing.T) {
				t.Parallel()
				churned(t, seed, kind)
			})
		}
	}
}

// Every write has the same size, and many fall within one tick of the clock.
func TestReaderEndsUpWithTheLastText(t *testing.T) {
	inBothModes(t, func(t *testing.T, o Options) {
		root, r := tree(t), rand.New(rand.NewPCG(1, 3))
		tr := watch(t, root, o, hasty)
		written, read := map[string]string{}, map[string]string{}
		catchUp := func() bool {
			for _, e := range tr.log {
				text, _ := os.ReadFile(tr.abs(e.Path))
				read[e.Path] = string(text)
			}
			tr.log = nil
			return maps.Equal(read, written)
		}
		for step := range 1000 {
			name, text := fmt.Sprint("d/", r.IntN(3)), fmt.Sprintf("%04d", step)
			if r.IntN(4) == 0 {
				tr.put(name, text)
			} else {
				write(t, root, name, text)
			}
			if written[name] = text; step%20 == 19 {
				tr.until("the reader has the last text", catchUp)
			}
		}
	})
}
