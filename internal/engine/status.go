package engine

import (
	"context"
	"maps"
	"slices"

	"docsync/internal/list"
	"docsync/internal/request"
	"docsync/internal/turn"
	"docsync/internal/workspace"
	"docsync/ipc"
)

// Status says where one document stands, or every one.
func (e *Engine) Status(ctx context.Context, c Call) (result ipc.StatusResult, err error) {
	result.Warnings = request.List(slices.Concat(e.desk.Warnings, e.documents.Feed.Complaints()))
	e.branches.Outdate()
	if c.Path == "" {
		result.Documents, err = e.statusOfAll(ctx, c)
	} else {
		result.Documents = make([]ipc.Status, 1)
		result.Documents[0], err = e.statusOf(ctx, c, e.desk.Begin)
	}
	if err != nil {
		return result, err
	}
	deliveries, err := e.store.Deliveries()
	byPath := map[string][]ipc.Delivery{}
	for _, d := range deliveries {
		byPath[d.Path] = append(byPath[d.Path], d.Delivery)
	}
	for i := range result.Documents {
		status := &result.Documents[i]
		status.Deliveries = append(status.Deliveries, byPath[status.Path]...)
	}
	return result, e.journal.Checked(err)
}

func (e *Engine) statusOfAll(ctx context.Context, c Call) ([]ipc.Status, error) {
	hasState, err := e.documents.Inventory(ctx)
	if err != nil {
		return nil, err
	}
	unfinished, err := e.unfinished()
	if err != nil {
		return nil, err
	}
	all := []ipc.Status{}
	for _, name := range slices.Sorted(maps.Keys(hasState)) {
		if !unfinished[name] && e.isOnOtherBranch(ctx, c, name) {
			continue
		}
		status := ipc.Status{Path: name, State: string(turn.Idle)}
		if hasState[name] || e.hasSession(name) { // other Markdown files are not worth loading
			c.Path = name
			if found, err := e.statusOf(ctx, c, e.desk.BeginNamed); err == nil {
				status = found
			} else {
				status.Waiting, status.Attention = ipc.AsError(err), list.Held
			}
		}
		all = append(all, status)
	}
	return all, nil
}

// unfinished has the names of the documents with a write, a commit or a delivery still to come.
func (e *Engine) unfinished() (map[string]bool, error) {
	names := map[string]bool{}
	stored, err := e.store.Documents()
	if err != nil {
		return nil, e.journal.Checked(err)
	}
	for _, s := range stored {
		names[s.Path] = s.Waits
	}
	deliveries, err := e.store.Deliveries()
	for _, d := range deliveries {
		names[d.Path] = true
	}
	return names, e.journal.Checked(err)
}

// isOnOtherBranch reports whether a document is away only because its branch is not checked out.
func (e *Engine) isOnOtherBranch(ctx context.Context, c Call, name string) bool {
	if e.tree.Has(name) || e.documents.InEditor(name) {
		return false
	}
	branch, err := e.branches.Holding(ctx, c.Env, name)
	e.journal.Error(name, "looking for the document on other branches", err)
	return branch != ""
}

func (e *Engine) hasSession(name string) bool {
	_, has := e.tree.Session(name)
	return has
}

func (e *Engine) statusOf(ctx context.Context, c Call, begin func(context.Context, Call) (*request.Request, error)) (ipc.Status, error) {
	r, err := begin(ctx, c)
	if err != nil {
		return ipc.Status{}, err
	}
	defer r.End()
	r.AwaitCommitBriefly()
	status, _, err := e.standing(r)
	return status, err
}

// standing returns where a request's document stands, and its live text.
func (e *Engine) standing(r *request.Request) (ipc.Status, turn.Live, error) {
	report, live, err := r.Look(true)
	if err != nil {
		return ipc.Status{}, live, err
	}
	if isNoDocument(report.Err) {
		return ipc.Status{}, live, report.Err
	}
	status := r.Doc.Status()
	status.Kept = e.documents.ReviewTyping(r.Path)
	status.DriftBytes = report.Drift
	status.Failure = r.Doc.State().Turn.Failure()
	status.Missing = live.Doc == nil && live.Err == nil && !e.isOnOtherBranch(r.Ctx, r.Call, r.Path)
	status.Editor = live.Editor != ""
	if !status.Conversation && live.Doc != nil {
		_, status.Conversation = workspace.Session(live.Doc)
	}
	if status.Waiting == nil {
		status.Waiting = report.Err
	}
	isConversation := status.Conversation || live.Doc == nil && e.hasSession(r.Path)
	if isConversation {
		status.Attention = list.Attention(status, *r.Doc.State(), report.Change, live.Doc)
	}
	return status, live, nil
}
