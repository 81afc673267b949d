package process

import (
	"encoding/binary"
	"os"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// CanList reports whether the system shows its processes at all.
func CanList() bool { return true }

// Container is "", since the system has no containers.
func Container() string { return "" }

// SeesInto reports false: a container that another program names is in a virtual machine.
func SeesInto(string) bool { return false }

func clock() time.Duration { return time.Duration(time.Now().UnixNano()) }

// eachFolder gives the current folder of each process.
func eachFolder(visit func(pid int, folder []byte)) {
	for _, e := range List() {
		visit(e.PID, []byte(currentFolder(e.PID)))
	}
}

// currentFolder makes the system call behind proc_pidinfo, since that function needs cgo.
func currentFolder(pid int) string {
	const callPidInfo, vnodePathInfo = 2, 9
	var info struct { // struct proc_vnodepathinfo
		_    [152]byte
		path [1024]byte
		_    [1176]byte
	}
	//nolint:staticcheck // x/sys has no wrapper for this call
	_, _, errno := unix.Syscall6(unix.SYS_PROC_INFO, callPidInfo, uintptr(pid), vnodePathInfo, 0, uintptr(unsafe.Pointer(&info)), unsafe.Sizeof(info))
	if errno != 0 {
		return ""
	}
	return unix.ByteSliceToString(info.path[:])
}

// List returns this user's processes.
func List() []Entry {
	infos, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	all := make([]Entry, len(infos))
	for i := range infos {
		all[i] = entryOf(&infos[i])
	}
	return all
}

// LookUp reports false if the process has left.
func LookUp(pid int) (Entry, bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || pid <= 0 {
		return Entry{}, false
	}
	return entryOf(info), true
}

func entryOf(info *unix.KinfoProc) Entry {
	return Entry{PID: int(info.Proc.P_pid), Parent: int(info.Eproc.Ppid), Started: time.Duration(info.Proc.P_starttime.Nano())}
}

// Arguments returns a process's command line.
func Arguments(pid int) []string {
	arguments, _ := startedWith(pid)
	return arguments
}

// startEnvironment returns the environment that a process started with, or nil if that is hidden.
func startEnvironment(pid int) []string {
	_, env := startedWith(pid)
	if Home(env) == "" { // the system leaves it out of the record of a protected program
		return nil
	}
	return env
}

// startedWith reads a record of the count of arguments, the program's path, padding, the arguments and the environment.
func startedWith(pid int) (arguments, env []string) {
	const countSize = 4
	record, _ := unix.SysctlRaw("kern.procargs2", pid)
	if len(record) < countSize {
		return nil, nil
	}
	count := int(binary.NativeEndian.Uint32(record))
	_, rest, _ := strings.Cut(string(record[countSize:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	count = min(count, len(words))
	return words[:count], words[count:]
}
