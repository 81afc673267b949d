package runner

import (
	"cmp"
	"context"
	"time"

	"docsync/internal/errcode"
	"docsync/internal/receipt"
	"docsync/internal/request"
	"docsync/internal/turn"
	"docsync/ipc"
)

// startingTime is the least that another request's start is waited for, so that a double click joins it.
const startingTime = 2 * time.Second

// Run is a whole turn with a configured agent. It joins one that is under way, unless it is to queue or to interrupt.
func (r *Runner) Run(ctx context.Context, c request.Call) (ipc.TurnResult, error) {
	if c.Queue && c.Now {
		return ipc.TurnResult{}, ipc.Errorf(errcode.BadRequest, "Leave one of them out.", "--queue waits for the agent, and --now interrupts it")
	}
	return r.serve(ctx, c, "run")
}

// Retry takes the last response out and runs its prompt again. It joins a retry that is under way.
func (r *Runner) Retry(ctx context.Context, c request.Call) (ipc.TurnResult, error) {
	return r.serve(ctx, c, "retry")
}

// A caller is a `run` or `retry` request.
type caller struct {
	*request.Request
	runner   *Runner
	retries  bool
	warnings []ipc.Warning // from its preflight

	pin       *int // names the text at the run key; nil for the live text
	pinIsLost bool
	resumes   bool    // it found the queue paused
	waiter    *waiter // set once its prompt is queued
	// entry is set if it is no request, but the queue that opens this entry.
	entry string
}

func (c *caller) mode() turn.RunMode {
	switch {
	case c.retries:
		return turn.RunAgain
	case c.Now:
		return turn.RunNow
	case c.Queue:
		return turn.RunQueued
	}
	return turn.RunOrJoin
}

func (r *Runner) serve(ctx context.Context, c request.Call, method string) (result ipc.TurnResult, err error) {
	err = r.Desk.Once(ctx, c, method, &result, &result.Receipt, func(req *request.Request) error {
		outcome, err := (&caller{Request: req, runner: r, retries: method == "retry"}).takeTurn()
		outcome.Receipt = result.Receipt
		result = outcome
		return err
	})
	return result, err
}

func (c *caller) takeTurn() (ipc.TurnResult, error) {
	c.pin, c.pinIsLost = c.File().PinFor(c.Seq)
	id, running, err := c.start()
	if err == nil {
		c.File().Unpin(c.pin) // after a failure it stays, for the editor's next try
	}
	if c.waiter != nil {
		id, running, err = c.awaitEntry(id)
	}
	if err != nil {
		return ipc.TurnResult{}, err
	}
	if result, ok := c.unqueued(id); ok {
		return result, nil
	}
	if id == "" {
		return ipc.TurnResult{NoChanges: true, Conflicts: []ipc.Conflict{}, Warnings: request.List(c.warnings)}, nil
	}
	if running == nil {
		notifyProgress(c.Notify, ipc.Progress{Path: c.Path, File: c.runner.Desk.Tree.Path(c.Path), Turn: id})
	} else if err := c.follow(running); err != nil {
		return ipc.TurnResult{}, err
	}
	result, err := c.Conclude(id)
	if err != nil && c.Ctx.Err() == nil {
		c.Attempt.Share(c.Explain(err))
	}
	result.Warnings = append(result.Warnings, c.warnings...)
	if running != nil {
		result.Warnings = append(result.Warnings, running.warnings...)
		result.Usage = running.recorder.current().Usage
		if suggestion := c.Doc.State().SuggestCompaction(running.sent, result.Usage); suggestion != nil {
			result.Warnings = append(result.Warnings, *suggestion)
		}
	}
	return c.withChanges(id, result, err)
}

// follow shows the caller an agent's work until that ends. If the caller leaves, the turn goes on.
func (c *caller) follow(running *run) error {
	defer running.listen(c.Notify)()
	select {
	case <-running.done:
	case <-c.Ctx.Done():
		return c.Ctx.Err()
	}
	if running.err == nil {
		return nil
	}
	t, err := c.Doc.Turn(c.Ctx, running.turn)
	if err == nil && t.Active() && !t.Final { // the failure is not in the turn's record
		return receipt.WithKey(running.err, c.Attempt.Key)
	}
	return err
}

