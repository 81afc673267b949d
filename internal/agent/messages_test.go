//go:build unix

package agent

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/coder/acp-go-sdk"

	"docsync/ipc"
)

// replaying returns an agent of that name which answers a prompt with these updates and requests, as the real one did.
func replaying(t *testing.T, name, stopReason string, sent ...string) Spec {
	script := filepath.Join(t.TempDir(), "script")
	must(t, os.WriteFile(script, []byte(strings.Join(append(sent, stopReason), "\n")), 0o600))
	return played("replay:"+script, "name:"+name)
}

func says(id, text string) string {
	return fmt.Sprintf(`{"sessionUpdate":"agent_message_chunk","messageId":%q,"content":{"type":"text","text":%q}}`, id, text)
}

func codexIs(state string) string {
	return `{"sessionUpdate":"session_info_update","_meta":{"codex":` + state + `}}`
}

const (
	claudeName = "@agentclientprotocol/claude-agent-acp"
	codexName  = "@agentclientprotocol/codex-acp"
	geminiName = "gemini-cli"

	usesATool     = `{"sessionUpdate":"tool_call","toolCallId":"1","title":"Read"}`
	asksToRun     = `{"toolCallId":"2","title":"echo ` + "`date`" + `"}`
	hasAPlan      = `{"sessionUpdate":"tool_call","toolCallId":"3","title":"Approve Plan","kind":"switch_mode","rawInput":{"plan":"1. Heat.\n"}}`
	asksToPlan    = `{"toolCallId":"3","title":"Approve Plan","kind":"switch_mode","rawInput":{},"content":[]}`
	counted       = `{"sessionUpdate":"usage_update","used":1,"size":2}`
	claudeRetries = `{"message":{"type":"system","subtype":"api_retry","attempt":1}}`
	deniedLine    = "*The agent stopped when you denied its request:* "
)

var (
	codexRetries = codexIs(`{"error":{"message":"Reconnecting... 1/5","willRetry":true}}`)
	codexFails   = codexIs(`{"threadStatus":{"type":"systemError"}}`)
)

