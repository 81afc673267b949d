package live

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAWatcherHearsLastThatAnExchangedFileHasCome(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	folder := t.TempDir()
	temporary, path := filepath.Join(folder, "temporary"), filepath.Join(folder, "plan.md")
	check(errors.Join(os.WriteFile(temporary, nil, 0o600), os.WriteFile(path, nil, 0o600)))
	watcher, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	check(err)
	defer unix.Close(watcher)
	_, err = unix.InotifyAddWatch(watcher, folder, unix.IN_MOVE)
	check(err)

	err = Exchange(temporary, path)
	if errors.Is(err, errors.ErrUnsupported) {
		t.Skip("this file system cannot exchange two names")
	}
	check(err)

	buffer := make([]byte, 4096)
	n, err := unix.Read(watcher, buffer)
	check(err)
	var heard []uint32
	for events := bytes.NewBuffer(buffer[:n]); events.Len() > 0; {
		var event unix.InotifyEvent
		check(binary.Read(events, binary.NativeEndian, &event))
		if name := unix.ByteSliceToString(events.Next(int(event.Len))); name == "plan.md" {
			heard = append(heard, event.Mask)
		}
	}
	if want := []uint32{unix.IN_MOVED_FROM, unix.IN_MOVED_TO}; !slices.Equal(heard, want) {
		t.Errorf("the file's events are %#x, want %#x", heard, want)
	}
}
