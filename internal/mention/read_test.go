//go:build unix

package mention_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"docsync/internal/config"
	"docsync/internal/process"
	"docsync/patch"
)

const png = "\x89PNG\r\n\x1a\n\x00\x00"

func (p project) link(name, target string) { p.Check(os.Symlink(target, p.Path(name))) }

func (p project) wantRefused(reasons map[string]string) {
	p.T.Helper()
	for prompt, reason := range reasons {
		if files, warned := p.ask(prompt); len(files) > 0 || !strings.Contains(warned, reason) {
			p.T.Errorf("%s sends %v, and warns %q and not %q", prompt, files, warned, reason)
		}
	}
}

// guarded returns a project with every kind of file that must not be sent, and a.go, which may.
func guarded(t *testing.T) project {
	p := newProject(t, "a.go", "../home/key", ".env", "build/out.txt", "excluded", "global", "*.go", ":(top)a.go", "inner/b.go", "module/c.go", "deleted")
	p.Write(".gitignore", ".env\nbuild/\n\\*.go\n:*\n")
	p.Write(".git/info/exclude", "excluded\n")
	p.Write("../home/.config/git/ignore", "global\n")
	p.Git("-C", "module", "init", "-q")
	p.Git("-C", "module", "add", ".")
	p.Git("-C", "module", "commit", "-qm", "Start")
	p.link("to-key", "../home/key")
	p.link("to-home", p.Home)
	p.link("to-env", ".env")
	p.link("to-build", "build")
	p.link("to-git", ".git")
	p.link("loop", "loop")
	p.Git("add", "a.go", "module", "deleted", "to-key", "to-home", "to-env", "to-build", "to-git")
	p.Git("-C", "inner", "init", "-q")
	p.Check(os.Remove(p.Path("deleted")))
	p.Check(syscall.Mkfifo(p.Path("pipe"), 0o600))
	return p
}

func TestNoDocumentSendsAPrivateFile(t *testing.T) {
	p := guarded(t)
	p.wantRefused(map[string]string{
		"@../home/key":                     "outside the work tree",
		"[x](../../home/key)":              "outside the work tree",
		"![x](%2E%2E/%2e%2e%2Fhome/key)":   "outside the work tree",
		"@to-key":                          "outside the work tree",
		"@to-home/key":                     "outside the work tree",
		"@" + p.Home + "/key":              "only a relative path",
		"@~/key":                           "only a relative path",
		"[x](file://" + p.Home + "/key)":   "only a relative path",
		"@.git/config":                     "git's own folder",
		"@to-git/config":                   "git's own folder",
		"@module/.git/config":              "git's own folder",
		"@.env":                            "git ignores it",
		"@to-env":                          "git ignores it",
		"@notes/../build/out.txt:1":        "git ignores it",
		"@to-build/out.txt":                "git ignores it",
		"@excluded":                        "git ignores it",
		"@global":                          "git ignores it",
		`@"*.go"`:                          "git ignores it",
		`@":(top)a.go"`:                    "git ignores it",
		"@inner/b.go":                      "another repository",
		"@module/c.go":                     "another repository",
		"@pipe":                            "not a regular file",
		"[x](../loop)":                     "no such file",
		"[x](../.GIT/config) [y](../.ENV)": "was not sent",
	})

	p.Git("add", "--force", ".env")
	p.link("alias", p.Path("a.go"))
	if files, warned := p.ask("@.env @alias @a.go"); targets(files) != ".env, a.go" || warned != "" {
		t.Errorf("a tracked file and a link within the tree send %q\n%s", targets(files), warned)
	}
}

func TestAStrippedEnvironmentSendsNoFileThatThePersonIgnores(t *testing.T) {
	p := newProject(t, "tracked.go", "new.go", "secret")
	p.Git("add", "tracked.go")
	p.Write("../home/elsewhere/git/ignore", "secret\n")
	p.Check(config.Remember([]string{"XDG_CONFIG_HOME=" + p.Path("../home/elsewhere")}, p.tree.CommonDir()))

	p.tree.Env = process.Without(p.Env, "XDG_CONFIG_HOME")
	p.wantRefused(map[string]string{"@secret": "git ignores it"})
	p.wantOffered("secret")
	if files, warned := p.ask("@tracked.go @new.go"); targets(files) != "tracked.go, new.go" {
		t.Errorf("without XDG_CONFIG_HOME it sends %q\n%s", targets(files), warned)
	}

	p.tree.Env = process.Without(p.tree.Env, "HOME")
	p.wantRefused(map[string]string{"@secret": "without HOME", "@new.go": "without HOME"})
	if files, warned := p.ask("@tracked.go"); targets(files) != "tracked.go" {
		t.Errorf("without HOME it sends %q\n%s", targets(files), warned)
	}
}

func TestNothingIsSentIfGitFails(t *testing.T) {
	p := newProject(t, "a.go")
	p.Write(".git/index", "damaged")
	p.wantRefused(map[string]string{"@a.go": "git ls-files"})
}

