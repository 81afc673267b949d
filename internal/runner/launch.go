package runner

import (
	"cmp"
	"encoding/json"

	"docsync/internal/agent"
	"docsync/internal/receipt"
	"docsync/internal/turn"
	"docsync/ipc"
)

// A choice is an agent that has been found ready to take a turn.
type choice struct {
	name string
	spec agent.Spec
	pane agent.Pane // for kind tmux
	// byline says that its response is to end with one.
	byline bool
}

func (c choice) inPane() bool { return c.spec.Kind == agent.KindTmux }

// launch opens a turn and starts an agent on it. It changes nothing, and so
// tells no adapter of a turn, until it knows that the agent can start.
func (c *caller) launch(takeOut bool) (id string, running *run, err error) {
	if err := c.Flush(); err != nil {
		return "", nil, err
	}
	chosen, err := c.choose()
	if err != nil {
		return "", nil, err
	}
	replaces := c.replaced()
	var undone ipc.UndoResult
	if takeOut {
		if undone, err = c.takeOut(); err != nil {
			return "", nil, err
		}
	}
	change, id, err := c.open(chosen)
	c.warnings = append(change.Warnings, undone.Warnings...)
	if err != nil || id == "" {
		return "", nil, afterUndo(undone, err)
	}

	running = c.runner.newRun(c.Doc, id, chosen.name, c.Env)
	running.retries, running.replaces = takeOut, replaces
	running.mentions = c.Mentions(id, change.Prompts)
	running.recorder.model(chosen.spec.Model)
	if chosen.inPane() {
		running.start(func() error { return running.tell(chosen.pane) })
	} else {
		request := c.brief(change, chosen)
		if request.Resume.ID == "" {
			running.sent = len(request.Brief.Document)
		}
		running.start(func() error { return running.answer(request) })
	}
	c.tellWaiters(running)
	c.runner.Desk.Mail.Dispatch()
	return id, running, nil
}

// open is the preflight. Storing its receipt uses up a `recover --retry`, which allows only one more start.
func (c *caller) open(chosen choice) (ipc.Change, string, error) {
	event := turn.Preflight{Child: !chosen.inPane(), Author: chosen.author(c.Env), Again: c.retries, Pin: c.pin, Role: turn.AheadOfQueue}
	switch {
	case c.entry != "":
		event.ID, event.Role = c.entry, turn.FromQueue
	case c.mode() == turn.RunNow:
		event.Role = turn.TakesQueue
	}
	if chosen.spec.Kind == agent.KindACP {
		event.About = turn.CommandAlone
	}
	if chosen.inPane() {
		pane, err := json.Marshal(chosen.pane)
		if err != nil {
			return ipc.Change{}, "", err
		}
		event.Pane = string(pane)
	}
	return c.Preflight(event, func(s turn.State) receipt.Note {
		if s.Turn.Phase != turn.Open {
			return receipt.Run{}
		}
		return receipt.Run{Turn: s.Turn.ID}
	})
}

// resolve finds the agent that the request, else the document, else the settings name.
// A name is all that a document can supply.
func (c *caller) resolve() (chosen choice, err error) {
	settings, err := c.runner.Desk.Tree.Settings(c.Env)
	if err != nil {
		return chosen, err
	}
	var inDocument string
	if text := c.File().Peek().Doc; text != nil {
		inDocument, _, _ = text.Field("agent")
	}
	chosen.byline = settings.Byline
	chosen.name = cmp.Or(c.Agent, inDocument, settings.Agent)
	if chosen.spec, err = agent.Resolve(chosen.name, settings.Agents, c.Env); err != nil {
		return chosen, err
	}
	if c.Model != "" {
		if chosen.spec, err = chosen.spec.WithModel(c.Model); err != nil {
			return chosen, err
		}
	}
	return chosen, nil
}

// choose resolves the agent, and sees that it can take the turn.
func (c *caller) choose() (chosen choice, err error) {
	told, err := c.toldPane()
	if err != nil {
		return chosen, err
	}
	if chosen, err = c.resolve(); err != nil {
		return chosen, err
	}
	if !chosen.inPane() {
		err = chosen.spec.Check(c.runner.Desk.Tree.Root, c.Env)
		if err == nil && told.ID != "" {
			err = turn.Held("Wait for it, or end its turn with `docsync cancel FILE`.", "an agent in a pane has the turn")
		}
		return chosen, err
	}
	chosen.pane = told
	if told.ID == "" {
		chosen.pane, err = agent.FindPane(c.Ctx, c.Env, chosen.spec.Socket, chosen.spec.Pane)
	}
	return chosen, err
}

// toldPane returns the pane that has the open turn, if any, even if its name now leads to another.
// If that pane has gone, it ends the turn.
func (c *caller) toldPane() (pane agent.Pane, err error) {
	t := c.Doc.State().Turn
	if t.Phase != turn.Open || t.Pane == "" {
		return pane, nil
	}
	if err := json.Unmarshal([]byte(t.Pane), &pane); err != nil {
		return pane, err
	}
	if !pane.Gone(c.Ctx, c.Env) {
		return pane, nil
	}
	if _, err := c.Doc.Do(c.Ctx, c.Order(turn.Cut{Turn: t.ID, Why: errPaneClosed(pane)})); err != nil {
		return agent.Pane{}, err
	}
	if own, _ := c.Attempt.Run(); own.Turn == t.ID {
		return agent.Pane{}, errPaneClosed(pane)
	}
	return agent.Pane{}, nil
}
