package changes

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"docsync/internal/edit"
	"docsync/internal/errcode"
	"docsync/internal/paths"
	"docsync/ipc"
)

// mostShown bounds the bytes of the files in one result, so that it fits a message of the socket.
const mostShown = 20 << 20

// Show returns what a turn changed in the named paths, or in all. For a turn that is under way, that is what it has changed so far.
func (k *Keeper) Show(ctx context.Context, t Turn, named []string, withContents bool, env []string) (ipc.ChangesResult, error) {
	result := ipc.ChangesResult{Turn: t.ID, Changes: []ipc.FileChange{}, Warnings: []ipc.Warning{}}
	r, kept, err := k.current(ctx, t)
	if err != nil {
		return result, err
	}
	isNamed, err := k.matcher(r, named)
	if err != nil {
		return result, err
	}
	format, err := k.git(env).Output(ctx, "rev-parse", "--show-object-format")
	if err != nil {
		return result, err
	}

	diff := diffWriter{kept: kept, usesSHA256: format == "sha256"}
	var unknown, tooMuch []string
	room := int64(mostShown)
	if withContents { // They are then sent twice.
		room /= 2
	}
	for _, c := range only(r.Files, isNamed) {
		shown := k.shown(c)
		size := c.Before.Size + c.After.Size
		switch {
		case !c.isKnown():
			unknown, shown.Binary = append(unknown, c.Path), true
		case size > room:
			tooMuch, shown.Binary = append(tooMuch, c.Path), true
		default:
			room -= size
			if err := k.fetch(t, []string{c.Before.Hash, c.After.Hash}, kept); err != nil {
				return result, err
			}
			shown.Lines = append(shown.Lines, diff.write(c)...)
			before, after := kept[c.Before.Hash], kept[c.After.Hash]
			shown.Binary = !isText(before) || !isText(after)
			if withContents && !shown.Binary {
				shown.Before, shown.After = new(string(before)), new(string(after))
			}
		}
		result.Changes = append(result.Changes, shown)
	}
	result.Diff = diff.String()
	if len(unknown) > 0 {
		result.Warnings = append(result.Warnings, ipc.Warning{Code: "not_kept", Message: "the diff lacks " + listOf(unknown) + ": " + whyNotKept})
	}
	if len(tooMuch) > 0 {
		result.Warnings = append(result.Warnings, ipc.Warning{Code: errcode.TooLarge,
			Message: "the diff lacks " + listOf(tooMuch) + ": that is too much at once, so name those paths"})
	}
	return result, nil
}

const whyNotKept = "the bytes are not known exactly, as for a file over 8 MiB or one that a filter of git's changes"

// current returns a turn's record, with the bytes that the store does not have yet.
func (k *Keeper) current(ctx context.Context, t Turn) (*record, contents, error) {
	if err := k.NeedRepository(); err != nil {
		return nil, nil, err
	}
	k.closeOverdue()
	if w := k.Watching(t); w != nil {
		if r, kept, err := w.soFar(ctx); r != nil || err != nil {
			return r, kept, err
		}
	}
	r, err := k.load(t)
	return r, contents{}, err
}

// soFar returns nothing if the watch has closed meanwhile.
func (w *Watch) soFar(ctx context.Context) (*record, contents, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.isClosed {
		return nil, nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, lookLimit)
	defer cancel()
	return w.look(ctx)
}

func (k *Keeper) shown(c change) ipc.FileChange {
	by := "unknown"
	if c.ByAgent {
		by = "agent"
	}
	return ipc.FileChange{Path: c.Path, File: k.workTree().full(c.Path), Kind: c.kind(), By: by, Undone: c.Undone, Lines: []int{}}
}

// matcher returns the test of whether a change is at or below one of the named paths. With none, every change is.
// A path is absolute or relative to the work tree, and has to have a change.
func (k *Keeper) matcher(r *record, named []string) (func(change) bool, error) {
	var names []string
	for _, given := range named {
		if given == "" {
			return nil, ipc.Errorf(errcode.BadRequest, "Name a file, or leave the path out.", "a path is empty")
		}
		full := filepath.Clean(paths.From(k.Tree.Root, given))
		name, ok := k.workTree().nameOf(full)
		if !ok { // It may spell the root by way of a link.
			name, ok = k.workTree().nameOf(filepath.Join(edit.Resolve(filepath.Dir(full)), filepath.Base(full)))
		}
		if !ok {
			return nil, ipc.Errorf(errcode.BadPath, "Name a file in the work tree.", "%.200q is outside %s", given, k.Tree.Root)
		}
		hasIt := func(c change) bool { return isAt(c, name) }
		if !slices.ContainsFunc(r.Files, hasIt) && !slices.ContainsFunc(r.Folders, hasIt) {
			return nil, ipc.Errorf(errcode.BadPath, "`docsync changes FILE` lists what it did change.", "the turn did not change %.200q", name)
		}
		names = append(names, name)
	}
	return func(c change) bool {
		return len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return isAt(c, name) })
	}, nil
}

// isAt reports whether a change is at or below a path. A name that is not UTF-8 also matches as JSON has spelled it.
func isAt(c change, name string) bool {
	return isWithin(c.Path, name) || isWithin(string([]rune(c.Path)), name)
}

// listOf names the first few paths for a message, each on one line whatever it holds.
func listOf(names []string) string { return listAtMost(5, names) }

func listAtMost(most int, names []string) string {
	var words []string
	for _, name := range names[:min(most, len(names))] {
		words = append(words, fmt.Sprintf("%q", name))
	}
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(words, ", "), len(names)-most)
	}
	return strings.Join(words, ", ")
}
