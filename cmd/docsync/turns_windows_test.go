package main

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

// Windows has no shell that the other tests could script an agent in, so this test binary plays one.
func init() {
	if len(os.Args) < 2 || os.Args[1] != "play-agent" {
		return
	}
	prompt, err := io.ReadAll(os.Stdin)
	if names := os.Args[2:]; err == nil && len(names) == 2 {
		err = errors.Join(os.Rename(names[0], "aside"), os.Rename("aside", names[1])) // Wine ignores a rename that changes only case.
	}
	if err == nil {
		err = os.WriteFile("prompt.txt", prompt, 0o600)
	}
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print("The agent's answer.\r\n")
	os.Exit(0)
}

// withPlayedAgent returns a project whose agent writes its prompt to prompt.txt, after renaming a file if it is given two names.
func withPlayedAgent(t *testing.T, names ...string) *project {
	p := newProject(t)
	self, err := os.Executable()
	p.check(err)
	command := strings.Join(append([]string{self, "play-agent"}, names...), "', '")
	p.write(".git/docsync/config.toml", "agent = 'played'\n[agents.played]\ncommand = ['"+command+"']\n")
	p.write("plan.md", conversation("A question?"))
	return p
}

func (p *project) wantCommittedOnce(name, text string) {
	p.t.Helper()
	if committed := p.git("show", "HEAD:"+name); strings.Count(committed, text) != 1 {
		p.t.Fatalf("%q is not once in the commit:\n%s", text, committed)
	}
	if status := p.git("status", "--porcelain", "--", name); status != "" {
		p.t.Fatalf("git status says %q", status)
	}
}

func TestWindowsTakesTurnsInANewConversation(t *testing.T) {
	p := newProject(t)
	p.must("", "new", "plan.md")
	for _, answer := range []string{"First answer.", "Second answer."} {
		p.ask("plan.md", "What comes before the "+strings.ToLower(answer))
		p.turn("plan.md", answer+"\n")
		p.wantCommittedOnce("plan.md", answer)
	}
	p.must("", "doctor")
	if listed := p.must("", "list"); !strings.Contains(fmt.Sprint(listed.fields), "plan.md") {
		t.Errorf("list gives %v", listed.fields)
	}
	p.must("", "stop")
}

func TestWindowsFindsADocumentUnderAnySpelling(t *testing.T) {
	p := newProject(t)
	p.write("Notes/plan.md", conversation("A question?"))
	turn := p.must("", "preflight", `notes\PLAN.md`).get("turn")
	p.must("An answer.\n", "respond", strings.ToUpper(filepath.Join(p.dir, "notes", "plan.md")), "--turn", turn)
	p.wantCommittedOnce("Notes/plan.md", "An answer.")
	if names := p.git("ls-files"); names != "Notes/plan.md\n" {
		t.Errorf("git has %q", names)
	}
}

func TestWindowsKeepsLineEnds(t *testing.T) {
	p := newProject(t)
	p.git("config", "core.autocrlf", "true")
	p.write("plan.md", strings.ReplaceAll(conversation("A question?"), "\n", "\r\n"))
	p.turn("plan.md", "An answer.\n")
	p.wantCommittedOnce("plan.md", "An answer.\n")
	if text := p.read("plan.md"); strings.Count(text, "\n") != strings.Count(text, "\r\n") {
		t.Errorf("the file holds %q", text)
	}
}

func TestWindowsHoldsAWriteWhileTheFileIsOpen(t *testing.T) {
	p := newProject(t)
	p.write("plan.md", conversation("A question?"))
	turn := p.must("", "preflight", "plan.md").get("turn")
	reader, err := os.Open(filepath.Join(p.dir, "plan.md"))
	p.check(err)
	defer reader.Close()
	if r := p.try("An answer.\n", "respond", "plan.md", "--turn", turn, "--wait", "1s"); r.get("error.code") != "held" {
		t.Fatalf("respond gives %v", r.fields)
	}
	reader.Close()
	p.await("the write has landed", func() bool { return p.git("log", "--all", "--oneline") != "" })
	p.must("An answer.\n", "respond", "plan.md", "--turn", turn)
	p.wantCommittedOnce("plan.md", "An answer.")
}

