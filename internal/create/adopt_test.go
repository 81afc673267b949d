//go:build unix

package create_test

import (
	"strings"
	"testing"

	"docsync/internal/testing/rig"
	"docsync/ipc"
)

func TestAdoptingKeepsEveryByte(t *testing.T) {
	t.Parallel()
	r := rig.WithAgent(t, "command", "echo Answer.")
	for name, text := range map[string]string{"crlf.md": "# A\r\n\r\nB\r\n", "unended.md": "# A\n\nB", "empty.md": "", "inline.md": "## User\n\nWhy?\n"} {
		r.Write(name, "\ufeff"+text)
		r.Must("new", ipc.Params{Path: name, Adopt: true, Agent: "a", Prompt: "What next?"})
		got := r.Read(name)
		eol := map[bool]string{true: "\r\n", false: "\n"}[name == "crlf.md"]
		if !strings.HasPrefix(got, "\ufeff---"+eol) || !strings.Contains(got, "---"+eol+eol+text) || !strings.Contains(got, "❯ What next?"+eol) {
			t.Errorf("%s is %q", name, got)
		}
	}
}

func TestAdoptingGoesThroughTheEditor(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Write("doc.md", "# Notes\n\nSaved.\n")
	buffer := r.OpenBuffer("editor").Connect()
	buffer.TypeAbove("Saved.", "Unsaved.")
	r.Must("new", ipc.Params{Path: "doc.md", Adopt: true})
	if text := buffer.Text(); text != r.Read("doc.md") || !strings.Contains(text, "Unsaved.\nSaved.\n\n<!-- agent:exchange") {
		t.Fatalf("the buffer is %q, and the file %q", text, r.Read("doc.md"))
	}
	if diff := r.Must("diff", ipc.Params{Path: "doc.md"}); diff.Get("no_changes") != "true" {
		t.Fatal("the adopted text is new:", diff)
	}
}
