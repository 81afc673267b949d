package mention_test

import (
	"context"
	"runtime"
	"slices"
	"strings"
	"testing"

	"docsync/internal/mention"
	"docsync/internal/testing/rig"
	"docsync/internal/workspace"
	"docsync/ipc"
	"docsync/patch"
)

// document is where the tests' conversation is. Links start from its folder.
const document = "notes/plan.md"

type project struct {
	*rig.Repo
	tree mention.Tree
}

// newProject returns a repository in which each of the files has three lines, made from its name.
func newProject(t testing.TB, files ...string) project {
	p := project{Repo: rig.NewRepo(t)}
	p.Write(document, rig.Conversation(""))
	for _, name := range files {
		p.Write(name, name+" 1\n"+name+" 2\n"+name+" 3\n")
	}
	return p.found()
}

func (p project) found() project {
	tree, err := workspace.Find(context.Background(), p.Dir, p.Env)
	p.Check(err)
	p.tree = mention.Tree{Tree: tree, Env: p.Env}
	return p
}

func find(prompt string) []mention.Mention {
	above, _, _ := strings.Cut(rig.Conversation("PROMPT"), "PROMPT")
	return mention.Find(document, patch.Parse(rig.Conversation(prompt)), []ipc.Line{{Line: strings.Count(above, "\n") + 1, Text: prompt}})
}

// ask returns what a prompt sends, and its warnings, one to a line.
func (p project) ask(prompt string) (files []mention.File, warned string) {
	files, warnings := p.tree.Read(context.Background(), document, find(prompt))
	for _, warning := range warnings {
		warned += warning.Message + "\n"
	}
	return files, warned
}

func targets(files []mention.File) string {
	var names []string
	for _, file := range files {
		names = append(names, file.String())
	}
	return strings.Join(names, ", ")
}

func TestWhatAPromptMentions(t *testing.T) {
	p := newProject(t, "a.go", "b.go", "notes/near.txt", "my file.txt", "pkg/__init__.py", "app/[id]/page.tsx", "Makefile", "odd.", "50%.txt", "c:1")
	for prompt, want := range map[string]string{
		"@a.go":                                "a.go",
		"See @a.go, then (@b.go).":             "a.go, b.go",
		"@a.go,@b.go":                          "a.go, b.go",
		"**@a.go** and _@b.go_'s":              "a.go, b.go",
		"请看@a.go。然后":                           "a.go",
		"@a.go:2-3? @b.go:2. @a.go:1:7":        "a.go:2-3, b.go:2, a.go:1",
		"@a.go:3-2 @b.go:2-99 @./a.go#L1":      "a.go:2-3, b.go:2-3, a.go:1",
		`@"my file.txt":2-3 @Makefile`:         "my file.txt:2-3, Makefile",
		"@pkg/__init__.py @app/[id]/page.tsx!": "pkg/__init__.py, app/[id]/page.tsx",
		"@odd. @c:1":                           "odd., c:1",
		"❯ @a.go @a.go [again](../a.go)":       "a.go",
		"- one\n    - [x](near.txt)":           "notes/near.txt",
		"> quoted @a.go\n\n| @b.go |\n|---|":   "a.go, b.go",

		"[x](../a.go#L1-L2) [y](../b.go#intro)":     "a.go:1-2, b.go",
		"[x](../a.go?plain=1#L2) [y](../b.go:3)":    "a.go:2, b.go:3",
		"[x](../my%20file.txt) [y](<../50%.txt>)":   "my file.txt, 50%.txt",
		"[x][ref]\n\n[ref]: ../a.go":                "a.go",
		"[@b.go](../a.go) [![i](near.txt)](http:x)": "a.go, notes/near.txt",

		"`@a.go` ``[x](../a.go)`` \\@a.go \\[x](../a.go)":          "",
		"```\n@a.go\n```\n\n    @b.go\n\n- x\n  ```\n  @a.go":      "",
		"`one\n@a.go` <!-- @a.go -->\n\n<!--\n\n@b.go\n\n-->":      "",
		"me@a.go josé@a.go <me@a.go> https://x.org/@a.go":          "",
		"@someone @jane.doe @scope/package @types/node@1.2 @ @...": "",
		"@Override @app.route @me@host.rs @@ -1 +1 @@ @host:8080":  "",
		"[x](https://x.org/a.go) [y](//x.org) [z](#top) [e]()":     "",
		"![x](data:image/png;base64,AAAA) [m](mailto:me@a.go)":     "",
	} {
		if runtime.GOOS == "windows" && want == "odd., c:1" {
			continue // No file can have these names there.
		}
		if files, warned := p.ask(prompt); targets(files) != want || warned != "" {
			t.Errorf("%q sends %q, not %q\n%s", prompt, targets(files), want, warned)
		}
	}
}

func TestAMentionThatIsNotSentGetsAWarning(t *testing.T) {
	p := newProject(t, "a.go", "src/b.go")
	for prompt, want := range map[string]string{
		"@mian.go.":                "mian.go was not sent: there is no such file",
		"@mian.go:1-2,":            "mian.go:1-2 was not sent",
		"@Makefile:1-2":            "Makefile:1-2 was not sent: there is no such file",
		"@src/nothing":             "src/nothing was not sent: there is no such file",
		"@a.go.txt":                "no such file",
		"@.env":                    "no such file",
		`@"no such"`:               "no such file",
		"[x](a.go)":                "notes/a.go was not sent: there is no such file",
		"@src/":                    "it is a folder",
		"@a.go:4-9":                "the file ends at line 3",
		"[x](plan.md)":             "it is this conversation",
		"[x](a%1B%5B2J%0A%00b.go)": "no such file",
	} {
		files, warned := p.ask(prompt)
		if len(files) > 0 || !strings.Contains(warned, want) || strings.Count(warned, "\n") != 1 || strings.Contains(warned, "\x1b") {
			t.Errorf("%q sends %q, and warns %q", prompt, targets(files), warned)
		}
	}
}

func TestOnlyNewLinesMention(t *testing.T) {
	doc := patch.Parse(rig.Conversation("❯ @old.go\n\n### Re: it\n\n[x](answer.go)\n\n```\nmore @code.go\n```\n\n@new.go"))
	var prompts []ipc.Line
	for i := range doc.Len() {
		if slices.Contains([]string{"more @code.go", "@new.go"}, doc.Line(i)) {
			prompts = append(prompts, ipc.Line{Line: i + 1, Text: doc.Line(i)})
		}
	}
	if found := mention.Find(document, doc, prompts); len(found) != 1 || found[0].Readings[0].Path != "new.go" {
		t.Errorf("found %v", found)
	}
}

func TestAMentionAfterAPastedLog(t *testing.T) {
	log := strings.Repeat(strings.Repeat("[a *b <c ", 20)+"\n", 500)
	if files, _ := newProject(t, "a.go").ask(log + "What does @a.go do?"); targets(files) != "a.go" {
		t.Errorf("it sends %q", targets(files))
	}
}
