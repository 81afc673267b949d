//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// answered is a conversation that has had these turns.
func answered(turns ...string) string {
	var text strings.Builder
	for _, turn := range turns {
		text.WriteString("❯ " + turn + "?\n\n### Re: " + turn + "\n\nAnswer to " + turn + ".\n\n")
	}
	return conversation(text.String() + "<!-- agent:boundary:" + turns[len(turns)-1] + " -->\n")
}

func (p *project) commitAll(files ...string) {
	p.t.Helper()
	for pair := range slices.Chunk(files, 2) {
		p.write(pair[0], pair[1])
	}
	p.git("add", "-A")
	p.git("commit", "-qm", "by hand")
}

// diverge commits three versions of a file, and leaves main checked out beside the branch other.
func (p *project) diverge(name, base, ours, theirs string) {
	p.commitAll(name, base)
	p.git("checkout", "-qb", "other")
	p.commitAll(name, theirs)
	p.git("checkout", "-q", "main")
	p.commitAll(name, ours)
}

// clone returns a second clone, for the same person.
func (p *project) clone() *project {
	clone := *p
	clone.dir += "-clone"
	p.git("clone", "-q", ".", clone.dir)
	return &clone
}

func (p *project) driverOf(name string) string {
	return strings.Split(p.git("check-attr", "-z", "merge", "--", name), "\x00")[2]
}

func (p *project) wantMerged(name string, turns ...string) {
	p.t.Helper()
	for _, turn := range turns {
		p.expectOnce(p.read(name), "❯ "+turn+"?", "Answer to "+turn+".")
	}
	p.wantCount(p.read(name), "agent:boundary", 1)
}

func TestOnlyConversationsGetTheDriver(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	odd := []string{"a b.md", "*.md", `q"\[x].md`, "#é.md", "!new\nline.md", "sub/doc.md"}
	for _, name := range odd {
		p.write(name, answered("a"))
	}
	const mine = "mine.md merge=binary\n"
	p.commitAll("doc.md", "notes\n", "own.md", answered("a"), "mine.md", answered("a"), "global.md", answered("a"),
		"old.archive.md", "<!-- docsync:archive -->\n", "not.archive.md", "notes\n",
		".gitattributes", "own.md merge=union\n", ".git/info/attributes", mine, "../attributes", "global.md -merge\n")
	p.git("config", "core.attributesFile", filepath.Join(p.dir, "../attributes"))
	p.git("checkout", "-qb", "other")
	p.commitAll("elsewhere.md", answered("a"))
	p.git("checkout", "-q", "main")
	config := p.read(".git/config")
	p.must("", "install", "git")
	p.must("", "install", "git")

	want := map[string]string{"doc.md": "unspecified", "not.archive.md": "unspecified", "own.md": "union", "mine.md": "binary", "global.md": "unset"}
	for _, name := range append(odd, "old.archive.md", "elsewhere.md") {
		want[name] = "docsync"
	}
	for name, driver := range want {
		if got := p.driverOf(name); got != driver {
			t.Errorf("%q has merge=%s", name, got)
		}
	}

	// The daemon adds new and renamed ones, also those of a linked work tree and from before it started.
	p.write("early.md", answered("a"))
	p.must("", "new", "new.md")
	p.await("the new ones have the driver", func() bool { return p.driverOf("new.md") == "docsync" && p.driverOf("early.md") == "docsync" })
	p.git("mv", "a b.md", "moved.md")
	p.git("worktree", "add", "-q", "../linked", "other")
	p.must("", "new", "../linked/linked.md")
	p.await("the others have it", func() bool { return p.driverOf("moved.md") == "docsync" && p.driverOf("linked.md") == "docsync" })

	p.must("", "install", "git", "--remove")
	if left := p.read(".git/info/attributes") + p.read(".git/hooks/reference-transaction"); left != mine || p.read(".git/config") != config {
		t.Errorf("this is left: %s%s", left, p.read(".git/config"))
	}
}

// The clone has never seen the name, and no daemon runs.
func TestConversationThatComesUnderANewName(t *testing.T) {
	for _, way := range []string{"--no-rebase", "--rebase"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			origin := newProject(t)
			origin.commitAll("doc.md", answered("a", "b", "c"))
			p := origin.clone()
			p.must("", "install", "git")
			origin.git("mv", "doc.md", "renamed.md")
			origin.commitAll("renamed.md", answered("a", "b", "c", "theirs"))
			p.commitAll("doc.md", answered("a", "b", "c", "ours"))
			p.git("pull", "-q", "--no-edit", way)
			p.wantMerged("renamed.md", "a", "ours", "theirs")
		})
	}
}

func TestMergeInALinkedWorkTree(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.diverge("-it's $(odd).md", answered("a"), answered("a", "ours"), answered("a", "theirs"))
	linked := *p
	linked.dir += "-linked"
	p.git("worktree", "add", "-q", linked.dir, "other")
	linked.must("", "install", "git")
	linked.git("merge", "-q", "--no-edit", "main")
	linked.wantMerged("-it's $(odd).md", "a", "ours", "theirs")
}

func TestRemovingTheDriverLeavesNoLockFile(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.commitAll("doc.md", answered("a"))
	p.must("", "install", "git")
	for range 2 { // The second time there is nothing to remove.
		p.must("", "install", "git", "--remove")
		if left, _ := filepath.Glob(filepath.Join(p.dir, ".git", "info", "*docsync*")); len(left) > 0 {
			t.Errorf("this is left: %s", left)
		}
	}
}

