package watcher

import (
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

const (
	watchesPerEntry = 0
	raiseWatches    = "raise the MaxWatches option"
	raiseInstances  = "close other programs to free handles"
)

// defaultBudget is low because each watch has a buffer of 64 KiB.
func defaultBudget() int { return 256 }

func remote(name string) bool {
	volume, err := windows.UTF16PtrFromString(filepath.VolumeName(name) + `\`)
	return err == nil && windows.GetDriveType(volume) == windows.DRIVE_REMOTE
}

// stat describes name, which is relative to dir unless that is nil.
func stat(dir *directory, name string, follow bool) (status, error) {
	flags := uint32(windows.FILE_FLAG_BACKUP_SEMANTICS)
	if !follow {
		flags |= windows.FILE_FLAG_OPEN_REPARSE_POINT
	}
	f, err := openHandle(dir.join(name), 0, flags)
	if err != nil {
		return status{}, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return status{}, err
	}
	var d windows.ByHandleFileInformation
	if err := windows.GetFileInformationByHandle(windows.Handle(f.Fd()), &d); err != nil {
		return status{}, err
	}
	mode := info.Mode().Type()
	if mode == fs.ModeIrregular && d.FileAttributes&windows.FILE_ATTRIBUTE_DIRECTORY == 0 {
		mode = 0 // a file that a cloud drive manages
	}
	// The time of birth is left out, because a file inherits it from the one
	// that last had its name.
	mtime := d.LastWriteTime.Nanoseconds()
	return status{
		mode: mode, id: mix(uint64(d.VolumeSerialNumber), uint64(d.FileIndexHigh), uint64(d.FileIndexLow)),
		size: info.Size(), mtime: mtime, ctime: mtime,
	}, nil
}

// openShared differs from os.Open in letting an editor replace the file meanwhile.
func openShared(name string) (*os.File, error) { return openHandle(name, windows.GENERIC_READ, 0) }

func openHandle(name string, access, flags uint32) (*os.File, error) {
	wide, err := windows.UTF16PtrFromString(name)
	if err != nil {
		return nil, err
	}
	const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	h, err := windows.CreateFile(wide, access, share, nil, windows.OPEN_EXISTING, flags, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(h), name), nil
}
