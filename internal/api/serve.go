package api

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"docsync/internal/engine"
	"docsync/ipc"
	"docsync/patch"
)

// Decode reads a method's parameters. Unknown fields are ignored.
func Decode(params json.RawMessage, into any) error {
	if len(params) == 0 {
		return nil
	}
	if err := json.Unmarshal(params, into); err != nil {
		return ipc.Errorf("bad_request", "See docs/protocol.md for each method's parameters.", "bad parameters: %v", err)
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
	if m.Command == "patch" && into.Component != "" && texts.Text == nil || slices.Contains(texts.Patches, given{}) {
		return ipc.Errorf("bad_request", `Give "text" with "component", or "content" in each of "patches".`, "a patch has no text")
	}
	if m.Command == "patch" && into.Component != "" {
		into.Patches = append(into.Patches, patch.Patch{Component: into.Component, Content: into.Text})
		into.Component, into.Text = "", ""
	}
	return nil
}

// Serve answers one message from a client whose environment is env.
func Serve(ctx context.Context, e *engine.Engine, conn *ipc.Conn, env []string, name string, params json.RawMessage) (any, error) {
	if strings.HasPrefix(name, "editor/") {
		var buffer ipc.Buffer
		err := Decode(params, &buffer)
		switch name {
		case "editor/open":
			if err != nil {
				return nil, err
			}
			return e.OpenBuffer(conn, buffer)
		case "editor/change", "editor/refused", "editor/saved", "editor/ready", "editor/close":
			if err != nil {
				buffer.Seq = -1 // a change that cannot be read puts the mirror in doubt
			}
			e.Report(conn, name, buffer)
			return struct{}{}, err
		}
	}
	if name == "doc/session-check" || name == "doc/session_check" {
		name = "doc/check"
	}
	for _, m := range Methods {
		if m.Name != name {
			continue
		}
		call := engine.Call{Env: env, Notify: conn.Notify}
		if err := m.Read(params, &call.Params); err != nil {
			return nil, err
		}
		if call.Path == "" && len(m.Args) > 0 && m.Args[0] == "path" {
			return nil, ipc.Errorf("bad_request", `Give "path".`, "%s needs a document", name)
		}
		return m.Call(e, ctx, call)
	}
	return nil, ipc.UnknownMethod(name)
}
