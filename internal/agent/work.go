package agent

import (
	"strings"

	"github.com/coder/acp-go-sdk"

	"docsync/internal/process"
	"docsync/ipc"
)

// What an agent shows of its work, none of which reaches the document.

func (t *acpTurn) noticed(text string) {
	const most = 1000
	tell(t.answer, t.answer.observer.Notice, process.Shorten(process.OneLine(text), most))
}

func (t *acpTurn) planned(entries []acp.PlanEntry) {
	const most = 100
	steps := []ipc.Step{}
	for _, entry := range entries[:min(len(entries), most)] {
		steps = append(steps, ipc.Step{Text: statusLine(entry.Content), Status: statusLine(string(entry.Status))})
	}
	tell(t.answer, t.answer.observer.Plan, steps)
}

// used takes in a report of usage. Its cost is the whole session's, so the turn's is known only if the earlier total is.
func (t *acpTurn) used(u *acp.SessionUsageUpdate) (countIsNew bool) {
	countIsNew = t.tokens != nil && *t.tokens != u.Used
	t.tokens = &u.Used
	t.usage.Used, t.usage.Size = u.Used, u.Size
	if u.Cost != nil {
		t.usage.SessionCost, t.usage.Currency, t.usage.Cost = &u.Cost.Amount, statusLine(u.Cost.Currency), nil
		if t.costBefore != nil && u.Cost.Amount >= *t.costBefore {
			t.usage.Cost = new(u.Cost.Amount - *t.costBefore)
		}
	}
	tell(t.answer, t.answer.observer.Usage, t.usage)
	return countIsNew
}

// totals returns the session's, for its next turn. The cost is nil if this turn may have added to it unreported.
func (t *acpTurn) totals() (cost *float64, tokens *int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.usage.SessionCost, t.tokens
}

// saidAside collects text that is no part of the answer, as much as the answer itself may have.
func (t *acpTurn) saidAside(text string) {
	t.asideSize += len(text)
	if t.asideSize <= t.answer.limit {
		t.aside.WriteString(text)
	}
}

func (t *acpTurn) endAside() {
	if text := process.Clean(t.aside.String()); strings.TrimSpace(text) != "" {
		tell(t.answer, t.answer.observer.Said, ipc.Said{Text: text, Aside: "other"})
	}
	t.aside.Reset()
}
