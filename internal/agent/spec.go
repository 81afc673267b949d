package agent

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"docsync/internal/errcode"
	"docsync/internal/paths"
	"docsync/internal/process"
)

// The kinds of agent, as the settings spell them.
const (
	KindCommand = "command" // reads a prompt and prints a response
	KindACP     = "acp"     // speaks the Agent Client Protocol
	KindTmux    = "tmux"    // is interactive, in a tmux pane
)

// Spec is one [agents.NAME] table of the settings.
type Spec struct {
	Kind    string   `toml:"kind"`
	Command []string `toml:"command"`
	Model   string   `toml:"model"`
	Mode    string   `toml:"mode"`
	Cwd     string   `toml:"cwd"`
	Pane    string   `toml:"pane"`    // a tmux target
	Socket  string   `toml:"socket"`  // a tmux socket's path or name
	Timeout string   `toml:"timeout"` // of silence
	// KeepAlive is how long an idle ACP agent stays.
	KeepAlive string `toml:"keep_alive"`
}

// A command that prints nothing until it is done may think this long.
const defaultTimeout = 10 * time.Minute

const defaultKeepAlive = 10 * time.Minute

// A preset is an ACP agent that needs no settings.
type preset struct {
	command []string
	// adapter is the npm package that provides command, for npx to fetch.
	adapter string
	// node is the oldest Node.js that it runs on, or 0 if that is not known.
	node int
}

// Each preset is named after the program that its users have.
var presets = map[string]preset{
	"claude":   {[]string{"claude-agent-acp"}, "@agentclientprotocol/claude-agent-acp", 22},
	"codex":    {[]string{"codex-acp"}, "@agentclientprotocol/codex-acp", 0},
	"gemini":   {command: []string{"gemini", "--acp"}, node: 20},
	"opencode": {command: []string{"opencode", "acp"}},
}

func (p preset) fetched() []string { return []string{"npx", "-y", p.adapter} }

// Resolve returns the agent of that name: its settings laid over the preset of
// the same name, if there is one, and validated.
func Resolve(name string, configured map[string]Spec, env []string) (Spec, error) {
	s, isConfigured := configured[name]
	p, isPreset := presets[name]
	switch {
	case name == "":
		return Spec{}, fail(errcode.NoAgent, "Name one with --agent, or set a default with `docsync agents --default NAME`.", "no agent is named; %s", available(configured, env))
	case !isConfigured && !isPreset:
		return Spec{}, fail(errcode.NoAgent, "Name another, or describe this one in an [agents.NAME] table of the settings.", "there is no agent %q; %s", name, available(configured, env))
	}
	if isPreset {
		s.Kind = cmp.Or(s.Kind, KindACP)
		if s.Kind == KindACP && len(s.Command) == 0 {
			s.Command = slices.Clone(p.command)
			if p.adapter != "" && !installed(p.command[0], env) {
				s.Command = p.fetched()
			}
		}
	}
	s.Kind = cmp.Or(s.Kind, KindCommand)
	err := s.validate()
	// A path is checked by Check, which knows the folder that it starts from.
	if err == nil && s.Kind != KindTmux && !process.HasFolder(s.Command[0]) {
		_, err = findProgram(s.Command[0], "", env)
	}
	if err != nil {
		return Spec{}, fail(err.Code, err.Hint, "agent %q: %s", name, err.Message)
	}
	return s, nil
}

func available(configured map[string]Spec, env []string) string {
	names := Names(configured, env)
	if len(names) == 0 {
		return "none is in the settings, and none of these is on the PATH: " + strings.Join(slices.Sorted(maps.Keys(presets)), ", ")
	}
	return "found: " + strings.Join(names, ", ")
}

