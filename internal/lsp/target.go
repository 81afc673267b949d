package lsp

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.lsp.dev/uri"
)

// bufferNamed returns the buffer that a command is for. document is a URI, a path as Helix shows it, or "" for the likeliest.
func (s *server) bufferNamed(document string) (*buffer, error) {
	if document == "" {
		return s.likeliest()
	}
	if b := s.buffer(uri.URI(document)); b != nil {
		return b, nil
	}
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(filepath.ToSlash(document), "~/") {
		document = filepath.Join(home, document[2:])
	}
	fitting := slices.DeleteFunc(s.all(), func(b *buffer) bool {
		way, _ := filepath.Rel(document, b.path) // On Windows, this ignores case, in which the drives' letters differ.
		return way != "." && !strings.HasSuffix(filepath.ToSlash(b.path), "/"+filepath.ToSlash(document))
	})
	if len(fitting) == 0 {
		return nil, fmt.Errorf("%s is not an open Markdown file", document)
	}
	// The path starts at the editor's current folder, which the server is not told. That is usually above all
	// the open files, so the shortest fits. A wrong guess would send a prompt that is half typed.
	shortest := slices.MinFunc(fitting, func(a, b *buffer) int { return len(a.path) - len(b.path) })
	latest := slices.MaxFunc(fitting, func(a, b *buffer) int { return a.lastUsed().Compare(b.lastUsed()) })
	if shortest != latest {
		return nil, fmt.Errorf("several open files end in %s, so use the code action", document)
	}
	return shortest, nil
}

// lastUsed takes the lock.
func (b *buffer) lastUsed() time.Time {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.used
}

// likeliest returns the conversation at work, else the last that was used.
func (s *server) likeliest() (best *buffer, err error) {
	var bestIsAtWork bool
	var bestUsed time.Time
	for _, b := range s.all() {
		b.mu.Lock()
		isCandidate, atWork, used := !b.isNoConversation(), isAtWork(b.status), b.used
		b.mu.Unlock()
		isBetter := used.After(bestUsed)
		if atWork != bestIsAtWork {
			isBetter = atWork
		}
		if isCandidate && isBetter {
			best, bestIsAtWork, bestUsed = b, atWork, used
		}
	}
	if best == nil {
		return nil, errors.New("no conversation is open")
	}
	return best, nil
}
