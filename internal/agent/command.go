package agent

import (
	"context"
	"io"

	"github.com/coder/acp-go-sdk"

	"docsync/internal/errcode"
	"docsync/internal/process"
)

// runCommand takes one turn with an agent of kind command.
func runCommand(ctx context.Context, r Request, o Observer) error {
	prompt := r.compose(r.Brief.prompt(false, false), acp.PromptCapabilities{}, o).text
	p, err := r.start()
	if err != nil {
		return err
	}
	defer p.close()
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	go p.quiet.watch(ctx, abort)
	context.AfterFunc(ctx, p.end)

	a := newAnswer(o, r.Limit, p.quiet)
	failure := outcome(ctx, a, streamCommand(ctx, p, a, prompt))
	p.end()
	return explain(failure, p, r)
}

func streamCommand(ctx context.Context, p *running, a *answer, prompt string) *Error {
	go func() {
		// An agent may answer without reading, so a broken pipe is no failure.
		_, _ = io.WriteString(p.stdin, prompt)
		p.stdin.Close()
	}()
	go func() {
		// Waiting for the children of an agent that has finished is not silence.
		<-p.exited
		a.quiet.excuse()
	}()
	buffer := make([]byte, 32<<10)
	var cleaner process.Cleaner
	for ctx.Err() == nil {
		n, readErr := p.Read(buffer)
		raw := string(buffer[:n])
		text := cleaner.Next(raw)
		if readErr != nil {
			text += cleaner.Flush()
		}
		if err := a.count(raw, text); err != nil {
			return err
		}
		a.pass(text)
		if readErr != nil {
			break
		}
	}
	<-p.exited
	if !p.cmd.ProcessState.Success() {
		failure := fail(errcode.AgentFailed, runAgain, "the agent failed: %s", p.cmd.ProcessState)
		failure.lacksCause = true
		return failure
	}
	return nil
}
