package runner

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"docsync/internal/agent"
	"docsync/internal/document"
	"docsync/internal/turn"
	"docsync/ipc"
	"docsync/patch"
)

const glancePause = time.Second / 4

// A witness looks at the document while the agent's tools work. Package turn works
// out from that what they did to it. A witness is safe for concurrent use.
type witness struct {
	run *run

	mu       sync.Mutex
	evidence *turn.Evidence // nil if the turn had ended before the agent began
	atWork   []*watchedCall
	ended    map[string]bool // by id
	// marks are those from before the glances of the last few seconds. A call may have done its work by the time it is announced.
	marks []int
	// hasConcluded says that no glance may change the evidence any more.
	hasConcluded bool
}

type watchedCall struct {
	agent.ToolCall
	since int // as in [turn.ToolUse]
}

// newWitness must be called before the agent has its prompt.
func (r *run) newWitness(spec agent.Spec) *witness {
	w := &witness{run: r, ended: map[string]bool{}}
	if draft := r.doc.State().Draft; !draft.IsZero() {
		w.evidence = turn.NewEvidence(draft, w.sight().File)
	}
	if spec.Kind == agent.KindCommand { // It reports no calls, so all its work counts as one.
		w.atWork = []*watchedCall{{}}
	}
	r.beside("watching the agent's tools", w.watch)
	return w
}

func (w *witness) sight() turn.Sighting {
	return w.run.runner.Desk.Documents.Live(w.run.doc.Name()).Sight()
}

// tool is an [agent.Observer.Tool].
func (w *witness) tool(report agent.ToolCall) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.evidence == nil || w.ended[report.ID] {
		return
	}
	n := slices.IndexFunc(w.atWork, func(call *watchedCall) bool { return call.ID == report.ID })
	if n < 0 {
		earliestMark := slices.Min(append(w.marks, w.evidence.Mark()))
		n = len(w.atWork)
		w.atWork = append(w.atWork, &watchedCall{since: earliestMark})
	}
	call := w.atWork[n]
	if len(report.Diffs) == 0 { // its output has taken their place
		report.Diffs = call.Diffs
	}
	call.ToolCall = report
	w.evidence.See(w.sight())
	if report.HasEnded() {
		w.end(call)
		w.atWork, w.ended[report.ID] = slices.Delete(w.atWork, n, n+1), true
	}
}

// permit is an [agent.Observer.Permit]. The person may have typed while the tool waited for them.
func (w *witness) permit(ctx context.Context, asked ipc.Permission) string {
	defer w.glance()
	return w.run.permit(ctx, asked)
}

// watch sees what the person saves while the agent is silent, until the run ends.
//
// RACE: a save that a tool overwrites before the next glance is never seen, and so is not kept.
func (w *witness) watch() {
	for ticks := time.Tick(glancePause); ; {
		select {
		case <-ticks:
			w.glance()
		case <-w.run.ctx.Done():
			return
		}
	}
}

func (w *witness) glance() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.evidence != nil && !w.hasConcluded {
		const remembered = int(3 * time.Second / glancePause)
		w.marks = append(w.marks[max(0, len(w.marks)+1-remembered):], w.evidence.Mark())
		w.evidence.See(w.sight())
	}
}

// end adds a call to the evidence. It needs mu.
func (w *witness) end(call *watchedCall) {
	path := w.run.runner.Desk.Tree.Path(w.run.doc.Name())
	isDocument := func(other string) bool { return isSameFile(path, other) }
	hasPath := slices.ContainsFunc(call.Paths, isDocument)

	onlyReads := slices.Contains([]string{"read", "search", "fetch", "think", "switch_mode"}, call.Kind)
	editsOtherFiles := call.Kind == "edit" && len(call.Paths) > 0 && !hasPath
	if onlyReads || editsOtherFiles {
		w.evidence.Read()
		return
	}
	use := turn.ToolUse{Since: call.since, NamesFile: hasPath || strings.Contains(call.Title+string(call.Input), filepath.Base(path))}
	for _, diff := range call.Diffs {
		if call.IsCompleted() && isDocument(diff.Path) {
			use.Edits = append(use.Edits, turn.Rewrite{Old: patch.Parse(diff.Old), New: patch.Parse(diff.New)})
		}
	}
	w.evidence.Used(use)
}

func isSameFile(path, other string) bool {
	if path == other {
		return true
	}
	a, errA := os.Stat(path)
	b, errB := os.Stat(other)
	return errA == nil && errB == nil && os.SameFile(a, b)
}

// conclude is for when the agent has ended, and with it any call that it left at work.
// It returns nil if the agent used no tool.
func (w *witness) conclude() *turn.Evidence {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.evidence == nil || len(w.atWork)+len(w.ended) == 0 {
		return nil
	}
	w.evidence.See(w.sight())
	for _, call := range w.atWork {
		w.end(call)
	}
	w.hasConcluded = true
	said := []string{w.run.textFrom(0)}
	for _, message := range w.run.recorder.current().Messages {
		said = append(said, message.Text)
	}
	w.evidence.Said(strings.Join(said, "\n"))
	return w.evidence
}

// testify keeps what the tools have erased, and tells the document what they have written.
// The turn does not depend on that: if it fails, every line counts as the person's.
func (w *witness) testify() {
	r, evidence := w.run, w.conclude()
	if evidence == nil {
		return
	}
	documents, name := r.runner.Desk.Documents, r.doc.Name()
	erasures := evidence.Erasures()
	for _, erased := range erasures {
		documents.Live(name).KeepErased(erased)
	}
	if len(erasures) > 0 {
		if kept := documents.KeptTyping(name); kept != nil {
			r.warnings = append(r.warnings, ipc.Warning{Code: kept.Code, Message: kept.Message + ". " + kept.Hint})
		}
	}
	if !evidence.IsEmpty() {
		_, err := r.doc.Do(context.Background(), &document.Order{Event: turn.ToolsRan{Turn: r.turn, Evidence: evidence}, Env: r.env})
		r.logError("noting what the agent's tools wrote", err)
	}
}
