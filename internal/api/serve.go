package api

import (
	"context"
	"encoding/json"

	"docsync/internal/engine"
	"docsync/internal/errcode"
	"docsync/ipc"
)

// Serve answers one message from a client whose environment is env.
func Serve(ctx context.Context, e *engine.Engine, conn *ipc.Conn, env []string, name string, params json.RawMessage) (any, error) {
	switch name {
	case "editor/open":
		var buffer ipc.Buffer
		if err := Decode(params, &buffer); err != nil {
			return nil, err
		}
		return e.OpenBuffer(conn, buffer)
	case "editor/change", "editor/pin", "editor/refused", "editor/saved", "editor/ready", "editor/close":
		var buffer ipc.Buffer
		err := Decode(params, &buffer)
		if err != nil {
			buffer.Seq = -1 // a change that cannot be read puts the mirror in doubt
		}
		e.Report(conn, name, buffer)
		return struct{}{}, err
	case "editor/layout":
		var buffer ipc.Buffer
		if err := Decode(params, &buffer); err != nil {
			return nil, err
		}
		return e.Layout(conn, buffer)
	case "editor/paths":
		var p ipc.PathsParams
		if err := Decode(params, &p); err != nil {
			return nil, err
		}
		return e.Paths(ctx, env, p)
	case "editor/quote":
		var selection ipc.Selection
		if err := Decode(params, &selection); err != nil {
			return nil, err
		}
		return e.Quote(ctx, env, selection)
	case "doc/session-check", "doc/session_check":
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
			return nil, ipc.Errorf(errcode.BadRequest, `Give "path".`, "%s needs a document", name)
		}
		return m.call(e, ctx, call)
	}
	return nil, ipc.UnknownMethod(name)
}
