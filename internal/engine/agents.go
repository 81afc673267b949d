package engine

import (
	"context"
	"fmt"
	"slices"

	"docsync/internal/agent"
	"docsync/internal/config"
	"docsync/internal/receipt"
	"docsync/ipc"
)

// Agents lists the agents that can be run, after setting the default if the call names one.
func (e *Engine) Agents(ctx context.Context, c Call) (result ipc.AgentsResult, err error) {
	if c.Default == "" { // Nothing changes, so there is no receipt to keep.
		result, err = e.listAgents(c.Env)
		result.Key = c.IdempotencyKey
		return result, err
	}
	attempt, err := e.desk.Book.Begin(ctx, c.IdempotencyKey, receipt.Hash("agents", c.Default))
	if err != nil {
		return result, e.journal.Checked(err)
	}
	defer attempt.End()
	if replayed := attempt.Replay(&result); replayed {
		result.Replayed = true
		return result, nil
	}
	result, err = e.setDefaultAgent(c.Default, c.Env)
	if err == nil {
		result.Key = attempt.Key
		err = attempt.Finish(result)
	}
	return result, receipt.WithKey(err, attempt.Key)
}

func (e *Engine) setDefaultAgent(name string, env []string) (result ipc.AgentsResult, err error) {
	settings, err := e.tree.Settings(env)
	if err != nil {
		return result, err
	}
	if _, err := agent.Resolve(name, settings.Agents, env); err != nil {
		return result, err
	}
	file, err := config.SetDefaultAgent(env, name)
	if err != nil {
		return result, err
	}
	if result, err = e.listAgents(env); err != nil {
		return result, err
	}
	result.File = file
	warnings, err := e.limitsOfDefault(name, env)
	result.Warnings = append(result.Warnings, warnings...)
	return result, err
}

// limitsOfDefault says where the user's default agent will not answer: here, or anywhere else.
func (e *Engine) limitsOfDefault(name string, env []string) (warnings []ipc.Warning, err error) {
	here, err := e.tree.Settings(env)
	if err != nil {
		return nil, err
	}
	elsewhere, err := config.Load(env, "")
	if err != nil {
		return nil, err
	}
	files := config.Files(env, e.tree.CommonDir())
	nearest := files[len(files)-1]
	if here.Agent != name {
		message := fmt.Sprintf("in this repository, agent = %q in %s overrides your default", here.Agent, nearest)
		warnings = append(warnings, ipc.Warning{Code: "default_overridden", Message: message})
	}
	if _, err := agent.Resolve(name, elsewhere.Agents, env); err != nil {
		message := fmt.Sprintf("agent %q needs its table in %s, so it cannot be run outside this repository", name, nearest)
		warnings = append(warnings, ipc.Warning{Code: "default_is_local", Message: message})
	}
	return warnings, nil
}

// listAgents starts no agent. One that is known and cannot be run is a warning.
func (e *Engine) listAgents(env []string) (ipc.AgentsResult, error) {
	settings, err := e.tree.Settings(env)
	if err != nil {
		return ipc.AgentsResult{}, err
	}
	names := agent.Names(settings.Agents, env)
	if settings.Agent != "" { // It may be a preset that only npx can start.
		names = append(names, settings.Agent)
	}
	slices.Sort(names)

	result := ipc.AgentsResult{Agents: []ipc.Agent{}, Warnings: []ipc.Warning{}}
	for _, name := range slices.Compact(names) {
		spec, err := agent.Resolve(name, settings.Agents, env)
		if err == nil {
			err = e.checkAgent(name, spec, env)
		}
		if why := ipc.AsError(err); why != nil {
			result.Warnings = append(result.Warnings, ipc.Warning{Code: why.Code, Message: why.Message})
			continue
		}
		result.Agents = append(result.Agents, ipc.Agent{Name: name, Kind: spec.Kind, Default: name == settings.Agent})
	}
	return result, nil
}

// checkAgent says what is missing for an agent whose settings are sound.
func (e *Engine) checkAgent(name string, spec agent.Spec, env []string) (err error) {
	if spec.Kind == agent.KindTmux {
		err = agent.CheckTmux(env)
	} else {
		err = spec.Check(e.tree.Root, env)
	}
	if why := ipc.AsError(err); why != nil {
		return ipc.Errorf(why.Code, why.Hint, "agent %q: %s", name, why.Message)
	}
	return nil
}
