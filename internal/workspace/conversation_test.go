package workspace

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAConversationInARefusedEncodingHasItsSession(t *testing.T) {
	const front = "---\nagent_doc_session: s\n---\n"
	for text, want := range map[string]string{
		front + "Caf\xe9 cr\xe8me.\n":                      "s",
		"\ufeff" + front + "Caf\xe9 cr\xe8me.\n":           "s",
		front + "A \x00 in it.\n":                          "s",
		strings.ReplaceAll(front+"Old Mac.\n", "\n", "\r"): "s",
		strings.Join(strings.Split(front+" ", ""), "\x00"): "s",
		"---\ntitle: Caf\xe9 cr\xe8me\n---\nOnly notes.\n": "",
	} {
		tree := Tree{Root: t.TempDir()}
		if err := os.WriteFile(filepath.Join(tree.Root, "a.md"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, found := tree.Session("a.md"); got != want || found != (want != "") {
			t.Errorf("%q has the session %q, want %q", text, got, want)
		}
	}
}
