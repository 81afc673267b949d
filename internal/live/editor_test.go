package live

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"docsync/internal/errcode"
	"docsync/internal/turn"
	"docsync/ipc"
	"docsync/patch"
)

func wantTyped(t *testing.T, live turn.Live, want ...int) {
	t.Helper()
	var got []int
	for i := range live.Doc.Len() {
		if live.Typed != nil && live.Typed(i) {
			got = append(got, i)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("the typed lines are %v, want %v", got, want)
	}
}

func TestAttachedBufferIsTheLiveText(t *testing.T) {
	h := newHost(t, "a\n")
	if role := h.connect("one").open("a\nunsaved\n"); role != "owner" {
		t.Errorf("the role is %q", role)
	}
	live := h.wantText("a\nunsaved\n")
	if live.Editor != "one" || live.OnDisk {
		t.Errorf("editor %q, on disk %v", live.Editor, live.OnDisk)
	}
	wantTyped(t, live, 1)
}

func TestBufferThatCannotBeMirroredIsRefused(t *testing.T) {
	for name, c := range map[string]struct {
		buffer ipc.Buffer
		code   string
	}{
		"no lines":            {ipc.Buffer{}, errcode.BadRequest},
		"a line end in lines": {ipc.Buffer{Lines: []string{"a\n"}}, errcode.BadRequest},
		"a line end in saved": {ipc.Buffer{Lines: []string{"a"}, Saved: []string{"a\n"}}, errcode.BadRequest},
		"an unknown line end": {ipc.Buffer{Lines: []string{"a"}, EOL: "\r"}, errcode.BadRequest},
		"another encoding":    {ipc.Buffer{Lines: []string{"a"}, Encoding: "latin1"}, errcode.BadEncoding},
	} {
		h := newHost(t, "a\n")
		err := h.connect("one").conn.Call(t.Context(), "editor/open", c.buffer, nil)
		if err == nil || ipc.AsError(err).Code != c.code || h.Attached() {
			t.Errorf("%s: %v, attached %v", name, err, h.Attached())
		}
	}
}

func TestOnlyLinesThatChangedCountAsTyped(t *testing.T) {
	h := newHost(t, "a\nb\nc\n")
	p := h.attach("one", "a\nb\nc\n")
	changed := h.Changed()
	p.report("editor/change", ipc.Buffer{Seq: 1, Changes: []ipc.LineChange{{Start: 0, End: 3, Lines: []string{"a", "B", "c"}}}})
	receive(t, changed)
	wantTyped(t, h.wantText("a\nB\nc\n"), 1)

	// The record outlasts the editor, if the file has the same text.
	save(h.path, "a\nB\nc\n")
	p.report("editor/close", ipc.Buffer{})
	wantTyped(t, h.wantText("a\nB\nc\n"), 1)
}

func TestMirrorInDoubtIsNotReadUntilTheBufferOpensAgain(t *testing.T) {
	for name, change := range map[string]ipc.Buffer{
		"a report was lost":   {Seq: 2},
		"a line past the end": {Seq: 1, Changes: []ipc.LineChange{{Start: 1, End: 9}}},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t, "a\n")
			p := h.attach("one", "a\n")
			before := h.Read("")
			p.report("editor/change", change)
			p.expect("editor/reopen", nil)
			h.wantHeld("reconnecting")
			h.writeOn(before, "w", 1)
			p.expectNothing()
			p.open("a\nb\n")
			h.wantText("a\nb\n")
		})
	}
}

