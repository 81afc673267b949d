package paths

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/windows"
)

// OpenShared opens a file or folder to read. Unlike [os.Open], it lets other programs move or remove it meanwhile.
// They still cannot rename another file over it.
func OpenShared(path string) (*os.File, error) {
	wide, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	handle, err := windows.CreateFile(wide, windows.GENERIC_READ, share, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(handle), path), nil
}

// IsLocked reports whether an error says that another program has the file to itself.
func IsLocked(err error) bool { return errors.Is(err, windows.ERROR_SHARING_VIOLATION) }

// mayBeInUse includes "access denied", which is what a rename over an open file gets.
func mayBeInUse(err error) bool { return IsLocked(err) || errors.Is(err, windows.ERROR_ACCESS_DENIED) }
