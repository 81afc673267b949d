package engine_test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"docsync/internal/testing/rig"
)

// untidy is a conversation in which each formatter finds much to change, and nothing that it would reword.
const untidy = `---
agent_doc_session: 6f1c9a52-83be-4d0a-b7c4-2e5d90a1f3c8
tags: ['oven',   bread]
---
Ovens
=====
<!-- agent:exchange -->
❯ Which oven?
❯ Be brief, since I have to order it before the shop closes at five today.
❯ Is 220 °C enough?[^1]

[^1]: The recipe at https://example.com/bread_(white) asks for that much heat.

### Re: ovens
A *fan* oven, or a __steam__ one if you bake often. See [the guide][Guide] &amp; the list:
* Small
    * cheap, and 2 * 3 trays fit in it if you leave out the ` + "`drip tray`" + ` at the bottom
* [ ] Large, ~~or huge~~, like the snake_case_model

1) Heat it.
1) Run:

       bake --now
         --fast

|Model|Price|
|:-|-:|
|A \| B|$5|

> Never open the door in the first ten minutes, whatever you see
through the glass.

***
~~~text
keep   these

  spaces
~~~
烤箱要先预热十分钟，然后再把面包放进去，不要中途开门。

[Guide]: https://example.com/guide 'The guide'
[unused]: https://example.com/unused

Fan or steam?

_claude · 2026-03-14 09:26 CET_

<!-- agent:boundary:0badf00d -->

<!-- /agent:exchange -->
`

// format runs a real formatter over some texts. A width of 0 leaves the wrapping alone.
func format(t *testing.T, formatter, width string, texts map[string]string) {
	folder := t.TempDir()
	for name, text := range texts {
		if err := os.WriteFile(filepath.Join(folder, name+".md"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var command *exec.Cmd
	if formatter == "mdformat" {
		rig.NeedProgram(t, "mdformat", "run: pip install -r testdata/mdformat/requirements.txt")
		command = exec.Command("mdformat", "--wrap", cmp.Or(strings.TrimPrefix(width, "0"), "keep"), folder)
	} else {
		command = exec.Command("node", filepath.Join(rig.NPMFolder(t), "format.mjs"), formatter, width, folder)
	}
	if out, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for name, before := range texts {
		after, err := os.ReadFile(filepath.Join(folder, name+".md"))
		if err != nil || string(after) == before {
			t.Fatalf("%s was not formatted: %v", name, err)
		}
		texts[name] = string(after)
	}
}

func TestARealFormatterAsksNothing(t *testing.T) {
	t.Parallel()
	const question = "And which hob goes with it, if the kitchen has no gas at all?"
	for _, name := range []string{"prettier 0", "prettier 40", "dprint 0", "dprint 40", "mdformat 0", "mdformat 40", "markdownlint 0"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			texts := map[string]string{
				"alone":    untidy,
				"question": strings.Replace(untidy, rig.Closer, question+"\n"+rig.Closer, 1),
				"reply":    strings.Replace(untidy, "bake often. ", "bake often. Twice a week, at most. ", 1),
			}
			formatter, width, _ := strings.Cut(name, " ")
			format(t, formatter, width, texts)

			r := rig.New(t)
			r.Write("doc.md", untidy)
			r.Git("add", "doc.md")
			r.Git("commit", "-qm", "By hand")
			r.Must("preflight", rig.Doc)
			for typed, want := range map[string]string{"alone": "", "question": question, "reply": "Twice a week, at most."} {
				r.Write("doc.md", texts[typed])
				change := r.Must("diff", rig.Doc)
				got := strings.Join(strings.Fields(change.Get("prompts.0.text")), " ")
				if got != want || change.Get("prompts.1") != "" || (change.Get("no_changes") == "true") != (want == "") {
					t.Errorf("%s: the change is %v, in:\n%s", typed, change, texts[typed])
				}
			}

			// Only the question gets marks.
			for _, typed := range []string{"reply", "question"} {
				r.Write(typed+".md", untidy)
				r.Git("add", typed+".md")
				r.Git("commit", "-qm", "By hand")
				r.Write(typed+".md", texts[typed])
				r.Turn(typed+".md", "Noted.")
				old, _, _ := strings.Cut(texts[typed], "<!-- agent:boundary")
				if text := r.Read(typed + ".md"); !strings.HasPrefix(text, old) || strings.Contains(text, "❯ And which hob") != (typed == "question") {
					t.Errorf("%s: the marks are wrong:\n%s", typed, text)
				}
			}
		})
	}
}
