package runner

import (
	"slices"
	"strings"
	"time"

	"docsync/internal/agent"
	"docsync/internal/errcode"
	"docsync/internal/request"
	"docsync/ipc"
	"docsync/patch"
)

// Summarize has an agent sum some turns up, in a session of its own that ends afterwards. The
// agent is given no mode, and whatever it asks permission for is denied. It ends if the caller leaves.
func (r *Runner) Summarize(req *request.Request, turns string) (summary string, warnings []ipc.Warning, err error) {
	chosen, err := (&caller{Request: req, runner: r}).resolve()
	if err != nil {
		return "", nil, err
	}
	if chosen.inPane() {
		return "", nil, ipc.Errorf(errcode.NoAgent, "Name another with --agent.", "an agent in a tmux pane cannot have a session of its own")
	}
	chosen.spec.Mode = "" // it may be one that edits without asking
	if err := chosen.spec.Check(r.Desk.Tree.Root, req.Env); err != nil {
		return "", nil, err
	}

	r.atWork.Add(1)
	defer r.atWork.Add(-1)
	defer func() { r.lastEnded.Store(time.Now().UnixNano()) }()
	var text strings.Builder
	kinds, usedATool := map[string]string{}, false
	result, err := agent.Run(req.Ctx,
		agent.Request{Spec: chosen.spec, Root: r.Desk.Tree.Root, Env: req.Env, Brief: agent.Brief{Path: req.Path, Document: turns, Summarize: true}},
		agent.Observer{
			Text:    func(chunk string) { text.WriteString(chunk) },
			Restart: text.Reset,
			Tool: func(call agent.ToolCall) {
				if call.Kind != "" {
					kinds[call.ID] = call.Kind
				}
				mayChangeFiles := slices.Contains([]string{"edit", "delete", "move", "execute"}, kinds[call.ID])
				usedATool = usedATool || mayChangeFiles && call.IsCompleted()
			},
		})
	if result.Alive != nil {
		result.Alive.End()
	}
	if err != nil {
		return "", nil, agent.AsSummaryFailure(err)
	}
	summary = summaryIn(text.String())
	if summary == "" {
		return "", nil, ipc.Errorf(errcode.EmptyResponse, "Try again.", "the agent wrote no text")
	}
	if usedATool {
		warnings = []ipc.Warning{{Code: "tool_used", Message: "the agent ran a command or edited a file without asking while it wrote the summary; see `git status`"}}
	}
	return summary, warnings, nil
}

// summaryIn returns an agent's text less its patch blocks and its heading.
func summaryIn(text string) string {
	text = strings.TrimSpace(patch.ParseResponse(text).Text)
	if heading, rest, _ := strings.Cut(text, "\n"); strings.HasPrefix(heading, "### Re:") {
		text = rest
	}
	return strings.TrimSpace(text)
}
