package list_test

import (
	"encoding/binary"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"docsync/internal/testing/rig"
)

// watchOpens returns a function that says which files in a folder any process has opened since its last call.
func watchOpens(r *rig.Rig, folder string) func() []string {
	events, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	r.Check(err)
	r.T.Cleanup(func() { unix.Close(events) })
	_, err = unix.InotifyAddWatch(events, r.Path(folder), unix.IN_OPEN)
	r.Check(err)
	return func() []string {
		opened, buffer := map[string]bool{}, make([]byte, 1<<20)
		size, _ := unix.Read(events, buffer) // it fails if there is no event
		for rest := buffer[:max(size, 0)]; len(rest) > 0; {
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(rest[unix.SizeofInotifyEvent-4:])
			opened[strings.TrimRight(string(rest[unix.SizeofInotifyEvent:end]), "\x00")] = true
			rest = rest[end:]
		}
		delete(opened, "") // the folder itself
		return slices.Sorted(maps.Keys(opened))
	}
}

func TestOnlyWhatHasChangedIsRead(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	longAgo := time.Now().Add(-time.Hour) // git itself reads files that are as new as its index
	write := func(name, text string) {
		r.Write("many/"+name, text)
		r.Check(os.Chtimes(r.Path("many/"+name), longAgo, longAgo))
	}
	for n := range 40 {
		write(fmt.Sprint(n, ".md"), conversation(fmt.Sprint("s", n), answered))
	}
	write("notes.md", "No conversation.\n")
	r.Git("add", ".")
	r.Git("commit", "-qm", "Start")
	r.Write("doc.md", conversation("doc", "Why?"))
	opened := watchOpens(r, "many")
	if listed(r, "title"); len(opened()) != 41 {
		t.Fatal("the first list did not open every file")
	}
	// A file that was written in the last tick of the clock is read once more.
	r.Await("a list opens no file", func() bool { return len(listed(r, "title")) == 41 && len(opened()) == 0 })

	// HEAD moves, and one file changes but for its size and time.
	r.Turn("doc.md", "Because.")
	write("7.md", strings.Replace(conversation("s7", answered), "Why?", "How?", 1))
	if titles := listed(r, "title"); !slices.Contains(titles, "many/7.md How?") {
		t.Errorf("the titles are %q", titles)
	}
	if got := opened(); !slices.Equal(got, []string{"7.md"}) {
		t.Errorf("the list opened %q", got)
	}
}
