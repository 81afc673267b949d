//go:build agents && linux

package realagents

import (
	"encoding/json"
	"fmt"
	"testing"

	"docsync/internal/testing/model"
)

// An Agent is one of the four programs: how to point it at the scripted model, and what it calls its tools.
type Agent struct {
	Name string // of its preset

	// Shell runs a command, and Edit replaces a line of a file. With [Asking], the agent asks before either.
	Shell func(command string) model.Call
	Edit  func(path, old, replacement string) model.Call

	// setUp turns off telemetry and updates, and cuts the retries short.
	setUp func(*Rig)
	// askingMode is the mode in which it asks before it acts, if it needs one.
	askingMode string
}

// All lists the agents.
var All = []*Agent{Claude, Codex, Gemini, OpenCode}

// Each runs a subtest for every agent.
func Each(t *testing.T, test func(*testing.T, *Agent)) {
	for _, a := range All {
		t.Run(a.Name, func(t *testing.T) { test(t, a) })
	}
}

const madeUpKey = "not-a-real-key"

type object = map[string]any

func asJSON(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// Claude is Claude Code behind its ACP adapter.
var Claude = &Agent{
	Name: "claude", askingMode: "default",
	Shell: func(command string) model.Call {
		return model.Call{Name: "Bash", Input: object{"command": command, "description": "Run a command"}}
	},
	Edit: func(path, old, replacement string) model.Call {
		return model.Call{Name: "Edit", Input: object{"file_path": path, "old_string": old, "new_string": replacement}}
	},
	setUp: func(r *Rig) {
		r.Env = append(r.Env, "ANTHROPIC_BASE_URL="+r.Model.URL, "ANTHROPIC_API_KEY="+madeUpKey, "CLAUDE_CODE_MAX_RETRIES=1",
			"DISABLE_TELEMETRY=1", "DISABLE_ERROR_REPORTING=1", "DISABLE_AUTOUPDATER=1",
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL=1")
	},
}

// Codex is Codex behind its ACP adapter. Its model has one tool, which runs JavaScript that calls the others.
var Codex = &Agent{
	Name: "codex", askingMode: "read-only",
	Shell: func(command string) model.Call {
		return codexCall("exec_command", object{"cmd": command, "sandbox_permissions": "require_escalated", "justification": "Run a command"})
	},
	Edit: func(path, old, replacement string) model.Call {
		return codexCall("apply_patch", fmt.Sprintf("*** Begin Patch\n*** Update File: %s\n@@\n-%s\n+%s\n*** End Patch", path, old, replacement))
	},
	setUp: func(r *Rig) {
		r.Env = append(r.Env, "SCRIPTED_KEY="+madeUpKey)
		r.Write("../home/.codex/config.toml", fmt.Sprintf(codexSettings, r.Model.URL))
	},
}

func codexCall(tool string, input any) model.Call {
	return model.Call{Name: "exec", Input: fmt.Sprintf("text(await tools.%s(%s))", tool, asJSON(input))}
}

const codexSettings = `model_provider = "scripted"
chatgpt_base_url = "%[1]s/account/"
cli_auth_credentials_store = "file"
check_for_update_on_startup = false
web_search = "disabled"

[model_providers.scripted]
name = "scripted"
base_url = "%[1]s/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"
request_max_retries = 1
stream_max_retries = 1

[analytics]
enabled = false

[feedback]
enabled = false

[otel]
exporter = "none"
metrics_exporter = "none"

[features]
apps = false
plugins = false
remote_plugin = false
`

// Gemini is Gemini CLI.
var Gemini = &Agent{
	Name: "gemini",
	Shell: func(command string) model.Call {
		return model.Call{Name: "run_shell_command", Input: object{"command": command, "description": "Run a command"}}
	},
	Edit: func(path, old, replacement string) model.Call {
		return model.Call{Name: "replace", Input: object{"file_path": path, "old_string": old, "new_string": replacement, "instruction": "Replace a line"}}
	},
	setUp: func(r *Rig) {
		r.Env = append(r.Env, "GOOGLE_GEMINI_BASE_URL="+r.Model.URL, "GEMINI_API_KEY="+madeUpKey)
		r.Write("../home/.gemini/settings.json", asJSON(object{
			"security":  object{"auth": object{"selectedType": "gemini-api-key"}},
			"general":   object{"enableAutoUpdate": false, "enableAutoUpdateNotification": false, "maxAttempts": 2},
			"privacy":   object{"usageStatisticsEnabled": false},
			"telemetry": object{"enabled": false},
		}))
	},
}

// OpenCode is OpenCode.
var OpenCode = &Agent{
	Name: "opencode",
	Shell: func(command string) model.Call {
		return model.Call{Name: "bash", Input: object{"command": command, "description": "Run a command"}}
	},
	Edit: func(path, old, replacement string) model.Call {
		return model.Call{Name: "edit", Input: object{"filePath": path, "oldString": old, "newString": replacement}}
	},
	setUp: func(r *Rig) {
		r.Env = append(r.Env, "OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1",
			"OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_DISABLE_CLAUDE_CODE=1")
		if r.asks {
			r.Env = append(r.Env, "OPENCODE_PERMISSION="+asJSON(object{"edit": "ask", "bash": "ask"}))
		}
		limits := object{"limit": object{"context": 200_000, "output": 8000},
			"modalities": object{"input": []string{"text", "image"}, "output": []string{"text"}}}
		r.Write("../home/.config/opencode/opencode.json", asJSON(object{
			"autoupdate": false, "share": "disabled", "enabled_providers": []string{"scripted"}, "model": "scripted/large",
			"provider": object{
				"scripted": object{
					"npm":     "@ai-sdk/openai-compatible",
					"options": object{"baseURL": r.Model.URL + "/v1", "apiKey": madeUpKey},
					"models":  object{"large": limits, "small": limits},
				},
				// Should it ever fall back on its makers' hosted model, that is here too.
				"opencode": object{"options": object{"baseURL": r.Model.URL + "/hosted/v1"}},
			},
		}))
	},
}
