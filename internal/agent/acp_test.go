//go:build unix

package agent

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"docsync/internal/task"
	"docsync/ipc"
)

func choose(option string, asked *ipc.Permission) Observer {
	return Observer{Permit: func(_ context.Context, p ipc.Permission) string {
		*asked = p
		return option
	}}
}

func TestSDKExampleAgent(t *testing.T) {
	t.Parallel()
	need(t, "node")
	example, err := filepath.Abs("../../testdata/npm/node_modules/@agentclientprotocol/sdk/dist/examples/agent.js")
	must(t, err)
	if _, err := os.Stat(example); err != nil {
		missing(t, "run: npm ci --prefix testdata/npm")
	}
	spec := Spec{Kind: "acp", Command: []string{"node", example}}

	t.Run("allowed", func(t *testing.T) {
		t.Parallel()
		var asked ipc.Permission
		r := request(t, spec)
		r.Resume.ID = "it cannot resume"
		got := observe(t.Context(), r, choose("allow", &asked))
		must(t, got.err)
		wantWords(t, got.text, "I'll help you with that.", "\n\n Perfect! I've successfully updated the configuration.")
		wantWords(t, asked.Title+asked.Detail, "Modifying critical configuration file", "new-host")
		if want := []ipc.Option{{ID: "allow", Name: "Allow this change", Kind: "allow_once"}, {ID: "reject", Name: "Skip this change", Kind: "reject_once"}}; !slices.Equal(asked.Options, want) {
			t.Errorf("options: %v", asked.Options)
		}
		if got.restarts != 0 || len(got.Session.ID) != 32 || !slices.Contains(got.activities, "Reading project files") {
			t.Errorf("got %+v", got)
		}
	})
	t.Run("nobody to ask", func(t *testing.T) {
		t.Parallel()
		got := observe(t.Context(), request(t, spec), Observer{})
		must(t, got.err)
		wantWords(t, got.text, "I'll skip the configuration update")
	})
	t.Run("cancelled", func(t *testing.T) {
		t.Parallel()
		r := request(t, Spec{Kind: "acp", Command: []string{"sh", "-c", holdAlive + `sleep 60 & node "$0"`, example}})
		wantAllGone := watchProcesses(t, r.Root)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		wantError(t, observe(ctx, r, Observer{Text: func(string) { cancel() }}).err, "cancelled")
		wantAllGone()
	})
}

func TestNarrationIsDroppedAndTheAnswerKept(t *testing.T) {
	got := observe(t.Context(), request(t, played("narrate")), Observer{})
	got.wantAnswer(t, "### Re: x\n\nThe answer.")
	if got.restarts != 1 || !slices.Equal(got.activities, []string{"Read a file", "thinking", "Tick the list"}) {
		t.Errorf("got %+v", got)
	}
}

func TestResume(t *testing.T) {
	for _, c := range []struct{ trait, resume, method, session string }{
		{"loads", "old", "session/load", "old"},
		{"resumes", "old", "session/resume", "old"},
		{"loads", "forgotten", "session/new", "new"},
		{"loads", "", "session/new", "new"},
		{"neither", "old", "session/new", "new"},
	} {
		r := request(t, played("echo", c.trait))
		r.Resume.ID = c.resume
		got := observe(t.Context(), r, Observer{})
		must(t, got.err)
		wantWords(t, got.text, c.method+` {"cwd":"`+r.Root, "❯ Why so slow?")
		if got.Session.ID != c.session || strings.Contains(got.text, "The whole plan") != (c.session == "new") || strings.Contains(got.text, "An earlier answer") {
			t.Errorf("%v: got %+v", c, got)
		}
	}
}

func TestModelAndMode(t *testing.T) {
	run := func(trait, model, mode string) *transcript {
		s := played("echo", trait)
		s.Model, s.Mode = model, mode
		return observe(t.Context(), request(t, s), Observer{})
	}
	wantWords(t, run("options", "big", "plan").text, `{"configId":"llm","sessionId":"new","value":"big"}`, `{"configId":"mode","sessionId":"new","value":"plan"}`)
	wantWords(t, run("older", "big", "plan").text, `session/set_model {"modelId":"big"`, `session/set_mode {"modeId":"plan"`)
	wantError(t, run("options", "typo", "").err, "bad_settings", `model "typo"`, "offers: big")
	wantError(t, run("older", "", "typo").err, "bad_settings", `mode "typo"`, "offers: auto, plan")
}

