package refused

import (
	"bytes"
	"errors"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"docsync/ipc"
)

// KeepAll saves a response exactly as a client read it, on the first shelf that takes it, or else among the
// system's temporary files. The response is start, and then the pieces of rest, which are all read whatever
// fails. The failure's message then names that file, and no longer one in which the daemon has kept a part.
func KeepAll(shelves []Shelf, name string, start []byte, rest iter.Seq[[]byte], failure *ipc.Error) {
	cause, keptByDaemon, _ := strings.Cut(failure.Message, keptIn)
	cause, _, _ = strings.Cut(cause, notKept)
	next, stop := iter.Pull(rest)
	defer stop()
	piece, hasMore := next()
	if !hasMore && (len(bytes.TrimSpace(start)) == 0 || fileEquals(keptByDaemon, start)) {
		return
	}

	file, err := begin(shelves, name, start)
	for ; hasMore; piece, hasMore = next() {
		if err == nil {
			_, err = file.Write(piece)
		}
	}
	if file == nil {
		failure.Message = cause + notKept + err.Error()
		return
	}
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		failure.Message = cause + notKept + err.Error() + "; its start is in " + file.Name()
		return
	}
	failure.Message = cause + keptIn + file.Name()
}

func fileEquals(path string, text []byte) bool {
	kept, err := os.ReadFile(path)
	return err == nil && bytes.Equal(kept, text)
}

// begin returns a new file that holds the start of a response.
func begin(shelves []Shelf, name string, start []byte) (*os.File, error) {
	for _, s := range shelves {
		if s.makeFolder(name) != nil {
			continue
		}
		if file, err := create(s.folder(name), "*.md", start); err == nil {
			return file, nil
		}
	}
	return create("", "docsync-response-*.md", start)
}

func create(folder, pattern string, start []byte) (*os.File, error) {
	file, err := os.CreateTemp(folder, pattern)
	if err != nil {
		return nil, err
	}
	if _, err := file.Write(start); err != nil {
		return nil, errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	return file, nil
}

// makeFolder makes a document's folder. It never makes the shelf itself, which is gone if its work tree has been moved.
func (s Shelf) makeFolder(name string) error {
	for _, folder := range []string{filepath.Dir(s.folder(name)), s.folder(name)} {
		if err := os.Mkdir(folder, 0o700); err != nil && !errors.Is(err, os.ErrExist) {
			return err
		}
	}
	return nil
}