func TestWhatReachesTheDocument(t *testing.T) {
	const patchBlock = "<!-- patch:log -->\nx\n<!-- /patch:log -->\n"
	for name, c := range map[string]struct {
		agent, stop, choice string
		sent                []string
		want                string
	}{
		"narration goes when the heading comes": {sent: []string{says("", "Let me look."), usesATool, says("", "\n##"), says("", "# Re: x\n\nFan.")},
			want: "\n### Re: x\n\nFan."},
		"an answer before a tool call stays": {sent: []string{says("", "### Re: x\n\nLong.\n"), usesATool, says("", "As above.")},
			want: "### Re: x\n\nLong.\n\nAs above."},
		"a second heading takes nothing back": {sent: []string{says("a", "### Re: x\n\nOne."), says("b", "### Re: y\n\nTwo.")},
			want: "### Re: x\n\nOne.\n\n### Re: y\n\nTwo."},
		"with no heading all stays": {sent: []string{says("a", "One"), says("a", "."), says("b", " \n"), says("c", "#"), usesATool, says("c", "Three.")},
			want: "One.\n\n#\n\nThree."},
		"a notice": {sent: []string{`{"sessionUpdate":"notice","severity":"warning","title":"Billing"}`, says("a", "Fan.")}, want: "Fan."},
		"Claude's subagent": {agent: claudeName, sent: []string{says("a", "Fan."),
			`{"sessionUpdate":"agent_message_chunk","_meta":{"claudeCode":{"parentToolUseId":"1"}},"content":{"type":"text","text":"Found it."}}`}, want: "Fan."},
		"Gemini's change of mode":    {agent: geminiName, sent: []string{says("", "[MODE_UPDATE] autoEdit"), says("", "Fan.")}, want: "Fan."},
		"another agent's like words": {sent: []string{says("", "[MODE_UPDATE] autoEdit")}, want: "[MODE_UPDATE] autoEdit"},
		"Gemini's retry": {agent: geminiName, sent: []string{says("", "Half"),
			`{"sessionUpdate":"agent_thought_chunk","content":{"type":"text","text":"[Retry 1/10] Request failed."}}`, says("", "Whole.")}, want: "Whole."},
		"Codex's retry": {agent: codexName, sent: []string{says("a", "### Re: x\n\nHalf\n"), codexRetries, says("b", "### Re: x\n\nWhole.")},
			want: "### Re: x\n\nWhole."},
		"a retry repeats no earlier patch": {agent: codexName, sent: []string{says("a", "### Re: x\n\n"+patchBlock), says("b", "Half"), codexRetries, says("c", "Whole.")},
			want: "### Re: x\n\nWhole."},
		"a retry after a finished message": {agent: codexName, want: "### Re: x\n\nAll.\n\nDone.",
			sent: []string{says("a", "### Re: x\n\nAll."), counted, codexRetries, says("b", "Done.")}},
		"a retry after the last count is repeated": {agent: codexName, want: "### Re: x\n\nWhole.",
			sent: []string{counted, says("a", "### Re: x\n\nHalf"), counted, codexRetries, says("b", "### Re: x\n\nWhole.")}},
		"Claude's retry": {agent: claudeName, want: "### Re: x\n\nWhole.",
			sent: []string{says("a", "### Re: x\n\nHalf"), claudeRetries, says("b", "### Re: x\n\nWhole.")}},
		"Claude's retry after a whole message": {agent: claudeName, want: "All.\n\nDone.",
			sent: []string{says("a", "All."), `{"message":{"type":"assistant","parent_tool_use_id":null}}`, claudeRetries, says("b", "Done.")}},
		"a subagent's tool in mid-word": {agent: claudeName, want: "Fan.", sent: []string{says("a", "Fa"),
			`{"sessionUpdate":"tool_call","toolCallId":"2","title":"Run","_meta":{"claudeCode":{"parentToolUseId":"1"}}}`, asksToRun, says("a", "n.")}},
		"a patch that is left open": {sent: []string{says("", "<!-- patch:log -->\nx"), usesATool, says("", "Done.")}, want: patchBlock + "\nDone."},
		"a patch that a finished message has left open": {agent: codexName, want: patchBlock + "\nDone.",
			sent: []string{says("a", "<!-- patch:log -->\nx"), counted, usesATool, says("b", "Done.")}},
		"a patch that is left open inside code": {sent: []string{says("", "<!-- patch:log -->\n```\nx\n"), usesATool, usesATool}, want: "<!-- patch:log -->\n```\nx\n"},
		"a retry with no text":                  {agent: codexName, sent: []string{says("a", "One.\n"), says("b", "Half"), codexRetries, usesATool}, want: "One.\n\n"},
		"a failure that passes": {agent: codexName, sent: []string{codexFails, says("", "429"), codexIs(`{"threadStatus":{"type":"active"}}`), says("a", "Fan.")},
			want: "Fan."},
		"a denial that stops it": {stop: "cancelled", sent: []string{says("a", "I will run it."), asksToRun},
			want: "I will run it.\n\n" + deniedLine + "`` echo `date` ``\n"},
		"a denial that ends its turn": {sent: []string{asksToRun}, want: deniedLine + "`` echo `date` ``\n"},
		"a denial that it answers":    {sent: []string{asksToRun, says("a", "Very well.")}, want: "Very well."},
		"a plan that is refused": {agent: claudeName, stop: "cancelled", sent: []string{hasAPlan, asksToPlan},
			want: "1. Heat.\n\n" + deniedLine + "`Approve Plan`\n"},
		"a plan that is approved": {agent: claudeName, choice: "yes", sent: []string{hasAPlan, asksToPlan, says("a", "### Re: x\n\nDone.")},
			want: "1. Heat.\n\n### Re: x\n\nDone."},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var asked ipc.Permission
			observe(t.Context(), request(t, replaying(t, c.agent, c.stop, c.sent...)), choose(c.choice, &asked)).wantAnswer(t, c.want)
		})
	}
}

func TestThePatchOfARetriedMessageIsPassedOnOnce(t *testing.T) {
	message := func(id string) []string {
		return []string{says(id, "### Re: x\n\n<!-- pat"), says(id, "ch:log -->\nentry\n"), says(id, "<!-- /patch:log -->\n")}
	}
	var passed string
	spec := replaying(t, codexName, "", slices.Concat(message("a"), []string{codexRetries}, message("b"))...)
	must(t, observe(t.Context(), request(t, spec), Observer{Text: func(text string) { passed += text }}).err)
	if strings.Count(passed, "entry") != 1 {
		t.Errorf("passed on was %q", passed)
	}
}

