package agent

import (
	"cmp"
	"slices"
	"strings"

	"github.com/coder/acp-go-sdk"

	"docsync/internal/errcode"
)

// Session is what is needed to go on with an ACP agent's conversation.
type Session struct {
	ID string
	// OwnModel and OwnMode are what the agent had chosen, while a setting takes their
	// place. Agents remember a setting with the session, so it has to be taken back.
	OwnModel, OwnMode string
	// LacksDocument says that the agent may not have seen the whole document.
	LacksDocument bool
}

// unnamed is the own model or mode of an agent that did not say which that was.
const unnamed = "?"

// canGoOnWith reports false if a setting is gone that cannot be taken back.
func (s Session) canGoOnWith(spec Spec) bool {
	return cmp.Or(spec.Model, s.OwnModel) != unnamed && cmp.Or(spec.Mode, s.OwnMode) != unnamed
}

// A session is open in a process.
type session struct {
	sessionState
	// knowsRules says that it has them as its system prompt.
	knowsRules bool
	// takes says what a prompt may hold besides text.
	takes acp.PromptCapabilities
	// chosen has the model and mode that have been set in this process.
	chosen map[string]string
	// hasGrant says that the person has allowed something for good. That can be a change of mode.
	hasGrant bool
	// cost is the session's total when its last turn ended, or nil if that is unknown.
	cost *float64
	// tokens is how many it last reported in its context, or nil if that is unknown.
	tokens *int64
}

// sessionState is what the replies to session/new, resume and load have in common.
type sessionState struct {
	ID      acp.SessionId             `json:"sessionId"`
	Options []acp.SessionConfigOption `json:"configOptions"`
	Modes   *acp.SessionModeState     `json:"modes"`
	Models  struct {
		Current string `json:"currentModelId"`
	} `json:"models"`
}

// open greets a new process, and resumes the request's session or else starts one.
func (v *visit) open(r Request) (Session, *Error) {
	hello, err := call[acp.InitializeResponse](v, acp.AgentMethodInitialize, acp.InitializeRequest{ProtocolVersion: acp.ProtocolVersionNumber, ClientCapabilities: clientCapabilities()})
	if err != nil {
		return Session{}, err
	}
	// The SDK accepts any version.
	if hello.ProtocolVersion != acp.ProtocolVersionNumber {
		return Session{}, fail(errcode.AgentFailed, "Use a release of the agent that speaks docsync's version.",
			"the agent speaks version %d of the Agent Client Protocol, and docsync version %d", hello.ProtocolVersion, acp.ProtocolVersionNumber)
	}
	v.dialect = dialectOf(hello.AgentInfo)
	can := hello.AgentCapabilities
	v.session = session{knowsRules: can.SessionCapabilities.SystemPrompt != nil, takes: can.PromptCapabilities, chosen: map[string]string{}}
	var rules *acp.SystemPrompt
	if v.session.knowsRules {
		rules = &acp.SystemPrompt{Mode: acp.SystemPromptModeAppend, Content: []acp.ContentBlock{acp.TextBlock(r.Brief.rules())}}
	}

	canResume := can.LoadSession || can.SessionCapabilities.Resume != nil
	if canResume && r.Resume.ID != "" && r.Resume.canGoOnWith(r.Spec) {
		// The two take the same parameters, but load replays the conversation.
		method := acp.AgentMethodSessionLoad
		if can.SessionCapabilities.Resume != nil {
			method = acp.AgentMethodSessionResume
		}
		id := acp.SessionId(r.Resume.ID)
		state, err := call[sessionState](v, method, acp.LoadSessionRequest{SessionId: id,
			Cwd: v.site.folder, McpServers: []acp.McpServer{}, SystemPrompt: rules, Meta: v.dialect.sessionMeta})
		if err == nil || !v.replied.Load() || v.ctx.Err() != nil {
			v.session.sessionState = state
			v.session.ID = id
			return r.Resume, err
		}
	}
	state, err := call[sessionState](v, acp.AgentMethodSessionNew, acp.NewSessionRequest{
		Cwd: v.site.folder, McpServers: []acp.McpServer{}, SystemPrompt: rules, Meta: v.dialect.sessionMeta})
	v.session.sessionState, v.session.cost, v.session.tokens = state, new(0.0), new(int64(0))
	return Session{ID: string(state.ID), LacksDocument: true}, err
}