func TestPatchLandsWhenItIsAcknowledgedAndIsSavedByTheEditor(t *testing.T) {
	h := newHost(t, "a\n")
	p := h.attach("one", "a\n")
	p.typeLine(1, "prompt")
	h.startWrite(2)
	var sent ipc.EditorPatch
	p.expect("editor/patch", &sent)
	if sent.Patch != "w" || sent.Base != 1 || !slices.Equal(sent.Edits, []ipc.Edit{{Line: 2, Text: "answer\n"}}) {
		t.Fatalf("the patch is %+v", sent)
	}
	h.wantOutcome("w", turn.InFlight)
	h.wantText("a\nprompt\n")

	p.report("editor/change", p.insertion(2, "answer", "w"))
	h.wantOutcome("w", turn.Landed)
	live := h.wantText("a\nprompt\nanswer\n")
	wantTyped(t, live, 1)
	if live.Last != "w" || live.Saved {
		t.Errorf("last %q, saved %v", live.Last, live.Saved)
	}
	h.wantFile("a\n")

	saved := h.Save()
	if h.Save() != saved {
		t.Error("a second save is asked for while the first is under way")
	}
	var request ipc.EditorRequest
	asked := p.expect("editor/save", &request)
	if request.Force {
		t.Error("the editor is told to overwrite a file that has not changed")
	}
	save(h.path, "a\nprompt\nanswer\n")
	p.notify("editor/saved", ipc.Buffer{})
	asked.answer <- nil
	receive(t, saved)
	if live := h.Read(""); !live.Saved || !live.OnDisk {
		t.Errorf("saved %v, on disk %v", live.Saved, live.OnDisk)
	}
}

func TestWritePlannedOnAnotherTextMisses(t *testing.T) {
	h := newHost(t, "a\n")
	onDisk := h.Read("")
	p := h.attach("one", "a\n")
	h.writeOn(onDisk, "before the editor came", 1)
	h.wantOutcome("before the editor came", turn.Missed)

	beforeTyping := h.Read("")
	p.typeLine(0, "typed")
	h.writeOn(beforeTyping, "before the typing", 1)
	h.wantOutcome("before the typing", turn.Missed)
	p.expectNothing()

	inBuffer := h.Read("")
	p.report("editor/close", ipc.Buffer{})
	h.writeOn(inBuffer, "before the editor left", 1)
	h.wantOutcome("before the editor left", turn.Missed)
	h.wantFile("a\n")
}

func TestRefusedPatch(t *testing.T) {
	start := func(t *testing.T) (*host, *plugin) {
		h := newHost(t, "a\n")
		p := h.attach("one", "a\n")
		h.startWrite(1)
		p.expect("editor/patch", nil)
		return h, p
	}
	t.Run("because of typing", func(t *testing.T) {
		h, p := start(t)
		p.typeLine(1, "typed")
		p.report("editor/refused", ipc.Buffer{Patch: "w", Reason: "stale"})
		h.wantOutcome("w", turn.Missed)
		h.wantText("a\ntyped\n")
	})
	t.Run("because the editor is busy", func(t *testing.T) {
		h, p := start(t)
		p.report("editor/refused", ipc.Buffer{Patch: "w", Reason: "busy"})
		h.wantOutcome("w", turn.Missed)
		if h.wantText("a\n").Busy == nil {
			t.Error("writes are not held")
		}
		p.report("editor/ready", ipc.Buffer{})
		if busy := h.Read("").Busy; busy != nil {
			t.Errorf("writes are still held: %v", busy)
		}
	})
	t.Run("for no known reason", func(t *testing.T) {
		h, p := start(t)
		p.report("editor/refused", ipc.Buffer{Patch: "w", Reason: "stale"})
		p.expect("editor/reopen", nil)
		h.wantHeld("reconnecting")
	})
}

func TestSecondEditorIsNotReadUntilTheOwnerLeaves(t *testing.T) {
	h := newHost(t, "a\n")
	owner, second := h.attach("one", "a\n"), h.connect("two")
	if role := second.open("a\n"); role != "second" || h.Unread() {
		t.Errorf("the role is %q, and unread %v", role, h.Unread())
	}
	second.typeLine(1, "elsewhere")
	h.wantText("a\n")
	if !h.Unread() {
		t.Error("the second editor's unsaved text goes unnoticed")
	}

	h.startWrite(1)
	owner.expect("editor/patch", nil)
	second.report("editor/refused", ipc.Buffer{Patch: "w", Reason: "busy"})
	h.wantOutcome("w", turn.InFlight)

	owner.report("editor/close", ipc.Buffer{})
	h.wantOutcome("w", turn.Unsure)
	second.expect("editor/reopen", nil)
	if role := second.open("a\nelsewhere\n"); role != "owner" || !strings.Contains(h.attachment(), `"two"`) {
		t.Errorf("the role is %q, and %s is remembered", role, h.attachment())
	}
	wantTyped(t, h.wantText("a\nelsewhere\n"), 1)
}

