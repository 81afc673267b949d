//go:build darwin || freebsd

package watcher

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	watchesPerEntry = 1 // kqueue holds a descriptor for everything in a watched folder
	raiseWatches    = "raise the limit on open files (ulimit -n)"
	raiseInstances  = raiseWatches

	openingBlocksSaves = false
)

// defaultBudget leaves most descriptors to the rest of the program, and of the
// system: the limit for one process can be close to that for all.
func defaultBudget() (watches int, remedy string) {
	limit := unix.Rlimit{Cur: 256}
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) // on an error, the usual limit above stands
	const most = 8192
	if limit.Cur/2 >= most { // a higher limit would not help
		return most, "have git ignore the folders that need no watching"
	}
	return int(limit.Cur / 2), raiseWatches
}

func remote(name string) bool {
	var s unix.Statfs_t
	return unix.Statfs(name, &s) == nil && s.Flags&unix.MNT_LOCAL == 0
}

// stat describes name, which is relative to dir unless that is nil.
func stat(dir *directory, name string, follow bool) (status, error) {
	describe := os.Lstat
	if follow {
		describe = os.Stat
	}
	info, err := describe(dir.join(name))
	if err != nil {
		return status{}, err
	}
	s := info.Sys().(*syscall.Stat_t)
	// The time of birth is left out, because setting an earlier mtime moves it.
	// APFS, which is what matters here, does not hand out an inode twice.
	return status{
		mode: info.Mode().Type(), id: mix(uint64(s.Dev), s.Ino, uint64(s.Gen)),
		size: s.Size, mtime: s.Mtimespec.Nano(), ctime: s.Ctimespec.Nano(),
	}, nil
}

func openShared(name string) (*os.File, error) {
	return os.OpenFile(name, os.O_RDONLY|unix.O_NONBLOCK, 0)
}

func readDirShared(name string) ([]os.DirEntry, error) { return os.ReadDir(name) }
