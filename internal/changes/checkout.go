package changes

import (
	"bytes"
	"context"
	"io/fs"
	"path/filepath"
	"slices"
)

// A cleanFile is one that was as in the index when the survey was taken.
type cleanFile struct {
	*change
	indexEntry
}

// checkOut fills in Before for the changed files that the survey left to git. Where git cannot give the very bytes back, they stay unknown.
func (c *comparison) checkOut(ctx context.Context, files []change, attributesChanged bool) error {
	clean, err := c.cleanAmong(ctx, files)
	if err != nil {
		return err
	}
	room := budget(mostBytes)
	var names, ids []string
	var wanted []cleanFile
	for _, f := range clean {
		f.Before = file{Exists: true, Mode: c.earlierMode(f), Size: f.size}
		if room.spend(f.size) {
			wanted, names, ids = append(wanted, f), append(names, f.Path), append(ids, f.blob)
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	blobs, err := c.git.blobs(ctx, ids)
	if err != nil {
		return err
	}
	earlierConversions, conversions, err := c.conversions(ctx, names, attributesChanged)
	if err != nil {
		return err
	}

	for _, f := range wanted {
		blob, gitHasIt := blobs[f.blob]
		if !gitHasIt || conversions[f.Path] != earlierConversions[f.Path] {
			continue
		}
		forms := c.formsOf(ctx, f, blob, conversions[f.Path] != "")
		if n := slices.IndexFunc(forms, func(form []byte) bool { return int64(len(form)) == f.size }); n >= 0 {
			f.Before = c.kept.add(f.Before, forms[n])
		}
	}
	return ctx.Err()
}

// conversions returns how git converted files before the turn, and how it would on reading their blobs now.
// That goes only by the attributes in the work tree, where the rest of git falls back on those in the index.
func (c *comparison) conversions(ctx context.Context, names []string, attributesChanged bool) (earlier, now map[string]string, err error) {
	var options []string
	if attributesChanged {
		options = []string{"--cached"}
	}
	if earlier, err = c.git.conversions(ctx, names, options...); err != nil {
		return nil, nil, err
	}
	noIndex := filepath.Join(c.keeper.watchesFolder(), "none")
	now, err = c.git.withIndex(noIndex).conversions(ctx, names)
	return earlier, now, err
}

// cleanAmong returns the files that the index has and the survey does not, with the smallest first.
func (c *comparison) cleanAmong(ctx context.Context, files []change) (clean []cleanFile, _ error) {
	isUnwatched := pathSet{}
	for _, name := range c.survey.Unwatched {
		isUnwatched[name] = true
	}
	var names []string
	var candidates []*change
	for i, f := range files {
		if _, wasSurveyed := c.survey.Files[f.Path]; !wasSurveyed && !isUnwatched[f.Path] {
			names, candidates = append(names, f.Path), append(candidates, &files[i])
		}
	}
	entries, err := c.git.indexEntries(ctx, names)
	for _, f := range candidates {
		entry, wasTracked := entries[f.Path]
		if !wasTracked || entry.mode == gitSubmodule {
			continue
		}
		if entry.size == 0 {
			entry.size = max(0, c.walked.Files[f.Path].Size)
		}
		clean = append(clean, cleanFile{f, entry})
	}
	slices.SortStableFunc(clean, func(a, b cleanFile) int { return int(a.size - b.size) })
	return clean, err
}

// formsOf returns what a file may have held that git takes for a blob. It may have been checked out, or added as it was written.
func (c *comparison) formsOf(ctx context.Context, f cleanFile, blob []byte, isConverted bool) [][]byte {
	if f.mode == gitLink {
		return [][]byte{blob}
	}
	if !isConverted {
		withLF := bytes.ReplaceAll(blob, []byte("\r\n"), []byte("\n"))
		return [][]byte{blob, bytes.ReplaceAll(withLF, []byte("\n"), []byte("\r\n"))}
	}
	checkedOut, err := c.git.Run(ctx, nil, "cat-file", "--filters", "--path="+f.Path, f.blob)
	if err != nil {
		return nil // A filter has failed, so nothing shows what the file held.
	}
	return [][]byte{checkedOut, blob}
}

// earlierMode returns a clean file's mode. The walk has it, unless the agent got to the file first.
// So the index has the last word on what it records, if git finds that changed.
func (c *comparison) earlierMode(f cleanFile) fs.FileMode {
	mode, isSeen := fs.FileMode(0o644), true
	if walked, ok := c.walked.Files[f.Path]; ok {
		mode = walked.Mode
	} else if f.After.Exists {
		mode = f.After.Mode
	} else {
		isSeen = false
	}
	modeNow := c.status.differing[f.Path]
	gitFindsAnotherMode := modeNow != "" && modeNow != gitNothing && modeNow != f.mode
	if isSeen && !gitFindsAnotherMode {
		return mode
	}
	return withGitMode(mode, f.mode)
}

// withGitMode changes a mode as little as it takes to make git record it so.
func withGitMode(mode fs.FileMode, recorded string) fs.FileMode {
	if recorded == gitLink {
		return fs.ModeSymlink
	}
	if !mode.IsRegular() {
		mode = 0o644
	}
	switch isExecutable := mode&0o100 != 0; {
	case recorded == gitExecutable && !isExecutable:
		return mode | 0o100 | mode&0o044>>2
	case recorded == gitFile && isExecutable:
		return mode &^ 0o111
	}
	return mode
}
