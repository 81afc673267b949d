package process

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A Group is a job object. Windows kills its processes when its handle closes,
// which it does however this process dies.
type Group struct{ job windows.Handle }

// StartGroup starts cmd in a group of its own. The caller must wait for cmd, and
// call either Kill or Release.
func StartGroup(cmd *exec.Cmd) (*Group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	g := &Group{job}
	if err := g.start(cmd); err != nil {
		g.Kill()
		return nil, err
	}
	return g, nil
}

func (g *Group) limit(flags uint32) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = flags
	_, err := windows.SetInformationJobObject(g.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return err
}

// start drops the errors of clearing up after a failure, in favour of that failure.
func (g *Group) start(cmd *exec.Cmd) error {
	if err := g.limit(windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE); err != nil {
		return err
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW, CmdLine: lineForCmd(cmd.Args)}
	if err := cmd.Start(); err != nil {
		return err
	}
	// RACE: a child that the command starts before it joins the job outlives it.
	handle, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, uint32(cmd.Process.Pid))
	if err == nil {
		err = windows.AssignProcessToJobObject(g.job, handle)
		_ = windows.CloseHandle(handle)
	}
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	return err
}

// lineForCmd returns the command line for `cmd /d /s /c LINE`, and "" for any other command. cmd takes
// what is between the first and the last quotation mark as it is, and knows nothing of Go's backslashes.
func lineForCmd(args []string) string {
	switches := []string{"/d", "/s", "/c"}
	isCmd := strings.EqualFold(filepath.Base(args[0]), "cmd.exe")
	if !isCmd || len(args) != len(switches)+2 || !slices.Equal(args[1:len(args)-1], switches) {
		return ""
	}
	return windows.ComposeCommandLine(args[:len(args)-1]) + ` "` + args[len(args)-1] + `"`
}

// Terminate does nothing, since Windows has no polite signal. The command's input
// closing is its only notice.
func (g *Group) Terminate() {}

// Kill ends whatever is left of the group. Closing fails only for a closed handle.
func (g *Group) Kill() { _ = windows.CloseHandle(g.job) }

// Release leaves the group to itself. If the limit cannot be lifted, the group ends instead.
func (g *Group) Release() {
	_ = g.limit(0)
	_ = windows.CloseHandle(g.job)
}
