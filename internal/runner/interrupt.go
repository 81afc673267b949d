package runner

import (
	"errors"

	"docsync/internal/errcode"
	"docsync/internal/turn"
	"docsync/ipc"
)

var errInterrupted = errors.New("interrupted")

// errPaneCannotBeInterrupted refuses --now, since docsync does not know what would stop the agent in a pane.
func errPaneCannotBeInterrupted() *ipc.Error {
	return ipc.Errorf(errcode.BadRequest, "Stop the agent in its pane, then use `docsync cancel FILE` and `docsync run FILE`; or use --queue.",
		"--now cannot interrupt an agent in a tmux pane")
}

// launchNow interrupts the active turn, if there is one, and opens the next. It needs the starting lock,
// which keeps the queue from going on in between. It interrupts nothing unless the next agent can start.
func (c *caller) launchNow(latest turn.Turn, running *run) (id string, next *run, err error) {
	chosen, err := c.resolve()
	if err != nil {
		return "", nil, err
	}
	if chosen.inPane() || latest.Active() && latest.Pane != "" {
		return "", nil, errPaneCannotBeInterrupted()
	}
	if err := chosen.spec.Check(c.runner.Desk.Tree.Root, c.Env); err != nil {
		return "", nil, err
	}
	if c.pinIsLost {
		return "", nil, turn.ErrStalePin()
	}
	if err = c.interrupt(latest, running); err == nil {
		id, next, err = c.launch(false)
	}
	if err != nil && latest.Active() {
		// The queue must not go on past a prompt that has lost its answer.
		c.runner.pauseQueue(c.Doc, "a turn was interrupted, and the next could not start")
	}
	return id, next, err
}

func (c *caller) interrupt(latest turn.Turn, running *run) error {
	if running != nil {
		if latest.Active() {
			running.cancel(errInterrupted)
		}
		if err := awaitEndFor(c.Request, running.done); err != nil {
			return err
		}
	}
	// A turn that a script has opened has no run to end it.
	_, err := c.Insist(c.Order(turn.Interrupt{Turn: latest.ID}))
	return err
}
