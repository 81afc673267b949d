package paths

import (
	"io"
	"os"
	"time"
)

// RetryInUse calls try again, for half a second, while it fails because another program has a file
// open. That happens only on Windows, where virus scanners and indexers open each new file for a moment.
func RetryInUse(try func() error) error {
	const patience, pause = 500 * time.Millisecond, 10 * time.Millisecond
	for start := time.Now(); ; time.Sleep(pause) {
		if err := try(); !mayBeInUse(err) || time.Since(start) > patience {
			return err
		}
	}
}

// Rename is [os.Rename] under [RetryInUse].
func Rename(from, to string) error {
	return RetryInUse(func() error { return os.Rename(from, to) })
}

// ReadShared is [os.ReadFile] through [OpenShared]. It is for the person's files, which an editor may move aside at any moment to save them.
func ReadShared(path string) ([]byte, error) {
	f, err := OpenShared(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(f)
}
