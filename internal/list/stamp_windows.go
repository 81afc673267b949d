package list

import "docsync/internal/paths"

// stampOf is false if there is no regular file. A symlink's conversation is listed under its real name.
func stampOf(path string) (stamp, bool) {
	entry, err := paths.LookUp(path)
	if err != nil || !entry.Type.IsRegular() {
		return stamp{}, false
	}
	return stamp{inode: entry.ID, size: entry.Size, modified: entry.Modified, changed: entry.Changed}, true
}