// start returns the turn to wait for, after starting an agent on it unless one has it. There is none if nothing is new.
func (c *caller) start() (id string, running *run, err error) {
	patience, cancel := c.Patience(startingTime)
	defer cancel()
	unlock, err := c.runner.starting.Lock(patience, c.Doc)
	if err != nil {
		return "", nil, turn.Held("Try again with the same key; `docsync status FILE` says what that one waits for.", "another run of this document is starting")
	}
	defer unlock()
	defer c.keepQueueGoing()
	return c.startAs(c.mode())
}

// startAs needs the starting lock.
func (c *caller) startAs(mode turn.RunMode) (id string, running *run, err error) {
	running = runOf(c.Doc)
	facts, err := c.facts(running)
	if err != nil {
		return "", nil, err
	}
	facts.Asks, c.resumes = mode, facts.Queue.Paused != ""
	switch turn.PlanRun(facts) {
	case turn.DoNothing:
		return "", nil, nil
	case turn.Doubt:
		return "", nil, c.doubt(facts.Earlier.ID)
	case turn.RefuseRetry:
		return "", nil, turn.Held("Wait for it, or end it with `docsync cancel FILE`; then retry.", "an agent is answering")
	case turn.JoinEarlier:
		own, _ := c.Attempt.Run()
		id = cmp.Or(facts.Earlier.ID, own.Turn)
		return id, running.ifOn(id), nil
	case turn.LaunchNow:
		return c.launchNow(facts.Latest, running)
	case turn.AddToQueue:
		return c.addToQueue(facts.EarlierEntry, running)
	case turn.JoinQueue:
		id, err := c.joinEntry(facts)
		return id, nil, err
	case turn.JoinLatest:
		return facts.Latest.ID, running, c.Attempt.Record(receipt.Run{Turn: facts.Latest.ID})
	case turn.LaunchAfterAgent:
		err = awaitEndFor(c.Request, running.done)
	case turn.LaunchAfterCut:
		why := ipc.Errorf(errcode.AgentFailed, "Run the turn again.", "the agent has ended")
		_, err = c.Doc.Do(c.Ctx, c.Order(turn.Cut{Turn: facts.Latest.ID, Why: why}))
	}
	if err != nil {
		return "", nil, err
	}
	return c.launch(facts.TakeOut)
}

func (c *caller) facts(running *run) (turn.RunFacts, error) {
	earlier, pastPreflight := c.Attempt.Run()
	verdict := c.Attempt.Verdict()
	f := turn.RunFacts{TakeOut: c.retries && !pastPreflight, MayRepeat: verdict == receipt.Retry, LetBe: verdict == receipt.Landed}
	if running != nil {
		f.AgentOn, f.AgentRetries = running.turn, running.retries
	}
	f.Queue = c.Doc.State().Queue
	if f.Queue.Index(earlier.Turn) >= 0 {
		f.EarlierEntry = earlier.Turn
	} else if earlier.Turn != "" {
		t, err := c.turnOf(earlier.Turn)
		if err != nil {
			return f, err
		}
		f.Earlier = &t
		if t.Phase == turn.Abandoned {
			report, _, err := c.Look(true)
			if err != nil {
				return f, err
			}
			f.Overtaken = turn.Overtaken(t, c.Doc.State().Turn, report.Change)
		}
	}
	f.Latest = c.Doc.State().Turn
	return f, nil
}

// doubt has the person say whether a key may start a second agent on a turn that broke off.
func (c *caller) doubt(id string) error {
	unknown := &ipc.Error{Code: errcode.OutcomeUnknown, Key: cmp.Or(c.PartOf, c.Attempt.Key), Turn: id, Phase: turn.PhaseAgent,
		Message: "the turn broke off while the agent was at work, and it is not known what the agent had done",
		Hint:    "Look at its work, then run `docsync recover --outcome KEY` with --retry to let this key start it again, or with --landed to let it be."}
	if err := c.Attempt.Risk(receipt.Run{Turn: id}, unknown); err != nil {
		return err
	}
	return unknown
}
