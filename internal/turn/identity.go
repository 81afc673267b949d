package turn

import (
	"slices"

	"docsync/patch"
)

// Is reports whether a text under another name is this document: it has its
// boundary or its session, or is its last known text.
func (s State) Is(doc *patch.Document) bool {
	if s.Known == nil {
		return false
	}
	session := sessionOf(doc)
	sameSession := session != "" && session == sessionOf(s.Known)
	sameBoundary := doc.ID() != "" && s.Known.HasID(doc.ID())
	sameContent := doc.Len() > 0 && sameText(doc, s.Known)
	return sameSession || sameBoundary || sameContent
}

// isContinuedBy reports whether a text is this document, and no older copy of it:
// it has the last known text's boundary, and has lost none of its lines.
func (s State) isContinuedBy(doc *patch.Document) bool {
	if !s.Is(doc) || doc.ID() != s.Known.ID() {
		return false
	}
	isDeletion := func(run patch.Run) bool { return !run.Format && run.New.Len() == 0 }
	return !slices.ContainsFunc(patch.Align(s.Known, doc).Runs(), isDeletion)
}

// CanResume reports whether an agent's own conversation is still the open
// turn's: it answered this very snapshot, and no response has been removed.
func (s State) CanResume(agent string) bool {
	hasSession := s.Session.Agent == agent && s.Session.ID != ""
	if !hasSession || s.Draft.IsZero() {
		return false
	}
	return !diffTurns(s.Version.Doc(), s.Draft.Doc()).lostAny()
}
