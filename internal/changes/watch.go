package changes

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"docsync/internal/agent"
	"docsync/internal/paths"
	"docsync/internal/task"
)

const (
	// lookLimit bounds one look at the work tree, whose filters may hang.
	lookLimit = 2 * time.Minute
	// partingTime is how long a daemon that stops goes on with a look. The next one does it otherwise.
	partingTime = 5 * time.Second
	// quickWalk is the number of files up to which the walk is done before the prompt is sent. A longer one goes on beside the agent.
	quickWalk = 1000
)

// The files in a watch's folder.
const (
	indexFile  = "index"
	surveyFile = "survey"
	walkFile   = "walk"
)

// A Watch follows one turn from its survey to its record. What it needs is in a folder
// of its own, so that the next daemon can finish it. It is safe for concurrent use.
type Watch struct {
	keeper *Keeper
	turn   Turn
	env    []string
	edits  editLog

	stopWalk context.CancelFunc
	walking  sync.WaitGroup

	mu sync.Mutex // held during a look
	// isOver says that the turn has ended, and isClosed that the watch has.
	isOver, isClosed bool
	// wasAnswered says that the agent has had its whole prompt, and has answered it.
	wasAnswered bool
	// answered is what the turn had changed when a pane's agent gave its answer.
	answered *Summary
}

// surveyed is what the survey's file holds.
type surveyed struct {
	Survey   survey
	Replaces string
}

func (k *Keeper) watchesFolder() string { return filepath.Join(k.Tree.StateDir, "changes") }

func (w *Watch) file(name string) string {
	return filepath.Join(w.keeper.watchesFolder(), fmt.Sprintf("%d-%s", w.turn.Document, w.turn.ID), name)
}

// Begin looks at the work tree, and must return before the agent has its prompt. replaces is the turn
// that this one is a retry of, or "". Outside a repository it returns nil, which is a watch that does nothing.
func (k *Keeper) Begin(ctx context.Context, t Turn, replaces string, env []string) (*Watch, error) {
	if k.Tree.Repo == nil {
		return nil, nil
	}
	// A pane's agent keeps its turn from one daemon to the next, and an open turn can be given to another agent.
	if w := k.Watching(t); w != nil {
		return w, nil
	}
	ctx, cancel := context.WithTimeout(ctx, lookLimit)
	defer cancel()
	unlock, err := k.lock(ctx) // An undo that is under way ends first. A later one finds the agent at work.
	if err != nil {
		return nil, err
	}
	k.Journal.Error("", "taking back an unfinished undo", k.takeBackUnfinished(ctx, env))
	unlock()
	k.closeOverdue()

	w := &Watch{keeper: k, turn: t, env: env}
	if err := w.survey(ctx, replaces); err != nil {
		return nil, errors.Join(err, w.erase())
	}
	k.register(w)
	return w, nil
}

func (w *Watch) survey(ctx context.Context, replaces string) error {
	if err := os.MkdirAll(w.file(""), 0o700); err != nil {
		return err
	}
	moment := time.Now()
	s, err := w.keeper.takeSurvey(ctx, w.env, w.file(indexFile))
	if err != nil {
		return err
	}
	if err := writeGob(w.file(surveyFile), surveyed{s, replaces}); err != nil {
		return err
	}

	walkCtx, stop := context.WithCancel(w.keeper.Tasks.Context())
	w.stopWalk = stop
	leftOut := s.LeftOut
	w.walking.Go(func() {
		err := task.Catch(func() error {
			walked := w.keeper.workTree().walk(walkCtx, leftOut, moment)
			if err := walkCtx.Err(); err != nil {
				return err
			}
			return writeGob(w.file(walkFile), walked)
		})
		w.keeper.Journal.Error("", "listing the work tree's folders", err)
	})
	if s.Tracked+len(s.Files) <= quickWalk {
		w.walking.Wait()
	}
	return nil
}

// writeGob does not sync. A file that a power cut has spoiled fails to be read, and then the turn has no record.
func writeGob(file string, value any) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(value); err != nil {
		return err
	}
	return os.WriteFile(file, data.Bytes(), 0o600)
}

func readGob(file string, into any) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	return gob.NewDecoder(bytes.NewReader(data)).Decode(into)
}

// Tool takes in what an agent says of a tool call.
func (w *Watch) Tool(call agent.ToolCall) {
	if w != nil {
		w.edits.note(call)
	}
}

