package changes

import (
	"sync"

	"docsync/internal/agent"
	"docsync/internal/edit"
)

// An editLog collects the edits that an agent says it has made. It is safe for concurrent use.
type editLog struct {
	mu          sync.Mutex
	edits       map[string][]edit.Change // by call, as it was last told
	isCompleted map[string]bool
	completed   []string // the calls, in the order in which they ended
}

func (l *editLog) note(call agent.ToolCall) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.edits == nil {
		l.edits, l.isCompleted = map[string][]edit.Change{}, map[string]bool{}
	}
	if len(call.Edits) > 0 {
		l.edits[call.ID] = call.Edits
	}
	if call.IsCompleted() && !l.isCompleted[call.ID] {
		l.isCompleted[call.ID], l.completed = true, append(l.completed, call.ID)
	}
}

// byFile returns the completed edits of each file in the work tree, in order.
func (l *editLog) byFile(tree workTree) map[string][]edit.Change {
	l.mu.Lock()
	defer l.mu.Unlock()
	files := map[string][]edit.Change{}
	for _, id := range l.completed {
		for _, e := range l.edits[id] {
			if name, ok := tree.nameOf(edit.Resolve(e.Path)); ok {
				files[name] = append(files[name], e)
			}
		}
	}
	return files
}

// isExplainedBy reports whether an agent's edits, replayed on a file's earlier bytes, give exactly what it now
// holds. Whatever the person did to it meanwhile would be missing from the replay, or in its way.
func isExplainedBy(c change, edits []edit.Change, kept contents) bool {
	isOfLink := c.Before.isLink() || c.After.isLink()
	if len(edits) == 0 || !c.isKnown() || isOfLink {
		return false
	}
	if c.kind() == changed && c.Before.Mode != c.After.Mode { // No agent reports a mode, and the person may have made the file private.
		return false
	}
	textOf := func(f file) edit.Text { return edit.Text{Exists: f.Exists, Content: string(kept[f.Hash])} }
	return edit.Explains(edits, textOf(c.Before), textOf(c.After))
}
