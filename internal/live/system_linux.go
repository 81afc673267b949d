package live

import (
	"errors"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Exchange swaps the files at two names in one step, or returns [errors.ErrUnsupported].
//
// inotify reports two moves, that of the call's first name first. To VS Code's watcher a file that comes and then
// goes has not changed, so the name that people look at must go first and come second.
func Exchange(temporary, path string) error {
	err := unix.Renameat2(unix.AT_FDCWD, path, unix.AT_FDCWD, temporary, unix.RENAME_EXCHANGE)
	if errors.Is(err, unix.EINVAL) {
		return errors.ErrUnsupported // the file system cannot
	}
	return err
}

// IsOpenForWriting reports whether any program has the file open for writing. It
// asks for a read lease, which the kernel refuses in just that case.
func IsOpenForWriting(f *os.File) bool {
	_, err := unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	if err == nil {
		_, _ = unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_UNLCK) // closing the file ends the lease too
		return false
	}
	return errors.Is(err, unix.EAGAIN) && onLocalFileSystem(f)
}

// onLocalFileSystem is false on network file systems, which refuse every lease
// with the same error as for a file that is open.
func onLocalFileSystem(f *os.File) bool {
	var fs unix.Statfs_t
	if err := unix.Fstatfs(int(f.Fd()), &fs); err != nil {
		return false
	}
	switch uint32(fs.Type) {
	case unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC:
		return false
	}
	return true
}

// processStart says when a process began, which tells it from a later one with
// the same pid. It is "" if there is no such process.
func processStart(pid int) string {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		return ""
	}
	// The fields count from after the program's name, which is in parentheses and may hold spaces.
	const state, startTime = 0, 19
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) <= startTime || fields[state] == "Z" {
		return ""
	}
	// The time counts from the boot. Where the boot has no id, the time alone has to do.
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return fields[startTime] + "/" + strings.TrimSpace(string(boot))
}
