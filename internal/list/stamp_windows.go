package list

import "os"

// stampOf is false if there is no regular file. A symlink's conversation is listed under its real name.
func stampOf(path string) (stamp, bool) {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return stamp{}, false
	}
	modified := info.ModTime().UnixNano()
	return stamp{size: info.Size(), modified: modified, changed: modified}, true
}
