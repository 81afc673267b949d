package doctor

import (
	"errors"
	"slices"

	"docsync/internal/agent"
	"docsync/internal/config"
)

func (v *visit) agents(settings config.Settings) {
	names := agent.Names(settings.Agents, v.env)
	if settings.Agent != "" && !slices.Contains(names, settings.Agent) {
		names = append(names, settings.Agent)
	}
	if len(names) == 0 {
		v.add("agents", Note, "For `docsync run`, install one or describe it in the settings, as docs/agents.md shows. `preflight` and `respond` need none.",
			"none is in the settings or on the PATH")
	}
	for _, name := range names {
		spec, err := agent.Resolve(name, settings.Agents, v.env)
		if err == nil && spec.Kind == agent.KindTmux {
			err = agent.CheckTmux(v.env)
		} else if err == nil {
			err = spec.Check(v.tree.Root, v.env)
		}
		if e, ok := errors.AsType[*agent.Error](err); ok {
			v.add("agent "+name, Problem, e.Hint, "%s", e.Message)
			continue
		}
		through := "pane " + spec.Pane
		if len(spec.Command) > 0 {
			through = spec.Command[0] // an argument may hold a key, and this output gets pasted into bug reports
		}
		found := spec.Kind + ", through " + through
		if name == settings.Agent {
			found += "; the default"
		}
		v.add("agent "+name, OK, "", "%s", found)
	}
}
