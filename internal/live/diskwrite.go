package live

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"docsync/internal/fault"
	"docsync/internal/paths"
)

// Every write goes through a temporary file beside the document. One that cannot
// be removed afterwards is only clutter, so the errors of os.Remove are ignored
// here. So are those of fault.At at steps that can be interrupted but cannot fail.

var (
	errOpenElsewhere  = errors.New("another program has the file open for writing")
	errSavedMeanwhile = errors.New("another program has saved the file")
)

// tempName names the temporary file of the write with that id, so that Tidy can find it after a crash.
func tempName(path, id string) string {
	const longest = 100 // bytes of the document's name, so that the whole fits any file system
	name := filepath.Base(path)
	name = strings.ToValidUTF8(name[:min(len(name), longest)], "")
	return filepath.Join(filepath.Dir(path), "."+name+".docsync-"+id+".tmp")
}

// writeTemp durably writes a new file. If original is not nil, the file gets its owner and mode.
func writeTemp(temp string, data []byte, mode os.FileMode, original os.FileInfo) error {
	if err := fault.At("temp"); err != nil {
		return err
	}
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if original != nil {
		KeepOwner(f, original)
		// The umask may have narrowed the mode. This fails on file systems that have no modes.
		_ = f.Chmod(original.Mode())
	}
	err = errors.Join(err, f.Sync(), f.Close(), fault.At("swap"))
	if err != nil {
		os.Remove(temp)
	}
	return err
}

// syncDir makes a change to the name at path durable, on systems that can sync a folder.
func syncDir(path string) {
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_ = dir.Sync()
		dir.Close()
	}
	_ = fault.At("synced")
}

// Create durably makes a file that is not there yet, whole or not at all. id names its temporary file.
func Create(path, id string, data []byte, mode os.FileMode) error {
	temp := tempName(path, id)
	os.Remove(temp) // an interrupted try may have left it

	dirMode := mode | (mode>>2)&0o111 // whoever may read the file may enter its folders
	if err := os.MkdirAll(filepath.Dir(path), dirMode); err != nil {
		return err
	}
	if err := writeTemp(temp, data, mode, nil); err != nil {
		return err
	}
	// Unlike a rename, a link fails if the name is taken.
	err := os.Link(temp, path)
	if err != nil && !paths.Exists(path) {
		// RACE: without hard links, a file made between these two calls is replaced.
		err = os.Rename(temp, path)
	}
	os.Remove(temp)
	syncDir(path)
	return err
}

// ModeLike returns the mode for a new file that takes text from the document at a path, so that a private text stays private.
func ModeLike(document string) os.FileMode {
	info, err := os.Stat(document)
	if err != nil {
		return 0o600
	}
	return info.Mode().Perm()&0o666 | 0o600
}

// Replace durably replaces a file that is no document, if it still holds the old bytes, and reports
// whether it did. Unlike a document's write, it does not wait for another program that has the work tree.
func Replace(path, id string, old, data []byte) (replaced bool, err error) {
	return replaceFile(path, id, old, data, func() bool { return false })
}

// replaceFile durably replaces a file, if it still holds the old bytes, and reports
// whether it did. A file that has changed or gone is no error: the caller plans again.
func replaceFile(path, id string, old, data []byte, unsettled func() bool) (replaced bool, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return false, paths.IgnoreMissing(err)
	}
	temp := tempName(path, id)
	if err := writeTemp(temp, data, info.Mode().Perm(), info); err != nil {
		return false, err
	}
	if unsettled() {
		os.Remove(temp)
		return false, nil
	}

	same, beingWritten := compareFile(path, old)
	if !same {
		os.Remove(temp)
		return false, nil
	}
	if beingWritten {
		os.Remove(temp)
		return false, errOpenElsewhere
	}
	_ = fault.At("checked")

	err = Exchange(temp, path)
	switch {
	case errors.Is(err, errors.ErrUnsupported):
		err = renameIfUntouched(temp, path, old)
	case err == nil:
		_ = fault.At("swapped")
		// The file that was displaced now has the temporary name.
		//
		// RACE: a program that had looked the name up but not yet opened the
		// file writes to the displaced one, and that save is lost. Off Linux,
		// so is the save of any program that has the file open.
		if !untouched(temp, old) {
			return false, putBack(temp, path, data)
		}
	}
	os.Remove(temp)
	if errors.Is(err, errSavedMeanwhile) {
		return false, nil
	}
	if err != nil {
		return false, paths.IgnoreMissing(err)
	}
	syncDir(path)
	return true, nil
}

// renameIfUntouched is for systems that cannot exchange two names. The program that makes
// one try fail by having the file open may be saving it, so each try checks the file again.
//
// RACE: a save between the check and the rename is lost. The window is microseconds.
func renameIfUntouched(temp, path string, old []byte) error {
	return paths.RetryInUse(func() error {
		if !untouched(path, old) {
			return errSavedMeanwhile
		}
		err := os.Rename(temp, path)
		if err != nil {
			_ = fault.At("in use")
		}
		return err
	})
}

// compareFile reports whether a file holds these bytes, and whether a program has it
// open for writing. A file that cannot be read counts as empty; the next Read says why.
func compareFile(path string, want []byte) (same, beingWritten bool) {
	data, beingWritten, _ := readOnce(path, want)
	return bytes.Equal(data, want), beingWritten
}

// untouched reports whether a file holds these bytes, and no program is about to change them.
func untouched(path string, want []byte) bool {
	same, beingWritten := compareFile(path, want)
	return same && !beingWritten
}

// putBack undoes an exchange that displaced someone's save. If they have saved
// over our text as well, that save is the later one, and stays. On an error the
// temporary file is kept, because it holds a save.
//
// RACE: a program that read our text in this instant and saves it later
// brings a boundary that docsync does not know, which holds the next write.
func putBack(temp, path string, ours []byte) error {
	err := Exchange(temp, path)
	if err == nil && !untouched(temp, ours) {
		err = Exchange(temp, path)
	}
	if err == nil {
		os.Remove(temp)
	}
	syncDir(path)
	return err
}

// Tidy deals with the temporary file of a write that was interrupted. before and
// after are the file's bytes on either side of that write. If the temporary file
// holds a save that the write displaced and that cannot be put back, it stays,
// and Tidy returns its name.
func Tidy(path, id string, before, after []byte) (kept string) {
	temp := tempName(path, id)
	leftover, err := os.ReadFile(temp)
	if err != nil {
		return "" // as a rule there is none; one that cannot be read is left alone
	}
	current, _ := paths.ReadShared(path) // a file that is missing or unreadable counts as empty
	writeLanded := bytes.Equal(current, after)

	isOldText := bytes.Equal(leftover, before)
	isUnfinishedWrite := !writeLanded && bytes.HasPrefix(after, leftover)
	isCopyOfFile := bytes.Equal(leftover, current)
	if isOldText || isUnfinishedWrite || isCopyOfFile {
		os.Remove(temp)
		return ""
	}

	// What is left is someone's save.
	if !writeLanded {
		return temp // the file has changed again, and putting the save back would undo that
	}
	if err := putBack(temp, path, after); err != nil {
		return temp
	}
	return ""
}
