package changes

import (
	"context"
	"io/fs"
	"os"
	"path"
	"slices"
	"time"
)

// A walk is what git does not know of a work tree: its folders, empty ones too, and each file's permissions.
type walk struct {
	Folders map[string]fs.FileMode
	Files   map[string]listed
	// Closed are the folders that could not be read, and those that hold another repository.
	Closed pathSet
}

type listed struct {
	Mode fs.FileMode
	// Size is -1 for a file that has been written since the moment that the walk is about.
	Size int64
}

// walk lists the work tree, as it was at a moment that may be a little past. It is incomplete if ctx ends.
func (t workTree) walk(ctx context.Context, leftOut pathSet, moment time.Time) walk {
	w := walk{Folders: map[string]fs.FileMode{}, Files: map[string]listed{}, Closed: pathSet{}}
	for waiting := []string{"."}; len(waiting) > 0 && ctx.Err() == nil; waiting = waiting[1:] {
		folder := waiting[0]
		entries, err := os.ReadDir(t.full(folder))
		isRepository := folder != "." && slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ".git" })
		if err != nil || isRepository {
			w.Closed[folder+"/"] = true
			continue
		}
		for _, entry := range entries {
			name := path.Join(folder, entry.Name())
			if name == ".git" || leftOut[name] || leftOut[name+"/"] {
				continue
			}
			info, err := entry.Info()
			switch {
			case err != nil: // It has just gone.
			case info.IsDir():
				w.Folders[name] = fileOf(info).Mode
				waiting = append(waiting, name)
			case info.ModTime().After(moment):
				w.Files[name] = listed{fileOf(info).Mode, -1}
			default:
				w.Files[name] = listed{fileOf(info).Mode, info.Size()}
			}
		}
	}
	return w
}

// changedModes lists the files that two walks have with different modes.
func changedModes(before, after walk) (names []string) {
	for name, earlier := range before.Files {
		if later, ok := after.Files[name]; ok && later.Mode != earlier.Mode {
			names = append(names, name)
		}
	}
	return names
}

// changedFolders compares the folders of two walks. Without an earlier walk, none is known to have changed.
func changedFolders(before, after walk, leftOut pathSet) (all []change) {
	if before.Folders == nil {
		return nil
	}
	for name, mode := range before.Folders {
		if later, ok := after.Folders[name]; !ok {
			all = append(all, change{Path: name, Before: folderWith(mode)})
		} else if later != mode {
			all = append(all, change{Path: name, Before: folderWith(mode), After: folderWith(later)})
		}
	}
	for name, mode := range after.Folders {
		if _, ok := before.Folders[name]; !ok {
			all = append(all, change{Path: name, After: folderWith(mode)})
		}
	}
	return sortedByPath(slices.DeleteFunc(all, func(c change) bool { return leftOut.covers(c.Path + "/") }))
}
