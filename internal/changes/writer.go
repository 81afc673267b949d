package changes

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"docsync/internal/fault"
	"docsync/internal/live"
	"docsync/internal/paths"
)

// A writer takes the steps of one operation. Like a document's write, each swaps a
// file out and then checks what it has displaced, so that no save is lost. Unlike that,
// it also makes and removes files, links and folders, and follows no link on the way.
type writer struct {
	tree workTree
	id   string
	kept contents
	// setAside are the saves that were displaced, and whose names a later save has taken.
	setAside []string
}

var errChanged = errors.New("it is not as it was")

// A swap is a step of a file, in its open folder. Its temporary files have names that a later daemon can work out.
type swap struct {
	*writer
	step
	folder *os.Root
	name   string
	// draft is the new file until it is whole. It never holds anything else.
	draft string
	// spare is the new file when it is whole, and then whatever that has displaced.
	spare string
}

func (w *writer) open(s step) (*swap, error) {
	folder, err := w.tree.openFolder(s.Path)
	stem := "." + hashOf([]byte(s.Path))[:16] + ".docsync-" + w.id
	return &swap{writer: w, step: s, folder: folder, name: path.Base(s.Path), draft: stem + "-new.tmp", spare: stem + ".tmp"}, err
}

// take takes a step, or returns errChanged and leaves the path as it is.
func (w *writer) take(s step) error {
	sw, err := w.open(s)
	if err != nil {
		return err
	}
	defer sw.folder.Close()
	if s.isOfFolder() {
		err = sw.takeFolder()
	} else {
		err = sw.takeFile()
	}
	if err == nil {
		sw.sync()
	}
	return err
}

func (sw *swap) takeFile() error {
	if _, err := sw.tidy(); err != nil { // An earlier try may have left a save under the spare name.
		return err
	}
	if !sw.hasSettledAs(sw.name, sw.From) {
		return errChanged
	}
	err := sw.prepare()
	if err == nil {
		_ = fault.At("checked") // This step and "swapped" can be interrupted, but cannot fail.
		err = sw.exchange()
		_ = fault.At("swapped")
	}
	displacedASave, tidyErr := sw.tidy()
	if displacedASave {
		return errors.Join(errChanged, tidyErr)
	}
	return errors.Join(err, tidyErr)
}

// hasSettledAs reports whether a name has a file's bytes, and no program is about to change them.
func (sw *swap) hasSettledAs(name string, want file) bool {
	now, err := readIn(sw.folder, name, contents{})
	if err != nil || !now.isKnown() || !now.hasBytesOf(want) {
		return false
	}
	if !now.isRegular() {
		return true
	}
	opened, err := openToRead(sw.folder, name)
	if err != nil {
		return false
	}
	defer opened.Close()
	return !live.IsOpenForWriting(opened)
}

// prepare durably makes the new file, if there is one, under the spare name.
func (sw *swap) prepare() error {
	if !sw.To.Exists {
		return nil
	}
	if err := fault.At("temp"); err != nil {
		return err
	}
	if sw.To.isLink() {
		return sw.folder.Symlink(string(sw.kept[sw.To.Hash]), sw.spare)
	}
	f, err := sw.folder.OpenFile(sw.draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(sw.kept[sw.To.Hash])
	if original, statErr := sw.folder.Lstat(sw.name); statErr == nil {
		live.KeepOwner(f, original)
	}
	_ = f.Chmod(sw.To.Mode) // This fails on file systems that have no modes.
	if err := errors.Join(err, f.Sync(), f.Close(), fault.At("swap")); err != nil {
		return err
	}
	return sw.rename(sw.draft, sw.spare)
}

// exchange gives the file's name what the spare name has, and the other way round. Either may have nothing.
func (sw *swap) exchange() error {
	switch {
	case !sw.From.Exists:
		return sw.moveIfFree(sw.spare, sw.name)
	case !sw.To.Exists:
		return changedIfMissing(sw.rename(sw.name, sw.spare))
	}
	return changedIfMissing(sw.swapNames())
}

func changedIfMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return errChanged
	}
	return err
}

// swapNames goes by whole paths. Should a link have taken a folder's place, it finds no spare there, and fails.
func (sw *swap) swapNames() error {
	folder := filepath.Dir(sw.tree.full(sw.Path))
	err := live.Exchange(filepath.Join(folder, sw.spare), filepath.Join(folder, sw.name))
	if errors.Is(err, errors.ErrUnsupported) {
		// RACE: on systems that cannot exchange two names, a save between the last check and this rename is lost.
		return paths.RetryInUse(func() error {
			if !sw.hasSettledAs(sw.name, sw.From) {
				return errChanged
			}
			return sw.folder.Rename(sw.spare, sw.name)
		})
	}
	return err
}

