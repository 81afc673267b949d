package lsp

import (
	"testing"

	"go.lsp.dev/uri"
)

func TestWindowsPathsAsHelixShowsThem(t *testing.T) {
	t.Setenv("USERPROFILE", `C:\Users\me`)
	file := uri.URI("file:///C:/Users/me/notes/plan.md")
	s := &server{buffers: map[uri.URI]*buffer{file: {path: file.FsPath()}}}
	for _, document := range []string{`notes\plan.md`, `~\notes\plan.md`, `C:\Users\me\notes\plan.md`} {
		if _, err := s.bufferNamed(document); err != nil {
			t.Error(err)
		}
	}
}
