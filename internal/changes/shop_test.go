//go:build unix

package changes_test

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"docsync/internal/agent"
	"docsync/internal/changes"
	"docsync/internal/edit"
	"docsync/internal/journal"
	"docsync/internal/store"
	"docsync/internal/task"
	"docsync/internal/testing/rig"
	"docsync/internal/workspace"
	"docsync/ipc"
)

// A shop is a repository with a keeper and no engine. The test plays the agent and the person.
type shop struct {
	*rig.Repo
	*changes.Keeper
	turn     changes.Turn
	watch    *changes.Watch
	counter  int
	occupied atomic.Pointer[ipc.Error]
}

// newShop runs a shell script in an empty repository.
func newShop(t *testing.T, script string) *shop {
	s := &shop{Repo: rig.NewRepo(t), turn: changes.Turn{Document: 1}}
	s.sh(script)
	tree, err := workspace.Find(t.Context(), s.Dir, s.Env)
	s.Check(err)
	s.Check(os.MkdirAll(tree.StateDir, 0o700))
	kept, err := store.Open(tree.StateDir)
	s.Check(err)
	tasks := task.NewGroup(func(err error) { t.Error(err) })
	s.Keeper = &changes.Keeper{Tree: tree, Store: kept, Journal: journal.New(kept, tasks.Stop), Tasks: tasks,
		Occupied: func([]string) *ipc.Error { return s.occupied.Load() }, AgentAtWork: func() bool { return false }}
	t.Cleanup(func() {
		tasks.Halt()
		s.Check(kept.Close())
	})
	return s
}

// sh runs a script, in which "commit" commits everything.
func (s *shop) sh(script string) {
	s.T.Helper()
	out, err := s.Command("sh", "-ec", "umask 022; commit() { git add -A; git commit -qm x; }\n"+script).CombinedOutput()
	if err != nil {
		s.T.Fatalf("%s: %v\n%s", script, err, out)
	}
}

func (s *shop) next() string {
	s.counter++
	return fmt.Sprint("n", s.counter)
}

func (s *shop) begin() {
	s.T.Helper()
	var err error
	s.turn.ID = s.next()
	s.watch, err = s.Begin(context.Background(), s.turn, "", s.Env)
	s.Check(err)
}

func (s *shop) end() {
	s.T.Helper()
	_, err := s.watch.End(true)
	s.Check(err)
}

// take is a turn in which a shell script runs.
func (s *shop) take(script string) {
	s.T.Helper()
	s.begin()
	s.sh(script)
	s.end()
}

// report is the agent saying that it has made an edit.
func (s *shop) report(name string, action edit.Action) {
	s.watch.Tool(agent.ToolCall{ID: s.next(), Status: "completed", Edits: []edit.Change{{Path: s.Path(name), Action: action}}})
}

func replacing(old, replacement string) edit.Action {
	return edit.Replace{Tries: []edit.Part{{Old: old, New: replacement}}}
}

// agentEdits makes an edit as an agent's own tool does.
func (s *shop) agentEdits(name, old, replacement string) {
	s.Write(name, strings.Replace(s.Read(name), old, replacement, 1))
	s.report(name, replacing(old, replacement))
}

func (s *shop) request(r changes.Request) changes.Request {
	r.Turn, r.Env, r.Patience = s.turn, s.Env, context.Background()
	if r.Key == "" {
		r.Key = s.next()
	}
	return r
}

func (s *shop) undo(r changes.Request) error {
	_, err := s.Undo(context.Background(), s.request(r))
	return err
}

func (s *shop) redo() error {
	r := s.request(changes.Request{})
	r.Turn.ID = ""
	_, err := s.Redo(context.Background(), r)
	return err
}

var all = changes.Request{All: true}

func only(paths ...string) changes.Request { return changes.Request{Paths: paths} }

func (s *shop) show() ipc.ChangesResult {
	s.T.Helper()
	result, err := s.Show(context.Background(), s.turn, nil, true, s.Env)
	s.Check(err)
	return result
}

// wantListed checks the changes, given as "changed a by agent; added b by unknown".
func (s *shop) wantListed(want string) {
	s.T.Helper()
	var got []string
	for _, c := range s.show().Changes {
		got = append(got, fmt.Sprintf("%s %s by %s", c.Kind, c.Path, c.By))
	}
	if strings.Join(got, "; ") != want {
		s.T.Fatalf("the changes are %q, not %q", strings.Join(got, "; "), want)
	}
}

// wantRefusal checks that an action fails with a code and some words, and leaves everything as it is.
func (s *shop) wantRefusal(code, words string, action func() error) {
	s.T.Helper()
	before := s.picture("..")
	failure := ipc.AsError(action())
	if failure == nil || failure.Code != code || !strings.Contains(failure.Message, words) {
		s.T.Fatalf("want %s with %q, got %+v", code, words, failure)
	}
	s.wantPicture("..", before)
}

func (s *shop) wantText(name, want string) {
	s.T.Helper()
	if got := s.Read(name); got != want {
		s.T.Fatalf("%s holds %q, not %q", name, got, want)
	}
}

// A picture has the mode and the bytes of each file, link and folder.
type picture map[string]string

// picture leaves git's folder out, unless that is the one asked for, and docsync's always.
func (s *shop) picture(folder string) picture {
	s.T.Helper()
	p, top := picture{}, s.Path(folder)
	s.Check(filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == top {
			return err
		}
		if path == s.Path(".git") || path == s.Tree.StateDir {
			return fs.SkipDir
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			var data []byte
			data, err = os.ReadFile(path)
			content = string(data)
		}
		p[strings.TrimPrefix(path, top+"/")] = info.Mode().String() + " " + content
		return err
	}))
	return p
}

func (s *shop) wantPicture(folder string, want picture) {
	s.T.Helper()
	got := s.picture(folder)
	if maps.Equal(got, want) {
		return
	}
	names := slices.Concat(slices.Collect(maps.Keys(got)), slices.Collect(maps.Keys(want)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if got[name] != want[name] {
			s.T.Errorf("%q is %.200q, not %.200q", name, got[name], want[name])
		}
	}
	s.T.FailNow()
}
