package turn

import (
	"fmt"
	"strings"
	"testing"

	"docsync/patch"
	"docsync/snapshot"
)

// conversation returns a text with one turn for each word, and no boundary.
func conversation(words string) *patch.Document {
	var exchange strings.Builder
	for word := range strings.FieldsSeq(words) {
		fmt.Fprintf(&exchange, "❯ %s?\n\n### Re: %[1]s\n\nAbout %[1]s.\n\n", word)
	}
	return patch.Parse(document(exchange.String()))
}

// inlineConversation is [conversation] for a text with no components.
func inlineConversation(words string) *patch.Document {
	var text strings.Builder
	for word := range strings.FieldsSeq(words) {
		fmt.Fprintf(&text, "## User\n\n%s?\n\n## Assistant\n\nAbout %[1]s.\n\n", word)
	}
	return patch.Parse(text.String() + "## User\n")
}

func versionOf(doc *patch.Document) Version {
	v := Version{Snapshot: snapshot.Restore(doc, nil, false)}
	v.Answer = v.lastResponse()
	return v
}

func TestDiffTurns(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"", "", "same"},
		{"a b c", "a b c", "same"},
		{"a b c", "*a* _b_ c", "same"},
		{"a b c", "a b edited", "same"},
		{"a b c", "b c", "lost"},
		{"a b c", "*b* *c*", "lost"},
		{"a b c", "a b", "lost last"},
		{"a b c", "", "lost last"},
		{"go go", "go", "lost last"},
		{"a b", "a b c", "gained"},
		{"a b", "a c b", "gained"},
		{"a b c", "b c d", "lost gained"},
		{"b c d", "a b c", "lost last"},
		{"a b c", "b c a", "lost"},
	} {
		for _, text := range []func(string) *patch.Document{conversation, inlineConversation} {
			d := diffTurns(text(c.old), text(c.new))
			var got []string
			for n, holds := range []bool{d.hasSameTurns(), d.lostAny(), d.lostLast(), d.gainedAny()} {
				if holds {
					got = append(got, []string{"same", "lost", "last", "gained"}[n])
				}
			}
			if strings.Join(got, " ") != c.want {
				t.Errorf("%q to %q: got %q, want %q", c.old, c.new, got, c.want)
			}
		}
	}
}

func TestCanResume(t *testing.T) {
	for name, c := range map[string]struct {
		agent string
		draft *patch.Document
		want  bool
	}{
		"the same turns":             {"a", conversation("a b"), true},
		"an edited turn":             {"a", conversation("a edited"), true},
		"another agent":              {"b", conversation("a b"), false},
		"no open turn":               {"a", nil, false},
		"a deleted turn":             {"a", conversation("b"), false},
		"one deleted and one pasted": {"a", conversation("b c"), false},
	} {
		s := State{Ledger: Ledger{Version: versionOf(conversation("a b")), Session: Session{Agent: "a", ID: "id"}}}
		s.Draft.Snapshot = snapshot.Restore(c.draft, nil, false)
		if got := s.CanResume(c.agent); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestIsAndContinues(t *testing.T) {
	const session, boundary = "---\nagent_doc_session: s\n---\n", "<!-- agent:boundary:1 -->\n"
	for name, c := range map[string]struct {
		known, text   string
		is, continues bool
	}{
		"the same text":     {"a\n", "a\n", true, true},
		"two empty texts":   {"", "", false, false},
		"only a like text":  {"a\n", "a\nb\n", false, false},
		"the same session":  {session + "a\n", session + "a\nb\n", true, true},
		"an older copy":     {session + "a\nb\n", session + "a\n", true, false},
		"the same boundary": {document(boundary), document(boundary + "b\n"), true, true},
		"another boundary":  {session + document(boundary), session + document("<!-- agent:boundary:2 -->\n"), true, false},
	} {
		s, text := State{Ledger: Ledger{Known: patch.Parse(c.known)}}, patch.Parse(c.text)
		if s.Is(text) != c.is || s.isContinuedBy(text) != c.continues {
			t.Errorf("%s: Is %v, Continues %v", name, s.Is(text), s.isContinuedBy(text))
		}
	}
}
