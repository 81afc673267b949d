//go:build unix

package mention_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"docsync/internal/mention"
	"docsync/internal/testing/rig"
	"docsync/ipc"
	"docsync/patch"
)

func (p project) offered(typed string) (paths []string, more bool) {
	paths, more, err := new(mention.Completer).Paths(context.Background(), p.tree, document, typed)
	p.Check(err)
	return paths, more
}

func (p project) wantOffered(typed string, want ...string) {
	p.T.Helper()
	if got, more := p.offered(typed); !slices.Equal(got, want) || more {
		p.T.Errorf("after @%s come %q, not %q", typed, got, want)
	}
}

func (p project) quote(s ipc.Selection) (string, bool) {
	return p.tree.Quote(context.Background(), document, s)
}

func TestOnlyWhatCouldBeSentIsOffered(t *testing.T) {
	p := guarded(t)
	p.Write("program", "\x7fELF\x00")
	p.Write("shot.png", png)
	p.wantOffered("", ".gitignore", "a.go", "shot.png")
}

func TestTheBestPathsComeFirst(t *testing.T) {
	p := newProject(t, "a/domain.go", "cmd/deep/main.go", "cmd/Main.go", "main/x.go", "other.go", "my file.txt")
	p.wantOffered("mai", "main/x.go", "cmd/Main.go", "cmd/deep/main.go", "a/domain.go")
	p.wantOffered("./cmd/d", "cmd/deep/main.go")
	p.wantOffered(`"my f`, `"my file.txt"`)
	for n := range 101 {
		p.Write(fmt.Sprint("many/", n), "")
	}
	if paths, more := p.offered("many/"); len(paths) != 100 || !more {
		t.Errorf("%d are offered, and more is %v", len(paths), more)
	}
}

// oddNames returns names made of what means something to Markdown, a URL, git or a mention.
func oddNames(seed uint64, count int) (names []string) {
	parts := append(strings.Split("a b é 名 1 . , : ; ! ? # % & @ * _ ~ ` ' \" \\ ( ) [ ] < > | $ + - ❯ — %20 &amp; :1 #L1 <!-- --> http:", " "), " ", "\u00a0")
	random := rand.New(rand.NewPCG(seed, 0))
	for n := range count {
		name := []string{"", "notes/", "x y/"}[random.IntN(3)]
		at := random.IntN(4)
		for i := range 4 {
			if i == at {
				name += fmt.Sprint("n", n)
			}
			name += parts[random.IntN(len(parts))]
		}
		names = append(names, name)
	}
	return names
}

func TestWhatEditorsAreGivenIsReadBack(t *testing.T) {
	names := oddNames(1, 80)
	p := newProject(t, names...)
	for _, name := range names {
		text, isLink := p.quote(ipc.Selection{File: p.Path(name), Start: 1, End: 3, Lines: []string{name + " 2", name + " 3"}})
		files, warned := p.ask("Why " + text + "?")
		if !isLink || targets(files) != name+":2-3" || files[0].Text != name+" 2\n"+name+" 3\n" || warned != "" {
			t.Errorf("%s is quoted as %s, which sends %v\n%s", name, text, files, warned)
		}
	}
	offered, _ := p.offered("")
	var sent []string
	for _, spelling := range offered {
		files, warned := p.ask("Why @" + spelling + " there?")
		if sent = append(sent, targets(files)); warned != "" {
			t.Errorf("@%s: %s", spelling, warned)
		}
	}
	for _, name := range names {
		if !strings.Contains(name, `"`) && !slices.Contains(sent, name) {
			t.Errorf("nothing that is offered sends %s", name)
		}
	}
}

func TestLinesThatALinkWouldNotSendAreQuoted(t *testing.T) {
	p := guarded(t)
	lines := []string{"````", "@a.go [x](../a.go)", rig.Closer, "### Re: no", "/send"}
	const body = "\n\n`````go\n````\n@a.go [x](../a.go)\n" + rig.Closer + "\n### Re: no\n/send\n`````"
	p.Write(".env", strings.Join(lines, "\n"))
	p.Write("same.go", strings.Join(lines, "\r\n"))
	for want, s := range map[string]ipc.Selection{
		"From `same.go:1-5`, not saved:": {File: p.Path("same.go"), Unsaved: true},
		"From `a.go:1-5`:":               {File: p.Path("a.go")},
		"From `.env:1-5`:":               {File: p.Path(".env")},
		"From `.../key:1-5`:":            {File: p.Home + "/key"},
		"From `` @a.go`x:1-5 ``:":        {File: p.Path("@a.go`x")},
		"From an unnamed buffer:":        {},
	} {
		s.End, s.Lines, s.Language = len(lines), lines, "go"
		text, isLink := p.quote(s)
		doc := patch.Parse(rig.Conversation(text))
		if isLink || text != want+body || len(find(text)) > 0 || doc.Err() != nil || len(doc.Responses()) > 0 {
			t.Errorf("not %q, or more than a quotation:\n%s", want, text)
		}
	}
	if text, _ := p.quote(ipc.Selection{File: p.Path("same.go"), End: 5, Lines: lines}); text != "[same.go:1-5](../same.go#L1-L5)" {
		t.Errorf("a file with CRLF gives %s", text)
	}
	if text, _ := p.quote(ipc.Selection{Lines: []string{"x"}, Language: "a`\n@a.go"}); !strings.HasSuffix(text, "\n```\nx\n```") {
		t.Errorf("a bad language gives %s", text)
	}
}

func TestASlowCompletionHoldsUpNoKeystroke(t *testing.T) {
	r, buffer := rig.WithEditor(t)
	r.BeforeGit(`case "$*" in *--literal-pathspecs*--deduplicate*) echo >~/listing; ` + rig.Gate + `;; esac`)
	completed := make(chan error)
	go func() {
		completed <- buffer.Conn.Call(t.Context(), "editor/paths", ipc.PathsParams{Path: "doc.md"}, nil)
	}()
	r.AwaitNoted("listing")
	buffer.TypeAbove(rig.Closer, "Typed meanwhile.")
	r.AwaitText(func() string { return r.Must("read", rig.Doc).Get("text") }, "Typed meanwhile.")
	r.OpenGate()
	r.Check(<-completed)
}

// BenchmarkPaths times the first key after an "@", which has git list the tree, and the keys that follow it.
func BenchmarkPaths(b *testing.B) {
	for _, count := range []int{1000, 100_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			p := newProject(b)
			for n := range count {
				p.Write(fmt.Sprintf("src/part%d/file%d.go", n/100, n), "")
			}
			p.Git("add", ".")
			var first, later time.Duration
			keys := []string{"f", "fi", "file", "file9", "file99"}
			for b.Loop() {
				var completer mention.Completer
				complete := func(typed string) time.Duration {
					start := time.Now()
					_, _, err := completer.Paths(b.Context(), p.tree, document, typed)
					p.Check(err)
					return time.Since(start)
				}
				first += complete("")
				for _, typed := range keys {
					later += complete(typed)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(first.Seconds()*1000/float64(b.N), "first-key-ms")
			b.ReportMetric(later.Seconds()*1000/float64(b.N*len(keys)), "later-key-ms")
		})
	}
}
