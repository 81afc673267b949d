package paths

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func fileWith(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestARenameIsTriedAgainWhileItsTargetIsOpen(t *testing.T) {
	from, to := fileWith(t, "new"), fileWith(t, "old")
	reader, err := os.Open(to)
	if err != nil {
		t.Fatal(err)
	}
	tries := 0
	err = RetryInUse(func() error {
		defer reader.Close()
		tries++
		return os.Rename(from, to)
	})
	if text, _ := os.ReadFile(to); err != nil || tries != 2 || string(text) != "new" {
		t.Errorf("after %d tries the file holds %q: %v", tries, text, err)
	}
}

func TestAFileThatIsBeingReadCanBeMovedAside(t *testing.T) {
	path := fileWith(t, "old")
	reader, err := OpenShared(path)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	if err := os.Rename(path, path+"~"); err != nil {
		t.Error(err)
	}
}

func TestLookUp(t *testing.T) {
	path := fileWith(t, "text")
	info, _ := os.Stat(path)
	entry, err := LookUp(path)
	if err != nil || !entry.Type.IsRegular() || entry.Size != 4 || entry.Modified != info.ModTime().UnixNano() {
		t.Errorf("the file is %+v: %v", entry, err)
	}
	if folder, err := LookUp(filepath.Dir(path)); err != nil || !folder.Type.IsDir() || folder.ID == entry.ID {
		t.Errorf("its folder is %+v: %v", folder, err)
	}
	for _, missing := range []string{path + "2", path + `\below`, path + `2\below`} {
		if _, err := LookUp(missing); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: %v", missing, err)
		}
	}
}
