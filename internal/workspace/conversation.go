package workspace

import (
	"io"
	"os"
	"strings"

	"docsync/internal/store"
	"docsync/patch"
)

// Session returns a text's agent_doc_session, and whether it has that key, which makes it a conversation.
func Session(doc *patch.Document) (string, bool) {
	session, found, _ := doc.Field("agent_doc_session")
	return session, found
}

// Session is [Session] for a document's file, of which it reads only the start.
func (t Tree) Session(name string) (string, bool) {
	var start []byte
	if info, err := os.Stat(t.Path(name)); err == nil && info.Mode().IsRegular() {
		if f, err := os.Open(t.Path(name)); err == nil {
			start, _ = io.ReadAll(io.LimitReader(f, 16<<10))
			f.Close()
		}
	}
	for cut := 0; cut < min(4, len(start)); cut++ { // the limit may have split a character
		if text, _, err := patch.Decode(start[:len(start)-cut]); err == nil && strings.HasPrefix(text, "---") {
			return Session(patch.Parse(text))
		}
	}
	return "", false
}

// IsConversation reports, without a daemon, whether a document has a session or a stored turn.
func (t Tree) IsConversation(name string) bool {
	if _, found := t.Session(name); found {
		return true
	}
	s, err := store.OpenToRead(t.StateDir)
	if err != nil {
		return false
	}
	defer s.Close()
	_, turns, _ := s.Known(name)
	return turns
}
