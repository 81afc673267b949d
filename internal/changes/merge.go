package changes

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"docsync/internal/process"
)

var errOverlap = errors.New("later edits overlap")

// merge returns what a step makes of a file that may have been edited since it was as the step expects. It adds the result's bytes to kept.
func merge(ctx context.Context, g git, scratch string, s step, now file, kept contents) (file, error) {
	if !now.isKnown() { // It could not be brought back.
		return file{}, errOverlap
	}
	allAreRegular := s.From.isRegular() && s.To.isRegular() && now.isRegular()
	var result file
	switch {
	case now.hasBytesOf(s.From):
		result = s.To
	case now.hasBytesOf(s.To), allAreRegular && s.From.hasBytesOf(s.To):
		result = now
	case allAreRegular:
		merged, err := g.mergeLines(ctx, scratch, kept[now.Hash], kept[s.From.Hash], kept[s.To.Hash])
		if err != nil {
			return file{}, err
		}
		result = kept.add(now, merged)
	default:
		return file{}, errOverlap
	}
	if allAreRegular {
		turned := s.From.Mode ^ s.To.Mode
		result.Mode = now.Mode&^turned | s.To.Mode&turned
	}
	return result, nil
}

// mergeLines is git's three-way merge of texts. Edits that touch, with no line between them, overlap.
func (g git) mergeLines(ctx context.Context, scratch string, ours, base, theirs []byte) ([]byte, error) {
	if slices.Contains(ours, 0) || slices.Contains(base, 0) || slices.Contains(theirs, 0) {
		return nil, errOverlap
	}
	folder := filepath.Join(scratch, mergeFolder)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	args := []string{"merge-file", "--stdout", "--quiet"}
	for n, text := range [][]byte{ours, base, theirs} {
		name := filepath.Join(folder, []string{"ours", "base", "theirs"}[n])
		if err := os.WriteFile(name, text, 0o600); err != nil {
			return nil, err
		}
		args = append(args, name)
	}
	merged, err := g.Run(ctx, nil, args...)
	const mostConflicts = 127 // Its status counts them. A higher one is a failure.
	failure, hasFailed := errors.AsType[*process.GitError](err)
	hasConflicts := hasFailed && failure.Status > 0 && failure.Status <= mostConflicts
	if hasConflicts || len(merged) > largestFile {
		return nil, errOverlap
	}
	return merged, err
}

// mergeFolder holds a merge's texts for a moment, beside the watches' folders.
const mergeFolder = "merge"