func TestPermissionIsGrantedOnlyByChoice(t *testing.T) {
	var asked ipc.Permission
	for _, c := range []struct {
		script   string
		observer Observer
		want     string
	}{
		{"only-allow", Observer{}, `"outcome":"cancelled"`},
		{"run", Observer{}, `"optionId":"no"`},
		{"run", choose("", &asked), `"optionId":"no"`},
		{"run", choose("not on offer", &asked), `"optionId":"no"`},
		{"run", choose("yes", &asked), `"optionId":"yes"`},
	} {
		wantWords(t, observe(t.Context(), request(t, played(c.script)), c.observer).text, c.want)
	}
	if asked.ID == "" || asked.Title != "Run" || asked.Detail != `ls \x1b]; rm -r x\a\u202e`+"\nbackground: true" {
		t.Errorf("the command is not shown whole: %+v", asked)
	}
}

func TestPermissionShowsADiffTooLongForTheSDK(t *testing.T) {
	t.Parallel()
	var asked ipc.Permission
	wantWords(t, observe(t.Context(), request(t, played("edit")), choose("yes", &asked)).text, `"optionId":"yes"`)
	if !strings.HasSuffix(asked.Detail, "x\n-old\n+new") || len(asked.Detail) > 4<<10 {
		t.Errorf("detail: %.200q", asked.Detail)
	}
}

func TestCancelDuringAPermissionRequest(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	returned := false
	got := observe(ctx, request(t, played("run")), Observer{Permit: func(ctx context.Context, _ ipc.Permission) string {
		cancel()
		<-ctx.Done()
		returned = true
		return "yes"
	}})
	wantError(t, got.err, "cancelled")
	if !returned || strings.Contains(got.text, "yes") {
		t.Errorf("Permit returned: %v; the agent said %q", returned, got.text)
	}
}

func TestMoreUpdatesThanTheSDKQueues(t *testing.T) {
	t.Parallel()
	observe(t.Context(), request(t, played("chatter")), Observer{}).wantAnswer(t, strings.Repeat("x", 20_000))
}

func TestFilesAreNotServed(t *testing.T) {
	wantWords(t, observe(t.Context(), request(t, played("read-file")), Observer{}).text, "-32601")
}

func TestBadACPAgents(t *testing.T) {
	t.Parallel()
	script := func(s string) Spec { return Spec{Kind: "acp", Command: []string{"sh", "-c", s}} }
	deaf := script(`read -r _; echo '{"id":1,"result":{"protocolVersion":1}}'; read -r _; echo '{"id":2,"result":{"sessionId":"s"}}'; sleep 60`)
	deaf.Timeout = "1s"
	for name, c := range map[string]struct {
		spec  Spec
		code  string
		words []string
	}{
		"dies midway":       {played("die"), "agent_failed", []string{"status 4", "out of memory"}},
		"dies while asking": {played("ask-and-die"), "agent_failed", []string{"status 4"}},
		"runs out":          {played("max_tokens"), "agent_failed", []string{"max_tokens"}},
		"says nothing":      {played("nothing"), "empty_response", nil},
		"floods":            {played("flood"), "too_large", []string{"100000 bytes"}},
		"wrong version":     {played("echo", "future"), "agent_failed", []string{"version 99"}},
		"logged out":        {played("echo", "logged-out"), "agent_failed", []string{"log in"}},
		"is not ACP":        {script("echo usage: agent PROMPT; exit 2"), "agent_failed", []string{"usage: agent PROMPT", `kind = "command"`}},
		"one endless line":  {script("cat /dev/zero"), "too_large", nil},
		"stops reading":     {deaf, "agent_timeout", nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := request(t, c.spec)
			r.Limit, r.Brief.Document = 100_000, strings.Repeat("more than a pipe holds\n", 10_000)
			got := observe(t.Context(), r, Observer{Permit: func(ctx context.Context, _ ipc.Permission) string { <-ctx.Done(); return "" }})
			wantError(t, got.err, c.code, c.words...)
		})
	}
}

func TestAPanicOverWhatTheAgentSentEndsOnlyTheTurn(t *testing.T) {
	for trait, observer := range map[string]Observer{
		"narrate": {Text: func(string) { panic("boom") }},
		"edit":    {Permit: func(context.Context, ipc.Permission) string { panic("boom") }},
	} {
		_, err := Run(t.Context(), request(t, played(trait)), observer)
		if _, ok := errors.AsType[*task.Panic](err); !ok {
			t.Errorf("%s: %v", trait, err)
		}
	}
}
