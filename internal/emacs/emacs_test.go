package emacs_test

import (
	"os"
	"path/filepath"
	"testing"

	"docsync/internal/emacs"
	"docsync/internal/paths"
)

func TestTheFolderIsTheOneThatEmacsReads(t *testing.T) {
	for _, c := range []struct {
		existing []string
		want     string
	}{
		{nil, ".emacs.d"},
		{[]string{".config/emacs"}, ".config/emacs"},
		{[]string{".config/emacs", ".emacs.d"}, ".emacs.d"},
		{[]string{".config/emacs", ".emacs"}, ".emacs.d"},
	} {
		home := t.TempDir()
		for _, name := range c.existing {
			if err := os.MkdirAll(filepath.Join(home, name), 0o700); err != nil {
				t.Fatal(err)
			}
		}
		if got := emacs.Folder([]string{"HOME=" + home}); got != filepath.Join(home, c.want, "elpa", "docsync-1.0") {
			t.Errorf("with %q it is %s", c.existing, got)
		}
	}
	if got := emacs.Folder([]string{"HOME=relative"}); got != "" {
		t.Error(got)
	}
}

// Emacs would load an old compiled file in place of the new source.
func TestInstallingAgainLeavesNoCompiledFile(t *testing.T) {
	dir := emacs.Folder([]string{"HOME=" + t.TempDir()})
	if err := emacs.Install(dir); err != nil {
		t.Fatal(err)
	}
	compiled := filepath.Join(dir, "docsync.elc")
	if err := os.WriteFile(compiled, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := emacs.Install(dir); err != nil {
		t.Fatal(err)
	}
	if beside, _ := os.ReadDir(filepath.Dir(dir)); paths.Exists(compiled) || len(beside) != 1 {
		t.Errorf("the compiled file or one of %v is left", beside)
	}
	for _, name := range []string{"docsync.el", "docsync-autoloads.el", "docsync-pkg.el"} {
		if !paths.Exists(filepath.Join(dir, name)) {
			t.Error(name, "is not there")
		}
	}
}