func TestOwnerKeepsTheFileWhileItReconnects(t *testing.T) {
	h := newHost(t, "a\n")
	p := h.attach("one", "a\n")
	p.typeLine(1, "unsaved")
	h.startWrite(2)
	p.drop()
	h.wantHeld("reconnecting")
	h.wantOutcome("w", turn.Unsure)
	receive(t, h.Save())

	nextDaemon := openHost(t, h.path, h.attachment())
	nextDaemon.wantHeld("reconnecting")
	nextDaemon.connect("one").report("editor/close", ipc.Buffer{Editor: "one"})
	nextDaemon.wantText("a\n")

	h.attach("one", "a\nunsaved\n")
	wantTyped(t, h.wantText("a\nunsaved\n"), 1)
}

func TestOwnerWhoseProcessHasEndedLosesTheFile(t *testing.T) {
	process := exec.CommandContext(t.Context(), "git", "hash-object", "--stdin") // lives until its input ends
	process.Dir = t.TempDir()
	input, err := process.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := process.Start(); err != nil {
		t.Fatal(err)
	}
	h := newHost(t, "a\n")
	p := h.connect("one")
	p.pid = process.Process.Pid
	p.open("a\nunsaved\n")
	p.drop()
	h.wantHeld("reconnecting")

	input.Close()
	if err := process.Wait(); err != nil {
		t.Fatal(err)
	}
	h.startWrite(1)
	h.wantFile("a\nanswer\n")
	if h.attachment() != "" {
		t.Errorf("%s is still remembered", h.attachment())
	}
}

func TestReleaseClosesEveryEditorsConnection(t *testing.T) {
	h := newHost(t, "a\n")
	owner, second := h.attach("one", "a\nunsaved\n"), h.attach("two", "a\n")
	h.Release()
	receive(t, owner.conn.Done())
	receive(t, second.conn.Done())
	h.wantText("a\n")
}

func TestFlushWaitsForPendingChanges(t *testing.T) {
	h := newHost(t, "a\n")
	p := h.attach("one", "a\n")
	flushed := make(chan error, 1)
	go func() { flushed <- h.Flush(t.Context()) }()
	asked := p.expect("editor/flush", nil)
	p.notify("editor/change", p.insertion(1, "pending", ""))
	asked.answer <- nil
	if err := receive(t, flushed); err != nil {
		t.Fatal(err)
	}
	h.wantText("a\npending\n")
}

func TestFlushOfASilentEditorEndsAtItsDeadline(t *testing.T) {
	h := newHost(t, "a\n")
	p := h.attach("one", "a\n")
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	flushed := make(chan error, 1)
	go func() { flushed <- h.Flush(ctx) }()
	p.expect("editor/flush", nil)
	if err := receive(t, flushed); err == nil || ipc.AsError(err).Code != errcode.Held {
		t.Errorf("the error is %v", err)
	}
	h.wantText("a\n")
}

func TestUnmodifiedBufferReloadsAChangedFile(t *testing.T) {
	h := newHost(t, "a\n")
	p := h.attach("one", "a\n")
	save(h.path, "a\ntheirs\n")
	h.wantHeld("changed under the editor")
	p.expect("editor/flush", nil).answer <- nil
	p.expect("editor/reload", nil).answer <- nil
	p.open("a\ntheirs\n")
	wantTyped(t, h.wantText("a\ntheirs\n"))
}

func TestTypedLinesOutlastAReloadAndANewConnection(t *testing.T) {
	h := newHost(t, "a\n")
	p := h.attach("one", "a\n")
	p.typeLine(1, "mine")
	save(h.path, "a\nmine\n")
	p.report("editor/saved", ipc.Buffer{})

	save(h.path, "theirs\na\nmine\n")
	p.open("theirs\na\nmine\n")
	wantTyped(t, h.wantText("theirs\na\nmine\n"), 2)

	p.drop()
	h.attach("one", "theirs\na\nmine\n")
	wantTyped(t, h.wantText("theirs\na\nmine\n"), 2)
}

