package archive

import (
	"slices"
	"strings"
	"testing"

	"docsync/patch"
)

func TestAnArchiveComesApartAsItWasPutTogether(t *testing.T) {
	summary := patch.Parse("").FormatSummary("So far.\n\n### Re: no turn", "plan.archive.md")
	for name, entries := range map[string][]string{
		"marked": {"---\n❯ One?\n\n### Re: one\n\n---\n```\n### Re: code\n```\n", "### Re: no prompt\n", summary, "- a bare prompt\n\n### Re: two\n\n## User\n"},
		"inline": {"## User\n\nOne?\n\n## Assistant\n\n### Re: one\n\n### Re: more\n", summary, "## User\n\nTwo?\n\n## Assistant\n\nTwo.\n"},
	} {
		for _, lineEnd := range []string{"\n", "\r\n"} {
			text, want := Header("a-1"), []string{}
			for _, entry := range entries {
				want = append(want, strings.ReplaceAll(entry, "\n", lineEnd))
				text = Append(text, want[len(want)-1])
			}
			header, got := Split(text)
			if header != Header("a-1")+lineEnd || !slices.Equal(got, want) {
				t.Errorf("%s: %q and %q", name, header, got)
			}
		}
	}
}

func TestTheHeaderNamesOnlyAPlainSession(t *testing.T) {
	for given, want := range map[string]string{"6f1c-9a52": "6f1c-9a52", "": "", "x --> <b>": ""} {
		if got, isArchive := Session(Header(given) + "\n"); got != want || !isArchive {
			t.Errorf("%q: %q, %v", given, got, isArchive)
		}
	}
	if _, isArchive := Session("# Notes\n"); isArchive {
		t.Error("any text is an archive")
	}
}

func TestALinkLeadsToAnyName(t *testing.T) {
	for _, document := range []string{"plan.md", "a b (1) 50%20.markdown", "ünï:<c>#\n.mdx"} {
		name := Name(document)
		doc := patch.Parse(patch.Parse("").FormatSummary("So far.", Target(name)))
		if got := Linked(doc); got != name || !IsName(name) || IsName(document) {
			t.Errorf("%q: %q", name, got)
		}
		if got := Linked(doc.Apply([]patch.Edit{Relink(doc, "../"+name)})); got != "../"+name {
			t.Errorf("relinked: %q", got)
		}
	}
}
