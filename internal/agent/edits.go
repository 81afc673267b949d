package agent

import (
	"encoding/json"

	"github.com/coder/acp-go-sdk"

	"docsync/internal/edit"
)

// A toolResult is what one update says of a tool call's result, beside what the call keeps.
type toolResult struct {
	meta   acp.Meta
	output json.RawMessage
}

// editsBy returns what a call does to files, as far as it has been told. Unlike a
// request's preview, that has to be enough to replay it on the files as they were.
func (d *dialect) editsBy(t tool, told toolResult) []edit.Change {
	if d.edits != nil {
		return d.edits(t, told)
	}
	return plainChanges(t)
}

// overwrite is an edit that replaces all of a file. One whose old text is known can be checked against the file.
func overwrite(path, old, text string) []edit.Change {
	if old == "" {
		return []edit.Change{{Path: path, Action: edit.Write(text)}}
	}
	return []edit.Change{{Path: path, Action: edit.Replace{Tries: []edit.Part{{Old: old, New: text}}}}}
}
