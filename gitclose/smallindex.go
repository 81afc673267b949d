package gitclose

import (
	"os"

	"github.com/go-git/go-git/v5/plumbing/format/index"
)

// largestSmallIndex is about the size, some 400 files, at which go-git takes as long to read an index as git takes to start.
const largestSmallIndex = 32 << 10

// smallIndex reads an index file without starting git. Its entries lack their flags.
//
// It reports false if git must be asked instead: for a large index, and for one that go-git
// refuses, as it does a split or a sparse one, whose file does not list every path.
func (r *Repository) smallIndex(name string) (entries map[string]indexEntry, isRead bool) {
	f, err := os.Open(name)
	if err != nil {
		return nil, false
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil || info.Size() > largestSmallIndex || !r.sha1 {
		return nil, false
	}
	var decoded index.Index
	if err := index.NewDecoder(f).Decode(&decoded); err != nil {
		return nil, false
	}
	entries = make(map[string]indexEntry, len(decoded.Entries))
	for _, e := range decoded.Entries {
		entries[e.Name] = indexEntry{entry: entry{e.Mode, e.Hash.String()}, unmerged: e.Stage != 0}
	}
	return entries, true
}
