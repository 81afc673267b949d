package patch

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/renderer/html"
)

func withMarks(text string) string {
	d := parseFragment(text)
	can := markability{doc: d}
	var edits []Edit
	for line := range d.Len() {
		if can.allows(line) {
			edits = append(edits, d.markEdit(line))
		}
	}
	return d.Apply(edits).Text()
}

func TestWhichLinesGetAMark(t *testing.T) {
	for _, want := range []string{
		"❯ One,\n❯ two `and`\n❯ [three](a)\n❯ `four`  \n❯ five\n",
		"❯ It is *very\n❯ hot* <b>now</b>.\n",
		"❯ Is `it`\r\n❯ hot?\r\n",
		"❯ Is it hot?[^1]\n\n[^1]: The label\nsays so.\n",
		"❯ Is it hot?[^1]\n[^1]: The label says so.\n",
		"❯ Solve this:\n$$\nx + 1 = 2\n$$\n❯ Thanks.\n",
		"$$\nx = 1\n$$\n",
		"❯ Is $x +\ny$ even?\n",
		"❯ It costs $5.\n❯ Or is it $6?\n",
		"❯ Is $HOME on\n❯ the $PATH or in a/$B?\n",
		"❯ Why does `bake\n--fast` fail?\n❯ Say.\n",
		"❯ See [the\nmanual](a) and <a\nhref=\"b\">.\n",
		"❯ See [the\nmanual].\n\n[the manual]:\n  /a\n  \"Title\"\n❯ And this.\n",
		"❯ `a`\n" + strings.Repeat("log\n", longestParsed),
	} {
		if got := withMarks(strings.ReplaceAll(want, Mark, "")); got != want {
			t.Errorf("got %.200q, want %.200q", got, want)
		}
	}
}

// The examples are those of the CommonMark specification, which goldmark's module ships.
func TestAMarkChangesNoExampleOfCommonMark(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil && runtime.GOOS == "windows" {
		t.Skip("under Wine there is no go command to find the examples")
	}
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/yuin/goldmark/v2").Output()
	if err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(module)), "testdata", "spec.json"))
	var examples []struct{ Markdown string }
	if err != nil || json.Unmarshal(data, &examples) != nil {
		t.Fatalf("the examples cannot be read: %v", err)
	}
	render := func(source string) string {
		var out strings.Builder
		if err := html.New(html.WithUnsafe()).Render(&out, []byte(source), parser.New().ParseStringSource(source)); err != nil {
			t.Fatal(err)
		}
		return out.String()
	}
	// A line end in a code span is rendered as a space, so a mark in one would stay.
	atLineStart := regexp.MustCompile(`(?m)(<p>|^)❯?[ \t]*`)
	bare := func(page string) string { return atLineStart.ReplaceAllString(page, "$1") }
	inTag := regexp.MustCompile(`<[^<>]*❯`)
	marks := 0
	for _, example := range examples {
		marked := withMarks(example.Markdown)
		marks += strings.Count(marked, Mark)
		if got := render(marked); bare(got) != bare(render(example.Markdown)) || inTag.MatchString(got) {
			t.Errorf("%q reads as %q", marked, got)
		}
	}
	if marks < 400 {
		t.Errorf("only %d lines were marked", marks)
	}
}
