package paths

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/windows"
)

// Resolve returns the name of something that exists, past any symlinks, junctions, and drives that stand for a folder.
// Git for Windows names a work tree so. [filepath.EvalSymlinks] keeps such a drive, and fails below a junction.
func Resolve(path string) (string, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return "", err
	}
	// A file is not opened, since that could fail an editor's save.
	opened, rest := path, ""
	if info.Mode()&fs.ModeSymlink == 0 && !leadsToFolder(path) {
		opened, rest = filepath.Dir(path), filepath.Base(path)
	}
	final, err := finalName(opened)
	if err != nil { // Some RAM disks cannot say.
		return filepath.EvalSymlinks(path)
	}
	// This spells the rest as its folder does, and in full if it is a short name such as "LONGNA~1.MD".
	final = filepath.Join(final, rest)
	if spelled, err := filepath.EvalSymlinks(final); err == nil {
		return spelled, nil
	}
	return final, nil // It is on a volume that has no letter, and is mounted in a folder.
}

func leadsToFolder(path string) bool {
	wide, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return false
	}
	attributes, err := windows.GetFileAttributes(wide)
	return err == nil && attributes&windows.FILE_ATTRIBUTE_DIRECTORY != 0
}

func finalName(path string) (string, error) {
	f, err := OpenShared(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	const withDriveLetter = 0
	name := make([]uint16, windows.MAX_PATH)
	for {
		length, err := windows.GetFinalPathNameByHandle(windows.Handle(f.Fd()), &name[0], uint32(len(name)), withDriveLetter)
		if err != nil {
			return "", err
		}
		if int(length) < len(name) {
			return withoutVerbatimPrefix(windows.UTF16ToString(name)), nil
		}
		name = make([]uint16, length+1)
	}
}

func withoutVerbatimPrefix(name string) string {
	if share, isRemote := strings.CutPrefix(name, `\\?\UNC\`); isRemote {
		return `\\` + share
	}
	return strings.TrimPrefix(name, `\\?\`)
}
