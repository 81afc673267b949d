package live

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/windows"
)

// Exchange would swap the files at two names in one step, which Windows cannot do.
func Exchange(_, _ string) error { return errors.ErrUnsupported }

// IsOpenForWriting is false, because this system has no way to ask.
func IsOpenForWriting(*os.File) bool { return false }

// KeepOwner does nothing, because files have no owner and group of that kind here.
func KeepOwner(*os.File, os.FileInfo) {}

// processStart says when a process began, which tells it from a later one with
// the same pid. It is "" if there is no such process.
func processStart(pid int) string {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return ""
	}
	defer windows.CloseHandle(process) //nolint:errcheck // nothing to do about it
	const stillActive = 259
	var code uint32
	if err := windows.GetExitCodeProcess(process, &code); err != nil || code != stillActive {
		return ""
	}
	var created, unused windows.Filetime
	if err := windows.GetProcessTimes(process, &created, &unused, &unused, &unused); err != nil {
		return ""
	}
	return fmt.Sprint(created.Nanoseconds())
}
