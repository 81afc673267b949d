package engine

import (
	"context"

	"docsync/internal/errcode"
	"docsync/internal/request"
	"docsync/internal/turn"
	"docsync/ipc"
)

func (e *Engine) inspect(ctx context.Context, c Call, withDiff bool) (turn.Report, error) {
	r, err := e.desk.Begin(ctx, c)
	if err != nil {
		return turn.Report{}, err
	}
	defer r.End()
	report, _, err := r.LookSettled(withDiff)
	if err == nil && report.Err != nil {
		err = report.Err
	}
	if report.Change != nil {
		report.Change.Warnings = append(report.Change.Warnings, r.Unread()...)
	}
	return report, r.Explain(err)
}

// Diff returns what the next turn would see.
func (e *Engine) Diff(ctx context.Context, c Call) (ipc.Change, error) {
	report, err := e.inspect(ctx, c, true)
	if err != nil {
		return ipc.Change{}, err
	}
	return *report.Change, nil
}

// Read returns the live text, or one component's.
func (e *Engine) Read(ctx context.Context, c Call) (result ipc.ReadResult, err error) {
	r, err := e.desk.Begin(ctx, c)
	if err != nil {
		return result, err
	}
	defer r.End()
	report, live, err := r.LookSettled(false)
	if err != nil {
		return result, err
	}
	if live.Doc == nil {
		return result, r.Explain(report.Err)
	}
	exchange, _ := live.Doc.Exchange()
	result = ipc.ReadResult{Text: live.Doc.Text(), PromptLine: max(1, exchange.End)}
	if c.Component == "" {
		return result, nil
	}
	component, err := live.Doc.Component(c.Component)
	result.Text = live.Doc.Lines(component.Body)
	return result, err
}

func isNoDocument(err *ipc.Error) bool { return err != nil && err.Code == errcode.NoDocument }

// Check lists what keeps a document from being at rest.
func (e *Engine) Check(ctx context.Context, c Call) (result ipc.CheckResult, err error) {
	r, err := e.desk.Begin(ctx, c)
	if err != nil {
		return result, err
	}
	defer r.End()
	r.AwaitCommit()
	report, _, err := r.LookSettled(false)
	if err != nil {
		return result, err
	}
	if isNoDocument(report.Err) {
		return result, report.Err
	}
	result.Problems = []ipc.Error{}
	for _, problem := range []*ipc.Error{report.Err, report.Residue, repairDue(report), unfinishedTurn(r)} {
		if problem != nil {
			result.Problems = append(result.Problems, *problem)
		}
	}
	result.OK = len(result.Problems) == 0
	return result, nil
}

func repairDue(report turn.Report) *ipc.Error {
	if len(report.Repairs) == 0 {
		return nil
	}
	line := report.Repairs[0].Line
	problem := ipc.Errorf(errcode.RepairDue, "Run `docsync repair FILE`.", "line %d is a duplicate", line)
	problem.Line = line
	return problem
}

var whatIsUnfinished = map[turn.Phase]string{
	turn.Idle:     "has ended, but a change to the document still waits",
	turn.Open:     "is open",
	turn.Captured: "has an answer that is not yet in the document",
	turn.Written:  "is answered, and not yet committed",
}

func unfinishedTurn(r *request.Request) *ipc.Error {
	status := r.Doc.Status()
	phase := turn.Phase(status.State)
	if phase == turn.Idle && len(r.Doc.State().Jobs) == 0 {
		return nil
	}
	problem := ipc.Errorf(errcode.TurnUnfinished, "Wait for it, or run `docsync cancel FILE`.", "turn %s %s", status.Turn, whatIsUnfinished[phase])
	problem.Turn = status.Turn
	switch {
	case status.Waiting != nil:
		problem.Message += ": " + status.Waiting.Message
		problem.Hint = status.Waiting.Hint
	case phase == turn.Open:
		problem.Hint = "Answer it with `docsync respond FILE`, or run `docsync cancel FILE`."
	case phase == turn.Written:
		problem.Hint = "Run `docsync commit FILE`."
	}
	return problem
}

// Events returns the event log.
func (e *Engine) Events(ctx context.Context, c Call) (result ipc.LogResult, err error) {
	if c.Path != "" {
		if c.Path, err = e.tree.Document(c.Path); err != nil {
			return result, err
		}
		e.documents.FindOrigin(ctx, c.Path)
	}
	result.Events, err = e.store.Events(c.Path)
	return result, e.journal.Checked(err)
}
