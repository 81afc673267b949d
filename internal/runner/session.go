package runner

import (
	"docsync/internal/agent"
	"docsync/internal/document"
	"docsync/internal/turn"
	"docsync/ipc"
)

// runAgent gives the turn to the process that took the last one, if that is still alive, and keeps it for the next.
func (r *run) runAgent(request agent.Request) error {
	id := r.doc.ID()
	request.Brief.Attachments = r.attachments()
	watch, news := r.watchCode()
	request.Brief.News = news
	request.Alive = r.runner.waiting.take(id)
	witness := r.newWitness(request.Spec)
	result, err := agent.Run(r.ctx, request, agent.Observer{
		Text: r.write, Restart: r.rewind, Activity: r.report, Permit: witness.permit,
		Notice: r.notice, Plan: r.plan, Usage: r.usage, OnlyPathSent: r.onlyPathSent,
		Said: r.recorder.said, Model: r.recorder.model,
		Session: func(s agent.Session) { r.noteSession(request.Resume, s) },
		Tool: func(call agent.ToolCall) {
			witness.tool(call)
			watch.Tool(call)
			r.recorder.tool(call)
		},
	})
	witness.testify()
	r.endWatch(watch, err == nil && request.Brief.Command == "") // A slash command is sent bare.
	r.session = storedSession(r.agent, result.Session)
	if result.Alive == nil {
		return err
	}
	if result.Alive.HasCommands() {
		r.warnings = append(r.warnings, ipc.Warning{Code: "command_running",
			Message: "a command of the agent is still running; `docsync cancel` with the file's name ends it"})
	}
	r.runner.keep(id, result.Alive, request.Spec.KeepsAlive())
	return err
}

// noteSession stores what has changed about a resumed session, since the daemon may not live to the end of the turn.
func (r *run) noteSession(before, now agent.Session) {
	r.prompted = storedSession(r.agent, now)
	if now.ID == before.ID && now != before {
		_, err := r.doc.Do(r.ctx, &document.Order{Event: turn.Prompted{Turn: r.turn, Session: r.prompted}, Env: r.env})
		if r.ctx.Err() == nil {
			r.logError("storing the agent's session", err)
		}
	}
}

func storedSession(agentName string, s agent.Session) turn.Session {
	return turn.Session{Agent: agentName, ID: s.ID, OwnModel: s.OwnModel, OwnMode: s.OwnMode, LacksDocument: s.LacksDocument}
}

func resumable(s turn.Session) agent.Session {
	return agent.Session{ID: s.ID, OwnModel: s.OwnModel, OwnMode: s.OwnMode, LacksDocument: s.LacksDocument}
}
