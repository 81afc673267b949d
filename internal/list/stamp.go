package list

import "time"

// A stamp changes whenever a regular file does. Times are Unix nanoseconds.
type stamp struct {
	inode             uint64
	size              int64
	modified, changed int64
}

// isSettledAt reports whether any write after that moment must give the file another stamp.
// A file system's clock moves in steps, and two writes within one step look the same.
func (s stamp) isSettledAt(moment time.Time) bool {
	step := 20 * time.Millisecond
	if s.changed%int64(10*time.Millisecond) == 0 {
		step = 2 * time.Second // FAT, HFS+ and some network mounts
	}
	return moment.Sub(time.Unix(0, s.changed)).Abs() > step
}
