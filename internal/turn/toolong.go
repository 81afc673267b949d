package turn

import (
	"fmt"

	"docsync/ipc"
)

const (
	nearlyFullPercent = 80
	// largePrompt is some 50,000 tokens, in bytes.
	largePrompt = 200 << 10
)

// SuggestCompaction returns the warning that a conversation has grown long, or nil. sent is
// how many bytes of the document the agent was sent, and usage what it reported, if anything.
func (s State) SuggestCompaction(sent int, usage *ipc.Usage) *ipc.Warning {
	var why string
	switch {
	case usage != nil && usage.Size > 0 && 100*usage.Used >= nearlyFullPercent*usage.Size:
		why = fmt.Sprintf("the agent's context is %d%% full", 100*usage.Used/usage.Size)
	case sent >= largePrompt:
		why = fmt.Sprintf("the agent was sent %d KB of this conversation", sent/1000)
	default:
		return nil
	}
	if s.Version.IsZero() {
		return nil
	}
	remedy := "`docsync compact` with the file's name puts a summary in place of the earlier turns"
	if len(answeredTurns(s.Version.Doc())) <= KeptTurns {
		remedy = "`docsync compact --keep 0` with the file's name puts a summary in place of its turns"
	}
	return &ipc.Warning{Code: "long_conversation", Message: why + "; " + remedy}
}
