package paths

import (
	"cmp"
	"io/fs"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/windows"
)

// An Entry is what a folder's listing says of one name.
type Entry struct {
	// Type is 0 for a regular file, and ModeSymlink for a junction too.
	Type   fs.FileMode
	Volume uint32
	ID     uint64
	Size   int64
	// Modified and Changed are Unix nanoseconds. Changed also moves when Modified is set back.
	Modified, Changed int64
}

// LookUp asks a file's folder about it. It does not open the file, since Windows refuses
// to rename another over a file that is open in any way, and that is how many editors save.
// While a program has the file open for writing, the answer may lag behind.
func LookUp(path string) (Entry, error) {
	entry, err := lookUp(filepath.Dir(path), filepath.Base(path))
	if err != nil {
		return Entry{}, &fs.PathError{Op: "look up", Path: path, Err: err}
	}
	return entry, nil
}

func lookUp(dir, name string) (Entry, error) {
	folder, err := OpenShared(dir)
	if err != nil {
		return Entry{}, err
	}
	defer folder.Close()
	handle := windows.Handle(folder.Fd())
	var about windows.ByHandleFileInformation
	if err := windows.GetFileInformationByHandle(handle, &about); err != nil {
		return Entry{}, err
	}
	if about.FileAttributes&windows.FILE_ATTRIBUTE_DIRECTORY == 0 {
		return Entry{}, windows.ERROR_PATH_NOT_FOUND
	}
	found, err := queryFolder(handle, name)
	if err != nil {
		return Entry{}, err
	}
	return Entry{
		Type: found.fileType(), Volume: about.VolumeSerialNumber, ID: found.id, Size: found.size,
		Modified: found.written.Nanoseconds(),
		Changed:  new(cmp.Or(found.changed, found.written)).Nanoseconds(), // FAT keeps no time of change
	}, nil
}

// folderRecord is FILE_ID_BOTH_DIR_INFORMATION, with room for the longest name.
type folderRecord struct {
	_                [2]uint32           // offset of the next, index
	_                [2]windows.Filetime // created, read
	written, changed windows.Filetime
	size             int64
	_                int64 // allocated
	attributes       uint32
	_                uint32 // length of the name
	reparseTag       uint32
	_                [28]byte // short name
	id               uint64
	_                [256]uint16 // name
}

func (r *folderRecord) fileType() fs.FileMode {
	const standsForAnotherName = 1 << 29 // A cloud drive's files are reparse points without this bit.
	switch {
	case r.attributes&windows.FILE_ATTRIBUTE_REPARSE_POINT != 0 && r.reparseTag&standsForAnotherName != 0:
		return fs.ModeSymlink
	case r.attributes&windows.FILE_ATTRIBUTE_DIRECTORY != 0:
		return fs.ModeDir
	}
	return 0
}

// FindFirstFile gives neither the id nor the time of change, and GetFileInformationByHandleEx takes no name.
var ntQueryDirectoryFile = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtQueryDirectoryFile")

func queryFolder(folder windows.Handle, name string) (*folderRecord, error) {
	const idBothDirectoryInformation, singleEntry, fromTheStart = 37, 1, 1
	pattern, err := windows.NewNTUnicodeString(name)
	if err != nil {
		return nil, err
	}
	var record folderRecord
	var block windows.IO_STATUS_BLOCK
	result, _, _ := ntQueryDirectoryFile.Call(uintptr(folder), 0, 0, 0, uintptr(unsafe.Pointer(&block)),
		uintptr(unsafe.Pointer(&record)), unsafe.Sizeof(record), idBothDirectoryInformation,
		singleEntry, uintptr(unsafe.Pointer(pattern)), fromTheStart)
	switch status := windows.NTStatus(result); status {
	case windows.STATUS_SUCCESS:
		return &record, nil
	case windows.STATUS_NO_MORE_FILES:
		return nil, windows.ERROR_FILE_NOT_FOUND
	default:
		return nil, status.Errno()
	}
}