func TestWindowsRunsAnAgentWithMentions(t *testing.T) {
	p := withPlayedAgent(t)
	p.write("src/a.go", "first line\nsecond line\n")
	p.ask("plan.md", `See @src\a.go:2`)
	p.must("", "run", "plan.md")
	p.wantCommittedOnce("plan.md", "The agent's answer.")
	if prompt := p.read("prompt.txt"); !strings.Contains(prompt, "second line") || strings.Contains(prompt, "first line") {
		t.Errorf("the agent was told:\n%s", prompt)
	}
}

func TestWindowsUndoKeepsAFileWhoseNameChangedCase(t *testing.T) {
	p := withPlayedAgent(t, "note.txt", "Note.txt")
	p.write("note.txt", "Never committed.\n")
	p.write("prompt.txt", "Before the turn.\n")
	p.must("", "run", "plan.md")
	p.must("", "undo", "plan.md", "--all")
	if note, prompt := p.read("note.txt"), p.read("prompt.txt"); note != "Never committed.\n" || prompt != "Before the turn.\n" {
		t.Errorf("the files hold %q and %q", note, prompt)
	}
}

func TestWindowsUndoOutwaitsAScanner(t *testing.T) {
	p := withPlayedAgent(t)
	p.write("prompt.txt", "Before the turn.\n")
	p.must("", "run", "plan.md")
	scanner, err := os.Open(filepath.Join(p.dir, "prompt.txt"))
	p.check(err)
	defer scanner.Close()
	undo := p.command("docsync", "undo", "plan.md", "--all")
	p.check(undo.Start())
	p.await("undo has written the old text aside", func() bool {
		aside, _ := filepath.Glob(filepath.Join(p.dir, ".*.docsync-*.tmp"))
		return len(aside) > 0
	})
	time.Sleep(100 * time.Millisecond) // so that its first try fails
	scanner.Close()
	p.check(undo.Wait())
	if got := p.read("prompt.txt"); got != "Before the turn.\n" {
		t.Errorf("the file holds %q", got)
	}
}

func TestWindowsGivesCmdALineWithItsQuotes(t *testing.T) {
	p := newProject(t)
	p.write(".git/docsync/config.toml", `commit_check = 'echo "two words"> "..\check ran.txt"'`)
	p.write("plan.md", conversation("A question?"))
	p.turn("plan.md", "An answer.\n")
	if got := p.read("../check ran.txt"); got != "\"two words\"\r\n" {
		t.Errorf("the check wrote %q", got)
	}
}

func TestWindowsCompactsAndInstalls(t *testing.T) {
	p := newProject(t)
	p.write("plan.md", conversation("A question?"))
	p.turn("plan.md", "The old answer.\n")
	p.ask("plan.md", "Another?")
	p.turn("plan.md", "The new answer.\n")
	p.must("", "compact", "plan.md", "--keep", "1", "--summary", "What came before.")
	p.wantCommittedOnce("plan.md", "The new answer.")
	if holders := p.git("grep", "-l", "The old answer.", "HEAD"); strings.Contains(holders, "HEAD:plan.md\n") {
		t.Errorf("the old answer is in %q", holders)
	}

	p.must("", "install", "git")
	if got := p.git("check-attr", "merge", "plan.md"); got != "plan.md: merge: docsync\n" || p.read(".git/hooks/reference-transaction") == "" {
		t.Errorf("git says %q, or the hook is missing", got)
	}
}

func TestWindowsLetsGoOfALinkedWorkTree(t *testing.T) {
	p := newProject(t)
	p.git("commit", "-q", "--allow-empty", "-m", "Start")
	p.git("worktree", "add", "-q", "../linked")
	p.write("../linked/plan.md", conversation("A question?"))
	p.turn("../linked/plan.md", "An answer.\n")
	lock := flock.New(filepath.Join(p.dir, ".git/worktrees/linked/docsync/daemon.lock"))
	p.await("the daemon has left", func() bool {
		isFree, _ := lock.TryLock()
		return isFree
	})
	p.check(lock.Close())
	p.await("git has removed the work tree", func() bool { return p.command("git", "worktree", "remove", "../linked").Run() == nil })
}