func TestSomeoneElsesHookIsLeftAlone(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.commitAll("doc.md", answered("a"), ".git/hooks/reference-transaction", "#!/bin/sh\n")
	r := p.must("", "install", "git")
	p.must("", "install", "git", "--remove")
	if r.get("warnings.0.code") != "hook_not_installed" || p.read(".git/hooks/reference-transaction") != "#!/bin/sh\n" {
		t.Error(r.fields)
	}
}

// Git without the driver is the judge.
func TestWhatMergesAsBefore(t *testing.T) {
	for name, change := range map[string]func(*project){
		"an attribute of its own": func(p *project) { p.commitAll(".gitattributes", "doc.md merge=union\n") },
		"no longer a conversation": func(p *project) {
			p.commitAll("doc.md", "only notes\n")
		},
		"broken markers": func(p *project) { p.commitAll("doc.md", strings.Replace(p.read("doc.md"), closer, "", 1)) },
		"docsync is gone": func(p *project) {
			self, _ := exec.LookPath("docsync")
			for _, file := range []string{".git/config", ".git/hooks/reference-transaction"} {
				p.write(file, strings.ReplaceAll(p.read(file), filepath.Dir(self), "/gone"))
			}
			p.env = append(slices.Clone(p.env), "PATH="+strings.ReplaceAll(os.Getenv("PATH"), filepath.Dir(self), "/gone"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			p.diverge("doc.md", answered("a"), answered("a", "ours"), answered("a", "theirs"))
			p.must("", "install", "git")
			change(p)
			merge := func(options ...string) string {
				out, err := p.command("git", slices.Concat([]string{"merge", "--no-commit", "other"}, options)...).CombinedOutput()
				defer p.git("merge", "--abort")
				if err != nil {
					out = append(out, "it failed\n"...)
				}
				return string(out) + p.read("doc.md")
			}
			with := []string{merge(), merge("-X", "theirs")}
			p.write(".git/info/attributes", "")
			if without := []string{merge(), merge("-X", "theirs")}; !slices.Equal(with, without) {
				t.Errorf("with the driver:\n%s\nwithout:\n%s", with, without)
			}
		})
	}
}

func TestMergeUnderAnEditor(t *testing.T) {
	for _, way := range []string{"driver", "resolve"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			p.diverge("doc.md", answered("a"), answered("a", "ours"), answered("a", "theirs"))
			p.git("config", "core.autocrlf", "input")
			b := p.openBuffer().Connect()
			p.must("", "preflight", "doc.md")
			b.TypeAbove(closer, "Unsaved?")
			if way == "driver" {
				p.must("", "install", "git")
				p.git("merge", "-q", "--no-edit", "other")
			} else {
				_ = p.command("git", "merge", "other").Run()
				p.await("the buffer has the conflict, and is saved", func() bool { return strings.Contains(p.read("doc.md"), "Unsaved?") })
				p.must("", "resolve", "doc.md")
				p.git("commit", "-q", "--no-edit")
			}
			r := p.must("", "preflight", "doc.md", "--wait", "1m")
			if r.get("prompts.0.text") != "Unsaved?" || r.get("prompts.1.text") != "" {
				t.Fatal(r.fields)
			}
			p.must("Saved.", "respond", "doc.md", "--wait", "1m")
			p.wantMerged("doc.md", "a", "ours", "theirs")
			p.expectOnce(p.git("show", "HEAD:doc.md"), "❯ Unsaved?", "Saved.", "Answer to theirs.")
			p.wantCount(p.git("status", "--short"), "\n", 0)
		})
	}
}

// The merge has as many turns as HEAD, and is looked at before it is committed.
func TestUncommittedMergeWithACompaction(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	compacted := strings.Replace(answered("b", "theirs"), "❯ b?", "### Session Summary\n\nA.\n\n[Earlier turns](doc.archive.md)\n\n❯ b?", 1)
	p.diverge("doc.md", answered("a", "b"), answered("a", "b", "ours"), compacted)
	p.must("", "install", "git")
	p.git("merge", "-q", "--no-commit", "other")
	if r := p.must("", "preflight", "doc.md"); r.get("no_changes") != "true" {
		t.Error(r.fields)
	}
}

// Both sides have compacted a file that git keeps with other line ends, and resolve is stopped before it has staged anything.
func TestResolveIsFinishedByAskingAgain(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.git("config", "core.autocrlf", "true")
	withCRLF := func(turns ...string) string { return strings.ReplaceAll(answered(turns...), "\n", "\r\n") }
	p.diverge("doc.md", withCRLF("a"), withCRLF("a", "ours"), withCRLF("a", "theirs", "last"))
	p.must("", "compact", "doc.md", "--keep", "0", "--summary", "Our summary.")
	p.git("checkout", "-q", "other")
	p.must("", "compact", "doc.md", "--keep", "1", "--summary", "Their summary.")
	p.git("checkout", "-q", "main")
	_ = p.command("git", "merge", "other").Run()

	fired := p.inject("fail 1 resolved")
	if r := p.try("", "resolve", "doc.md"); r.exit == 0 || fired() == "" {
		t.Fatal(r.fields)
	}
	p.must("", "resolve", "doc.md")
	p.git("commit", "-q", "--no-edit")
	all := p.read("doc.archive.md") + p.read("doc.md")
	p.expectOnce(strings.ReplaceAll(all, "\r", ""), "Answer to a.", "Answer to ours.", "Answer to theirs.", "Answer to last.", "Our summary.", "Their summary.")
	p.wantCount(all, "\r\n", strings.Count(all, "\n"))
	p.wantCount(p.git("show", "HEAD:doc.md", "HEAD:doc.archive.md")+p.git("status", "--short"), "\r", 0)
}
