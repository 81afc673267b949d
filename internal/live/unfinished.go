package live

import (
	"bytes"
	"os"

	"docsync/internal/paths"
)

// DropUnfinished is [Tidy] for a file that only grows or shrinks at its end. It removes the
// temporary file of an interrupted write, unless that has something else, which is someone's save.
//
// RACE: a save that only adds to the file is dropped too, if a write displaced it in the instant before a crash.
func DropUnfinished(path, id string) {
	temp := tempName(path, id)
	leftover, err := os.ReadFile(temp)
	if err != nil {
		return // as a rule there is none
	}
	current, _ := paths.ReadShared(path) // a file that is missing counts as empty
	if bytes.HasPrefix(current, leftover) || bytes.HasPrefix(leftover, current) {
		os.Remove(temp)
	}
}
