// Package api is the one table of methods. The socket serves it, and the
// command line and the MCP server are made from it.
package api

import (
	"context"
	"reflect"

	"docsync/internal/engine"
)

// Method is one command.
type Method struct {
	Command string // also its MCP tool's name
	Name    string // on the socket
	Summary string
	Help    string
	Example string
	// Args and Flags name fields of [ipc.Params]. An argument with a "?" after it may be left out.
	Args, Flags []string
	// Body names the fields that only the socket and MCP have.
	Body []string
	// Changes says that it takes idempotency_key and wait.
	Changes bool
	Result  reflect.Type
	call    func(*engine.Engine, context.Context, engine.Call) (any, error)
}

func method[R any](m Method, call func(*engine.Engine, context.Context, engine.Call) (R, error)) Method {
	if m.Name == "" {
		m.Name = "doc/" + m.Command
	}
	if m.Changes {
		m.Flags = append(m.Flags, "idempotency_key", "wait")
	}
	m.Result = reflect.TypeFor[R]()
	m.call = func(e *engine.Engine, ctx context.Context, c engine.Call) (any, error) { return call(e, ctx, c) }
	return m
}

var file, anyFile = []string{"path"}, []string{"path?"}

var fileAndPaths = []string{"path", "paths?"}

// Methods lists them all.
var Methods = []Method{
	method(Method{Command: "new", Args: file, Flags: []string{"title", "prompt", "agent", "worktree", "adopt"}, Changes: true,
		Summary: "Start a conversation in a new file",
		Help:    "With an agent and a prompt, it also runs the first turn. With adopt, it adds frontmatter and an exchange to a file that exists, whose text stays and is no prompt.",
		Example: `docsync new plan.md --prompt "Why is the build slow?" --agent claude`}, (*engine.Engine).New),
	method(Method{Command: "run", Args: file, Flags: []string{"agent", "model", "fresh", "queue", "now"}, Changes: true,
		Summary: "Have an agent answer what you have typed",
		Help:    "A second run during a turn joins it, unless it has --queue or --now. The turn goes on if this command is killed; Ctrl-C cancels it.",
		Example: "docsync run plan.md --agent claude"}, (*engine.Engine).Run),
	method(Method{Command: "retry", Args: file, Flags: []string{"agent", "model", "undo", "all"}, Changes: true,
		Summary: "Take the last answer out and ask again",
		Help:    "`docsync log` keeps the answer that goes. A next question that you have begun is not sent. What the agent changed in files stays, unless you ask for the undo.",
		Example: "docsync retry plan.md"}, (*engine.Engine).Retry),
	method(Method{Command: "changes", Args: fileAndPaths, Flags: []string{"turn", "contents"},
		Summary: "Show what a turn changed in the work tree",
		Help:    "It lists the files, says which the agent's own edits account for, and gives a diff that `git apply` takes.",
		Example: "docsync changes plan.md"}, (*engine.Engine).Changes),
	method(Method{Command: "undo", Args: fileAndPaths, Flags: []string{"turn", "all", "dry_run"}, Changes: true,
		Summary: "Take back what a turn changed in the work tree",
		Help:    "Your edits from before and after the turn stay. A change that may be yours goes back only if you ask for all, or name its path. It does everything or nothing, and leaves the conversation, the index and the commits alone.",
		Example: "docsync undo plan.md --all"}, (*engine.Engine).Undo),
	method(Method{Command: "redo", Args: file, Flags: []string{"turn", "dry_run"}, Changes: true,
		Summary: "Bring back what the last undo took",
		Help:    "Your edits since then stay.",
		Example: "docsync redo plan.md"}, (*engine.Engine).Redo),
	method(Method{Command: "compact", Args: file, Flags: []string{"keep", "summary", "agent"}, Changes: true,
		Summary: "Move the earlier turns to an archive, and leave a summary",
		Help:    "The archive of plan.md is plan.archive.md, and both go into one commit. Unless you give the summary, an agent writes it. Text that is not answered yet stays.",
		Example: "docsync compact plan.md --keep 2"}, (*engine.Engine).Compact),
	method(Method{Command: "fork", Args: []string{"path", "new"}, Flags: []string{"at"}, Changes: true,
		Summary: "Start a new conversation from the turns of another",
		Help:    "The original stays as it is. The fork is committed with its first turn.",
		Example: "docsync fork plan.md other-plan.md --at 2"}, (*engine.Engine).Fork),
	method(Method{Command: "agents", Name: "agents", Flags: []string{"default"}, Changes: true,
		Summary: "List the agents that can be run, or set the default",
		Help:    "Setting the default changes one line of your settings, and keeps the rest of the file.",
		Example: "docsync agents --default claude"}, (*engine.Engine).Agents),
	method(Method{Command: "preflight", Args: file, Changes: true,
		Summary: "Open a turn and show what is new; none opens if nothing is",
		Help:    "Answer the prompts with respond, giving it the turn's id.",
		Example: "docsync preflight plan.md --json"}, (*engine.Engine).Preflight),
	method(Method{Command: "respond", Args: file, Flags: []string{"turn", "stream", "no_commit"}, Body: []string{"response", "patches", "offset", "final"}, Changes: true,
		Summary: "Write a response into the document, then commit the turn",
		Help: "The response is Markdown. Text between <!-- patch:NAME --> and <!-- /patch:NAME --> goes to that component, and the rest to the exchange. " +
			"Sending the same response again is safe. If the error's phase is commit, the response is written: do not answer again.",
		Example: `echo "The cache was off." | docsync respond plan.md --turn 5f0c2a9e41d7b368`}, (*engine.Engine).Respond),
	method(Method{Command: "patch", Args: []string{"path", "component", "text?"}, Flags: []string{"mode", "create"}, Body: []string{"patches"}, Changes: true,
		Summary: "Change one component, in or out of a turn, without committing",
		Example: `docsync patch plan.md status "Green."`}, (*engine.Engine).Patch),
	method(Method{Command: "commit", Args: file, Flags: []string{"stage_only"}, Changes: true,
		Summary: "Repair the document and commit its answered turns",
		Help:    "What was typed since the last turn opened is not committed.",
		Example: "docsync commit plan.md"}, (*engine.Engine).Commit),
	method(Method{Command: "cancel", Args: file, Changes: true,
		Summary: "Stop the agent; your question stays unanswered",
		Example: "docsync cancel plan.md"}, (*engine.Engine).Cancel),
	method(Method{Command: "approve", Args: anyFile, Flags: []string{"request", "option", "deny"}, Changes: true,
		Summary: "Allow or deny what an agent asks to do",
		Help:    "With neither an option nor deny, it allows this one use. The file may be left out when only one request waits. `docsync status` shows the request.",
		Example: "docsync approve plan.md --deny"}, (*engine.Engine).Approve),
	method(Method{Command: "show", Args: file, Flags: []string{"turn"},
		Summary: "Show all that the agent said and did in a turn",
		Help:    "That is each message, tool call and request, the plan and the usage.",
		Example: "docsync show plan.md --json"}, (*engine.Engine).Show),
	method(Method{Command: "read", Args: file, Flags: []string{"component"},
		Summary: "Print the document, unsaved typing included",
		Example: "docsync read plan.md --component status"}, (*engine.Engine).Read),
	method(Method{Command: "diff", Args: file,
		Summary: "Show what the next turn would see",
		Example: "docsync diff plan.md"}, (*engine.Engine).Diff),
	method(Method{Command: "repair", Args: file, Flags: []string{"dry_run"}, Changes: true,
		Summary: "Remove doubled questions and answers",
		Example: "docsync repair plan.md --dry-run"}, (*engine.Engine).Repair),
	method(Method{Command: "list", Name: "list",
		Summary: "List the conversations, those that need you first",
		Help:    "Each is approval, failed or held, which need you, or else answering, unanswered or answered. `docsync status FILE` says more.",
		Example: "docsync list"}, (*engine.Engine).List),
	method(Method{Command: "status", Args: anyFile,
		Summary: "Show where each conversation stands",
		Example: "docsync status"}, (*engine.Engine).Status),
	method(Method{Command: "check", Args: file,
		Summary: "Fail if a turn is unfinished or repair is due",
		Example: "docsync check plan.md"}, (*engine.Engine).Check),
	method(Method{Command: "recover", Args: anyFile, Flags: []string{"accept", "force_disk", "outcome", "landed", "retry"}, Changes: true,
		Summary: "Put back a lost answer or lost typing",
		Help:    "With no file, it lists what waits and each unknown outcome. With a file and no flag, it puts back what a stale save, a deletion or an editor's crash took, and keeps what was typed since.",
		Example: "docsync recover plan.md"}, (*engine.Engine).Recover),
	method(Method{Command: "resolve", Args: file, Changes: true,
		Summary: "Merge a conversation that git has left in conflict",
		Help:    "It merges by whole turns, and stages the file and its archive if nothing overlaps. After `docsync install git`, git does so by itself.",
		Example: "docsync resolve plan.md"}, (*engine.Engine).Resolve),
	method(Method{Command: "forget", Args: file, Changes: true,
		Summary: "Erase docsync's own copies of a conversation",
		Help:    "The file and git's history stay as they are. It lists the commits that hold the text.",
		Example: "docsync forget plan.md"}, (*engine.Engine).Forget),
	method(Method{Command: "log", Args: anyFile,
		Summary: "Print the event log",
		Example: "docsync log plan.md --json"}, (*engine.Engine).Events),
	method(Method{Command: "send", Name: "send", Args: []string{"pane", "text"}, Flags: []string{"socket"}, Changes: true,
		Summary: "Paste text into a tmux pane, then press Enter",
		Help:    "A retry with the same key does each of the two at most once.",
		Example: `docsync send %3 "make test"`}, (*engine.Engine).Send),
	method(Method{Command: "watch", Name: "watch", Flags: []string{"run", "agent"},
		Summary: "Print changes; with --run, answer a saved /send",
		Example: "docsync watch --run"}, (*engine.Engine).Watch),
}
