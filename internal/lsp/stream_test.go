package lsp

import (
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"docsync/internal/live"
	"docsync/internal/testing/rig"
	"docsync/ipc"
)

func TestAClientThatIgnoresVersionsIsSentNoEdit(t *testing.T) {
	for _, name := range []string{"IntelliJ IDEA", "helix@22.12 (96ff64a8)"} {
		t.Run(name, func(t *testing.T) { isSentNoEdit(t, name) })
	}
}

func isSentNoEdit(t *testing.T, name string) {
	t.Parallel()
	e := startEditor(t, rig.WithAgent(t, "command", "echo Because."), name, "")
	e.replace("Why?", "Why not?")
	e.take(e.action("Run"))
	e.AwaitText(e.noted, "Save it first")
	e.WantStarts(0)

	e.save()
	e.take(e.action("Run"))
	e.AwaitText(e.said, "reload the file")
	e.WantCommitted("❯ Why not?")
	e.WantCount(e.file(), "Because.", 1)
	e.AwaitStatus("editor", "false")
	e.wantEdits(0)

	e.do(retryCommand) // the buffer lacks the answer
	e.AwaitText(e.noted, "reload it instead")
	e.WantStarts(1)
}

func TestAnEditThatTypingOvertookIsSentAgain(t *testing.T) {
	e := attached(t, "helix")
	e.atNextEdit(func([]protocol.TextEdit) bool {
		e.replace("Idle.", "Idle 😀\nstill.")
		return false
	})
	e.do(runCommand)
	e.answered()
	e.WantCount(e.file(), "Idle 😀\nstill.", 1)
}

func TestARefusalWithNoChangeWaitsForTheNextKey(t *testing.T) {
	e := attached(t, "helix")
	e.atNextEdit(func([]protocol.TextEdit) bool { return false })
	e.do(runCommand)
	e.AwaitText(e.noted, "when you next change the text")
	e.wantEdits(1)
	e.replace("Idle.", "Idle!")
	e.answered()
}

func TestZedMovesAnEditOverTyping(t *testing.T) {
	typed := func(text string) string { return strings.Replace(text, "Idle.", "Idle.\nBecause", 1) }
	for name, deal := range map[string]func(e *editor, result string){
		"in one report": func(e *editor, result string) { e.change(func(string) string { return typed(result) }) },
		"in two reports": func(e *editor, result string) {
			e.change(typed)
			e.change(func(string) string { return typed(result) })
		},
		"after the answer": func(e *editor, result string) {
			e.change(typed)
			go func() {
				e.actions() // a round trip, which gives the answer a start
				e.change(func(string) string { return typed(result) })
			}()
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := attached(t, "Zed")
			e.atNextEdit(func(edits []protocol.TextEdit) bool {
				deal(e, applied(e.Text(), edits))
				return true
			})
			e.do(runCommand)
			e.answered()
			e.mirrored()
			e.WantCount(e.Text(), "Idle.\nBecause\n", 1)
			e.WantCount(e.Git("show", "HEAD:doc.md"), "Because", 1)
		})
	}
}

// These two change the patience, and so run before the parallel tests go on.
func impatient(t *testing.T, name string) *editor {
	usual := reportPatience
	reportPatience = 0
	t.Cleanup(func() { reportPatience = usual })
	e := startEditor(t, rig.WithAgent(t, "command", "echo Because."), name, "")
	e.AwaitStatus("editor", "true")
	return e
}

func TestAnEditThatZedDroppedIsSentAgain(t *testing.T) {
	e := impatient(t, "Zed")
	e.atNextEdit(func([]protocol.TextEdit) bool {
		e.replace("Idle.", "Idle!")
		return true
	})
	e.do(runCommand)
	e.answered()
}

func TestAnEditThatGoesAstrayEndsTheStreamUntilAReload(t *testing.T) {
	e := impatient(t, "helix")
	e.atNextEdit(func(edits []protocol.TextEdit) bool {
		edits[0].NewText = "Garbled"
		return e.apply(edits)
	})
	e.do(runCommand)
	e.AwaitText(e.noted, "sends no more")
	e.wantEdits(1)
	e.load()
	e.answered()
}

func TestZedsOwnReloadIsNotPatchedToo(t *testing.T) {
	e := attached(t, "Zed")
	e.Replace("Idle.", "Idle.\nFrom outside.")
	e.Await("the daemon waits for the reload", func() bool {
		return e.Try("read", ipc.Params{Path: "doc.md", Wait: "100ms"}).Failed()
	})
	e.load()
	e.mirrored()
	e.wantEdits(0)
}

func TestTypingAfterTheKeyIsNotSentWhileAnEditIsOnItsWay(t *testing.T) {
	e := attached(t, "helix")
	e.Script("cat >~/prompt; echo Because.")
	e.atNextEdit(func([]protocol.TextEdit) bool {
		e.do(runCommand)
		e.replace("Why?\n", "Why?\n\nZebra\n")
		return false
	})
	e.Must("patch", ipc.Params{Path: "doc.md", Component: "status", Text: "Green.", Wait: "1m"})
	e.answered()
	e.WantCount(e.Noted("prompt"), "Zebra", 0)
}

