package gitmerge

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"docsync/internal/archive"
	"docsync/internal/errcode"
	"docsync/internal/fault"
	"docsync/internal/live"
	"docsync/internal/merge"
	"docsync/internal/paths"
	"docsync/ipc"
)

// Resolve merges a conversation that git has left in conflict, and its archive, from the
// versions in the index. It stages each in which nothing overlaps. Both are checked before either is written.
func (c Clone) Resolve(ctx context.Context, name string) (staged []string, conflicts []ipc.Overlap, err error) {
	var resolutions []resolution
	for _, name := range []string{name, archive.Name(name)} {
		r, err := c.planResolution(ctx, name)
		if err != nil {
			return nil, nil, err
		}
		if r != nil {
			resolutions = append(resolutions, *r)
		}
	}
	if len(resolutions) == 0 && !c.isFile(name) {
		return nil, nil, ipc.Errorf(errcode.NoDocument, "`git status` lists the files that are in conflict.", "there is no such file")
	}
	for _, r := range resolutions {
		if err := c.write(r); err != nil {
			return nil, nil, err
		}
		for _, line := range r.merged.Conflicts {
			conflicts = append(conflicts, ipc.Overlap{Path: r.name, Line: line})
		}
		if len(r.merged.Conflicts) > 0 {
			continue
		}
		if err := c.stage(ctx, r); err != nil {
			return nil, nil, err
		}
		staged = append(staged, r.name)
	}
	return staged, conflicts, nil
}

// A resolution is what is to be done about one file.
type resolution struct {
	name, mode string
	merged     merge.Result
	// old is what the file has, and new is merged with what was typed since.
	old, new []byte
}

const byHand = "Resolve the conflict in your editor, then `git add FILE`."

// planResolution returns nil for a file that is not in conflict.
func (c Clone) planResolution(ctx context.Context, name string) (*resolution, error) {
	stages, err := c.readStages(ctx, name)
	if err != nil {
		return nil, err
	}
	var file []byte
	if c.isFile(name) {
		if file, err = paths.ReadShared(c.Tree.Path(name)); err != nil {
			return nil, err
		}
	}
	if !slices.ContainsFunc(stages[:], stage.exists) {
		if merge.HasConflict(file) {
			return nil, ipc.Errorf(errcode.Conflict, "If you have just staged it, run `git checkout --merge FILE` and resolve again. Else delete the marker lines and the text that you do not want.",
				"%s has conflict markers, but git no longer has the versions that it merged", name)
		}
		return nil, nil
	}
	base, ours, theirs := stages[0], stages[1], stages[2]
	if !ours.exists() || !theirs.exists() || !c.isFile(name) {
		return nil, ipc.Errorf(errcode.Conflict, "Keep it with `git add`, or let it go with `git rm`.", "%s was deleted or renamed on one side", name)
	}

	versions := [3][]byte{base.content, ours.content, theirs.content}
	merged, ok := mergeInStyle(ctx, c.git(), versions, merge.Style{})
	if !ok {
		return nil, ipc.Errorf(errcode.Conflict, byHand, "the versions of %s are not those of one conversation, or their markers are broken", name)
	}
	content, ok := merge.Replacing(file, merged.Content, versions)
	if !ok {
		return nil, ipc.Errorf(errcode.Conflict, "Finish in your editor, then `git add FILE`. Or discard any edits with `git checkout --ours FILE`, and resolve again: that merges both sides.",
			"%s seems to have been edited since git left it in conflict, and those edits would be lost", name)
	}
	mode := ours.mode
	if mode == base.mode {
		mode = theirs.mode
	}
	return &resolution{name: name, mode: mode, merged: merged, old: file, new: content}, nil
}

// A stage is one of the index's versions of a file in conflict, as a checkout would write it.
type stage struct {
	mode    string
	content []byte
}

func (s stage) exists() bool { return s.mode != "" }

// readStages returns base, ours and theirs.
func (c Clone) readStages(ctx context.Context, name string) (stages [3]stage, err error) {
	out, err := c.git().Run(ctx, nil, "--literal-pathspecs", "ls-files", "-z", "--unmerged", "--", name)
	if err != nil {
		return stages, err
	}
	for _, entry := range splitAtNUL(out) {
		about, path, _ := strings.Cut(entry, "\t")
		fields := strings.Fields(about)
		mode, blob, n := fields[0], fields[1], strings.Index("123", fields[2])
		if path != name || !strings.HasPrefix(mode, "100") { // in a folder of that name, or a link
			continue
		}
		stages[n].mode = mode
		if stages[n].content, err = c.git().Run(ctx, nil, "cat-file", "--filters", "--path="+name, blob); err != nil {
			return stages, err
		}
	}
	return stages, nil
}

// write changes the file as git itself would. An attached editor takes that in like any other program's change.
func (c Clone) write(r resolution) error {
	if slices.Equal(r.old, r.new) {
		return nil
	}
	replaced, err := live.Replace(c.Tree.Path(r.name), rand.Text(), r.old, r.new)
	if err == nil && !replaced {
		return ipc.Errorf(errcode.Conflict, "Run `docsync resolve FILE` again.", "%s was saved meanwhile, and is left as it is", r.name)
	}
	return err
}

// stage puts the merge into the index, without what was typed since.
func (c Clone) stage(ctx context.Context, r resolution) error {
	if err := fault.At("resolved"); err != nil {
		return err
	}
	blob, err := c.git().Run(ctx, r.merged.Content, "hash-object", "-w", "--stdin", "--path="+r.name)
	if err != nil {
		return err
	}
	if _, err := c.git().Output(ctx, "update-index", "--cacheinfo", r.mode, strings.TrimSpace(string(blob)), r.name); err != nil {
		return err
	}
	// Until the entry has the file's size and time, `git merge --abort` takes the file for
	// edited, and refuses. If another git has the index just now, the next `git status` does this.
	_, _ = c.git().Output(ctx, "--literal-pathspecs", "add", "--refresh", "--", r.name)
	return nil
}
