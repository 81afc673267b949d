package agent

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/coder/acp-go-sdk"

	"docsync/internal/edit"
)

// opencode is OpenCode.
var opencode = dialect{
	names:   []string{"OpenCode"},
	steps:   stepsOfOpenCode,
	changes: changesOfOpenCode,
	edits:   editsOfOpenCode,
}

// stepsOfOpenCode reads the input of its tool todowrite.
func stepsOfOpenCode(t tool) []acp.PlanEntry {
	var input struct{ Todos []acp.PlanEntry }
	if json.Unmarshal(t.input, &input) != nil {
		return nil
	}
	return input.Todos
}

// An openCodeFile is one file in the input of a request to edit.
type openCodeFile struct {
	FilePath, MovePath string
	Type               string // add, update, move or delete
	// Patch is a unified diff, without the indentation that all its lines share.
	Patch string
}

// changesOfOpenCode reads the input, which lists every file. The diffs are made by applying
// its patches: one is missing where that fails, and none shows a move or a deletion.
func changesOfOpenCode(t tool) (changes []edit.Change) {
	var input struct {
		FilePath, Diff string
		Files          []openCodeFile // only from apply_patch
	}
	if t.kind != acp.ToolKindEdit || json.Unmarshal(t.input, &input) != nil || input.Diff == "" {
		return nil
	}
	if len(input.Files) == 0 {
		input.Files = []openCodeFile{{FilePath: input.FilePath, Patch: input.Diff}}
	}
	for _, file := range input.Files {
		changes = append(changes, edit.Change{Path: file.FilePath, MoveTo: file.MovePath, Action: file.action(t)})
	}
	return changes
}

func (f openCodeFile) action(t tool) edit.Action {
	hunks := ""
	if start := strings.Index(f.Patch, "\n@@ "); start >= 0 {
		hunks = f.Patch[start+1:]
	}
	diffs := t.diffs()
	n := slices.IndexFunc(diffs, func(d *acp.ToolCallContentDiff) bool { return d.Path == cmp.Or(f.MovePath, f.FilePath) })
	switch {
	case f.Type == "delete":
		return edit.Delete{}
	case f.Type == "add": // Its diff would keep the text of a file that is there.
		return edit.Write(addedLines(hunks))
	case n >= 0 && (t.firstTitle == "write" || deref(diffs[n].OldText) == ""):
		return edit.Write(diffs[n].NewText)
	}
	return edit.Patch(hunks)
}

func addedLines(hunks string) string {
	var text strings.Builder
	for line := range strings.Lines(hunks) {
		if added, ok := strings.CutPrefix(line, "+"); ok {
			text.WriteString(added)
		}
	}
	return text.String()
}

// editsOfOpenCode reads the input of edit and write, and the output of apply_patch. Its diffs show one place of several, or nothing.
func editsOfOpenCode(t tool, told toolResult) (changes []edit.Change) {
	var input struct {
		FilePath, OldString string
		NewString, Content  *string
		ReplaceAll          bool
	}
	var output struct {
		Metadata struct {
			Exists bool
			Files  []openCodeFile
		}
	}
	if t.kind != acp.ToolKindEdit {
		return nil
	}
	// What is missing or of another form stays empty.
	_ = json.Unmarshal(t.input, &input)
	_ = json.Unmarshal(told.output, &output)
	switch {
	case input.NewString != nil && input.OldString != "":
		part := edit.Part{Old: input.OldString, New: *input.NewString}
		return []edit.Change{{Path: input.FilePath, Action: edit.Replace{Tries: []edit.Part{part}, All: input.ReplaceAll}}}
	case input.NewString != nil:
		return overwrite(input.FilePath, "", *input.NewString)
	case input.Content != nil && output.Metadata.Exists:
		return []edit.Change{{Path: input.FilePath}}
	case input.Content != nil:
		return overwrite(input.FilePath, "", *input.Content)
	}
	for _, file := range output.Metadata.Files {
		if strings.Contains(file.Patch, "\n@@ ") || file.Type != "update" {
			changes = append(changes, edit.Change{Path: file.FilePath, MoveTo: file.MovePath, Action: file.action(tool{})})
		}
	}
	return changes
}
