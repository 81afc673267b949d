package repair

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"docsync/patch"
)

// exchange writes an exchange on one line: "|" ends a line, and "@" is a boundary.
func exchange(short string) *patch.Document {
	body := strings.NewReplacer("|", "\n", "@", "<!-- agent:boundary:1 -->", "Re", "### Re: x").Replace(short)
	return patch.Parse("<!-- agent:exchange -->\n" + body + "\n<!-- /agent:exchange -->\n")
}

func TestRepair(t *testing.T) {
	for _, c := range []struct{ name, snapshot, known, live, want string }{
		{"bare after marked", "❯ p|Re", "", "❯ p|p|Re", "❯ p|Re"},
		{"bare before marked", "❯ p|Re", "", "p|❯ p|Re", "❯ p|Re"},
		{"the marked copy is the new one", "p", "", "❯ p|p", "❯ p"},
		{"three copies", "❯ p", "", "p|❯ p|p", "❯ p"},
		{"a run of lines", "❯ a||- b", "", "❯ a||- b|a||- b", "❯ a||- b"},
		{"a run of equal lines", "❯ go|❯ go", "", "❯ go|❯ go|go|go", "❯ go|❯ go"},
		{"marked twice above a response", "❯ p|Re", "", "❯ p|❯ p|Re", "❯ p|Re"},
		{"a response twice", "❯ p|Re|```|a|```|@", "", "❯ p|Re|```|a|```||Re|```|a|```|@", "❯ p|Re|```|a|```|@"},
		{"new text beside the copy", "❯ p", "", "❯ p|p|more", "❯ p|more"},

		{"go typed twice", "", "", "go|go", ""},
		{"both copies are new", "x", "", "x|❯ p|p", ""},
		{"the snapshot has both", "❯ p|p", "❯ p", "❯ p|p", ""},
		{"docsync's own write made the pair", "❯ go", "go|❯ go", "go|❯ go|x", ""},
		{"a rewording, not an insertion", "❯ go|stop", "", "❯ go|go", ""},
		{"asked again further down", "❯ go|Re|@", "", "❯ go|Re|@|go", ""},
		{"a blank line between", "❯ go", "", "❯ go||go", ""},
		{"marked twice with no response", "❯ p", "", "❯ p|❯ p", ""},
		{"in code", "```|❯ p|```", "", "```|❯ p|p|```", ""},
		{"in a response", "Re|a|@", "", "Re|a|a|@", ""},
		{"two turns with one answer", "❯ a|Re|ok", "", "❯ a|Re|ok|❯ b|Re|ok", ""},
		{"responses that differ", "Re|a", "", "Re|a|Re|b", ""},
	} {
		if c.known == "" {
			c.known = c.snapshot
		}
		if c.want == "" {
			c.want = c.live
		}
		r := Repair(exchange(c.live), Evidence{Snapshot: exchange(c.snapshot), Known: exchange(c.known)})
		if r.Document().Text() != exchange(c.want).Text() || exchange(c.live).Apply(r.Edits()).Text() != r.Document().Text() {
			t.Errorf("%s:\n%s", c.name, r.Document().Text())
		}
	}
}

func TestFirstContactNeedsNoProofForMarkedAndBare(t *testing.T) {
	if r := Repair(exchange("p|❯ p|❯ q|❯ q|Re|a|Re|a"), Evidence{FirstContact: true}); fmt.Sprint(r.Removed()) != "[1]" {
		t.Error(r.Removed())
	}
}

func TestTypedLinesAndOtherComponentsStay(t *testing.T) {
	old := exchange("❯ go")
	if r := Repair(exchange("❯ go|go"), Evidence{Snapshot: old, Known: old, FirstContact: true, Typed: func(line int) bool { return line == 2 }}); len(r.Removed()) > 0 {
		t.Error("a typed line went")
	}
	if r := Repair(patch.Parse("❯ go\ngo\n"+old.Text()), Evidence{FirstContact: true}); len(r.Removed()) > 0 {
		t.Error("a line outside the exchange went")
	}
}

func TestResidue(t *testing.T) {
	snapshot := exchange("❯ go please|Re|a|@")
	for live, residue := range map[string]bool{
		exchange("❯ go pl|❯ go please|Re|a|@").Text(): true,
		exchange("❯ go please|❯ go|Re|a|@").Text():    true,
		snapshot.Text() + "❯ go please\n":             true,
		exchange("go|❯ go please|Re|a|@").Text():      false,
		exchange("❯ go please|Re|a|@|❯ go").Text():    false,
		snapshot.Text() + "go please\n❯ other\n":      false,
		snapshot.Text() + "```\n❯ go please\n```\n":   false,
		snapshot.Text() + "<!--\n❯ go please\n-->\n":  false,
	} {
		if err := Repair(patch.Parse(live), Evidence{}).Residue(snapshot); (err != nil) != residue {
			t.Errorf("%v for:\n%s", err, live)
		}
	}
}

var alphabet = []string{"go", "go", "❯ go", "❯ go", "a", "❯ a", "", "Re", "Re", "```", "@"}

func FuzzRepair(f *testing.F) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 1500 {
		picks := make([]byte, 4+r.IntN(12))
		for i := range picks {
			picks[i] = byte(r.Uint32())
		}
		f.Add(picks, r.IntN(2) == 0)
	}
	f.Fuzz(func(t *testing.T, picks []byte, first bool) {
		var old, live []string
		for _, pick := range picks {
			if live = append(live, alphabet[int(pick)%len(alphabet)]); pick < 170 {
				old = append(old, live[len(live)-1])
			}
		}
		e := Evidence{Snapshot: exchange(strings.Join(old, "|")), FirstContact: first}
		e.Known = e.Snapshot
		before := exchange(strings.Join(live, "|"))
		once := Repair(before, e)
		if again := Repair(once.Document(), e); len(again.Removed()) > 0 {
			t.Errorf("not idempotent: %q", live)
		}
		for _, i := range once.Removed() {
			if !strings.Contains(once.Document().Text(), before.Words(i)+"\n") {
				t.Errorf("no copy of line %d stays: %q", i, live)
			}
		}
	})
}