// clientCapabilities is what docsync offers. No file or terminal is among it: the agent uses
// its own tools. Without notices, agents send their warnings as if those were the answer.
func clientCapabilities() acp.ClientCapabilities {
	return acp.ClientCapabilities{Session: &acp.ClientSessionCapabilities{Notices: &acp.NoticeCapabilities{}}}
}

// follow has the session follow the setting for its model or mode, which may be empty.
// own is the agent's own choice if an earlier setting has replaced it, and so is the result.
func (v *visit) follow(what, setting, own string) (string, *Error) {
	if setting == "" {
		if err := v.choose(what, own); err != nil {
			return own, err
		}
		return "", nil
	}
	own = cmp.Or(own, v.session.option(what).current, unnamed)
	return own, v.choose(what, setting)
}

// choose sets the model or the mode: as a configuration option where the agent has one, else by the older
// session/set_model or session/set_mode. A value that still holds is not set again.
func (v *visit) choose(what, value string) *Error {
	s := &v.session
	if value == "" || s.chosen[what] == value {
		return nil
	}
	method, params := "session/set_"+what, map[string]any{"sessionId": s.ID, what + "Id": value}
	option := s.option(what)
	if option.id != "" {
		method, params = acp.AgentMethodSessionSetConfigOption, map[string]any{"sessionId": s.ID, "configId": option.id, "value": value}
	}
	hint := "Name another " + what + ", or none. `docsync run FILE --fresh` also drops the one that the session had."
	if len(option.offered) > 0 {
		hint = "It offers: " + strings.Join(option.offered, ", ") + ". " + hint
	}
	// Agents know more names for models than they list. But one that ignored a
	// mistyped mode would run with more rights than the person meant.
	if what == "mode" && !slices.Contains(option.offered, value) {
		return fail(errcode.BadSettings, hint, "the agent has no mode %q", value)
	}
	reply, err := call[sessionState](v, method, params)
	if err != nil {
		if v.replied.Load() {
			return fail(errcode.BadSettings, hint, "%s %q: %s", what, value, err.Message)
		}
		return err
	}
	if reply.Options != nil {
		s.Options = reply.Options
		v.newOptions.Store(nil) // Any that came before the reply are older.
	}
	s.chosen[what] = value
	return nil
}

// catchUp forgets the choices that may no longer hold after a turn. options are nil unless the agent has sent new ones.
func (s *session) catchUp(options *[]acp.SessionConfigOption) {
	modelBefore := s.option("model").current
	if options != nil {
		s.Options = *options
	}
	if s.option("model").current != modelBefore {
		delete(s.chosen, "model")
	}
	if !s.hasGrant {
		delete(s.chosen, "mode") // An agent leaves plan mode when its plan is allowed.
	}
}

// model returns the name of the session's model, or "" if the agent has not said.
func (s *session) model() string { return cmp.Or(s.chosen["model"], s.option("model").current) }

// An option is a session's model or mode.
type option struct {
	id      acp.SessionConfigId // "" if the agent has only the older methods
	current string
	offered []string
}

func (s sessionState) option(category string) option {
	for _, o := range s.Options {
		if o.Select != nil && (string(o.Select.Id) == category || string(deref(o.Select.Category)) == category) {
			return selectOption(o.Select)
		}
	}
	if category == "model" {
		return option{current: s.Models.Current}
	}
	mode := option{current: string(deref(s.Modes).CurrentModeId)}
	for _, available := range deref(s.Modes).AvailableModes {
		mode.offered = append(mode.offered, string(available.Id))
	}
	return mode
}

func selectOption(s *acp.SessionConfigOptionSelect) option {
	choices := slices.Clone(deref(s.Options.Ungrouped))
	for _, group := range deref(s.Options.Grouped) {
		choices = append(choices, group.Options...)
	}
	found := option{id: s.Id, current: string(s.CurrentValue)}
	for _, choice := range choices {
		found.offered = append(found.offered, string(choice.Value))
	}
	return found
}
