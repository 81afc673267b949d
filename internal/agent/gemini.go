package agent

import (
	"regexp"
	"strings"

	"github.com/coder/acp-go-sdk"

	"docsync/internal/edit"
)

// gemini is Gemini CLI.
var gemini = dialect{
	names:       []string{"gemini-cli"},
	retries:     true,
	read:        readGemini,
	changes:     changesOfGemini,
	fullContext: "exceeds the maximum number of tokens",

	losesImagesBesideResources: true,
}

var (
	geminiRetry      = regexp.MustCompile(`^\[Retry \d+/\d+\]`)
	geminiModeChange = regexp.MustCompile(`^\[MODE_UPDATE\] \w+\s*$`)
)

// readGemini knows a retry, which comes as a thought, and a change of mode, which comes as text.
func readGemini(u acp.SessionUpdate) meaning {
	switch {
	case geminiRetry.MatchString(textOf(deref(u.AgentThoughtChunk).Content)):
		return retrying
	case geminiModeChange.MatchString(textOf(deref(u.AgentMessageChunk).Content)):
		return notTheAnswer
	}
	return asTheProtocolSays
}

// changesOfGemini knows an overwrite, which only the title tells from an edit.
// It keeps a file's CRLF line ends, though the diff's new text lacks them.
func changesOfGemini(t tool) []edit.Change {
	diffs := t.diffs()
	if len(diffs) != 1 || !strings.HasPrefix(t.title, "Writing to ") {
		return nil
	}
	text := diffs[0].NewText
	if strings.Contains(deref(diffs[0].OldText), "\r\n") {
		text = strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n").Replace(text)
	}
	return []edit.Change{{Path: diffs[0].Path, Action: edit.Write(text)}}
}
