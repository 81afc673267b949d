//go:build unix

package live

import (
	"os"
	"syscall"
)

func keepOwner(f *os.File, like os.FileInfo) {
	if stat, ok := like.Sys().(*syscall.Stat_t); ok {
		_ = f.Chown(int(stat.Uid), int(stat.Gid)) // as far as we may
	}
}
