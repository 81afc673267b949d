package runner

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"docsync/internal/agent"
	"docsync/internal/process"
	"docsync/ipc"
)

// A record's lists and texts are bounded, so that no agent can fill the store. The answer's limit bounds its messages.
const (
	mostEntries  = 2000
	longestEntry = 8 << 10
)

// A recorder collects what an agent sends in one turn. It is safe for concurrent use.
type recorder struct {
	mu      sync.Mutex
	record  ipc.ShowResult
	tools   map[string]int // from a call's id to its place in the record
	unsaved bool
}

func newRecorder(turnID, agentName string) *recorder {
	return &recorder{record: ipc.ShowResult{Turn: turnID, Agent: agentName, Started: new(now())}, tools: map[string]int{}, unsaved: true}
}

func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

func (r *recorder) change(change func(*ipc.ShowResult)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.record)
	r.unsaved = true
}

// bounded appends an entry, unless the list is full.
func bounded[T any](list []T, entry T) []T {
	if len(list) >= mostEntries {
		return list
	}
	return append(list, entry)
}

func excerpt(text string) string { return process.Shorten(process.Clean(text), longestEntry) }

func (r *recorder) said(message ipc.Said) {
	r.change(func(record *ipc.ShowResult) { record.Messages = append(record.Messages, message) })
}

func (r *recorder) model(name string) {
	r.change(func(record *ipc.ShowResult) { record.Model = name })
}

func (r *recorder) decided(asked ipc.Permission, optionID string, wasAnswered bool) {
	decision := ipc.Decision{Title: asked.Title, Detail: excerpt(asked.Detail)}
	if n := slices.IndexFunc(asked.Options, func(o ipc.Option) bool { return o.ID == optionID }); n >= 0 {
		decision.Answer = asked.Options[n].Kind
	} else if wasAnswered {
		decision.Answer = "denied"
	}
	r.change(func(record *ipc.ShowResult) { record.Requests = bounded(record.Requests, decision) })
}

// tool adds a call, or brings it up to date. A late update says less than is known already.
func (r *recorder) tool(call agent.ToolCall) {
	r.change(func(record *ipc.ShowResult) {
		n, known := r.tools[call.ID]
		if !known && len(record.Tools) >= mostEntries {
			return
		}
		if !known {
			n = len(record.Tools)
			r.tools[call.ID], record.Tools = n, append(record.Tools, ipc.ToolCall{})
		}
		entry := &record.Tools[n]
		entry.Title, entry.Kind, entry.Status = excerpt(call.Title), excerpt(call.Kind), excerpt(call.Status)
		entry.Input, entry.Output = cmp.Or(excerpt(string(call.Input)), entry.Input), cmp.Or(excerpt(call.Output), entry.Output)
		if len(call.Paths) > 0 {
			entry.Paths = call.Paths
		}
	})
}

// current returns a copy of the record. Its other lists are only ever added to, or replaced whole.
func (r *recorder) current() ipc.ShowResult {
	r.mu.Lock()
	defer r.mu.Unlock()
	record := r.record
	record.Tools = slices.Clone(record.Tools)
	return record
}

// saveRecord stores the record if it has changed. The turn does not depend on that.
func (r *run) saveRecord() {
	r.recorder.mu.Lock()
	unsaved := r.recorder.unsaved
	r.recorder.unsaved = false
	r.recorder.mu.Unlock()
	if unsaved {
		r.logError("storing the turn's record", r.runner.Store.SaveRun(r.doc.ID(), r.recorder.current()))
	}
}
