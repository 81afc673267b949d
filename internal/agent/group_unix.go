//go:build unix

package agent

import (
	"fmt"
	"os/exec"
	"syscall"
)

// A group is a command's process group, and a guard that ends the group if
// this process dies without doing so.
type group struct {
	id    int
	guard *exec.Cmd
}

// The guard reads the group's id, then waits for its input to close, which the
// kernel does however we die. Linux's parent-death signal would reach the agent
// but not its children, and macOS has none.
const guardScript = `read -r group || exit; read -r _; kill -s TERM -- "-$group" || exit; sleep 1; kill -s KILL -- "-$group"`

func startGroup(cmd *exec.Cmd) (*group, error) {
	g := &group{guard: exec.Command("/bin/sh", "-c", guardScript, "docsync-guard")}
	g.guard.Dir = "/"
	// Sessions of their own keep both away from our terminal and its signals.
	g.guard.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	lifeline, err := g.guard.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := g.guard.Start(); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		g.release()
		return nil, err
	}
	// RACE: killed before the next two lines, we leave the agent unguarded. It
	// has no prompt yet, and runs until it notices that its input has closed.
	g.id = cmd.Process.Pid
	fmt.Fprintln(lifeline, g.id)
	return g, nil
}

func (g *group) terminate() { _ = syscall.Kill(-g.id, syscall.SIGTERM) }

// RACE: once the group is empty its id is free. Should the system go through
// all its process ids in the two seconds before this, another group is killed.
func (g *group) kill() {
	_ = syscall.Kill(-g.id, syscall.SIGKILL)
	g.release()
}

// release leaves the group to itself.
func (g *group) release() {
	_ = g.guard.Process.Kill()
	_ = g.guard.Wait()
}
