//go:build unix

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"docsync/internal/api"
	"docsync/internal/testing/rig"
	"docsync/ipc"
)

// An mcpSession is the Go SDK's client, which can cancel a call and hears progress.
type mcpSession struct {
	*mcp.ClientSession
	p *project

	mu       sync.Mutex
	progress []*mcp.ProgressNotificationParams
}

func (p *project) connectMCP(server *exec.Cmd) *mcpSession {
	s := &mcpSession{p: p}
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, request *mcp.ProgressNotificationClientRequest) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.progress = append(s.progress, request.Params)
		}})
	var err error
	s.ClientSession, err = client.Connect(p.t.Context(), &mcp.CommandTransport{Command: server}, nil)
	p.check(err)
	p.t.Cleanup(func() { _ = s.Close() })
	return s
}

func (s *mcpSession) call(name string, args arguments) reply {
	return <-s.start(s.p.t.Context(), name, args)
}

// start makes a call that asks for progress. The reply is empty if the call is cancelled.
func (s *mcpSession) start(ctx context.Context, name string, args arguments) <-chan reply {
	params := &mcp.CallToolParams{Name: name, Arguments: args}
	params.SetProgressToken(name)
	replied := make(chan reply, 1)
	go func() {
		var r reply
		if result, err := s.CallTool(ctx, params); err == nil {
			_ = json.Unmarshal([]byte(result.Content[0].(*mcp.TextContent).Text), &r.fields)
		}
		replied <- r
	}()
	return replied
}

// heard returns the messages of the progress so far, and checks its count.
func (s *mcpSession) heard() (messages string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for n, notification := range s.progress {
		if n > 0 && notification.Progress <= s.progress[n-1].Progress {
			s.p.t.Errorf("progress went from %v to %v", s.progress[n-1].Progress, notification.Progress)
		}
		messages += notification.Message + "\n"
	}
	return messages
}

func TestMCPWarnsOfAnUnknownArgument(t *testing.T) {
	t.Parallel()
	p := withAgent(t, "command", "")
	s := p.connectMCP(p.command("docsync", "mcp"))
	opened := s.call("preflight", arguments{"path": "doc.md", "wait": "5s"})
	p.wantCount(opened.get("warnings"), "unknown_argument", 0)

	refused := s.call("respond", arguments{"path": "doc.md", "turn": opened.get("turn"), "text": "Because."})
	p.wantFailure(refused, "empty_response")
	p.wantCount(refused.get("warnings.0.message"), `"text"`, 1)

	p.repo().Write(".git/hooks/pre-commit", "#!/bin/sh\nmake lint\n")
	p.check(p.command("chmod", "+x", ".git/hooks/pre-commit").Run())
	answered := s.call("respond", arguments{"path": "doc.md", "turn": opened.get("turn"), "response": "Because.", "noCommit": true,
		"patches": []arguments{{"component": "status", "content": "Green.", "how": "append"}}})
	p.wantCommitted("Because.")
	for _, part := range []string{`"noCommit"`, "no_commit", `"how"`, "hooks_not_run"} {
		p.wantCount(answered.get("warnings"), part, 1)
	}
	p.wantCount(s.call("read", arguments{"path": "doc.md", "name": "status"}).get("warnings.0.code"), "unknown_argument", 1)
}

func TestMCPAsksForAResponseButTakesPatchesAlone(t *testing.T) {
	t.Parallel()
	required := tool(methodFor("respond")).InputSchema.(map[string]any)["required"].([]string)
	if !slices.Equal(required, []string{"path", "turn", "response"}) {
		t.Errorf("respond requires %v", required)
	}
	for _, args := range []arguments{{}, {"response": ""}} {
		p := withAgent(t, "command", "")
		s := p.connectMCP(p.command("docsync", "mcp"))
		args["path"], args["turn"] = "doc.md", s.call("preflight", arguments{"path": "doc.md"}).get("turn")
		args["patches"] = []arguments{{"component": "exchange", "content": "Because."}}
		s.call("respond", args)
		p.wantCommitted("Because.")
	}
}

