//go:build unix

package daemon

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// detach frees the daemon from the client's terminal, and from whatever the
// client inherited: a pipe that the daemon held open would hang its reader.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	descriptors, err := os.Open("/dev/fd")
	if err != nil {
		return
	}
	defer descriptors.Close()
	// ReadDir would also ask about each, which fails on macOS at the first kqueue.
	names, _ := descriptors.Readdirnames(-1)
	for _, name := range names {
		if fd, _ := strconv.Atoi(name); fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
}
