package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"docsync/internal/agent"
	"docsync/internal/receipt"
	"docsync/internal/turn"
	"docsync/ipc"
	"docsync/patch"
)

const (
	turnNote = "turn "
	// phaseAgent marks the failure of a turn whose agent died with the daemon.
	phaseAgent = "agent"
)

// Run is a whole turn with a configured agent. It joins one that is under way.
func (e *Engine) Run(ctx context.Context, c Call) (result ipc.TurnResult, err error) {
	err = e.once(ctx, c, "run", &result, &result.Receipt, func(r *request) error { return r.run(false, &result) })
	return result, err
}

// Retry takes the last response out and runs its prompt again. It joins a retry that is under way.
func (e *Engine) Retry(ctx context.Context, c Call) (result ipc.TurnResult, err error) {
	err = e.once(ctx, c, "retry", &result, &result.Receipt, func(r *request) error { return r.run(true, &result) })
	return result, err
}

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

func (r *request) run(again bool, result *ipc.TurnResult) error {
	id, running, err := r.start(again)
	if err != nil {
		return err
	}
	if id == "" {
		result.NoChanges, result.Conflicts, result.Warnings = true, []ipc.Conflict{}, list(r.warnings)
		return nil
	}
	if running != nil {
		defer running.listen(r.Notify)()
		if err := r.await(running); err != nil { // the turn goes on without this client
			return err
		}
		if t, _ := r.turn(id); running.err != nil && t.Active() && !t.Final {
			return withKey(running.err, r.attempt.Key)
		}
	} else {
		_ = r.Notify("turn/progress", ipc.Progress{Path: r.Path, File: r.doc.engine.tree.Path(r.Path), Turn: id})
	}
	concluded, err := r.conclude(id)
	if err != nil && r.ctx.Err() == nil {
		r.attempt.Share(r.explain(err))
	}
	concluded.Receipt, concluded.Warnings = result.Receipt, append(concluded.Warnings, r.warnings...)
	*result = concluded
	return err
}

func (r *request) await(running *run) error {
	select {
	case <-running.done:
		return nil
	case <-r.ctx.Done():
		return r.ctx.Err()
	}
}

// start returns the turn to wait for, after starting an agent on it unless one has it. There is none if nothing is new.
func (r *request) start(again bool) (id string, running *run, err error) {
	d := r.doc
	d.starting.Lock()
	defer d.starting.Unlock()
	running = d.running()
	id, resumed := strings.CutPrefix(r.attempt.Note, turnNote)
	if resumed && id != "" {
		t, err := r.turn(id)
		switch latest := d.published.Load().Turn; {
		case err != nil || running != nil && running.turn == id:
			return id, running, err
		case t.Phase == turn.Abandoned && latest.ID != id && latest.Phase != turn.Abandoned:
			return "", nil, nil // a later turn has taken its prompt, and what is new since is not this key's
		case brokeOff(t) && r.attempt.Verdict != receipt.Retry:
			return "", nil, r.doubt(id)
		case t.Phase != turn.Open && t.Phase != turn.Abandoned && !orphaned(t):
			return id, nil, nil
		}
	}
	takeOut, t := again && !resumed, d.published.Load().Turn
	switch answering := running != nil && t.ID == running.turn && t.Active(); {
	case answering && takeOut && !running.again:
		return "", nil, ipc.Errorf("held", "Wait for it, or end it with `docsync cancel FILE`; then retry.", "an agent is answering")
	case answering:
		return t.ID, running, r.attempt.Record(turnNote + t.ID)
	case running != nil:
		err = r.await(running)
	case orphaned(t):
		_, err = d.do(r.ctx, r.order(turn.Cut{Turn: t.ID, Why: ipc.Errorf("agent_failed", "Run the turn again.", "the agent has ended")}, nil))
	case t.Phase == turn.Captured && t.Cut == nil && !takeOut:
		return t.ID, nil, r.attempt.Record(turnNote + t.ID)
	}
	if err != nil {
		return "", nil, err
	}
	return r.launch(takeOut)
}

// brokeOff reports whether a turn with no agent running lost its agent's work to a kill or a failing store.
func brokeOff(t turn.Turn) bool {
	return t.Cut != nil && (t.Cut.Phase == phaseAgent || t.Cut.Code == "failed") || t.Active() && t.Child && !t.Final
}

// doubt keeps a repeated key from starting a second agent blindly: the first one's tools may have acted.
func (r *request) doubt(id string) error {
	a := r.attempt
	if a.Verdict == receipt.Landed {
		return nil
	}
	unknown := &ipc.Error{Code: "outcome_unknown", Message: "the turn broke off while the agent was at work, and it is not known what the agent had done", Key: cmp.Or(r.whole, a.Key), Turn: id, Phase: phaseAgent,
		Hint: "Look at its work, then run `docsync recover --outcome KEY` with --retry to let this key start it again, or with --landed to let it be."}
	return cmp.Or(a.Risk(a.Note, unknown), error(unknown))
}

// orphaned reports whether a turn with no agent running waits for one's text, as when the store could not record its end.
func orphaned(t turn.Turn) bool { return t.Phase == turn.Captured && t.Child && !t.Final }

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
