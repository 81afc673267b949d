package process

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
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
	if err := handBatchFileToCmd(cmd); err != nil {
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

// handBatchFileToCmd makes the run of a batch file, such as an agent that npm has installed, a line for cmd.
// Windows would do that itself, but with Go's quoting, in which cmd takes an argument's "&" for the start of another command.
func handBatchFileToCmd(cmd *exec.Cmd) error {
	if !slices.Contains([]string{".bat", ".cmd"}, strings.ToLower(filepath.Ext(cmd.Path))) {
		return nil
	}
	line := quoteForCmd(cmd.Path)
	for _, argument := range cmd.Args[1:] {
		line += " " + quoteForCmd(argument)
	}
	if !isOneCommand(line) {
		return fmt.Errorf("%s is a batch file, which cannot be given a line break, or one of %s after a quotation mark", cmd.Path, cmdOperators)
	}
	system, err := windows.GetSystemDirectory()
	if err != nil {
		return err
	}
	cmd.Path = filepath.Join(system, "cmd.exe")
	cmd.Args = []string{cmd.Path, "/d", "/s", "/c", line}
	return nil
}

const cmdOperators = "&|<>^"

var (
	plainWord = regexp.MustCompile(`^[\w./:@+-]+$`)
	// A program reads the backslashes before a quotation mark in pairs.
	beforeQuote = regexp.MustCompile(`(\\+)("|$)`)
)

// quoteForCmd quotes a word for cmd, and for the program to which a batch file passes it on. cmd still expands %NAME% in it.
func quoteForCmd(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	word = beforeQuote.ReplaceAllString(word, "$1$1$2")
	return `"` + strings.ReplaceAll(word, `"`, `\"`) + `"`
}

// isOneCommand reads a line as cmd does, to which a quotation mark counts even after a backslash.
func isOneCommand(line string) bool {
	isQuoted := false
	for _, c := range line {
		switch {
		case c == '"':
			isQuoted = !isQuoted
		case c == '\r' || c == '\n':
			return false
		case !isQuoted && strings.ContainsRune(cmdOperators, c):
			return false
		}
	}
	return true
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
