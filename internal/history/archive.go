package history

import (
	"context"

	"docsync/internal/turn"
	"docsync/internal/workspace"
	"docsync/ipc"
)

// checkedArchive returns the archive's part in a commit, if it has one, once commit_check has looked at it.
func (v *View) checkedArchive(ctx context.Context, c *turn.Commit, stageOnly bool) ([]ipc.File, []ipc.Warning, error) {
	if c.Archive == nil || v.repo() == nil {
		return nil, nil, nil
	}
	name, file := c.Archive.Name, c.Archive.File
	if file.Err != nil {
		return nil, nil, file.Err
	}
	rev := "HEAD"
	if c.Target == turn.Ref && !stageOnly {
		rev = v.ref()
	}
	base, err := v.read(rev, name)
	if err != nil {
		return nil, nil, err
	}
	committed := ""
	if base.text != nil {
		committed = base.text.Text()
	}
	text := c.ArchiveText(committed)
	switch text {
	case committed:
		return nil, nil, nil
	case "":
		return []ipc.File{{Path: name, Remove: true}}, nil, nil
	}
	if base.Blob == "" {
		if ignored, err := v.repo().Ignored(ctx, name); ignored || err != nil {
			return nil, []ipc.Warning{{Code: "archive_ignored", Message: "git ignores " + name + ", so the commit has only the document"}}, workspace.Refusal(err)
		}
	}
	return []ipc.File{{Path: name, Content: file.Encoding.Encode(text)}}, nil, v.check(ctx, name, text)
}
