package workspace

import (
	"context"
	"os"
	"sync"
	"testing"
)

// Vim begins a save by moving the file aside, which Windows refuses while a reader does not allow it.
func TestWindowsLetsAFileMoveWhileItsSessionIsRead(t *testing.T) {
	tree := Tree{Root: t.TempDir()}
	here, aside := tree.Path("plan.md"), tree.Path("plan.md~")
	if err := os.WriteFile(here, []byte("---\nagent_doc_session: s\n---\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	var reading sync.WaitGroup
	defer reading.Wait()
	defer stop()
	reading.Go(func() {
		for ctx.Err() == nil {
			tree.Session("plan.md")
		}
	})
	for range 500 {
		if err := os.Rename(here, aside); err != nil {
			t.Fatal(err)
		}
		here, aside = aside, here
	}
}