// look compares the work tree with the survey. It needs mu.
func (w *Watch) look(ctx context.Context) (*record, contents, error) {
	w.walking.Wait()
	var before surveyed
	if err := readGob(w.file(surveyFile), &before); err != nil {
		return nil, nil, err
	}
	for hash, data := range before.Survey.Contents {
		if hashOf(data) != hash {
			return nil, nil, errors.New("what was kept of the work tree is damaged")
		}
	}
	k := w.keeper
	c := comparison{keeper: k, git: k.git(w.env).withIndex(w.file(indexFile)), survey: before.Survey}
	if readGob(w.file(walkFile), &c.walked) != nil {
		c.walked = walk{} // The daemon ended before the walk did.
	}
	files, folders, err := c.compare(ctx)
	if err != nil {
		return nil, nil, err
	}
	r := &record{Turn: w.turn, Replaces: before.Replaces, Files: files, Folders: folders}
	if len(files)+len(folders) == 0 {
		return r, nil, nil
	}
	edits := w.edits.byFile(k.workTree())
	for i, f := range files {
		files[i].ByAgent = isExplainedBy(f, edits[f.Path], c.kept)
	}
	r.Branch, err = k.git(w.env).branch(ctx)
	return r, c.kept, err
}

// measure stores what has changed so far. It needs mu.
func (w *Watch) measure() (Summary, error) {
	ctx, cancel := context.WithTimeout(context.Background(), lookLimit)
	defer cancel()
	defer context.AfterFunc(w.keeper.Tasks.Context(), func() { time.AfterFunc(partingTime, cancel) })()
	r, kept, err := w.look(ctx)
	if err != nil {
		return Summary{}, err
	}
	return summaryOf(r), w.keeper.save(r, kept)
}

// Answering stores what has changed so far, just before a pane's answer is taken. The watch goes on, since the answer may be refused.
func (w *Watch) Answering() (Summary, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.answered = nil
	if w.isClosed || w.keeper.Occupied(w.env) != nil {
		return Summary{}, nil
	}
	summary, err := w.measure()
	if err == nil {
		w.answered = &summary
	}
	return summary, err
}

// End stores the turn's record, once its agent has stopped. wasAnswered says that the agent has
// had the [News] and has answered, so that the last call of Answering, if any, was for good.
//
// While another program has the work tree, files may be hidden or half written.
// Then End returns at once with nothing, and the record is made afterwards.
func (w *Watch) End(wasAnswered bool) (Summary, error) {
	if w == nil {
		return Summary{}, nil
	}
	w.mu.Lock()
	w.isOver, w.wasAnswered = true, wasAnswered
	if !wasAnswered {
		w.answered = nil
	}
	w.mu.Unlock()
	summary, isClosed, err := w.tryToClose()
	if !isClosed {
		w.keeper.Tasks.Go(w.closeLater)
	}
	return summary, err
}

// EndOrphaned is End for a turn that was over before this daemon started. It does not wait for the look.
func (w *Watch) EndOrphaned() error {
	_, err := w.keeper.load(w.turn)
	if isRecorded := err == nil; isRecorded {
		return w.Drop()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.isOver = true
	w.keeper.Tasks.Go(w.closeLater)
	return nil
}

// tryToClose closes a watch whose turn is over, unless it has to wait.
func (w *Watch) tryToClose() (summary Summary, isClosed bool, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.isClosed || !w.isOver:
		return summary, w.isClosed, nil
	case w.answered != nil:
		summary = *w.answered
	case w.keeper.Occupied(w.env) != nil:
		return summary, false, nil
	default:
		summary, err = w.measure()
	}
	if err != nil && w.keeper.Tasks.Context().Err() != nil {
		return summary, false, nil // It is left to the next daemon.
	}
	if w.wasAnswered {
		w.keeper.Journal.Error("", "noting what the agent was told", w.keeper.noteTold(w.turn.Document))
	}
	return summary, true, errors.Join(err, w.erase())
}

func (w *Watch) closeLater() {
	for task.Sleep(w.keeper.Tasks.Context(), time.Second/4) {
		_, isClosed, err := w.tryToClose()
		w.keeper.Journal.Error("", "looking at what a turn changed", err)
		if isClosed {
			return
		}
	}
}

// erase ends the watch, and removes what it has kept. It needs mu.
func (w *Watch) erase() error {
	if w.stopWalk != nil {
		w.stopWalk()
	}
	w.walking.Wait()
	w.isClosed = true
	w.keeper.unregister(w)
	return os.RemoveAll(w.file(""))
}

// Resume takes up the watches that an earlier daemon has left, and returns their turns. The caller must see to it that
// each is ended. The agent's edits went with that daemon, so every change of such a turn is by someone unknown.
func (k *Keeper) Resume(env []string) (turns []Turn, _ error) {
	entries, err := os.ReadDir(k.watchesFolder())
	for _, entry := range entries {
		number, id, _ := strings.Cut(entry.Name(), "-")
		document, parseErr := strconv.ParseInt(number, 10, 64)
		w := &Watch{keeper: k, turn: Turn{document, id}, env: env}
		wasPrompted := parseErr == nil && paths.Exists(w.file(surveyFile))
		if !wasPrompted || k.Tree.Repo == nil {
			err = errors.Join(err, os.RemoveAll(filepath.Join(k.watchesFolder(), entry.Name())))
			continue
		}
		k.register(w)
		turns = append(turns, w.turn)
	}
	return turns, paths.IgnoreMissing(err)
}

// Drop ends a watch without a record.
func (w *Watch) Drop() error {
	if w == nil {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.erase()
}
