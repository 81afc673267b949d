package runner

import (
	"context"
	"slices"

	"docsync/internal/errcode"
	"docsync/internal/receipt"
	"docsync/internal/request"
	"docsync/internal/turn"
	"docsync/ipc"
)

var errNoRequest = ipc.Errorf(errcode.NoRequest, "`docsync status` shows the requests that wait, if any.", "no such permission request is waiting")

// Approve answers the permission request that an agent is waiting on. With no path, that is the only one in the work tree.
func (r *Runner) Approve(ctx context.Context, c request.Call) (result ipc.Outcome, err error) {
	if c.Path == "" {
		if c.Path, err = r.documentToApprove(c.Params); err != nil {
			return result, err
		}
	}
	err = r.Desk.Once(ctx, c, "approve", &result, &result.Receipt, func(req *request.Request) error {
		decision, err := approve(req)
		result.Message = string(decision)
		return err
	})
	return result, err
}

func approve(req *request.Request) (receipt.Decision, error) {
	a, running := req.Attempt, runOf(req.Doc)
	switch {
	case a.Unknown() != nil:
		return "", a.Unknown()
	case a.Verdict() == receipt.Landed:
		return a.Decision(), nil
	case running == nil || a.Begun(): // a retry must not grant a later request
		return "", errNoRequest
	}
	return running.decide(req)
}

// permit waits for the person. Nothing is granted without them.
func (r *run) permit(ctx context.Context, asked ipc.Permission) string {
	r.runner.asking.Store(r, nil)
	defer r.runner.asking.Delete(r)
	decision := make(chan string, 1)
	r.update(ipc.Progress{}, func() { r.permission, r.decision = &asked, decision })
	r.doc.Show()
	defer func() {
		r.update(ipc.Progress{}, func() { r.permission = nil })
		r.doc.Show()
	}()
	select {
	case option := <-decision:
		r.recorder.decided(asked, option, true)
		return option
	case <-ctx.Done():
		r.recorder.decided(asked, "", false)
		return ""
	}
}

// decide checks an answer to the waiting request, records it, and only then passes it on.
func (r *run) decide(req *request.Request) (receipt.Decision, error) {
	r.deciding.Lock()
	defer r.deciding.Unlock()
	r.mu.Lock()
	permission, toAgent := r.permission, r.decision
	r.mu.Unlock()
	if permission == nil || toAgent == nil {
		return "", errNoRequest
	}
	option, err := chosenOption(permission, req.Params)
	if err != nil {
		return "", err
	}

	decision := receipt.Decision(permission.Title + ": " + option.Name)
	o := req.Noted(turn.Continue{Turn: r.turn}, decision)
	o.Unknown = &ipc.Error{Code: errcode.OutcomeUnknown, Message: "it is not known whether the agent got the answer to its request", Key: req.Attempt.Key, Phase: "approve",
		Hint: "Look at what the tool would have changed, then run `docsync recover --outcome KEY` with --landed or --retry. The next run asks again."}
	if _, err := r.doc.Do(req.Ctx, o); err != nil && !o.Result.Accepted {
		return "", err
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.decision == toAgent { // else the agent has withdrawn it, and asked something else
		r.decision = nil
	}
	toAgent <- option.ID
	return decision, nil
}

// chosenOption returns the option that the parameters pick. A denial has no id.
func chosenOption(permission *ipc.Permission, p ipc.Params) (ipc.Option, error) {
	switch {
	case p.Request != "" && p.Request != permission.ID:
		return ipc.Option{}, errNoRequest
	case p.Deny && p.Option != "":
		return ipc.Option{}, ipc.Errorf(errcode.BadRequest, "Give one of them.", "--option and --deny exclude each other")
	case p.Deny:
		return ipc.Option{Name: "denied"}, nil
	}
	n := slices.IndexFunc(permission.Options, func(o ipc.Option) bool {
		isDefault := p.Option == "" && o.Kind == "allow_once"
		return o.ID == p.Option || isDefault
	})
	if n < 0 {
		return ipc.Option{}, ipc.Errorf(errcode.BadRequest, "Give --option with an id that `docsync status FILE` shows, or --deny.", "the agent offers no such option")
	}
	return permission.Options[n], nil
}
