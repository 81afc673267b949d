package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"docsync/internal/api"
	"docsync/ipc"
)

// tool describes a method of the table to an MCP client.
func tool(m api.Method) *mcp.Tool {
	properties, required := map[string]any{}, []string{}
	for _, name := range toolArguments(m) {
		properties[name] = argumentSchema(name)
		if isRequired(m, name) {
			required = append(required, name)
		}
	}
	return &mcp.Tool{
		Name:        m.Command,
		Description: strings.TrimSpace(m.Summary + ". " + m.Help),
		Annotations: annotations(m),
		InputSchema: map[string]any{"type": "object", "properties": properties, "required": required},
	}
}

func toolArguments(m api.Method) (names []string) {
	for _, field := range slices.Concat(m.Args, m.Flags, m.Body) {
		needsCallersProcess := field == "stream" || field == "stage_only"
		if !needsCallersProcess {
			names = append(names, strings.TrimSuffix(field, "?"))
		}
	}
	return names
}

// isRequired is what a model is told. The server still takes a respond that has only patches.
func isRequired(m api.Method, name string) bool {
	switch {
	case m.Command == "respond" && (name == "turn" || name == "response"):
		return true
	case m.Command == "patch" && name == "component": // patches can stand in for it
		return false
	}
	return slices.Contains(m.Args, name)
}

// patchFields are those of each item of the argument "patches".
var patchFields = []string{"component", "content", "mode"}

func argumentSchema(name string) map[string]any {
	schema := map[string]any{"type": "string", "description": api.Describe[name]}
	switch api.Field(&ipc.Params{}, name).(type) {
	case *bool:
		schema["type"] = "boolean"
	case *[]string:
		schema["type"], schema["items"] = "array", map[string]any{"type": "string"}
	case **int:
		schema["type"] = "integer"
	}
	switch name {
	case "response":
		schema["description"] = api.Describe[name] + "; empty if patches say everything"
	case "patches":
		fields := map[string]any{}
		for _, field := range patchFields {
			fields[field] = map[string]any{"type": "string"}
		}
		schema["type"] = "array"
		schema["items"] = map[string]any{"type": "object", "properties": fields, "required": []string{"component", "content"}}
	}
	return schema
}

// reach is what a tool that changes something can do at worst.
type reach struct {
	destroys bool // it replaces or removes something, and does not only add
	outside  bool // it starts or directs another program, or can send the caller's text off the machine
}

// reaches lists the tools that can do less than everything. A client may run those without asking
// the person, so a method that is not listed here is said to destroy and to reach outside.
var reaches = map[string]reach{
	// These three remove only text that they can prove to be there twice.
	"preflight": {},
	"commit":    {},
	"repair":    {},
	"patch":     {destroys: true},
	"undo":      {destroys: true},
	"redo":      {destroys: true},
	"fork":      {},
	"forget":    {destroys: true},
}

// annotations sets every hint, since a client takes one that is missing for the worst.
func annotations(m api.Method) *mcp.ToolAnnotations {
	can, isListed := reaches[m.Command]
	if m.Changes && !isListed {
		can = reach{destroys: true, outside: true}
	}
	return &mcp.ToolAnnotations{ReadOnlyHint: !m.Changes, DestructiveHint: &can.destroys, OpenWorldHint: &can.outside}
}

// unknownArguments warns of each argument that the tool does not have. Such a call is still made, as it always has been.
func unknownArguments(m api.Method, arguments json.RawMessage) []ipc.Warning {
	var given map[string]json.RawMessage
	var patches []map[string]json.RawMessage
	_ = json.Unmarshal(arguments, &given) // the call itself reports what cannot be read
	_ = json.Unmarshal(given["patches"], &patches)
	warnings := unknownNames(m.Command, given, toolArguments(m))
	for _, fields := range patches {
		warnings = append(warnings, unknownNames("an item of patches", fields, patchFields)...)
	}
	return warnings
}

func unknownNames(owner string, given map[string]json.RawMessage, known []string) (warnings []ipc.Warning) {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(known, name) {
			message := fmt.Sprintf("%s has no argument %.60q; it takes %s", owner, name, strings.Join(known, ", "))
			warnings = append(warnings, ipc.Warning{Code: "unknown_argument", Message: message})
		}
	}
	return warnings
}
