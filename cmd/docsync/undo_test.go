//go:build unix

package main

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"docsync/ipc"
)

// changingAgent gives an undo each kind of step.
const changingAgent = "echo agent >>changed; rm -r old; mkdir new; echo agent >new/added; printf Answer."

// withChanges has had a turn of the changingAgent. It returns pictures of the files on either side of that.
func withChanges(p *project) (before, after string) {
	p.write("changed", "mine\n")
	p.write("old/removed", "mine\n")
	before = p.picture()
	p.script(changingAgent)
	p.must("", "run", "doc.md")
	p.write("../home/starts", "")
	return before, p.picture()
}

// picture lists the work tree's folders, and its files other than the conversation with what they hold.
func (p *project) picture() string {
	out, err := p.command("sh", "-c", `find . -name .git -prune -o ! -name doc.md -print | sort | while read -r n; do echo "$n"; [ -d "$n" ] || cat "$n"; done`).Output()
	if err != nil {
		p.t.Fatal(err)
	}
	return string(out)
}

func (p *project) wantPicture(wanted ...string) {
	p.t.Helper()
	got := p.picture()
	for _, want := range wanted {
		if got == want {
			return
		}
	}
	p.t.Fatalf("the work tree has:\n%s\nnot:\n%s", got, strings.Join(wanted, "\nor:\n"))
}

func init() {
	trials["undo"] = func(p *project) trial {
		before, after := withChanges(p)
		return trial{args: []string{"undo", "doc.md", "--all"}, check: func(r reply) {
			p.wantFailure(r, "")
			p.wantCount(r.get("message"), "3 files", 1)
			p.wantPicture(before)
			p.must("", "redo", "doc.md")
			p.wantPicture(after)
		}}
	}
	trials["redo"] = func(p *project) trial {
		_, after := withChanges(p)
		p.must("", "undo", "doc.md", "--all")
		return trial{args: []string{"redo", "doc.md"}, check: func(r reply) {
			p.wantFailure(r, "")
			p.wantPicture(after)
		}}
	}
}

// Here no one repeats the request, as the command would.
func TestTheNextDaemonTakesBackAnUndoThatWasKilled(t *testing.T) {
	t.Parallel()
	p := withAgent(t, "command", "")
	before, after := withChanges(p)
	halfDone := 0
	for n := 1; ; n++ {
		conn, err := ipc.Dial(context.Background(), p.endpoint(), nil)
		if err != nil {
			t.Fatal(err)
		}
		fired := p.inject(fmt.Sprint("kill ", n))
		_ = conn.Call(context.Background(), "doc/undo", ipc.Params{Path: "doc.md", All: true}, nil)
		conn.Close()
		if fired() == "" {
			break
		}
		if left := p.picture(); left != before && left != after {
			halfDone++
		}
		isUndone := p.must("", "changes", "doc.md").get("changes.0.undone") == "true"
		if isUndone {
			p.wantPicture(before)
			p.must("", "redo", "doc.md")
		}
		p.wantPicture(after)
	}
	if halfDone < 5 {
		t.Errorf("only %d kills left the undo half done", halfDone)
	}
}

func TestATurnWhoseDaemonIsKilledHasChanges(t *testing.T) {
	t.Parallel()
	p := withAgent(t, "command", "echo agent >>code; echo >~/edited; gate")
	p.write("code", "mine\n")
	p.follow("run", "doc.md")
	p.await("the agent has edited", func() bool { return p.noted("edited") != "" })
	p.kill()
	p.must("", "undo", "doc.md", "--all")
	if code := p.read("code"); code != "mine\n" {
		t.Fatal(code)
	}
}

func TestUndoOverMCP(t *testing.T) {
	t.Parallel()
	p := withAgent(t, "command", "")
	before, after := withChanges(p)
	call := p.mcpClient()
	p.wantCount(call("changes", arguments{"path": "doc.md"}).get("diff"), "+agent\n", 2)
	p.wantFailure(call("undo", arguments{"path": "doc.md"}), "unattributed")
	p.wantFailure(call("undo", arguments{"path": "doc.md", "paths": []string{"changed", "old", "new"}}), "")
	p.wantPicture(before)
	p.wantFailure(call("redo", arguments{"path": "doc.md"}), "")
	p.wantPicture(after)
}
