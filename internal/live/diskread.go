package live

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"docsync/internal/errcode"
	"docsync/internal/paths"
	"docsync/ipc"
	"docsync/patch"
)

// A diskText is the file as it was last read or written. The file is readable if
// doc is set, unreadable if err is, and missing if neither is.
//
// doc stays the same pointer for as long as the bytes stay the same, so comparing
// it with an earlier one tells whether the file has changed since.
type diskText struct {
	data       []byte
	doc        *patch.Document
	encoding   patch.Encoding // of a file that has gone, the one that it had
	err        error
	cachedHash string
}

func (d *diskText) hash() string {
	if d.cachedHash == "" {
		d.cachedHash = Hash(d.data)
	}
	return d.cachedHash
}

// Hash names a file's bytes, as "editor/save" does.
func Hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}

// matchesDisk reports whether a text, which may be nil, has the lines that the file had when it was last read.
func (f *File) matchesDisk(doc *patch.Document) bool { return sameLines(doc, f.disk.doc) }

// readDisk brings f.disk up to date.
func (f *File) readDisk() {
	old := f.disk
	data, err := readFile(f.path, old.data)
	if errors.Is(err, os.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		f.disk = diskText{encoding: old.encoding}
		return
	}
	if err != nil {
		f.disk = diskText{encoding: old.encoding, err: err}
		return
	}
	if old.doc != nil && bytes.Equal(data, old.data) {
		return
	}
	text, encoding, err := patch.Decode(data)
	if err != nil {
		f.disk = diskText{encoding: encoding, err: err}
		return
	}
	f.disk = diskText{data: data, doc: old.doc.Reparse(text), encoding: encoding}
}

const (
	// saveGrace is how long a file may be missing, empty or open for writing
	// because an editor is in the middle of saving it.
	saveGrace = 100 * time.Millisecond
	savePoll  = 5 * time.Millisecond
)

// readFile reads a document's bytes, and returns known itself if they are the
// same. It waits out a save that is under way, whose half-written text would
// otherwise pass for a deletion.
func readFile(path string, known []byte) ([]byte, error) {
	start := time.Now()
	for {
		data, beingWritten, err := readOnce(path, known)
		vanished := len(known) > 0 && len(data) == 0
		midSave := beingWritten || vanished
		if !midSave || time.Since(start) > saveGrace {
			return data, err
		}
		time.Sleep(savePoll)
	}
}

// readOnce is readFile without the wait. It stops one byte past the size of the largest document.
func readOnce(path string, known []byte) (data []byte, beingWritten bool, err error) {
	info, err := os.Lstat(path)
	if err != nil {
		return nil, false, err
	}
	if info.Mode()&os.ModeSymlink != 0 { // a write would replace the link, and miss the file that it leads to
		return nil, false, ipc.Errorf(errcode.BadPath, "Put the file back, or name it where it now is.", "a symlink has taken the file's place")
	}
	if !info.Mode().IsRegular() {
		return nil, false, ipc.Errorf(errcode.BadRequest, "Name a Markdown file.", "the path is not a regular file")
	}
	f, err := paths.OpenShared(path)
	if err != nil {
		return nil, paths.IsLocked(err), err
	}
	defer f.Close()
	beingWritten = IsOpenForWriting(f)
	if info.Size() == int64(len(known)) && contentEquals(f, known) {
		return known, beingWritten, nil
	}
	buffer := bytes.NewBuffer(make([]byte, 0, min(info.Size(), patch.MaxDocument)+2*bytes.MinRead))
	_, err = buffer.ReadFrom(io.NewSectionReader(f, 0, patch.MaxDocument+1))
	return buffer.Bytes(), beingWritten, err
}

type readBuffer [64 << 10]byte

var readBuffers = sync.Pool{New: func() any { return new(readBuffer) }}

// contentEquals compares a file with data, piece by piece. Every step of a stream
// reads the file, and a copy each time would be most of the daemon's garbage.
func contentEquals(f *os.File, data []byte) bool {
	buffer := readBuffers.Get().(*readBuffer)
	defer readBuffers.Put(buffer)
	for {
		n, err := f.Read(buffer[:])
		if err != nil {
			return errors.Is(err, io.EOF) && len(data) == 0
		}
		if !bytes.HasPrefix(data, buffer[:n]) {
			return false
		}
		data = data[n:]
	}
}
