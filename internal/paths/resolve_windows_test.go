package paths

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/windows"
)

// folderWithPlan returns the real name of a folder that holds Notes\Plan.md.
func folderWithPlan(t *testing.T) string {
	t.Helper()
	folder, err := Resolve(t.TempDir())
	if err == nil {
		err = os.Mkdir(filepath.Join(folder, "Notes"), 0o700)
	}
	if err == nil {
		err = os.WriteFile(filepath.Join(folder, `Notes\Plan.md`), nil, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return folder
}

func wantResolved(t *testing.T, path, want string) {
	t.Helper()
	if got, err := Resolve(path); got != want {
		t.Errorf("%s resolves to %q, %v; want %s", path, got, err, want)
	}
}

func TestResolveSpellsAsTheFoldersDo(t *testing.T) {
	folder := folderWithPlan(t)
	for _, name := range []string{"Notes", `Notes\Plan.md`} {
		real := filepath.Join(folder, name)
		wantResolved(t, strings.ToLower(real), real)
		wantResolved(t, `\\?\`+real, real)
	}
	top := filepath.VolumeName(folder) + `\`
	wantResolved(t, top, top)
	wantResolved(t, filepath.Join(folder, "missing.md"), "")
}

func TestResolveALongName(t *testing.T) {
	long := filepath.Join(folderWithPlan(t), strings.Repeat("a", 200), strings.Repeat("b", 200))
	if err := os.MkdirAll(long, 0o700); err != nil {
		t.Fatal(err)
	}
	wantResolved(t, long, long)
}

func TestResolveGoesPastAJunction(t *testing.T) {
	folder, junction := folderWithPlan(t), filepath.Join(t.TempDir(), "junction")
	out, _ := exec.Command("cmd", "/c", "mklink", "/j", junction, folder).CombinedOutput()
	if !Exists(filepath.Join(junction, "Notes")) {
		t.Skipf("no junction can be made here, as under Wine: %s", out)
	}
	for _, name := range []string{"", "Notes", `Notes\Plan.md`} {
		wantResolved(t, filepath.Join(junction, name), filepath.Join(folder, name))
	}
}

func TestResolveGoesPastADriveThatStandsForAFolder(t *testing.T) {
	const drive = "Q:"
	if Exists(drive + `\`) {
		t.Skip(drive, "is taken")
	}
	folder := folderWithPlan(t)
	name, target := windows.StringToUTF16Ptr(drive), windows.StringToUTF16Ptr(folder)
	if err := windows.DefineDosDevice(0, name, target); err != nil {
		t.Skip("no drive can be defined here:", err)
	}
	defer windows.DefineDosDevice(windows.DDD_REMOVE_DEFINITION, name, target) //nolint:errcheck // it goes with the session
	if !Exists(drive + `\Notes`) {
		t.Skip("a drive that is defined leads nowhere here, as under Wine")
	}
	wantResolved(t, drive+`\Notes\Plan.md`, filepath.Join(folder, `Notes\Plan.md`))
}

func TestAShareKeepsItsUsualName(t *testing.T) {
	if got := withoutVerbatimPrefix(`\\?\UNC\server\share\notes`); got != `\\server\share\notes` {
		t.Error(got)
	}
}