func TestTypedLinesThatDocsyncHasSeenKeepTheirMark(t *testing.T) {
	for name, c := range map[string]struct {
		file, buffer string
		want         []int
	}{
		"unsaved":                  {"a\n", "a\nmine\n", []int{1}},
		"unsaved, and typed again": {"a\n", "a\nmine\nb\nmine\n", []int{1, 2, 3}},
		"saved":                    {"a\nmine\n", "a\nmine\n", []int{1}},
		"loaded with another line": {"b\na\nmine\n", "b\na\nmine\n", []int{2}},
		"unless a load doubles it": {"a\nmine\nmine\n", "a\nmine\nmine\n", nil},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t, "a\n")
			p := h.attach("one", "a\n")
			p.typeLine(1, "mine")
			h.known.Store(patch.Parse("a\nmine\n"))
			p.drop()
			save(h.path, c.file)
			h.attach("one", c.buffer)
			wantTyped(t, h.wantText(c.buffer), c.want...)
		})
	}
}

func TestATypedTwinKeepsItsMarkWhenALoadAddsAThirdCopy(t *testing.T) {
	h := newHost(t, "mine\na\n")
	h.known.Store(patch.Parse("mine\na\n"))
	p := h.attach("one", "mine\na\n")
	p.typeLine(1, "mine")
	save(h.path, "mine\nmine\na\nmine\n")
	p.open("mine\nmine\na\nmine\n")
	wantTyped(t, h.wantText("mine\nmine\na\nmine\n"), 1)
}

// Nothing is stored of this document, and its file has changed once more by the time that the editor reports its load.
func TestATypedLineThatALoadDoublesLosesItsMarkAtOnce(t *testing.T) {
	h := newHost(t, "a\n")
	p := h.attach("one", "a\n")
	p.typeLine(1, "mine")
	save(h.path, "a\nmine\nmine\nlater\n")
	loaded := []string{"a", "mine", "mine", ""}
	b := ipc.Buffer{Path: "doc.md", Editor: p.id, PID: p.pid, Seq: p.seq, Lines: loaded, Saved: loaded}
	if err := p.conn.Call(t.Context(), "editor/open", b, nil); err != nil {
		t.Fatal(err)
	}
	p.open("a\nmine\nmine\nlater\n")
	wantTyped(t, h.wantText("a\nmine\nmine\nlater\n"))
}

func TestAPinOutlastsOnlyAReloadThatBringsNothingButTheFile(t *testing.T) {
	const theirs = "a\ntheirs\n"
	for reopened, isKept := range map[string]bool{theirs: true, theirs + "typed after the key\n": false} {
		h := newHost(t, "a\n")
		p := h.attach("one", "a\n")
		key := p.seq
		p.report("editor/pin", ipc.Buffer{Seq: key})
		save(h.path, theirs)
		h.wantHeld("changed under the editor")
		p.expect("editor/flush", nil).answer <- nil
		reload := p.expect("editor/reload", nil)
		// A plugin opens the buffer again before it answers.
		opened := p.conn.Start("editor/open", ipc.Buffer{Path: "doc.md", Editor: p.id, PID: p.pid, Seq: key + 1, Lines: strings.Split(reopened, "\n")})
		reload.answer <- nil
		if err := opened(t.Context(), nil); err != nil {
			t.Fatal(err)
		}

		if _, isLost := h.PinFor(&key); isLost == isKept {
			t.Errorf("after %q, the pin is lost: %t", reopened, isLost)
		}
		if isKept {
			if pins := h.wantText(theirs).Pins; len(pins) != 1 || pins[0].Text.Text() != theirs {
				t.Errorf("the pins are %v", pins)
			}
		}
	}
}

