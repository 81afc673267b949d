package agent

import (
	"encoding/json"
	"strings"

	"github.com/coder/acp-go-sdk"

	"docsync/internal/edit"
)

// claude is Claude Code, behind its ACP adapter.
var claude = dialect{
	names:       []string{"@agentclientprotocol/claude-agent-acp"},
	read:        readClaude,
	plan:        planOfClaude,
	changes:     changesOfClaude,
	edits:       editsOfClaude,
	fullContext: "Prompt is too long",

	wakesAfterCommand: true,
	// A suggested next prompt would cost one more request each turn. Only the raw messages tell of a retry.
	sessionMeta: acp.Meta{"claudeCode": json.RawMessage(`{"options": {"promptSuggestions": false},
		"emitRawSDKMessages": [{"type": "assistant"}, {"type": "system", "subtype": "api_retry"}]}`)},
	readExtension: readClaudesOwnMessage,
	retries:       true,
}

// readClaude knows a subagent's text and tool calls, which come in the same session.
func readClaude(u acp.SessionUpdate) meaning {
	switch {
	case isOfClaudesSubagent(deref(u.AgentMessageChunk).Meta):
		return notTheAnswer
	case isOfClaudesSubagent(deref(u.ToolCall).Meta):
		return subagentsTool
	}
	return asTheProtocolSays
}

// readClaudesOwnMessage reads one of the raw messages that sessionMeta asks for.
func readClaudesOwnMessage(method string, params json.RawMessage) meaning {
	var raw struct {
		Message struct {
			Type, Subtype string
			Subagent      string `json:"parent_tool_use_id"`
		}
	}
	switch {
	case method != "_claude/sdkMessage" || json.Unmarshal(params, &raw) != nil || raw.Message.Subagent != "":
	case raw.Message.Type == "assistant":
		return messageWhole
	case raw.Message.Subtype == "api_retry":
		return retrying
	}
	return asTheProtocolSays
}

func isOfClaudesSubagent(sent acp.Meta) bool {
	var meta struct {
		ClaudeCode struct{ ParentToolUseID string }
	}
	readMeta(sent, &meta)
	return meta.ClaudeCode.ParentToolUseID != ""
}

// planOfClaude reads the request to leave plan mode, since no message has the plan.
func planOfClaude(t tool) string {
	var input struct{ Plan string }
	if t.kind != acp.ToolKindSwitchMode || json.Unmarshal(t.input, &input) != nil {
		return ""
	}
	return input.Plan
}

// changesOfClaude reads the input of its Edit tool, since the diff does not say that every place is meant.
func changesOfClaude(t tool) []edit.Change {
	var input struct {
		Path string `json:"file_path"`
		Old  string `json:"old_string"`
		New  string `json:"new_string"`
		All  bool   `json:"replace_all"`
	}
	if t.kind != acp.ToolKindEdit || json.Unmarshal(t.input, &input) != nil || input.Old == "" {
		return nil
	}
	tries := []edit.Part{{Old: input.Old, New: input.New}}
	// Text that is only removed takes the line end after it along.
	if input.New == "" && !strings.HasSuffix(input.Old, "\n") {
		tries = []edit.Part{{Old: input.Old + "\n"}, {Old: input.Old}}
	}
	return []edit.Change{{Path: input.Path, Action: edit.Replace{Tries: tries, All: input.All}}}
}

// editsOfClaude reads the input of Edit, and the response of Write, which alone has the old text. Its diffs turn tabs into spaces.
func editsOfClaude(t tool, told toolResult) []edit.Change {
	var meta struct {
		ClaudeCode struct {
			ToolName     string
			ToolResponse struct{ Type, FilePath, Content, OriginalFile string }
		}
	}
	readMeta(told.meta, &meta)
	if response := meta.ClaudeCode.ToolResponse; meta.ClaudeCode.ToolName == "Write" && response.FilePath != "" {
		if response.Type != "create" && response.OriginalFile == "" {
			return []edit.Change{{Path: response.FilePath}}
		}
		return overwrite(response.FilePath, response.OriginalFile, response.Content)
	}
	var input struct {
		Path string  `json:"file_path"`
		Old  *string `json:"old_string"`
		New  string  `json:"new_string"`
	}
	_ = json.Unmarshal(t.input, &input) // Another tool's input leaves it empty.
	if makesAFile := input.Old != nil && *input.Old == ""; makesAFile {
		return overwrite(input.Path, "", input.New)
	}
	return changesOfClaude(t)
}