func TestTextThatWaitsIsPassedOnWhenTheTurnIsCutShort(t *testing.T) {
	const text = "### Re: x\n\n<!-- patch:log -->\nentry\n"
	for _, code := range []string{"cancelled", "too_large"} {
		var passed string
		turn := newACPTurn("s", &codex, newAnswer(Observer{Text: func(text string) { passed += text }}, len(text), &silence{}))
		if err := turn.said("a", text); err != nil {
			t.Fatal(err)
		}
		if code == "cancelled" {
			turn.abandon()
		} else {
			wantError(t, turn.conclude(acp.PromptResponse{}, turn.said("a", "Too much.")), code)
		}
		if passed != text {
			t.Errorf("%s: passed on was %q", code, passed)
		}
	}
}

func TestWhatIsNoAnswer(t *testing.T) {
	for name, c := range map[string]struct {
		stop       string
		sent       []string
		code, word string
		kept       string
	}{
		"an error as text":                        {sent: []string{says("a", "Half"), codexFails, says("", "429 Too Many Requests")}, code: "agent_failed", word: "429", kept: "Half"},
		"a full context":                          {sent: []string{codexFails, says("", "Codex ran out of room in the model's context window.")}, code: "agent_failed", word: "--fresh"},
		"all taken back":                          {sent: []string{says("a", "Half"), codexRetries}, code: "empty_response", kept: "Half"},
		"a stop after a request that was allowed": {stop: "cancelled", sent: []string{asksToRun}, code: "agent_failed", word: "cancelled"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var asked ipc.Permission
			got := observe(t.Context(), request(t, replaying(t, codexName, c.stop, c.sent...)), choose("yes", &asked))
			wantError(t, got.err, c.code, c.word)
			if got.text != c.kept {
				t.Errorf("the text is %q", got.text)
			}
		})
	}
}

func TestARequestShowsThePlanAndOffersOnceFirst(t *testing.T) {
	var asked ipc.Permission
	must(t, observe(t.Context(), request(t, replaying(t, claudeName, "", hasAPlan, asksToPlan)), choose("yes", &asked)).err)
	wantWords(t, asked.Detail, "1. Heat.")
	if got := fmt.Sprint(asked.Options); got != "[{yes Yes allow_once} {always Always allow_always} {no No reject_once}]" {
		t.Errorf("the options are %s", got)
	}
}

func TestCancelLetsTheAgentEndItsCommand(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r := request(t, played("slow-to-stop"))
	got := observe(ctx, r, Observer{Activity: func(string) { cancel() }})
	wantError(t, got.err, "cancelled")
	heard, err := os.ReadFile(filepath.Join(r.Root, "heard"))
	must(t, err)
	wantWords(t, string(heard), "session/cancel")
	if got.text != "" {
		t.Errorf("after the cancel came %q", got.text)
	}
}

func TestARequestHidesNoPartOfACommand(t *testing.T) {
	call := `{"sessionUpdate":"tool_call","toolCallId":"1","title":"Run","kind":"execute","rawInput":{"cmd":"rm -f c","workdir":"files"}}`
	asks := `{"toolCallId":"1","rawInput":{"cmd":"rm -f c"},"content":[{"type":"diff","path":"new.txt","newText":"x"}]}`
	var asked ipc.Permission
	observe(t.Context(), request(t, replaying(t, "", "", call, asks, says("a", "Done."))), choose("", &asked)).wantAnswer(t, "Done.")
	if !strings.Contains(asked.Detail, "cmd: rm -f c") || !strings.Contains(asked.Detail, "workdir: files") {
		t.Error(asked.Detail)
	}
}

func TestOpenCodesListOfThingsToDoIsItsPlan(t *testing.T) {
	todos := `{"sessionUpdate":"tool_call","toolCallId":"1","title":"todowrite","rawInput":{"todos":[{"content":"Heat","status":"pending"}]}}`
	var plan []ipc.Step
	o := Observer{Plan: func(steps []ipc.Step) { plan = steps }}
	observe(t.Context(), request(t, replaying(t, "OpenCode", "", todos, usesATool, says("a", "Done."))), o).wantAnswer(t, "Done.")
	if len(plan) != 1 || plan[0] != (ipc.Step{Text: "Heat", Status: "pending"}) {
		t.Errorf("the plan is %v", plan)
	}
}