func TestAGitFolderUnderAnotherName(t *testing.T) {
	p := newProject(t)
	p.Git("init", "-q", "--separate-git-dir", "store")
	p.found().wantRefused(map[string]string{"@store/config": "git's own folder"})
}

// The swap is made by a git that has just given its verdict.
func TestAFileThatIsSwappedAfterItWasJudged(t *testing.T) {
	for _, swap := range []string{
		"ln -sf ../.env src/out.txt", "ln -sf ../../home/key src/out.txt", "rm -r src; ln -s build src",
		"rm src/out.txt; mkfifo src/out.txt", "rm -r src; mkfifo src",
	} {
		p := newProject(t, "src/out.txt", "build/out.txt", ".env", "../home/key")
		p.Write(".gitignore", ".env\nbuild/\n")
		p.Write("../home/bin/git", fmt.Sprintf("#!/bin/sh\nPATH=${PATH#*:}\ngit \"$@\"\n%s\n", swap))
		p.Check(os.Chmod(p.Path("../home/bin/git"), 0o700))
		p.wantRefused(map[string]string{"@src/out.txt (after " + swap + ")": "src/out.txt was not sent"})
	}
}

func TestOutsideARepository(t *testing.T) {
	p := newProject(t, "a.go", ".netrc", ".ssh/key", "sub/b.go", "sub/run.log", "sub/kept.log", "out/c.go")
	p.Write(".gitignore", "*.log\n/out\n")
	p.Write("sub/.gitignore", "!kept.log\n")
	p.Check(os.RemoveAll(p.Path(".git")))
	p.link("to-netrc", ".netrc")
	p = p.found()
	p.wantRefused(map[string]string{"@.netrc": "no hidden file", "@to-netrc": "no hidden file", "@sub/b.go": "only files beside the document"})
	p.wantOffered("", "a.go")

	p.Write(".docsync/keep", "")
	p = p.found()
	p.wantRefused(map[string]string{"@.ssh/key": "no hidden file", "@sub/run.log": ".gitignore", "@out/c.go": ".gitignore"})
	p.wantOffered("", "a.go", "sub/b.go", "sub/kept.log")
	p.tree.StateDir = p.Path("sub")
	p.wantRefused(map[string]string{"@sub/b.go": "docsync's own folder"})
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	p := newProject(t)
	const text = "one\r\ntwö\r\nthree"
	for _, encoding := range []patch.Encoding{patch.UTF8, patch.UTF8BOM, patch.UTF16LE, patch.UTF16BE} {
		p.Write("a.txt", string(encoding.Encode(text)))
		if files, _ := p.ask("@a.txt @a.txt:2-3"); len(files) != 2 || files[0].Text != text || files[1].Text != "twö\r\nthree" {
			t.Errorf("encoding %d sends %v", encoding, files)
		}
	}
	p.Write("latin.txt", "caf\xe9\n")
	p.Write("empty.txt", "")
	if files, warned := p.ask("@latin.txt @empty.txt"); len(files) != 2 || files[0].Text != "caf\uFFFD\n" || warned != "" {
		t.Errorf("it sends %v\n%s", files, warned)
	}
}

func TestBeyondTheLimitsOnlyThePathGoes(t *testing.T) {
	p := newProject(t)
	const mebibyte = 1 << 20
	p.Write("most.txt", strings.Repeat("x", mebibyte-5))
	p.Write("log.txt", strings.Repeat("y", 2*mebibyte)+"\nlast\n")
	p.Write("one.txt", "1")
	p.Write("most.png", png+strings.Repeat("x", 5*mebibyte-len(png)))
	p.Write("small.png", png)
	p.Write("paper.pdf", "%PDF-1.7\n")
	p.Write("program", "\x7fELF\x00")

	files, warned := p.ask("@most.txt @log.txt @log.txt:2 @one.txt @most.png @small.png @paper.pdf @program")
	var sizes []int
	for _, file := range files {
		sizes = append(sizes, len(file.Text)+len(file.Image))
		if isWarnedOf := strings.Contains(warned, "only the path of "+file.String()+" was"); isWarnedOf != (file.Withheld != "") {
			t.Errorf("%s is withheld for %q, and the warnings are\n%s", file.Target, file.Withheld, warned)
		}
	}
	if want := []int{mebibyte - 5, 0, 5, 0, 5 * mebibyte, 0, 0, 0}; fmt.Sprint(sizes) != fmt.Sprint(want) || strings.Count(warned, "\n") != 5 {
		t.Errorf("the sizes are %v, not %v\n%s", sizes, want, warned)
	}
}

func TestAnIndexOfLinksGivesFewWarnings(t *testing.T) {
	var index strings.Builder
	for n := range 500 {
		fmt.Fprintf(&index, "- [page](%d.md)\n", n)
	}
	if _, warned := newProject(t).ask(index.String()); strings.Count(warned, "\n") != 101 || !strings.Contains(warned, "first 100 mentions") {
		t.Errorf("the warnings are\n%.500s", warned)
	}
}