func TestMCPSaysWhatEachToolCanDo(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	listed, err := p.connectMCP(p.command("docsync", "mcp")).ListTools(t.Context(), nil)
	p.check(err)
	got := map[string]string{}
	for _, tool := range listed.Tools {
		hints := tool.Annotations
		if hints.DestructiveHint == nil || hints.OpenWorldHint == nil {
			t.Fatalf("%s lacks a hint", tool.Name)
		}
		got[tool.Name] = describeHints(hints)
	}
	for want, names := range map[string]string{
		"reads":                    "read diff status check log show changes",
		"changes":                  "preflight commit repair",
		"changes destroys":         "patch forget undo redo",
		"changes destroys outside": "respond new run retry approve cancel recover send agents",
	} {
		for name := range strings.FieldsSeq(names) {
			if got[name] != want {
				t.Errorf("%s: got %q, want %q", name, got[name], want)
			}
		}
	}
	if got := describeHints(annotations(api.Method{Command: "added later", Changes: true})); got != "changes destroys outside" {
		t.Errorf("a new method %s", got)
	}
}

func describeHints(hints *mcp.ToolAnnotations) string {
	words := "changes"
	if hints.ReadOnlyHint {
		words = "reads"
	}
	if *hints.DestructiveHint {
		words += " destroys"
	}
	if *hints.OpenWorldHint {
		words += " outside"
	}
	return words
}

func TestMCPProgressNamesTheRequestThatWaits(t *testing.T) {
	t.Parallel()
	p := withAgent(t, "acp", rig.ACPScript)
	p.ask("doc.md", "Ask first.")
	s := p.connectMCP(p.command("docsync", "mcp"))
	run := s.start(t.Context(), "run", arguments{"path": "doc.md"})
	for _, title := range []string{"Step 1", "Step 2"} {
		request := p.awaitStatus("permission.title", title).get("documents.0.permission.id")
		p.awaitText(s.heard, "approval of request "+request+": "+title)
		s.call("approve", arguments{"path": "doc.md", "request": request})
	}
	if r := <-run; r.get("commit") == "" {
		t.Error(r.fields)
	}
}

func TestMCPProgressTellsOfANoticeAndOutlastsAChangeOfUsage(t *testing.T) {
	t.Parallel()
	relay := newTurnRelay(nil)
	for _, step := range []struct {
		progress ipc.Progress
		want     string
	}{
		{ipc.Progress{Work: &ipc.Work{}}, atWork},
		{ipc.Progress{Activity: "make test"}, "make test"},
		{ipc.Progress{Work: &ipc.Work{}}, "make test"},
		{ipc.Progress{Notice: "Reconnecting 1/5", Work: &ipc.Work{}}, "Reconnecting 1/5"},
	} {
		step.progress.Turn = "turn"
		params, _ := json.Marshal(step.progress)
		if _, err := relay.handle(t.Context(), nil, "turn/progress", params); err != nil || relay.message != step.want {
			t.Errorf("after %s: got %q, want %q (%v)", params, relay.message, step.want, err)
		}
	}
}

func TestMCPListsAgentsAndShowsTheLastTurn(t *testing.T) {
	t.Parallel()
	p := withAgent(t, "acp", rig.ACPScript)
	s := p.connectMCP(p.command("docsync", "mcp"))
	p.wantCount(s.call("agents", nil).get("agents"), "acp", 1)
	s.call("run", arguments{"path": "doc.md"})
	p.ask("doc.md", "How?")
	s.call("run", arguments{"path": "doc.md"})
	p.wantCount(p.read("doc.md"), "Answer 1.", 2) // One process has answered both.

	p.wantCount(s.call("show", arguments{"path": "doc.md"}).get("messages"), "Answer 1.", 1)
	if required := tool(methodFor("show")).InputSchema.(map[string]any)["required"].([]string); !slices.Equal(required, []string{"path"}) {
		t.Errorf("show requires %v", required)
	}
}

