package lsp

import (
	"testing"
	"time"

	"go.lsp.dev/uri"
)

func TestACommandNeverGoesToAFileThatMayNotBeMeant(t *testing.T) {
	s := &server{buffers: map[uri.URI]*buffer{}}
	for n, path := range []string{"/r/sub/plan.md", "/r/plan.md", "/r/notes.md", "/r/sub/notes.md"} { // the last was used last
		s.buffers[uri.File(path)] = &buffer{path: path, used: time.Unix(int64(n), 0)}
	}
	for document, want := range map[string]string{
		"plan.md": "/r/plan.md", "sub/plan.md": "/r/sub/plan.md", "/r/notes.md": "/r/notes.md", "file:///r/notes.md": "/r/notes.md",
		"": "/r/sub/notes.md", "notes.md": "", "lan.md": "", "[scratch]": "",
	} {
		got := ""
		if b, err := s.bufferNamed(document); err == nil {
			got = b.path
		}
		if got != want {
			t.Errorf("%q means %q, want %q", document, got, want)
		}
	}
}
