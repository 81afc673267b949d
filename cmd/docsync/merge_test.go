package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"docsync/ipc"
)

func (p *project) replace(old, new string) {
	p.write("doc.md", strings.Replace(p.read("doc.md"), old, new, 1))
}

func TestFileChangesAgainDuringAReload(t *testing.T) {
	for _, plain := range []bool{false, true} {
		t.Run(fmt.Sprint("plain ", plain), func(t *testing.T) {
			p, b := withEditor(t)
			b.with(func() { b.plain, b.loaded = plain, func() { p.replace("First.", "Second.") } })
			p.replace("Idle.", "First.")
			p.await("it has the later text", func() bool { return strings.Contains(b.text(), "Second.") })
		})
	}
}

func TestSaveThatWasNeverReported(t *testing.T) {
	p, b := withEditor(t)
	b.typeAbove(closer, "oops")
	p.must("", "read", "doc.md")
	b.with(func() {
		b.plain = true
		b.drop()
		b.save()
		b.lines[slices.Index(b.lines, "oops")] = "fine"
	})
	b.connect()
	p.turn("doc.md", "Two.")
	if p.expectOnce(b.text(), "❯ fine"); p.committed("oops") {
		t.Error(b.text())
	}
}

func TestDaemonDiesBetweenAMergeAndItsSave(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("doc.md", conversation("first")+"\nA\n\nB\n\nC\n\nD\n")
	b := p.openBuffer("a").connect()
	b.typeAbove("C", "mine")
	b.typeAbove("C", "")
	p.must("", "read", "doc.md")
	b.with(func() { b.patched = func(ipc.EditorPatch) { b.drop() } })
	p.replace("\nD\n", "\nTheirs\n\nD\n")
	p.await("it is merged", func() bool { return strings.Contains(b.text(), "Theirs") })
	b.with(func() { b.patched = func(ipc.EditorPatch) {} })
	p.kill()
	b.connect()
	p.turn("doc.md", "One.")
	p.expectOnce(p.git("show", "HEAD:doc.md"), "Theirs", "mine")
}

func TestFileChangesUnderABuffer(t *testing.T) {
	p, b := withEditor(t)
	p.replace("Idle.", "Unmodified.")
	p.await("it reloads", func() bool { return strings.Contains(b.text(), "Unmodified.") })

	p.must("", "read", "doc.md")
	b.typeAbove(closer, "typed")
	p.replace("Unmodified.", "Modified.")
	p.await("the change is merged and saved", func() bool {
		return strings.Contains(p.read("doc.md"), "Modified.") && strings.Contains(p.read("doc.md"), "typed")
	})

	p.must("", "read", "doc.md") // the daemon has now heard of that save, and cannot take the next write for it
	b.with(func() {
		at := slices.Index(b.lines, "Modified.")
		b.change("", ipc.LineChange{Start: at, End: at + 1, Lines: []string{"Mine."}})
	})
	p.replace("Modified.", "Theirs.")
	p.await("it holds", func() bool {
		return strings.Contains(p.try("", "preflight", "doc.md", "--wait", "0s").get("error.hint"), "save over the file")
	})
	p.expectOnce(b.text()+p.read("doc.md"), "Mine.", "Theirs.")
	b.with(b.save)
	p.turn("doc.md", "Two.")
}

func TestFileChangesUnderUnsavedTextThatNoDaemonFollows(t *testing.T) {
	for name, change := range map[string]func(*project){
		"killed": func(p *project) {
			p.kill()
			p.replace("Idle.", "Theirs.")
		},
		"given up": func(p *project) {
			p.must("", "recover", "doc.md", "--force-disk")
			p.must("", "patch", "doc.md", "status", "Theirs.")
		},
	} {
		t.Run(name, func(t *testing.T) {
			p, b := withEditor(t)
			b.typeAbove(closer, "mine")
			change(p)
			b.with(b.drop)
			b.connect()
			p.turn("doc.md", "Two.")
			p.expectOnce(p.git("show", "HEAD:doc.md"), "Theirs.", "❯ mine", "Two.")
		})
	}
}

func TestUnmodifiedBufferIsReloadedByTheNextDaemon(t *testing.T) {
	p, b := withEditor(t)
	p.kill()
	b.with(func() { b.plain = true; b.drop() })
	p.replace("Idle.", "Theirs.")
	b.connect()
	p.expectOnce(p.must("", "read", "doc.md").get("text"), "Theirs.")
}