func TestASaveKeepsTheFilesTimeEncodingAndLineEnds(t *testing.T) {
	for name, shown := range map[string]func(string) string{"helix": strings.Clone, "Zed": withLF} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rig.WithAgent(t, "command", "echo Because.")
			text := strings.ReplaceAll(r.Read("doc.md"), "\n", "\r\n")
			r.Write("doc.md", "\uFEFF"+text)
			loaded := time.Now().Add(-time.Hour).Truncate(time.Second)
			r.Check(os.Chtimes(r.Path("doc.md"), loaded, loaded))
			e := startEditor(t, r, name, shown(text))
			e.do(runCommand)
			e.answered()

			if want := "\uFEFF" + strings.ReplaceAll(withLF(e.Text()), "\n", "\r\n"); e.file() != want {
				t.Errorf("the file is %q, want %q", e.file(), want)
			}
			if commit := e.Git("show", "HEAD:doc.md"); !strings.Contains(commit, "Because.\r\n") {
				t.Errorf("the commit has other line ends than the file: %q", commit)
			}
			info, err := os.Stat(r.Path("doc.md"))
			r.Check(err)
			if !info.ModTime().Equal(loaded) {
				t.Errorf("the file's time is %v, and the editor knows %v", info.ModTime(), loaded)
			}
		})
	}
}

func TestAnotherProgramsChangeLeavesTheTimeThatTheEditorKnows(t *testing.T) {
	t.Parallel()
	r := rig.WithAgent(t, "command", "")
	loaded := time.Now().Add(-time.Hour).Truncate(time.Second)
	r.Check(os.Chtimes(r.Path("doc.md"), loaded, loaded))
	e := startEditor(t, r, "helix", "")
	e.AwaitStatus("editor", "true")
	r.Replace("Idle.", "From outside.")
	e.AwaitText(e.Text, "From outside.")
	e.Await("the file has its old time", func() bool {
		info, err := os.Stat(r.Path("doc.md"))
		return err == nil && info.ModTime().Equal(loaded)
	})
	e.WantCount(e.file(), "From outside.", 1)
}

func TestAnotherProgramsChangeIsSavedWithTheTyping(t *testing.T) {
	e := attached(t, "helix")
	e.replace("Why?", "Why not?")
	e.mirrored()
	e.Replace("Idle.", "From outside.")
	e.AwaitText(e.file, "Why not?")
	e.WantCount(e.file(), "From outside.", 1)
}

func TestASaveIsNotHiddenFromASecondEditor(t *testing.T) {
	t.Parallel()
	r := rig.WithAgent(t, "command", "echo Because.")
	loaded := time.Now().Add(-time.Hour).Truncate(time.Second)
	r.Check(os.Chtimes(r.Path("doc.md"), loaded, loaded))
	e := startEditor(t, r, "helix", "")
	e.AwaitStatus("editor", "true")
	second := startEditor(t, r, "helix", "")
	second.AwaitText(second.noted, "another editor has this document")
	e.do(runCommand)
	e.answered()
	info, err := os.Stat(r.Path("doc.md"))
	r.Check(err)
	if !info.ModTime().After(loaded) {
		t.Errorf("the file's time is %v, so the second editor would save over the answer unasked", info.ModTime())
	}
}

func TestASaveOverwritesNoOtherProgramsChange(t *testing.T) {
	t.Parallel()
	r := rig.WithAgent(t, "command", "")
	b := newBuffer(&server{ctx: t.Context(), profile: profile{streams: true}}, protocol.TextDocumentItem{URI: uri.File(r.Path("doc.md")), Text: r.Read("doc.md")})
	b.tree.Root, b.name = r.Dir, "doc.md"
	b.text += "Typed.\n"
	r.Replace("Idle.", "Merged.")
	merged := live.Hash([]byte(r.Read("doc.md")))
	r.Replace("Merged.", "From outside.")
	for _, request := range []ipc.EditorRequest{{}, {Force: true}, {Force: true, Over: merged}} {
		if b.write(request) == nil || !strings.Contains(r.Read("doc.md"), "From outside.") {
			t.Fatalf("after %+v the change is gone:\n%s", request, r.Read("doc.md"))
		}
	}
}

func TestABufferThatDifferedFromTheStartIsNotSaved(t *testing.T) {
	t.Parallel()
	r := rig.WithAgent(t, "command", "echo Because.")
	stale := r.Read("doc.md")
	r.Replace("Idle.", "Newer than the buffer.")
	e := startEditor(t, r, "helix", stale)
	e.do(runCommand)
	e.AwaitText(e.noted, "Save it yourself this once")
	e.AwaitText(e.Text, "agent:boundary")
	e.WantCount(e.file(), "Newer than the buffer.", 1)
	e.save()
	e.answered()
}

func TestASaveThatLacksThePatchDoesNotCount(t *testing.T) {
	e := attached(t, "helix")
	e.replace("Idle.", "Idle!")
	var saved atomic.Bool
	e.atNextEdit(func(edits []protocol.TextEdit) bool {
		e.Write("doc.md", e.Text())
		e.apply(edits)
		e.notify("textDocument/didSave", e.document())
		saved.Store(true)
		return true
	})
	e.Must("patch", ipc.Params{Path: "doc.md", Component: "status", Mode: "append", Text: "Green.", Wait: "1m"})
	e.Await("the save is announced", saved.Load)
	e.WantCount(e.file(), "Idle!\nGreen.", 1)
}

func TestUnsavedTypingIsKeptOnlyIfTheEditorDies(t *testing.T) {
	t.Run("dies", func(t *testing.T) {
		e := attached(t, "helix")
		e.replace("Why?", "Why?\nUnsaved")
		e.mirrored()
		e.pipe.Close()
		e.AwaitStatus("kept.code", "typing_kept")
	})
	t.Run("quits", func(t *testing.T) {
		e := attached(t, "helix")
		e.replace("Why?", "Why?\nUnsaved")
		e.request("shutdown", nil, nil)
		if status := e.AwaitStatus("editor", "false"); status.Get("documents.0.kept.code") == "typing_kept" {
			t.Errorf("discarded typing is kept: %v", status)
		}
	})
}