func TestMCPCancellingACallCancelsItsTurn(t *testing.T) {
	t.Parallel()
	for name, args := range map[string]arguments{
		"run":              {"path": "doc.md"},
		"retry":            {"path": "doc.md"},
		"new":              {"path": "new.md", "prompt": "How?", "agent": "a"},
		"new, in worktree": {"path": "new.md", "prompt": "How?", "agent": "a", "worktree": "side"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := withAgent(t, "command", holdAlive+"echo Half.; gate")
			p.turn("doc.md", "Because.")
			if name == "run" {
				p.ask("doc.md", "How?")
			}
			wantAllGone := p.watchProcesses()
			s := p.connectMCP(p.command("docsync", "mcp"))
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			command, _, _ := strings.Cut(name, ",")
			s.start(ctx, command, args)
			p.awaitText(s.heard, "the agent is answering")
			cancel()
			wantAllGone()
			p.wantCount(p.git("log", "--all", "-p"), "Half.", 0)
		})
	}
}

func TestMCPCancelsATurnThatOpensAfterTheCancellation(t *testing.T) {
	t.Parallel()
	p := withAgent(t, "command", "sleep 600")
	p.turn("doc.md", "Because.")
	p.repo().Configure("[worktree]", "dir = '../trees'", "setup = ['echo >~/setup; "+rig.Gate+"']")
	s := p.connectMCP(p.command("docsync", "mcp"))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	call := s.start(ctx, "new", arguments{"path": "new.md", "prompt": "How?", "agent": "a", "worktree": "side"})
	p.repo().AwaitNoted("setup")
	cancel()
	<-call
	s.call("status", nil) // gives the cancellation time to arrive; if it is later, the outcome is the same
	p.openGate()
	p.awaitText(func() string { return p.read("../trees/side/new.md") }, "How?")
	p.await("the turn is cancelled", func() bool {
		events, _ := p.command("docsync", "log", "../trees/side/new.md", "--json").Output()
		return strings.Contains(string(events), "turn_abandoned")
	})
}

func TestMCPLeavesATurnToFinishWhenItsClientGoes(t *testing.T) {
	t.Parallel()
	p := withAgent(t, "command", "echo Half.; gate; echo Whole.")
	server := p.command("docsync", "mcp")
	input, err := server.StdinPipe()
	p.check(err)
	p.check(server.Start())
	for _, message := range []arguments{
		{"id": 1, "method": "initialize", "params": arguments{"protocolVersion": "2025-06-18"}},
		{"method": "notifications/initialized"},
		{"id": 2, "method": "tools/call", "params": arguments{"name": "run", "arguments": arguments{"path": "doc.md"}}},
	} {
		message["jsonrpc"] = "2.0"
		p.check(json.NewEncoder(input).Encode(message))
	}
	p.awaitStatus("state", "captured")
	p.check(input.Close())
	_ = server.Wait() // it need only have left
	p.openGate()
	p.awaitStatus("state", "idle")
	p.wantCommitted("Whole.")
}

func TestMCPPassesOverOnlyACancellationForTime(t *testing.T) {
	t.Parallel()
	const cancel = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1,"reason":%q}}` + "\n"
	var sent strings.Builder
	for _, reason := range []string{"McpError: MCP error -32001: Request timed out", "request timeout", "context deadline exceeded", "the user pressed Escape"} {
		fmt.Fprintf(&sent, cancel, reason)
	}
	_, nowhere := io.Pipe()
	connection, err := patientTransport{&mcp.IOTransport{Reader: io.NopCloser(strings.NewReader(sent.String())), Writer: nowhere}}.Connect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer connection.Close()
	if first, err := connection.Read(t.Context()); err != nil || !strings.Contains(string(first.(*jsonrpc.Request).Params), "Escape") {
		t.Errorf("the first message is %v, %v", first, err)
	}
}
