package agent

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/coder/acp-go-sdk"

	"docsync/internal/paths"
)

// A toolUse is a tool call, as far as it has come.
type toolUse struct {
	tool
	status    acp.ToolCallStatus
	locations []acp.ToolCallLocation
	output    string
	began     time.Time
}

// A period is when a tool ran a command.
type period struct{ from, to time.Time }

// includes allows for the coarse clock of the process table.
func (p period) includes(moment time.Time) bool {
	const slack = 20 * time.Millisecond
	return moment.After(p.from.Add(-slack)) && moment.Before(p.to.Add(slack))
}

// since returns the period from when a call was read until now. It starts a little
// earlier, since on a busy machine the call's program may have started well before docsync read of it.
func (t *acpTurn) since(read time.Time) period {
	const lateness = time.Second
	return period{read.Add(-min(lateness, read.Sub(t.began))), time.Now()}
}

func (t *acpTurn) toolCalled(call *acp.SessionUpdateToolCall, bySubagent bool) {
	use := &toolUse{status: call.Status, locations: call.Locations, output: outputOf(call.RawOutput), began: time.Now(),
		tool: tool{title: call.Title, kind: call.Kind, input: call.RawInput, content: call.Content, ofSubagent: bySubagent}}
	t.answer.doing(cmp.Or(call.Title, "using a tool"))
	t.noteTool(call.ToolCallId, use, toolResult{call.Meta, call.RawOutput})
}

func (t *acpTurn) toolUpdated(change *acp.SessionToolCallUpdate) {
	use := cmp.Or(t.tools[change.ToolCallId], t.ended[change.ToolCallId], &toolUse{began: time.Now()})
	use.tool = use.with(change.Title, change.Kind, change.RawInput, change.Content)
	if status, ok := change.Status.Value(); ok {
		use.status = status
	}
	if locations, _ := change.Locations.Value(); len(locations) > 0 {
		use.locations = locations
	}
	if raw, ok := change.RawOutput.Value(); ok {
		use.output = outputOf(raw)
	}
	t.answer.doing(use.title)
	var told toolResult
	told.meta, _ = change.Meta.Value()
	told.output, _ = change.RawOutput.Value()
	t.noteTool(change.ToolCallId, use, told)
}

// noteTool files a call under those at work or those that have ended, and tells the Observer.
func (t *acpTurn) noteTool(id acp.ToolCallId, use *toolUse, told toolResult) {
	report := use.report(id, t.folder)
	report.Edits = site{folder: t.folder}.resolve(t.dialect.editsBy(use.tool, told))
	tell(t.answer, t.answer.observer.Tool, report)
	if t.dialect.steps != nil {
		if steps := t.dialect.steps(use.tool); steps != nil {
			t.planned(steps)
		}
	}
	if !hasToolEnded(use.status) {
		t.tools[id] = use
		return
	}
	if use.kind == acp.ToolKindExecute && t.ended[id] == nil {
		t.ranCommands = append(t.ranCommands, t.since(use.began))
	}
	delete(t.tools, id)
	// Only its name is kept, for a late update, which must not pass for a new call.
	t.ended[id] = &toolUse{tool: tool{title: use.title, kind: use.kind}, status: use.status}
}

func hasToolEnded(status acp.ToolCallStatus) bool {
	return status == acp.ToolCallStatusCompleted || status == acp.ToolCallStatusFailed
}

// commandPeriods returns when the turn's tools have run commands, so far.
func (t *acpTurn) commandPeriods() []period {
	t.mu.Lock()
	defer t.mu.Unlock()
	periods := slices.Clone(t.ranCommands)
	for _, use := range t.tools {
		if use.kind == acp.ToolKindExecute {
			periods = append(periods, t.since(use.began))
		}
	}
	if !t.lateTool.IsZero() {
		periods = append(periods, t.since(t.lateTool))
	}
	return periods
}

func (u *toolUse) report(id acp.ToolCallId, folder string) ToolCall {
	call := ToolCall{ID: string(id), Title: u.title, Kind: string(u.kind), Status: string(cmp.Or(u.status, acp.ToolCallStatusPending)), Input: u.input}
	addPath := func(path string) {
		if whole := paths.From(folder, path); path != "" && !slices.Contains(call.Paths, whole) {
			call.Paths = append(call.Paths, whole)
		}
	}
	for _, location := range u.locations {
		addPath(location.Path)
	}
	var texts []string
	for _, content := range u.content {
		if content.Diff != nil {
			addPath(content.Diff.Path)
			call.Diffs = append(call.Diffs, Diff{paths.From(folder, content.Diff.Path), deref(content.Diff.OldText), content.Diff.NewText})
		} else if content.Content != nil {
			texts = append(texts, textOf(content.Content.Content))
		}
	}
	call.Output = cmp.Or(strings.Join(texts, "\n"), u.output)
	return call
}

func outputOf(raw []byte) string {
	if string(raw) == "null" {
		return ""
	}
	return showValue(raw)
}