func TestTwoSavesThatAreReportedLateCauseNoReload(t *testing.T) {
	h := newHost(t, "a\n")
	p := h.attach("one", "a\n")
	save(h.path, "a\nb\n")
	h.wantHeld("changed under the editor")
	flush := p.expect("editor/flush", nil)
	save(h.path, "a\nb\nc\n")
	for i, line := range []string{"b", "c"} {
		p.notify("editor/change", p.insertion(i+1, line, ""))
		p.notify("editor/saved", ipc.Buffer{})
	}
	flush.answer <- nil
	h.readUntil(func(turn.Live) bool { return !h.isRefreshing() })
	p.expectNothing()
}

func TestModifiedBufferIsPatchedWithAChangeToItsFile(t *testing.T) {
	h := newHost(t, "a\nb\n")
	p := h.attach("one", "a\nb\n")
	p.typeLine(2, "mine")
	save(h.path, "theirs\na\nb\n")
	h.wantHeld("changed under the editor")
	changed := h.Changed()
	p.expect("editor/flush", nil).answer <- nil
	receive(t, changed)
	h.wantHeld("changed under the editor")

	var sent ipc.EditorPatch
	p.expect("editor/patch", &sent)
	if !slices.Equal(sent.Edits, []ipc.Edit{{Line: 0, Text: "theirs\n"}}) {
		t.Fatalf("the patch is %+v", sent)
	}
	p.notify("editor/change", p.insertion(0, "theirs", sent.Patch))
	var request ipc.EditorRequest
	p.expect("editor/save", &request)
	if !request.Force {
		t.Error("the editor is not told to overwrite the file")
	}
	wantTyped(t, h.wantText("theirs\na\nb\nmine\n"), 3)
}

func TestChangeToALineThatIsAlsoUnsavedWaitsForThePerson(t *testing.T) {
	h := newHost(t, "a\n")
	p := h.attach("one", "mine\n")
	save(h.path, "theirs\n")
	h.wantHeld("changed under the editor")
	p.expect("editor/flush", nil).answer <- nil
	h.readUntil(func(live turn.Live) bool {
		return live.Err != nil && strings.Contains(live.Err.Message, "also changed")
	})
	p.expectNothing()
	h.wantFile("theirs\n")
}

// failuresOf collects what a file's error handler is told.
func failuresOf(f *File) chan string {
	failures := make(chan string, 16)
	f.OnError(func(what string, err error) { failures <- what + ": " + err.Error() })
	return failures
}

func TestFailureThatRepeatsIsToldOnce(t *testing.T) {
	h := newHost(t, "a\n")
	failures := failuresOf(h.File)
	p := h.attach("one", "a\n")
	for range 2 {
		flushed := make(chan error, 1)
		go func() { flushed <- h.Flush(t.Context()) }()
		p.expect("editor/flush", nil).answer <- errors.New("no such buffer")
		if err := receive(t, flushed); err != nil {
			t.Fatal(err)
		}
	}
	if got := receive(t, failures); got != "editor/flush: no such buffer" || len(failures) > 0 {
		t.Errorf("told %q and %d more", got, len(failures))
	}
}

// A faultyPeer panics at every request.
type faultyPeer struct{ Peer }

func (faultyPeer) Call(context.Context, string, any, any) error { panic("a bug") }

func TestPanicWhileSavingCostsOnlyThatSave(t *testing.T) {
	h := newHost(t, "a\n")
	failures := failuresOf(h.File)
	if _, err := h.Attach(faultyPeer{}, ipc.Buffer{Lines: []string{"a", ""}}, nil); err != nil {
		t.Fatal(err)
	}
	first := h.Save()
	if got := receive(t, failures); !strings.HasPrefix(got, "editor/save: panic: a bug") {
		t.Errorf("told %q", got)
	}
	receive(t, first)
	if h.Save() == first {
		t.Error("no further save is asked for")
	}
	h.wantText("a\n")
}

// A hook manager hides a line, and has put it back and left by the time that docsync looks for it.
func TestATextThatWasOnlyPassingIsNotMerged(t *testing.T) {
	h := newHost(t, "one\ntwo\n")
	p := h.attach("a", "one\ntwo\n")
	rewrite := func(text string) {
		if err := os.WriteFile(h.path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	rewrite("one\n")
	h.File.Read("", func() bool {
		rewrite("one\ntwo\n")
		return false
	})
	h.wantText("one\ntwo\n")
	p.expectNothing()
}
