//go:build unix

package list

import "golang.org/x/sys/unix"

// stampOf is false if there is no regular file. A symlink's conversation is listed under its real name.
func stampOf(path string) (stamp, bool) {
	var status unix.Stat_t
	if err := unix.Lstat(path, &status); err != nil || status.Mode&unix.S_IFMT != unix.S_IFREG {
		return stamp{}, false
	}
	return stamp{inode: status.Ino, size: status.Size, modified: status.Mtim.Nano(), changed: status.Ctim.Nano()}, true
}
