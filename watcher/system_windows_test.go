package watcher

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/windows"
)

// Editors save by renaming a new file over the old one, or by opening it for themselves alone.
// Either fails if the watcher has the file open at that moment.
func TestNoSaveFails(t *testing.T) {
	inBothModes(t, func(t *testing.T, o Options) {
		o.Interval = time.Millisecond
		tr := watch(t, tree(t, "a.md", ".gitignore"), o, hasty)
		for step := range 500 {
			write(t, tr.root, "new", fmt.Sprint(step))
			tr.move("new", "a.md")
			alone, err := windows.CreateFile(windows.StringToUTF16Ptr(tr.abs("a.md")), windows.GENERIC_WRITE, 0, nil, windows.OPEN_EXISTING, 0, 0)
			must(t, err)
			must(t, windows.CloseHandle(alone))
		}
		tr.await("changed a.md")
	})
}

func TestAnUnchangedGitignoreIsNotOpenedAgain(t *testing.T) {
	t.Parallel()
	tr := watch(t, tree(t, "hidden.md"), modes["polled"])
	tr.put(".gitignore", "hidden.md\n")
	tr.expect("changed .gitignore", "removed hidden.md")
	alone, err := windows.CreateFile(windows.StringToUTF16Ptr(tr.abs(".gitignore")), windows.GENERIC_READ, 0, nil, windows.OPEN_EXISTING, 0, 0)
	must(t, err)
	defer os.NewFile(uintptr(alone), ".gitignore").Close()
	tr.expect() // A failed read would uncover the hidden file.
}

func TestALookWaitsUntilTheNextWriteMustChangeTheTimes(t *testing.T) {
	t.Parallel()
	info, err := stat(nil, filepath.Join(tree(t, "a.md"), "a.md"), false)
	must(t, err)
	if age := time.Since(time.Unix(0, info.ctime)); age < fineTick {
		t.Errorf("the file was changed %v ago", age)
	}
}
