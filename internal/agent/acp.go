package agent

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/acp-go-sdk"

	"docsync/internal/errcode"
	"docsync/internal/markup"
	"docsync/internal/process"
)

// A visit is one Run's use of a process. It ends with its context, and the process may outlive it.
type visit struct {
	*Process
	ctx    context.Context
	abort  context.CancelCauseFunc
	answer *answer

	turn atomic.Pointer[acpTurn] // nil until the prompt is sent
	// wasHeard says that the agent has sent something of this turn, and so may have acted.
	wasHeard atomic.Bool

	asking     sync.Mutex // held during Permit
	askingOver context.Context
	stopAsking context.CancelFunc
}

// timeToCancel is how long an agent that runs no tool has to stop, if its process is to be kept.
const timeToCancel = 4 * time.Second

// runACP takes one turn with an agent of kind acp, in the request's process if that suits.
func runACP(ctx context.Context, r Request, o Observer) (Result, error) {
	if p := r.Alive; p != nil && !p.suits(r) {
		if p.HasCommands() && o.Notice != nil {
			o.Notice("This turn needs a new process for the agent, so the commands that it had left running are ended.")
		}
		p.End()
	} else if p != nil {
		v := p.visit(ctx, r, o)
		result, err := v.take(r, false)
		hasFailed := err != nil && ctx.Err() == nil
		// An agent that has left before it did anything in this turn can safely be replaced.
		leftBeforeActing := p.hasLeftByItself.Load() && !v.wasHeard.Load()
		if !hasFailed || !leftBeforeActing {
			return result, err
		}
	}
	if warning := r.oldAdapter(); warning != "" && o.Notice != nil {
		o.Notice(warning)
	}
	started, err := r.start()
	if err != nil {
		return Result{}, err
	}
	p := &Process{connection: newConnection(started, site{root: r.Root, folder: r.folder()}), setUp: r.setUp()}
	v := p.visit(ctx, r, o)
	p.listen()
	return v.take(r, true)
}

func (p *Process) visit(ctx context.Context, r Request, o Observer) *visit {
	v := &visit{Process: p, answer: newAnswer(o, r.Limit, p.agent.quiet)}
	v.ctx, v.abort = context.WithCancelCause(ctx)
	v.askingOver, v.stopAsking = context.WithCancel(v.ctx)
	p.agent.quiet.heard()
	go p.agent.quiet.watch(v.ctx, v.abort)
	p.visitor.Store(v)
	return v
}

// take takes the turn, and then keeps the process or ends it.
func (v *visit) take(r Request, isNew bool) (result Result, failure error) {
	defer v.abort(nil)
	defer func() {
		if result.Alive == nil {
			v.End()
			failure = explain(failure, v.agent, r)
		}
	}()
	defer v.leave()

	isAtRest := false
	next, err := v.prepare(r, isNew)
	if err == nil {
		tell(v.answer, v.answer.observer.Model, statusLine(v.session.model()))
		isAtRest, err = v.prompt(r, &next)
	}
	result.Session, failure = next, outcome(v.ctx, v.answer, err)
	// After a failure the process goes too: it may hold on to the cause, such as an old login.
	hasFailed := failure != nil && !isCancellation(failure)
	if isAtRest && !hasFailed && r.Spec.KeepsAlive() > 0 {
		result.Alive = v.Process
	}
	return result, failure
}

// prepare makes the session ready for the prompt.
func (v *visit) prepare(r Request, isNew bool) (next Session, err *Error) {
	if isNew {
		next, err = v.open(r)
	} else {
		next = r.Resume
		v.agent.lastErrors.Reset()
		v.session.catchUp(v.newOptions.Swap(nil))
	}
	// The model goes first, because it can change which modes there are.
	if err == nil {
		next.OwnModel, err = v.follow("model", r.Spec.Model, next.OwnModel)
	}
	if err == nil {
		next.OwnMode, err = v.follow("mode", r.Spec.Mode, next.OwnMode)
	}
	return next, err
}

// leave returns once the Observer is no longer in use.
func (v *visit) leave() {
	v.visitor.Store(nil)
	v.stopAsking()
	v.asking.Lock()
	defer v.asking.Unlock()
}

// prompt sends the turn and waits for its end. It reports whether the agent is then ready for another.
func (v *visit) prompt(r Request, next *Session) (isAtRest bool, err *Error) {
	b := r.Brief
	var told composed
	isCommand := b.Command != "" && v.offered.includes(v.ctx, b.Command)
	if isCommand {
		told = r.composeCommand(v.answer.observer)
	} else {
		told = r.compose(b.prompt(!next.LacksDocument, v.session.knowsRules), v.attachmentForms(b), v.answer.observer)
	}
	// Unless this turn is answered, the next one's diff starts from the same text, and would not take back what this one says.
	next.LacksDocument = next.LacksDocument || b.Diff != "" || b.DeletedTurns > 0
	tell(v.answer, v.answer.observer.Session, *next)
	turn := newACPTurn(v.session.ID, v.dialect, v.answer)
	turn.folder, turn.costBefore, turn.tokens = v.site.folder, v.session.cost, v.session.tokens
	v.turn.Store(turn)
	defer func() { v.session.cost, v.session.tokens = turn.totals() }()

	replies := send[acp.PromptResponse](v.connection, acp.AgentMethodSessionPrompt,
		acp.PromptRequest{SessionId: v.session.ID, Prompt: told.content()})
	reply, err := await(v, acp.AgentMethodSessionPrompt, replies)
	if v.ctx.Err() != nil {
		return v.interrupt(turn, replies), interruption(v.ctx)
	}
	if isCommand {
		turn.silentEnd = "*The agent has run* " + markup.CodeSpan(commandName(b.Command)) + "*, and said nothing.*"
	}
	err = turn.conclude(reply, err)
	if err == nil && !isCommand {
		next.LacksDocument = false
	}
	v.noteCommands(turn.commandPeriods())
	return err == nil, err
}

// interrupt stops an agent in mid-turn, and reports whether its process can be kept. It cannot
// if a tool was at work: some agents end a command only when their input closes.
func (v *visit) interrupt(turn *acpTurn, replies <-chan reply[acp.PromptResponse]) (isAtRest bool) {
	toolAtWork := turn.abandon()
	v.noteCommands(turn.commandPeriods())
	mustStopTools := toolAtWork || v.HasCommands()
	if !mustStopTools && interruption(v.ctx).Code != errcode.Cancelled {
		v.endWithin(0) // It is silent or floods, and would not listen.
		return false
	}

	told := make(chan struct{})
	go func() {
		defer close(told)
		v.sendCancel(turn.session)
	}()
	process.Await(told)
	if mustStopTools {
		v.endWithin(timeToStopTools)
		return false
	}
	select {
	case stopped := <-replies:
		// A tool may have begun while the cancel was on its way.
		if turn.calledToolLate() {
			v.noteCommands(turn.commandPeriods())
			v.endWithin(timeToStopTools)
			return false
		}
		return stopped.err == nil
	case <-v.drained:
	case <-time.After(timeToCancel):
	}
	return false
}

func deref[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}
