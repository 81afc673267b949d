//go:build unix

package gitclose

import (
	"os/exec"
	"syscall"
)

// shelter keeps a signal to this process's group from reaching cmd. A git that
// is killed leaves its ref locks behind; one that sees its input close does not.
func shelter(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
}
