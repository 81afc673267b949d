package engine

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"docsync/internal/agent"
	"docsync/internal/receipt"
	"docsync/internal/turn"
	"docsync/ipc"
	"docsync/patch"
)

const turnNote = "turn "

// Run is a whole turn with a configured agent. It joins one that is under way.
func (e *Engine) Run(ctx context.Context, c Call) (result ipc.TurnResult, err error) {
	err = e.once(ctx, c, "run", &result, &result.Receipt, func(r *request) error { return r.run(&result) })
	return result, err
}

// Retry takes the last response out and runs its prompt again.
func (e *Engine) Retry(ctx context.Context, c Call) (result ipc.TurnResult, err error) {
	err = e.once(ctx, c, "retry", &result, &result.Receipt, func(r *request) error {
		if !strings.HasPrefix(r.attempt.Note, turnNote) {
			if _, _, err := r.agent(); err != nil {
				return err
			}
			if err := errors.Join(r.flush(), r.job(turn.Retry{Key: r.attempt.Key})); err != nil {
				return err
			}
		}
		return r.run(&result)
	})
	return result, err
}

// agent resolves the agent that the request, else the document, else the settings name.
// A name is all that a document can supply.
func (r *request) agent() (string, agent.Spec, error) {
	settings, err := r.doc.engine.tree.Settings(r.Env)
	if err != nil {
		return "", agent.Spec{}, err
	}
	var named string
	if doc := r.doc.file().Read("").Doc; doc != nil {
		named, _, _ = doc.Field("agent")
	}
	name := cmp.Or(r.Agent, named, settings.Agent)
	spec, err := agent.Resolve(name, settings.Agents, r.Env)
	return name, spec, agentError(err)
}

func agentError(err error) error {
	if e, ok := errors.AsType[*agent.Error](err); ok {
		return &ipc.Error{Code: e.Code, Message: e.Message, Hint: e.Hint}
	}
	return err
}

func (r *request) run(result *ipc.TurnResult) error {
	id, running, err := r.start()
	if err != nil {
		return err
	}
	if id == "" {
		result.NoChanges, result.Conflicts, result.Warnings = true, []ipc.Conflict{}, []ipc.Warning{}
		return nil
	}
	if running != nil {
		defer running.listen(r.Notify)()
		select {
		case <-running.done:
		case <-r.ctx.Done(): // the turn goes on without this client
			return r.ctx.Err()
		}
	}
	concluded, err := r.conclude(id)
	concluded.Receipt, concluded.Warnings = result.Receipt, append(concluded.Warnings, r.warnings...)
	*result = concluded
	return err
}

// start returns the turn to wait for, after starting an agent on it unless one has it. There is none if nothing is new.
func (r *request) start() (id string, running *run, err error) {
	d := r.doc
	d.starting.Lock()
	defer d.starting.Unlock()
	state, running := d.published.Load(), d.running()
	if id, resumed := strings.CutPrefix(r.attempt.Note, turnNote); resumed && id != "" {
		t, err := r.turn(id)
		if running != nil && running.turn == id {
			return id, running, err
		} else if err != nil || t.Phase != turn.Open && t.Phase != turn.Abandoned {
			return id, nil, err
		}
	}
	if running != nil && state.Turn.ID == running.turn && state.Turn.Active() || state.Turn.Phase == turn.Captured && state.Turn.Cut == nil {
		return state.Turn.ID, running, r.attempt.Record(turnNote + state.Turn.ID)
	}
	if running != nil {
		<-running.done
	}

	name, spec, err := r.agent()
	if err != nil {
		return "", nil, err
	}
	var pane agent.Pane
	if spec.Kind == "tmux" {
		if pane, err = agent.FindPane(r.ctx, r.Env, spec.Socket, spec.Pane); err != nil {
			return "", nil, agentError(err)
		}
	}
	change, id, err := r.preflight(spec.Kind != "tmux", func(s turn.State) string {
		if s.Turn.Phase != turn.Open {
			return turnNote
		}
		return turnNote + s.Turn.ID
	})
	if r.warnings = change.Warnings; err != nil || id == "" {
		return "", nil, err
	}

	running = d.newRun(id, name, r.Env)
	work := func() error { return running.tell(pane, receipt.Hash(id, r.Path)) }
	if spec.Kind != "tmux" {
		request := r.brief(change, name)
		request.Spec = spec
		work = func() error { return running.answer(request) }
	}
	running.start(work)
	return id, running, nil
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

// Approve answers the permission request that an agent is waiting on.
func (e *Engine) Approve(ctx context.Context, c Call) (result ipc.Outcome, err error) {
	err = e.once(ctx, c, "approve", &result, &result.Receipt, func(r *request) error {
		if result.Message = r.attempt.Note; result.Message != "" {
			return nil // a retry must not grant a later request
		}
		running := r.doc.running()
		if running == nil {
			return errNoRequest
		}
		return running.decide(c.Params, func(decision string) error {
			result.Message = decision
			_, err := r.doc.do(ctx, r.order(turn.Continue{Turn: running.turn}, func(turn.State) string { return decision }))
			return err
		})
	})
	return result, err
}
