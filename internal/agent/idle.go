package agent

import "github.com/coder/acp-go-sdk"

// heardBetweenTurns stops an agent that has gone to work unasked, as some do when a command of theirs ends. Nobody
// would see that work, and its words could pass for the next answer. So the process takes no further turn.
func (c *connection) heardBetweenTurns(n acp.SessionNotification) {
	u := n.Update
	if isWork := u.ToolCall != nil || u.AgentMessageChunk != nil || u.AgentThoughtChunk != nil; !isWork {
		return
	}
	c.hasWorkedUnasked.Store(true)
	if c.isBeingStopped.CompareAndSwap(false, true) {
		go func() { // The reader must not wait for an agent that has stopped reading.
			defer c.isBeingStopped.Store(false)
			c.sendCancel(n.SessionId)
		}()
	}
}

// IsSpent reports whether the agent has gone to work between turns, or is about to.
// It should then be ended as soon as no command of its runs.
func (p *Process) IsSpent() bool {
	isAboutToWake := p.dialect.wakesAfterCommand && (p.hasLostCommand || p.commandHasEnded())
	return isAboutToWake || p.hasWorkedUnasked.Load()
}