// rename outwaits a program that has the file open for a moment, as a virus scanner does on Windows.
func (sw *swap) rename(from, to string) error {
	return paths.RetryInUse(func() error { return sw.folder.Rename(from, to) })
}

// moveIfFree renames a file, or returns errChanged if the new name is taken.
func (sw *swap) moveIfFree(from, to string) error {
	if sw.folder.Link(from, to) == nil {
		return sw.folder.Remove(from)
	}
	if _, err := sw.folder.Lstat(to); err == nil {
		return errChanged
	}
	// RACE: without hard links, a file made between these two calls is replaced.
	return sw.folder.Rename(from, to)
}

// hasEitherSide reports whether a name has one side of the step, both of which are in the store.
func (sw *swap) hasEitherSide(name string) bool {
	return sw.hasSettledAs(name, sw.From) || sw.hasSettledAs(name, sw.To)
}

// tidy removes the temporary files. If the spare is someone's save, it gets its name back.
//
// RACE: as for a document, a program that had looked the name up but not yet opened the file writes to the displaced one.
func (sw *swap) tidy() (wasASave bool, _ error) {
	if err := paths.IgnoreMissing(sw.folder.Remove(sw.draft)); err != nil {
		return false, err
	}
	spare, err := statIn(sw.folder, sw.spare)
	if err != nil || !spare.Exists {
		return false, err
	}
	if !spare.Mode.IsDir() && sw.hasEitherSide(sw.spare) {
		return false, sw.folder.Remove(sw.spare)
	}
	defer sw.sync()
	return true, sw.putBack()
}

// putBack gives a displaced save its name. If there has been another save since, that one stays, and this one goes beside it.
func (sw *swap) putBack() error {
	if err := sw.moveIfFree(sw.spare, sw.name); !errors.Is(err, errChanged) {
		return err
	}
	isSwapped := false
	if sw.hasEitherSide(sw.name) {
		isSwapped = sw.swapNames() == nil
	}
	if isSwapped {
		if sw.hasEitherSide(sw.spare) {
			return paths.IgnoreMissing(sw.folder.Remove(sw.spare))
		}
		if err := sw.swapNames(); err != nil {
			return err
		}
	}
	aside := sw.name + ".saved-" + sw.id
	sw.setAside = append(sw.setAside, path.Join(path.Dir(sw.Path), aside))
	return sw.moveIfFree(sw.spare, aside)
}

// tidyAfterCrash is tidy for a step that may have been under way, in either direction.
func (w *writer) tidyAfterCrash(s step) error {
	if s.isOfFolder() {
		return nil
	}
	sw, err := w.open(s)
	if errors.Is(err, errNoFolder) {
		return nil
	}
	if err != nil {
		return err
	}
	defer sw.folder.Close()
	_, err = sw.tidy()
	return err
}

// ownersRights lets the steps that follow write into a folder.
const ownersRights = 0o700

// takeFolder leaves a folder that is not empty, or is there already, as it is.
func (sw *swap) takeFolder() error {
	now, err := statIn(sw.folder, sw.name)
	switch {
	case err != nil:
		return err
	case now.Exists && !now.Mode.IsDir():
		return errChanged
	case !sw.To.Exists:
		// RACE: a file that takes the folder's place just now is removed.
		_ = sw.folder.Remove(sw.name)
		return nil
	case !now.Exists:
		if err := sw.folder.Mkdir(sw.name, ownersRights); err != nil {
			return err
		}
	}
	_ = sw.folder.Chmod(sw.name, sw.To.Mode|ownersRights) // This fails on file systems that have no modes.
	return nil
}

// lockFolders gives their own modes to the folders that their owner may not write into.
func (w *writer) lockFolders(steps []step) error {
	for _, s := range slices.Backward(steps) {
		if !s.To.Mode.IsDir() || s.To.Mode&ownersRights == ownersRights {
			continue
		}
		sw, err := w.open(s)
		if errors.Is(err, errNoFolder) {
			continue
		}
		if err != nil {
			return err
		}
		if now, _ := statIn(sw.folder, sw.name); now.Mode.IsDir() {
			_ = sw.folder.Chmod(sw.name, s.To.Mode)
		}
		sw.folder.Close()
	}
	return nil
}

// sync makes the change to the name durable, on systems that can sync a folder.
func (sw *swap) sync() {
	if folder, err := sw.folder.Open("."); err == nil {
		_ = folder.Sync()
		folder.Close()
	}
	_ = fault.At("synced")
}
