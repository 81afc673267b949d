package watcher

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/windows"

	"docsync/internal/paths"
)

const (
	watchesPerEntry = 0
	raiseWatches    = "have git ignore the folders that need no watching"
	raiseInstances  = "close other programs to free handles"

	// Windows refuses to rename a file over one that is open, and that is how many editors save.
	openingBlocksSaves = true
)

// defaultBudget is low because each watch has a buffer of 64 KiB.
func defaultBudget() (watches int, remedy string) { return 256, raiseWatches }

func remote(name string) bool {
	volume, err := windows.UTF16PtrFromString(filepath.VolumeName(name) + `\`)
	return err == nil && windows.GetDriveType(volume) == windows.DRIVE_REMOTE
}

// stat describes name, which is relative to dir unless that is nil. It opens no file.
//
// With no text to compare, only the times can tell two writes apart. So it waits until
// the clock has moved on from a file's last change, unless that would take seconds.
func stat(dir *directory, name string, follow bool) (status, error) {
	s, err := describe(dir.join(name), follow)
	age := time.Since(time.Unix(0, s.ctime)).Abs()
	if err != nil || !s.mode.IsRegular() || age > fineTick {
		return s, err
	}
	time.Sleep(fineTick - age + time.Millisecond)
	return describe(dir.join(name), follow)
}

// describe leaves out the time of birth, because a file inherits it from the one that last had its name.
func describe(path string, follow bool) (status, error) {
	if filepath.Dir(path) == path { // the top of a drive is in no folder's listing
		return describeFolder(path)
	}
	entry, err := paths.LookUp(path)
	if err == nil && follow && entry.Type == fs.ModeSymlink {
		return describeTarget(path)
	}
	if err != nil && follow { // a root may lie in a folder that cannot be listed
		if info, statErr := os.Stat(path); statErr == nil && info.IsDir() {
			return describeFolder(path)
		}
	}
	return status{
		mode: entry.Type, id: mix(uint64(entry.Volume), entry.ID, 0),
		size: entry.Size, mtime: entry.Modified, ctime: entry.Changed,
	}, err
}

func describeTarget(link string) (status, error) {
	target, err := filepath.EvalSymlinks(link)
	if err != nil {
		return status{}, err
	}
	s, err := describe(target, false)
	if err == nil && s.mode == fs.ModeSymlink { // a junction, which EvalSymlinks leaves as it is
		return describeFolder(target)
	}
	return s, err
}

func describeFolder(path string) (status, error) {
	folder, err := paths.OpenShared(path)
	if err != nil {
		return status{}, err
	}
	defer folder.Close()
	var about windows.ByHandleFileInformation
	err = windows.GetFileInformationByHandle(windows.Handle(folder.Fd()), &about)
	id := uint64(about.FileIndexHigh)<<32 | uint64(about.FileIndexLow)
	modified := about.LastWriteTime.Nanoseconds()
	return status{mode: fs.ModeDir, id: mix(uint64(about.VolumeSerialNumber), id, 0), mtime: modified, ctime: modified}, err
}

func openShared(name string) (*os.File, error) { return paths.OpenShared(name) }

// readDirShared differs from os.ReadDir in letting the folder be moved or removed meanwhile.
func readDirShared(name string) ([]os.DirEntry, error) {
	folder, err := paths.OpenShared(name)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	entries, err := folder.ReadDir(-1)
	slices.SortFunc(entries, func(a, b os.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}
