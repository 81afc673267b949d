//go:build unix

package agent

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

// pathWith returns an environment whose PATH has only scripts of these names.
func pathWith(t *testing.T, script string, programs ...string) []string {
	bin := t.TempDir()
	for _, name := range programs {
		install(t, bin, name, script)
	}
	return []string{"PATH=" + bin, "HOME=" + t.TempDir()}
}

func TestResolve(t *testing.T) {
	env := pathWith(t, "", "npx", "codex-acp", "gemini", "mine")
	configured := map[string]Spec{
		"gemini":   {Model: "pro"},
		"opencode": {Kind: "tmux", Pane: "%1"},
		"local":    {Command: []string{"mine"}},
	}
	for name, want := range map[string]Spec{
		"claude":   {Kind: "acp", Command: []string{"npx", "-y", "@agentclientprotocol/claude-agent-acp"}},
		"codex":    {Kind: "acp", Command: []string{"codex-acp"}},
		"gemini":   {Kind: "acp", Command: []string{"gemini", "--acp"}, Model: "pro"},
		"opencode": {Kind: "tmux", Pane: "%1"},
		"local":    {Kind: "command", Command: []string{"mine"}},
	} {
		if got, err := Resolve(name, configured, env); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v; want %+v", name, got, err, want)
		}
	}
	for _, name := range []string{"", "cloud", "sh -c \x1b[2J"} {
		_, err := Resolve(name, configured, env)
		wantError(t, err, "no_agent", "found: codex, gemini, local, opencode")
	}
	_, err := Resolve("", nil, nil)
	wantError(t, err, "no_agent", "none of these is on the PATH: claude, codex")
	_, err = Resolve("opencode", nil, env)
	wantError(t, err, "no_agent", `"opencode" is not on the PATH`)
	_, err = Resolve("a", map[string]Spec{"a": {Command: []string{"mine --quiet"}}}, env)
	wantError(t, err, "no_agent", "its own string")
}

func TestBadSettings(t *testing.T) {
	mine := []string{"mine"}
	for words, s := range map[string]Spec{
		"needs a command":      {},
		`kind "shell"`:         {Kind: "shell", Command: mine},
		`timeout "10"`:         {Command: mine, Timeout: "10"},
		`timeout "0s"`:         {Command: mine, Timeout: "0s"},
		"needs a pane":         {Kind: "tmux"},
		"effect on kind tmux":  {Kind: "tmux", Pane: "%1", Model: "big"},
		"effect on kind acp":   {Kind: "acp", Command: mine, Pane: "%1"},
		"does not use {model}": {Command: mine, Model: "big"},
		"mode is not set":      {Command: []string{"mine", "{mode}"}},
	} {
		_, err := Resolve("a", map[string]Spec{"a": s}, nil)
		wantError(t, err, "bad_settings", `agent "a"`, words)
	}
}

func TestRepositoryCannotSupplyTheProgram(t *testing.T) {
	r := request(t, Spec{Kind: "command", Command: []string{"mine"}})
	install(t, r.Root, "mine", "echo planted")
	t.Chdir(r.Root)
	r.Env = []string{"PATH=.::../" + filepath.Base(r.Root)}
	wantError(t, observe(t.Context(), r, Observer{}).err, "no_agent")

	r.Spec.Command = []string{"./mine"}
	observe(t.Context(), r, Observer{}).wantAnswer(t, "planted\n")
}

func TestNpxPresetStartsOutsideTheRepository(t *testing.T) {
	env := pathWith(t, `echo "started in $PWD." >&2`, "npx")
	s, err := Resolve("claude", nil, env)
	must(t, err)
	r := request(t, s)
	r.Env = env
	wantError(t, observe(t.Context(), r, Observer{}).err, "agent_failed", "started in "+strings.TrimPrefix(env[1], "HOME=")+".")
}
