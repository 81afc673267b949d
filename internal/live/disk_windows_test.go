package live

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/windows"

	"docsync/internal/fault"
)

// replaceWhileOpen replaces "old" with "ours" while another program has the file open. That program acts when the rename has failed.
func replaceWhileOpen(t *testing.T, act func(theirs *os.File)) (replaced bool, text string, _ error) {
	path := filepath.Join(t.TempDir(), "doc.md")
	save(path, "old")
	theirs, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer theirs.Close()
	fault.Hook = func(step string) error {
		if step == "in use" {
			act(theirs)
		}
		return nil
	}
	defer func() { fault.Hook = nil }()
	replaced, err = Replace(path, "1", []byte("old"), []byte("ours"))
	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) > 1 {
		t.Errorf("left behind: %v", entries)
	}
	return replaced, content(path), err
}

func TestAWriteOutwaitsAScanner(t *testing.T) {
	replaced, text, err := replaceWhileOpen(t, func(theirs *os.File) { theirs.Close() })
	if !replaced || text != "ours" || err != nil {
		t.Errorf("replaced: %v, %v; the file holds %q", replaced, err, text)
	}
}

func TestASaveBetweenTwoTriesSurvives(t *testing.T) {
	replaced, text, err := replaceWhileOpen(t, func(theirs *os.File) {
		_, _ = theirs.WriteString("theirs")
		theirs.Close()
	})
	if replaced || text != "theirs" || err != nil {
		t.Errorf("replaced: %v, %v; the file holds %q", replaced, err, text)
	}
}

func TestAFileThatStaysOpenIsLeftAlone(t *testing.T) {
	replaced, text, err := replaceWhileOpen(t, func(*os.File) {})
	if replaced || text != "old" || err == nil {
		t.Errorf("replaced: %v, %v; the file holds %q", replaced, err, text)
	}
}

func TestAFileThatAnEditorHasToItselfIsBeingSaved(t *testing.T) {
	path := filepath.Join(t.TempDir(), "doc.md")
	theirs, err := windows.CreateFile(windows.StringToUTF16Ptr(path), windows.GENERIC_WRITE, 0, nil, windows.CREATE_NEW, 0, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer os.NewFile(uintptr(theirs), path).Close()
	if _, beingWritten, err := readOnce(path, nil); !beingWritten {
		t.Errorf("the read would not wait: %v", err)
	}
}
