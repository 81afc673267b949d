package live

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/windows"
)

func exchange(_, _ string) error { return errors.ErrUnsupported }

func openForWriting(*os.File) bool { return false }

func keepOwner(*os.File, os.FileInfo) {}

// started tells one process with a pid from another. It is "" if there is none.
func started(pid int) string {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return ""
	}
	defer windows.CloseHandle(process) //nolint:errcheck // nothing to do about it
	const stillActive = 259
	var code uint32
	var created, other windows.Filetime
	if windows.GetExitCodeProcess(process, &code) != nil || code != stillActive || windows.GetProcessTimes(process, &created, &other, &other, &other) != nil {
		return ""
	}
	return fmt.Sprint(created.Nanoseconds())
}
