package live

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// Exchange swaps the files at two names in one step, or returns an error that is [errors.ErrUnsupported].
func Exchange(a, b string) error {
	err := unix.RenamexNp(a, b, unix.RENAME_SWAP)
	if errors.Is(err, unix.EINVAL) { // Some FUSE file systems say this in place of ENOTSUP.
		return errors.ErrUnsupported
	}
	return err
}

// IsOpenForWriting is false, because this system has no way to ask.
func IsOpenForWriting(*os.File) bool { return false }

// processStart says when a process began, which tells it from a later one with
// the same pid. It is "" if there is no such process.
func processStart(pid int) string {
	const zombie = 5
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || pid <= 0 || info.Proc.P_stat == zombie {
		return ""
	}
	return fmt.Sprint(info.Proc.P_starttime.Nano())
}
