package doctor

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"

	"docsync/internal/config"
	"docsync/internal/workspace"
	"docsync/watcher"
)

func TestOlder(t *testing.T) {
	for line, want := range map[string]bool{
		"git version 2.33.8": true, "git version 1.99.0": true, "git version 2.34.0": false, "git version 3.0.0": false,
		"git version 2.39.5 (Apple Git-154)": false, "git version 2.9.0.windows.1": true, "a wrapper's greeting": false,
	} {
		if got := older(line, "git version %d.%d", 2, 34); got != want {
			t.Errorf("%q: older is %v", line, got)
		}
	}
}

func TestATreeBeyondTheWatchLimit(t *testing.T) {
	root := t.TempDir()
	if err := os.MkdirAll(filepath.Join(root, "a", "b", "c"), 0o700); err != nil {
		t.Fatal(err)
	}
	if complaints := tryWatching(t.Context(), root, watcher.Options{MaxWatches: 2}); len(complaints) != 1 || !strings.Contains(complaints[0], "watches") {
		t.Errorf("beyond the limit: %q", complaints)
	}
	v := &visit{ctx: t.Context(), tree: workspace.Tree{Root: root}}
	if v.watching(config.Settings{}, nil); len(v.checks) != 1 || v.checks[0].Status != OK {
		t.Errorf("within the limit: %v", v.checks)
	}
}

func TestADaemonThatIsStartingIsNoProblem(t *testing.T) {
	v := &visit{ctx: t.Context(), tree: workspace.Tree{StateDir: t.TempDir()}}
	lock := flock.New(filepath.Join(v.tree.StateDir, "daemon.lock"))
	if err := lock.Lock(); err != nil {
		t.Fatal(err)
	}
	defer lock.Close()
	if v.daemon(); len(v.checks) != 1 || v.checks[0].Status != Note {
		t.Error(v.checks)
	}
}
