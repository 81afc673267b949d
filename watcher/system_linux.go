package watcher

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	watchesPerEntry = 0
	raiseWatches    = "raise the sysctl fs.inotify.max_user_watches"
	raiseInstances  = "raise the sysctl fs.inotify.max_user_instances, or the limit on open files (ulimit -n)"

	openingBlocksSaves = false
)

// defaultBudget leaves half of the user's watches to other programs.
func defaultBudget() (watches int, remedy string) {
	// A limit that cannot be read is 0 here, and so becomes the kernel's lowest default.
	text, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	limit, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	return cmp.Or(limit, 8192) / 2, raiseWatches
}

func remote(name string) bool {
	var s unix.Statfs_t
	if unix.Statfs(name, &s) != nil {
		return false
	}
	switch uint32(s.Type) {
	case unix.NFS_SUPER_MAGIC, unix.SMB_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC,
		unix.V9FS_MAGIC, unix.CEPH_SUPER_MAGIC, unix.AFS_SUPER_MAGIC, unix.FUSE_SUPER_MAGIC:
		return true
	}
	return false
}

// A directory is a folder held open, so that the kernel need not walk the whole
// path again for each file in it.
type directory struct{ fd int }

// close releases the descriptor whatever the system returns.
func (d *directory) close() { _ = unix.Close(d.fd) }

// readDirectory does the work of os.ReadDir with half of the allocations, and
// keeps the descriptor. Garbage decides how much memory a scan leaves behind.
func readDirectory(name string) (*directory, []entry, error) {
	d := &directory{}
	err := uninterrupted(func() (err error) {
		d.fd, err = unix.Open(name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	buf := buffers.Get().(*[32 << 10]byte)
	defer buffers.Put(buf)
	var entries []entry
	for {
		var n int
		err := uninterrupted(func() (err error) {
			n, err = unix.Getdents(d.fd, buf[:])
			return err
		})
		if err != nil {
			d.close()
			return nil, nil, err
		}
		if n == 0 {
			return d, entries, nil
		}
		entries = d.parse(entries, buf[:n])
	}
}

// parse reads linux_dirent64 records, as getdents(2) describes them.
func (d *directory) parse(entries []entry, records []byte) []entry {
	const lengthAt, typeAt, nameAt, usualLength = 16, 18, 19, 32
	if entries == nil {
		entries = make([]entry, 0, len(records)/usualLength)
	}
	for len(records) > 0 {
		length := binary.NativeEndian.Uint16(records[lengthAt:])
		name, _, _ := bytes.Cut(records[nameAt:length], []byte{0})
		kind := records[typeAt]
		records = records[length:]
		if string(name) == "." || string(name) == ".." {
			continue
		}
		e := entry{string(name), fileType(uint32(kind) << 12)}
		if kind == unix.DT_UNKNOWN {
			// An entry that has just gone is taken for a file, and is missed when it is described.
			info, _ := stat(d, e.name, false)
			e.mode = info.mode
		}
		entries = append(entries, e)
	}
	return entries
}

// stat describes name, which is relative to dir unless that is nil.
func stat(dir *directory, name string, follow bool) (status, error) {
	fd, flags := unix.AT_FDCWD, unix.AT_SYMLINK_NOFOLLOW
	if dir != nil {
		fd = dir.fd
	}
	if follow {
		flags = 0
	}
	var x unix.Statx_t
	err := uninterrupted(func() error { return unix.Statx(fd, name, flags, unix.STATX_BASIC_STATS|unix.STATX_BTIME, &x) })
	if errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EPERM) { // an old kernel, or a sandbox
		var s unix.Stat_t
		err := uninterrupted(func() error { return unix.Fstatat(fd, name, &s, flags) })
		return status{
			mode: fileType(s.Mode), id: mix(s.Dev, s.Ino, 0),
			size: s.Size, mtime: s.Mtim.Nano(), ctime: s.Ctim.Nano(),
		}, err
	}
	nanos := func(t unix.StatxTimestamp) int64 { return t.Sec*1e9 + int64(t.Nsec) }
	s := status{mode: fileType(uint32(x.Mode)), size: int64(x.Size), mtime: nanos(x.Mtime), ctime: nanos(x.Ctime)}
	if x.Mask&unix.STATX_BTIME != 0 {
		s.birth = nanos(x.Btime)
	}
	s.id = mix(unix.Mkdev(x.Dev_major, x.Dev_minor), x.Ino, uint64(s.birth))
	return s, err
}

func fileType(mode uint32) fs.FileMode {
	switch mode & unix.S_IFMT {
	case unix.S_IFREG:
		return 0
	case unix.S_IFDIR:
		return fs.ModeDir
	case unix.S_IFLNK:
		return fs.ModeSymlink
	}
	return fs.ModeIrregular
}

func uninterrupted(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

func openShared(name string) (*os.File, error) {
	return os.OpenFile(name, os.O_RDONLY|unix.O_NONBLOCK, 0)
}

func readDirShared(name string) ([]os.DirEntry, error) { return os.ReadDir(name) }
