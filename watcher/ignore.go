package watcher

import (
	"io"
	"os"

	"docsync/internal/gitignore"
)

// maxPatternFile keeps a huge file that happens to be named .gitignore out of memory.
const maxPatternFile = 8 << 20

// patterns is one file in the format of gitignore(5).
type patterns struct {
	text string
	list gitignore.List
}

// readPatternFile returns "" for a file that git would not read either.
func readPatternFile(name string, follow bool) string {
	if info, err := os.Lstat(name); err != nil || !follow && !info.Mode().IsRegular() {
		return ""
	}
	f, err := openToRead(name)
	if err != nil {
		return ""
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, maxPatternFile))
	if err != nil {
		return "" // half a pattern could match anything
	}
	return string(text)
}

// patternFiles holds each .gitignore as it was last read, on systems where opening one at every sweep could make its save fail.
type patternFiles map[string]patternFile

type patternFile struct {
	stamp stamp
	text  string
}

func (known patternFiles) read(name string) string {
	if !openingBlocksSaves {
		return readPatternFile(name, false)
	}
	info, err := stat(nil, name, false)
	if err != nil {
		return ""
	}
	last, now := known[name], info.stamp()
	if last.text == "" || !last.stamp.vouchesFor(now) { // "" may come from a failure that has passed
		last = patternFile{stamp: now}
		if info.size > 0 {
			last.text = readPatternFile(name, false)
		}
		known[name] = last
	}
	return last.text
}

func parsePatterns(text string) *patterns {
	if text == "" {
		return nil
	}
	return &patterns{text, gitignore.Parse(text)}
}

func (ps *patterns) source() string {
	if ps == nil {
		return ""
	}
	return ps.text
}
