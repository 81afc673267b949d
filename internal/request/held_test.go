package request_test

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"docsync/internal/testing/editortest"
	"docsync/internal/testing/rig"
	"docsync/ipc"
)

func TestBusyAndSilentEditors(t *testing.T) {
	t.Parallel()
	r, b := rig.WithEditor(t)
	b.With(func() { b.Fate = func() string { return "busy" } })
	if reply := r.Try("patch", ipc.Params{Component: "status", Text: "Green.", Wait: "0s"}); !strings.Contains(reply.Get("error.message"), "busy") {
		t.Fatal(reply)
	}
	b.With(func() { b.Fate = func() string { return "" }; b.Notify("editor/ready", ipc.Buffer{}) })
	r.Await("the patch lands", func() bool { return strings.Contains(r.Read("doc.md"), "Green.") })

	b.With(func() { b.Fate = func() string { return "ignored" } })
	if reply := r.Try("patch", ipc.Params{Component: "status", Text: "Red.", Wait: "0s"}); !strings.Contains(reply.Get("error.hint"), "--force-disk") {
		t.Fatal(reply)
	}
	r.Must("recover", ipc.Params{Path: "doc.md", ForceDisk: true})
	r.WantOnce(r.Read("doc.md"), "Red.")
}

func TestHeldPatchSparesWhatWasTypedMeanwhile(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name       string
		typing     func(*editortest.Buffer)
		code, want string
	}{
		{"another line", func(b *editortest.Buffer) { b.TypeAbove("Idle.", "mine") }, "", "mine\nGreen.\n"},
		{"the same line", func(b *editortest.Buffer) { b.Retype("Idle.", "mine") }, "conflict", "mine\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			r, b := rig.WithEditor(t)
			b.With(func() { b.Fate = func() string { return "busy" } })
			r.Try("patch", ipc.Params{Component: "status", Text: "Green.", IdempotencyKey: "k", Wait: "0s"})
			c.typing(b)
			b.With(func() { b.Fate = func() string { return "" }; b.Notify("editor/ready", ipc.Buffer{}) })
			reply := r.Try("patch", ipc.Params{Component: "status", Text: "Green.", IdempotencyKey: "k"})
			if reply.Get("error.code") != c.code || !strings.Contains(b.Text(), "<!-- agent:status -->\n"+c.want+"<!-- /agent:status -->") {
				t.Errorf("%v\n%s", reply, b.Text())
			}
		})
	}
}

func TestEditorThatRefusesForNoReasonIsAskedSeldom(t *testing.T) {
	t.Parallel()
	r, b := rig.WithEditor(t)
	var asked atomic.Int64
	b.With(func() { b.Fate = func() string { asked.Add(1); return "stale" } })
	start := time.Now()
	r.Try("patch", ipc.Params{Component: "status", Text: "Green.", Wait: "0s"})
	if n := asked.Load(); float64(n) > 5+time.Since(start).Seconds() {
		t.Errorf("%d patches in %s", n, time.Since(start))
	}
	b.With(func() { b.Fate = func() string { return "" } })
	r.Await("the patch lands", func() bool { return strings.Contains(r.Read("doc.md"), "Green.") })
}
