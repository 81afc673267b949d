package workspace

import (
	"io"
	"os"
	"strings"

	"docsync/internal/paths"
	"docsync/internal/store"
	"docsync/patch"
)

// Session returns a text's agent_doc_session, and whether it has that key, which makes it a conversation.
func Session(doc *patch.Document) (string, bool) {
	session, found, _ := doc.Field("agent_doc_session")
	return session, found
}

// Session is [Session] for a document's file, of which it reads only the start.
// A conversation in an encoding that is refused has its session all the same, so that the person hears of the refusal.
func (t Tree) Session(name string) (string, bool) {
	start := readStart(t.Path(name))
	if text := readable(start); strings.HasPrefix(text, "---") {
		return Session(patch.Parse(text))
	}
	return "", false
}

// readable returns the text of a file's start, or what can be made out of one that cannot be decoded.
func readable(start []byte) string {
	for cut := 0; cut < min(4, len(start)); cut++ { // the limit may have split a character
		if text, _, err := patch.Decode(start[:len(start)-cut]); err == nil {
			return text
		}
	}
	return strings.NewReplacer("\ufeff", "", "\x00", "", "\r\n", "\n", "\r", "\n").Replace(strings.ToValidUTF8(string(start), ""))
}

// readStart returns nothing for what is not a readable file, which has no session.
func readStart(path string) []byte {
	// Opening a named pipe would wait for a writer.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	f, err := paths.OpenShared(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	start, err := io.ReadAll(io.LimitReader(f, 16<<10))
	if err != nil {
		return nil
	}
	return start
}

// IsConversation reports, without a daemon, whether a document has a session or a stored turn.
// A store that is absent or cannot be read holds no turn.
func (t Tree) IsConversation(name string) bool {
	if _, found := t.Session(name); found {
		return true
	}
	s, err := store.OpenToRead(t.StateDir)
	if err != nil {
		return false
	}
	defer s.Close()
	return hasTurn(s, name)
}

// IsConversationIn is IsConversation for a caller that has the store open.
func (t Tree) IsConversationIn(s *store.Store, name string) bool {
	_, hasSession := t.Session(name)
	return hasSession || hasTurn(s, name)
}

func hasTurn(s *store.Store, name string) bool {
	_, turns, err := s.Known(name)
	return err == nil && turns
}
