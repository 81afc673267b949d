package changes

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"

	"docsync/internal/errcode"
	"docsync/ipc"
)

// A planner carries an operation's steps over to the work tree as it now is. It only reads.
type planner struct {
	keeper *Keeper
	git    git
	kept   contents

	steps []step
	// gone and made are the paths that the steps so far remove, and the folders that they make.
	gone, made pathSet
	// The paths that stand in the way, by cause.
	overlapping, missing, blocked, conversations []string
}

// plan returns the steps that do what an operation is for, and keep all that has been done since. They are in the order of their doing:
// files go, then folders from the bottom; folders come from the top, then files. kept gains the bytes on both sides of each.
func (k *Keeper) plan(ctx context.Context, op operation, kept contents, env []string) ([]step, error) {
	p := &planner{keeper: k, git: k.git(env), kept: kept, gone: pathSet{}, made: pathSet{}}
	wanted := slices.SortedFunc(slices.Values(op.Steps), func(a, b step) int { return cmp.Compare(a.Path, b.Path) })
	var writes []step
	for _, s := range wanted {
		if s.isOfFolder() {
			continue
		}
		now, isNeeded, err := p.carryOver(ctx, s)
		switch {
		case err != nil:
			return nil, err
		case isNeeded && now.To.Exists:
			writes = append(writes, now)
		case isNeeded:
			p.steps, p.gone[s.Path] = append(p.steps, now), true
		}
	}
	for _, s := range slices.Backward(wanted) {
		if s.isOfFolder() && !s.To.Exists {
			p.removeFolder(s.Path)
		}
	}
	for _, s := range wanted {
		if s.isOfFolder() && s.To.Exists {
			p.restoreFolder(s)
		}
	}
	for _, s := range writes {
		hasWay := p.makeWayTo(s.Path)
		if !hasWay || p.at(s.Path).Mode.IsDir() {
			p.blocked = append(p.blocked, s.Path)
		}
	}
	return append(p.steps, writes...), p.refusal(op)
}

// carryOver returns a file's step from what is there now.
func (p *planner) carryOver(ctx context.Context, s step) (_ step, isNeeded bool, _ error) {
	now, err := p.keeper.workTree().read(s.Path, p.kept)
	if err != nil {
		return s, false, err
	}
	to, err := merge(ctx, p.git, p.keeper.watchesFolder(), s, now, p.kept)
	switch {
	case errors.Is(err, errOverlap) && !now.Exists:
		p.missing = append(p.missing, s.Path)
		return s, false, nil
	case errors.Is(err, errOverlap):
		p.overlapping = append(p.overlapping, s.Path)
		return s, false, nil
	case err != nil || to.equals(now):
		return s, false, err
	case p.keeper.isConversation(s.Path):
		p.conversations = append(p.conversations, s.Path)
	}
	return step{s.Path, now, to}, true, nil
}

// at returns what is at a path once the steps so far are done. What cannot be looked at is taken for a file.
func (p *planner) at(name string) file {
	if p.made[name] {
		return folderWith(0)
	}
	if p.gone[name] {
		return file{}
	}
	f, err := p.keeper.workTree().stat(name)
	if err != nil {
		return file{Exists: true}
	}
	return f
}

// removeFolder removes one only if it will be empty.
func (p *planner) removeFolder(name string) {
	now := p.at(name)
	if !now.Mode.IsDir() {
		return
	}
	entries, err := os.ReadDir(p.keeper.workTree().full(name))
	stays := func(entry fs.DirEntry) bool { return !p.gone[path.Join(name, entry.Name())] }
	if err == nil && !slices.ContainsFunc(entries, stays) {
		p.steps, p.gone[name] = append(p.steps, step{Path: name, From: folderWith(now.Mode)}), true
	}
}

// restoreFolder brings a folder or its mode back, unless something else has been done to it since.
func (p *planner) restoreFolder(s step) {
	now := p.at(s.Path)
	switch {
	case !now.Exists && !s.From.Exists:
		if hasWay := p.makeWayTo(s.Path); hasWay {
			p.steps, p.made[s.Path] = append(p.steps, s), true
		}
	case s.From.Exists && now.Mode == s.From.Mode:
		p.steps = append(p.steps, s)
	}
}

// makeWayTo makes the folders above a path that are missing. It fails where something else is in the place of one, a link above all.
func (p *planner) makeWayTo(name string) bool {
	for _, folder := range foldersAbove(name) {
		switch now := p.at(folder); {
		case !now.Exists:
			p.steps, p.made[folder] = append(p.steps, step{Path: folder, To: folderWith(0o755)}), true
		case !now.Mode.IsDir():
			return false
		}
	}
	return true
}

func (p *planner) refusal(op operation) error {
	otherwise := ", or name the other paths"
	if op.IsRedo { // It takes no paths.
		otherwise = ""
	}
	switch {
	case len(p.overlapping) > 0:
		return ipc.Errorf(errcode.Conflict, "Take those edits out first"+otherwise+". `docsync changes FILE` shows what the turn did.",
			"no file was touched: later edits to %s overlap the turn's", listOf(p.overlapping))
	case len(p.missing) > 0:
		return ipc.Errorf(errcode.Conflict, "Put that back first"+otherwise+".",
			"no file was touched: %s has since been moved or removed", listOf(p.missing))
	case len(p.blocked) > 0:
		return ipc.Errorf(errcode.Conflict, "Move that out of the way first.",
			"no file was touched: a folder is in the place of %s, or a link or a file in the place of a folder above", listOf(p.blocked))
	case len(p.conversations) > 0:
		return ipc.Errorf(errcode.Conflict, "Name the other paths, and edit that one yourself.",
			"no file was touched: %s has become a conversation", listOf(p.conversations))
	}
	return nil
}