// Names lists the agents in the settings, and the presets whose program is on the PATH.
func Names(configured map[string]Spec, env []string) []string {
	names := slices.Collect(maps.Keys(configured))
	for name, p := range presets {
		if installed(name, env) || installed(p.command[0], env) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (s Spec) validate() *Error {
	bad := func(hint, format string, args ...any) *Error { return fail(errcode.BadSettings, hint, format, args...) }
	if d, err := time.ParseDuration(s.Timeout); s.Timeout != "" && (err != nil || d <= 0) {
		return bad(`Write it like "90s" or "10m".`, "timeout %q is not a positive duration", s.Timeout)
	}
	if d, err := time.ParseDuration(s.KeepAlive); s.KeepAlive != "" && (err != nil || d < 0) {
		return bad(`Write it like "0s" or "10m".`, "keep_alive %q is not a duration", s.KeepAlive)
	}
	if s.KeepAlive != "" && s.Kind != KindACP {
		return bad(`Remove it, or set kind = "acp".`, "keep_alive has no effect on kind %s", s.Kind)
	}
	switch s.Kind {
	case KindTmux:
		if s.Pane == "" {
			return bad(`Add pane = "%3", or any other tmux target.`, "kind tmux needs a pane")
		}
		if len(s.Command) > 0 || cmp.Or(s.Model, s.Mode, s.Cwd) != "" {
			return bad("Remove them, and choose them when you start the agent in its pane.", "command, model, mode and cwd have no effect on kind tmux")
		}
		return nil
	case KindCommand, KindACP:
	default:
		return bad(`Use "command", "acp" or "tmux".`, "kind %q is unknown", s.Kind)
	}
	if s.Pane != "" || s.Socket != "" {
		return bad(`Remove them, or set kind = "tmux".`, "pane and socket have no effect on kind %s", s.Kind)
	}
	if len(s.Command) == 0 || s.Command[0] == "" {
		return bad(`Add command = ["program", "argument"].`, "kind %s needs a command", s.Kind)
	}
	for _, setting := range [][2]string{{"model", s.Model}, {"mode", s.Mode}} {
		key, set := setting[0], setting[1] != ""
		used := slices.ContainsFunc(s.Command[1:], func(arg string) bool { return strings.Contains(arg, "{"+key+"}") })
		if used && !set {
			return bad("Set "+key+", or remove that argument.", "command uses {%s}, but %[1]s is not set", key)
		}
		if set && !used && s.Kind == KindCommand {
			return bad(`Add arguments such as "--`+key+`", "{`+key+`}" to command.`, "%s is set, but command does not use {%[1]s}", key)
		}
	}
	return nil
}

func (s Spec) timeout() time.Duration {
	d, _ := time.ParseDuration(s.Timeout) // validate has refused all but a duration and ""
	return cmp.Or(d, defaultTimeout)
}

// KeepsAlive returns how long the agent's process stays after a turn.
func (s Spec) KeepsAlive() time.Duration {
	if d, err := time.ParseDuration(s.KeepAlive); err == nil {
		return d
	}
	return defaultKeepAlive
}

// WithModel returns the agent with another model, or an error if it cannot be given one.
func (s Spec) WithModel(model string) (Spec, error) {
	takesModel := s.Kind == KindACP || slices.ContainsFunc(s.Command, func(arg string) bool { return strings.Contains(arg, "{model}") })
	if !takesModel {
		return s, fail(errcode.BadSettings, `Leave --model out. Only an agent of kind acp takes one, or a command with "{model}" in its arguments.`,
			"this agent of kind %s cannot be given a model", s.Kind)
	}
	s.Model = model
	return s, nil
}

func (s Spec) arguments() []string {
	fill := strings.NewReplacer("{model}", s.Model, "{mode}", s.Mode)
	args := []string{s.Command[0]}
	for _, arg := range s.Command[1:] {
		args = append(args, fill.Replace(arg))
	}
	return args
}

// folder is where the agent works.
func (s Spec) folder(root string, env []string) string {
	dir := paths.From(root, process.ExpandHome(s.Cwd, env))
	if abs, err := filepath.Abs(dir); err == nil {
		return abs
	}
	return dir
}

// startFolder is where the agent's process starts. npx obeys the .npmrc and
// node_modules around it, which would let a cloned repository choose the
// program behind a preset. So it starts elsewhere, and ACP names the folder.
func (s Spec) startFolder(dir string, env []string) string {
	for _, p := range presets {
		if s.Kind == KindACP && slices.Equal(s.Command, p.fetched()) {
			return cmp.Or(process.Home(env), string(filepath.Separator))
		}
	}
	return dir
}
