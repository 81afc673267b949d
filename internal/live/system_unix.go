//go:build unix

package live

import (
	"os"
	"syscall"
)

// KeepOwner gives a file the original's owner and group, as far as this user may.
func KeepOwner(f *os.File, original os.FileInfo) {
	if stat, ok := original.Sys().(*syscall.Stat_t); ok {
		_ = f.Chown(int(stat.Uid), int(stat.Gid)) // a refusal must not stop the write
	}
}
