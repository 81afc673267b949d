package api

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"docsync/internal/errcode"
	"docsync/ipc"
	"docsync/patch"
)

// Describe says what each field of [ipc.Params] is for.
var Describe = map[string]string{
	"path":            "the Markdown file",
	"idempotency_key": "repeating a request with this key (1 to 128 bytes) takes effect once",
	"wait":            "how long to wait for an editor or git before saying what is in the way (default 5s)",
	"title":           "the document's heading (default: the prompt's first words)",
	"prompt":          "the first prompt",
	"worktree":        "make the document in a new git worktree on this branch",
	"agent":           "an agent from the settings, or claude, codex, gemini or opencode",
	"adopt":           "make a conversation of the Markdown file that is there",
	"keep":            "how many of the last turns stay (default 3)",
	"summary":         "the text that stands for the earlier turns (default: an agent writes it)",
	"new":             "the new Markdown file",
	"at":              "how many of the first turns the fork holds (default: all)",
	"model":           "the agent's model, for this turn only",
	"fresh":           "start the agent's conversation anew, with the whole document",
	"queue":           "send what is new after the turns that are under way or queued",
	"now":             "interrupt the agent, and send all that is unanswered",
	"turn":            "a turn's id, as preflight gave it (default: the open turn, else the last)",
	"response":        "the response, as Markdown",
	"patches":         "new content for components, which lands together or not at all",
	"stream":          "write each line as it arrives",
	"offset":          "in a stream, the bytes of the response before this piece",
	"final":           "this piece ends the stream",
	"no_commit":       "write the answer, and leave committing it for later",
	"component":       "a component's name",
	"mode":            "replace, append or prepend (default: the component's own)",
	"create":          "add the component above the exchange if it is missing",
	"stage_only":      "stage the answered turns for your own git commit",
	"dry_run":         "only show what would be done",
	"paths":           "only these files or folders, absolute or from the top of the work tree",
	"contents":        "also give each text file's earlier and later text, in JSON",
	"all":             "also take back the changes that may be yours, such as a shell command's",
	"undo":            "first take back what the last turn changed in the work tree",
	"request":         "answer only the request with this id",
	"option":          "the id of one of the agent's options",
	"deny":            "refuse the request",
	"accept":          "take the text as it is",
	"force_disk":      "give up on the attached editor, and write to the file",
	"outcome":         "the key of an unknown outcome or a failed delivery",
	"landed":          "it took effect",
	"retry":           "it did not: do it again",
	"pane":            "a tmux target, such as %3",
	"socket":          "the tmux server's socket, as a path or a name",
	"text":            "the text",
	"run":             "start a turn when a saved prompt ends in /send",
	"default":         "make this agent the default, in your own settings",
}

// Field returns a pointer to the field of p that has a name in JSON.
func Field(p *ipc.Params, name string) any {
	for field, value := range reflect.ValueOf(p).Elem().Fields() {
		if tag, _, _ := strings.Cut(field.Tag.Get("json"), ","); tag == name {
			return value.Addr().Interface()
		}
	}
	panic("no parameter " + name)
}

// Decode reads a method's parameters. Unknown fields are ignored.
func Decode(params json.RawMessage, into any) error {
	if len(params) == 0 {
		return nil
	}
	if err := json.Unmarshal(params, into); err != nil {
		return ipc.Errorf(errcode.BadRequest, "See docs/protocol.md for each method's parameters.", "bad parameters: %v", err)
	}
	return nil
}

// Read is Decode for a method of the table. A patch whose text is missing, as
// under a wrong name, is refused: it would empty its component.
func (m Method) Read(params json.RawMessage, into *ipc.Params) error {
	if err := Decode(params, into); err != nil {
		return err
	}
	type given struct{ Content *string }
	var texts struct {
		Text    *string
		Patches []given
	}
	_ = Decode(params, &texts)
	namesComponent := m.Command == "patch" && into.Component != ""
	lacksText := namesComponent && texts.Text == nil
	if lacksText || slices.Contains(texts.Patches, given{}) {
		return ipc.Errorf(errcode.BadRequest, `Give "text" with "component", or "content" in each of "patches".`, "a patch has no text")
	}
	if namesComponent {
		into.Patches = append(into.Patches, patch.Patch{Component: into.Component, Content: into.Text})
		into.Component, into.Text = "", ""
	}
	if m.Command == "patch" && into.Create {
		for n := range into.Patches {
			into.Patches[n].Create = true
		}
		into.Create = false // so that both ways to ask have one fingerprint
	}
	return nil
}
