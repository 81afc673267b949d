package list

import (
	"docsync/internal/turn"
	"docsync/ipc"
	"docsync/patch"
)

// The values of [ipc.Status.Attention].
const (
	Approval   = "approval"   // an agent waits for the person's decision
	Failed     = "failed"     // the last turn failed, and what it was about is still unanswered
	Held       = "held"       // it or its queue cannot go on, or docsync has typing to give back
	Answering  = "answering"  // a turn is open
	Unanswered = "unanswered" // a prompt has no answer, or no turn has been taken
	Answered   = "answered"
)

// urgency is 0 for a conversation that does not need the person.
var urgency = map[string]int{Approval: 3, Failed: 2, Held: 1}

// Attention says in one word where a conversation stands. change is what its next turn would see.
// That and the text are nil if they cannot be had.
func Attention(status ipc.Status, state turn.State, change *ipc.Change, text *patch.Document) string {
	// An editor that is catching up with a running turn needs no one.
	waitsForAMoment := status.Waiting != nil && status.Waiting.Phase == turn.PhaseEditor && status.Agent != ""
	switch {
	case status.Permission != nil:
		return Approval
	case status.Waiting != nil && !waitsForAMoment:
		return Held
	case status.Agent != "" || state.Turn.Active() || state.Queue.GoesOn():
		return Answering
	case change == nil || text == nil:
		return Held
	case failureStands(state, *change, text):
		return Failed
	case status.Kept != nil || state.Queue.Paused != "":
		return Held
	case len(change.Prompts) > 0 || !hasAnswer(text):
		return Unanswered
	}
	return Answered
}

// failureStands is false once the person has deleted the prompt, or has checked out another version of the conversation.
func failureStands(state turn.State, change ipc.Change, text *patch.Document) bool {
	return state.Turn.Failure() != nil && !change.NoChanges && text.ID() == state.Version.Doc().ID()
}

func hasAnswer(text *patch.Document) bool {
	return text.ID() != "" || len(text.Responses()) > 0 || text.Summary().Len() > 0
}
