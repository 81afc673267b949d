package turn

import (
	"slices"
	"strings"

	"docsync/internal/errcode"
	"docsync/ipc"
)

// PhaseAgent marks the failure of a turn whose agent died with the daemon.
const PhaseAgent = "agent"

// DaemonEnded is why such a turn is cut short.
func DaemonEnded() *ipc.Error {
	return &ipc.Error{Code: errcode.AgentFailed, Message: "the daemon ended while the agent was answering", Hint: "Run the turn again.", Phase: PhaseAgent}
}

// RunFacts is what decides whether `run` or `retry` starts, joins or doubts a turn.
type RunFacts struct {
	// TakeOut says that the request must first take the last response out.
	TakeOut bool
	// Latest is the document's latest turn.
	Latest Turn
	// AgentOn is the id of the turn that an agent is running for, if there is one.
	AgentOn string
	// AgentRetries says that this agent was started by a `retry`.
	AgentRetries bool

	// Asks is how the request is to treat a turn that is under way, and Queue is the document's.
	Asks  RunMode
	Queue Queue
	// EarlierEntry is the entry that an earlier try with the same key queued or joined, if that is still queued.
	EarlierEntry string

	// Earlier is the turn that an earlier try with the same key opened or joined, if any.
	Earlier *Turn
	// Overtaken says that Earlier failed, and that a later turn has answered its prompt.
	Overtaken bool
	// MayRepeat and LetBe are the person's word on an Earlier that broke off.
	MayRepeat, LetBe bool
}

// RunMode is the kind of a request.
type RunMode int

// The modes are `run`, `run --queue`, `run --now` and `retry`.
const (
	RunOrJoin RunMode = iota
	RunQueued
	RunNow
	RunAgain
)

// RunPlan is what such a request does.
type RunPlan int

const (
	// Launch opens a turn and starts an agent on it.
	Launch RunPlan = iota
	// LaunchAfterAgent first waits for an agent whose turn has ended.
	LaunchAfterAgent
	// LaunchAfterCut first ends a turn that waits for an agent which is gone.
	LaunchAfterCut
	// JoinLatest waits for the latest turn, which someone else began.
	JoinLatest
	// JoinEarlier waits for the key's own turn, or just returns its result.
	JoinEarlier
	// DoNothing is for a key whose work is no longer wanted. What is new since then is not this key's.
	DoNothing
	// Doubt asks the person before a second agent starts, since the first one's tools may have acted.
	Doubt
	// RefuseRetry is for a retry while an agent is answering.
	RefuseRetry
	// LaunchNow first interrupts the turn that is under way, if there is one.
	LaunchNow
	// AddToQueue queues what is new, and has a paused queue go on.
	AddToQueue
	// JoinQueue waits for the key's own entry, or else for the first.
	JoinQueue
)

// PlanRun decides what a `run` or `retry` does.
func PlanRun(f RunFacts) RunPlan {
	if f.EarlierEntry != "" {
		if f.Queue.Paused != "" {
			return AddToQueue
		}
		return JoinQueue
	}
	if f.Earlier != nil {
		if plan, decided := planRepeat(f, *f.Earlier); decided {
			return plan
		}
	}
	if plan, decided := planQueue(f); decided {
		return plan
	}
	answering := f.AgentOn == f.Latest.ID && f.Latest.Active()
	landing := f.Latest.Phase == Captured && f.Latest.Cut == nil
	switch {
	case answering && f.TakeOut && !f.AgentRetries:
		return RefuseRetry
	case answering:
		return JoinLatest
	case f.AgentOn != "":
		return LaunchAfterAgent
	case orphaned(f.Latest):
		return LaunchAfterCut
	case landing && !f.TakeOut:
		return JoinLatest
	}
	return Launch
}

// planQueue decides for a request that interrupts, or that has to do with the queue.
func planQueue(f RunFacts) (plan RunPlan, decided bool) {
	lostItsAgent := f.AgentOn == "" && orphaned(f.Latest)
	isUnderWay := f.Latest.Active() && !lostItsAgent
	betweenQueuedTurns := f.Queue.Len() > 0 && !f.Latest.Active()
	switch {
	case f.Asks == RunNow:
		return LaunchNow, true
	case f.Asks == RunQueued:
		return AddToQueue, isUnderWay || betweenQueuedTurns
	case f.Asks == RunOrJoin && f.Queue.GoesOn():
		return JoinQueue, betweenQueuedTurns
	case f.Asks == RunOrJoin:
		return AddToQueue, betweenQueuedTurns
	}
	return Launch, false
}

// planRepeat decides for a key that has had a turn, unless that turn still needs an answer.
func planRepeat(f RunFacts, earlier Turn) (plan RunPlan, decided bool) {
	needsAnswer := earlier.Phase == Open || earlier.Phase == Abandoned || orphaned(earlier)
	switch {
	case f.AgentOn != "" && f.AgentOn == earlier.ID:
		return JoinEarlier, true
	case earlier.WasUnqueued():
		return JoinEarlier, true
	case earlier.Phase == Abandoned && f.Overtaken:
		return DoNothing, true
	case brokeOff(earlier) && f.LetBe:
		return DoNothing, true
	case brokeOff(earlier) && !f.MayRepeat:
		return Doubt, true
	}
	return JoinEarlier, !needsAnswer
}

// brokeOff reports whether a turn with no agent running lost its agent's work to a kill or a failing store.
func brokeOff(t Turn) bool {
	if t.AwaitsChild() {
		return true
	}
	return t.Cut != nil && (t.Cut.Phase == PhaseAgent || t.Cut.Code == errcode.Failed)
}

// orphaned reports whether a turn with no agent running waits for one's text, as when the store could not record its end.
func orphaned(t Turn) bool { return t.Phase == Captured && t.AwaitsChild() }

// Overtaken reports whether a later turn has answered the prompt of one that
// failed. unanswered is what the next turn would see, or nil if that is not known.
func Overtaken(failed, latest Turn, unanswered *ipc.Change) bool {
	if latest.ID == failed.ID || len(failed.Prompts) == 0 {
		return latest.Phase == Written || latest.Phase == Finished
	}
	if unanswered == nil {
		return false
	}
	firstLine, _, _ := strings.Cut(strings.TrimSuffix(failed.Prompts[0], "…"), "\n")
	return !slices.ContainsFunc(unanswered.Prompts, func(p ipc.Line) bool { return strings.Contains(p.Text, firstLine) })
}
