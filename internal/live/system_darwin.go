package live

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

func exchange(a, b string) error { return unix.RenamexNp(a, b, unix.RENAME_SWAP) }

func openForWriting(*os.File) bool { return false }

// started tells one process with a pid from another. It is "" if there is none.
func started(pid int) string {
	const zombie = 5
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || pid <= 0 || info.Proc.P_stat == zombie {
		return ""
	}
	return fmt.Sprint(info.Proc.P_starttime.Nano())
}
