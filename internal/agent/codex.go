package agent

import (
	"slices"

	"github.com/coder/acp-go-sdk"

	"docsync/internal/edit"
)

// codex is Codex, behind its ACP adapter.
var codex = dialect{
	names:       []string{"@agentclientprotocol/codex-acp"},
	retries:     true,
	read:        readCodex,
	changes:     changesOfCodex,
	edits:       editsOfCodex,
	fullContext: "ran out of room in the model's context window",
	ownProgram:  "codex-code-mode-host",
}

// readCodex follows the state of its thread. That is the only sign of a failure:
// the error then comes as a message, and the turn ends as if all were well.
func readCodex(u acp.SessionUpdate) meaning {
	var meta struct {
		Codex struct {
			ThreadStatus struct{ Type string }
			Error        struct{ WillRetry bool }
		}
	}
	sent, _ := deref(u.SessionInfoUpdate).Meta.Value()
	readMeta(sent, &meta)
	switch {
	case u.UsageUpdate != nil: // It follows each reply of the model. After a dropped one, it repeats the last count.
		return replyCounted
	case meta.Codex.Error.WillRetry:
		return retrying
	case meta.Codex.ThreadStatus.Type == "systemError":
		return failing
	case meta.Codex.ThreadStatus.Type == "active":
		return recovering
	}
	return asTheProtocolSays
}

// changesOfCodex reads a patch. Its diffs name each file as it will be called, and
// the request names each as it is called now, in the same order. Nothing else shows a move.
func changesOfCodex(t tool) (changes []edit.Change) {
	for _, diff := range t.diffs() {
		var meta struct{ Kind string }
		readMeta(diff.Meta, &meta)
		switch meta.Kind {
		case "delete":
			changes = append(changes, edit.Change{Path: diff.Path, Action: edit.Delete{}})
		case "update":
			changes = withCodexHunk(changes, diff)
		default:
			changes = append(changes, changeIn(diff))
		}
	}
	// A file whose diff is too large has none, and then the two lists cannot be paired.
	canPair := len(changes) == len(t.askedAbout)
	for i, change := range changes {
		if _, isUpdate := change.Action.(edit.Hunks); !isUpdate {
			continue
		}
		switch {
		case canPair && t.askedAbout[i] != change.Path:
			changes[i].Path, changes[i].MoveTo = t.askedAbout[i], change.Path
		case len(t.askedAbout) > 0 && !slices.Contains(t.askedAbout, change.Path):
			changes[i].Action = nil // Some file would take its place.
		}
	}
	return changes
}

// withCodexHunk adds a hunk to the last change if that is of the same file, and else starts a new one.
func withCodexHunk(changes []edit.Change, diff *acp.ToolCallContentDiff) []edit.Change {
	if last := len(changes) - 1; last >= 0 && changes[last].Path == diff.Path {
		if hunks, ok := changes[last].Action.(edit.Hunks); ok {
			changes[last].Action = append(hunks, partIn(diff))
			return changes
		}
	}
	return append(changes, edit.Change{Path: diff.Path, Action: edit.Hunks{partIn(diff)}})
}

func editsOfCodex(t tool, _ toolResult) []edit.Change { return changesOfCodex(t) }
