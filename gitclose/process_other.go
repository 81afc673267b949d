//go:build !unix

package gitclose

import "os/exec"

// shelter has nothing to do where signals do not go to process groups.
func shelter(*exec.Cmd) {}
