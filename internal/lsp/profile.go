package lsp

import (
	"strings"

	"go.lsp.dev/protocol"
)

// A profile is what the server knows about the editor.
type profile struct {
	// streams says that the editor honours the version that an edit names. Its capabilities do
	// not tell: several editors declare versioned edits, and apply each to whatever text they have.
	streams bool

	// movesStaleEdits says that it moves an edit over later typing, where another would refuse it.
	movesStaleEdits bool
	// reloadsItself says that it loads a changed file into a buffer that it takes for unmodified.
	reloadsItself bool
	// hidesLineEnds says that it may report "\n" for a file's "\r\n".
	hidesLineEnds bool
	// rewindsToComplete says that accepting a completion takes back all changes since it asked for completions.
	rewindsToComplete bool
	// joinsUndoSteps says that an edit shares its undo step with what was typed before it in insert mode.
	joinsUndoSteps bool

	showsProgress   bool
	showsDocuments  bool // Helix does, and does not declare it
	refreshesLenses bool
}

// firstHelix is the oldest Helix that has been tested. Its versions are a year and a month, and so compare as text.
const firstHelix = "25.07"

func profileOf(p *protocol.InitializeParams) (editor profile) {
	switch p.ClientInfo.Name {
	case "helix":
		if version, _ := p.ClientInfo.Version.Get(); version >= firstHelix {
			editor = profile{streams: true, rewindsToComplete: true, joinsUndoSteps: true, showsDocuments: true}
		}
	case "Zed", "Zed Preview", "Zed Nightly", "Zed Dev":
		editor = profile{streams: true, movesStaleEdits: true, reloadsItself: true, hidesLineEnds: true}
	}
	if window := p.Capabilities.Window; window != nil {
		editor.showsProgress = isSet(window.WorkDoneProgress)
		if window.ShowDocument != nil && window.ShowDocument.Support {
			editor.showsDocuments = true
		}
	}
	if workspace := p.Capabilities.Workspace; workspace != nil && workspace.CodeLens != nil {
		editor.refreshesLenses = isSet(workspace.CodeLens.RefreshSupport)
	}
	return editor
}

func isSet(flag *bool) bool { return flag != nil && *flag }

// forFile returns a buffer's text as the editor would save it over a file.
func (p profile) forFile(text, file string) string {
	if p.hidesLineEnds && lineEnd(file) == "\r\n" {
		return strings.ReplaceAll(withLF(text), "\n", "\r\n")
	}
	return text
}
