package engine

import (
	"cmp"
	"encoding/json"
	"errors"

	"docsync/internal/agent"
	"docsync/internal/turn"
	"docsync/ipc"
	"docsync/patch"
)

// A choice is an agent that has been found ready to take a turn.
type choice struct {
	name string
	spec agent.Spec
	pane agent.Pane // for kind tmux
}

// choose resolves the agent that the request, else the document, else the settings name.
// A name is all that a document can supply.
func (r *request) choose(told agent.Pane) (c choice, err error) {
	tree := r.doc.engine.tree
	settings, err := tree.Settings(r.Env)
	if err != nil {
		return c, err
	}
	var named string
	if doc := r.doc.file().Read("").Doc; doc != nil {
		named, _, _ = doc.Field("agent")
	}
	c.name = cmp.Or(r.Agent, named, settings.Agent)
	if c.spec, err = agent.Resolve(c.name, settings.Agents, r.Env); err == nil && c.spec.Kind == "tmux" {
		if c.pane = told; told.ID == "" {
			c.pane, err = agent.FindPane(r.ctx, r.Env, c.spec.Socket, c.spec.Pane)
		}
	} else if err == nil {
		err = c.spec.Check(tree.Root, r.Env)
	}
	return c, agentError(err)
}

func agentError(err error) error {
	if e, ok := errors.AsType[*agent.Error](err); ok {
		return &ipc.Error{Code: e.Code, Message: e.Message, Hint: e.Hint}
	}
	return err
}

// launch changes nothing, and so tells no adapter of a turn, until it knows that the agent can start.
func (r *request) launch(takeOut bool) (id string, running *run, err error) {
	if err := r.flush(); err != nil {
		return "", nil, err
	}
	told, err := r.toldPane()
	if err != nil {
		return "", nil, err
	}
	chosen, err := r.choose(told)
	child := chosen.spec.Kind != "tmux"
	if err == nil && child && told.ID != "" {
		err = turn.Held("Wait for it, or end its turn with `docsync cancel FILE`.", "an agent in a pane has the turn")
	}
	if err == nil && takeOut {
		err = r.job(turn.Retry{Key: r.attempt.Key})
	}
	if err != nil {
		return "", nil, err
	}
	r.attempt.Verdict = "" // the person's word is good for one start
	event := turn.Preflight{Child: child}
	if pane, _ := json.Marshal(chosen.pane); !child {
		event.Pane = string(pane)
	}
	change, id, err := r.preflight(event, func(s turn.State) string {
		if s.Turn.Phase != turn.Open {
			return turnNote
		}
		return turnNote + s.Turn.ID
	})
	if r.warnings = change.Warnings; err != nil || id == "" {
		return "", nil, err
	}

	running = r.doc.newRun(id, chosen.name, r.Env)
	running.again = takeOut
	work := func() error { return running.tell(chosen.pane) }
	if child {
		request := r.brief(change, chosen.name)
		request.Spec = chosen.spec
		work = func() error { return running.answer(request) }
	}
	running.start(work)
	r.doc.engine.deliver()
	return id, running, nil
}

// toldPane returns the pane that has the open turn, if any, whatever has its name now. One that has gone ends the turn.
func (r *request) toldPane() (pane agent.Pane, err error) {
	t := r.doc.published.Load().Turn
	if t.Phase != turn.Open || t.Pane == "" {
		return pane, nil
	} else if err := json.Unmarshal([]byte(t.Pane), &pane); err != nil || !pane.Gone(r.ctx, r.Env) {
		return pane, err
	}
	_, err = r.doc.do(r.ctx, r.order(turn.Cut{Turn: t.ID, Why: errPaneClosed(pane)}, nil))
	if err == nil && r.attempt.Note == turnNote+t.ID {
		err = errPaneClosed(pane)
	}
	return agent.Pane{}, err
}

func (r *request) brief(change ipc.Change, name string) agent.Request {
	state := r.doc.published.Load()
	request := agent.Request{Root: r.doc.engine.tree.Root, Env: r.Env, Limit: patch.MaxResponse, Brief: agent.Brief{Path: r.Path, Diff: change.Diff}}
	if state.Draft.IsZero() { // cancelled already
		return request
	}
	request.Brief.Document = state.Draft.Snapshot.Visible()
	for _, p := range change.Prompts {
		request.Brief.Prompts = append(request.Brief.Prompts, p.Text)
	}
	for _, c := range change.Components {
		if c.Name != "exchange" {
			request.Brief.Components = append(request.Brief.Components, c.Name)
		}
	}
	if !r.Fresh && state.CanResume(name) {
		request.Resume = state.Session.ID
	}
	return request
}
