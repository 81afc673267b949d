package gitmerge

import (
	"context"
	"errors"
	"os"

	"docsync/internal/merge"
	"docsync/internal/process"
)

// ErrDeclined says that the versions are not all one sound conversation. The driver's script then merges them by line.
var ErrDeclined = errors.New("the versions are not those of one conversation")

// Drive merges the three temporary files that git gives a driver into ours, and counts the conflicts.
func Drive(ctx context.Context, git process.Git, base, ours, theirs string, style merge.Style) (conflicts int, err error) {
	var versions [3][]byte
	for n, file := range [3]string{base, ours, theirs} {
		if versions[n], err = os.ReadFile(file); err != nil {
			return 0, err
		}
	}
	result, ok := mergeInStyle(ctx, git, versions, style)
	if !ok {
		return 0, ErrDeclined
	}
	// After an error the script merges by line, and needs ours as it was.
	return len(result.Conflicts), overwrite(ours, string(result.Content), 0o600)
}

// mergeInStyle asks git how to show a conflict only if there is one.
func mergeInStyle(ctx context.Context, git process.Git, versions [3][]byte, style merge.Style) (merge.Result, bool) {
	result, ok := merge.Files(versions[0], versions[1], versions[2], style)
	if len(result.Conflicts) == 0 {
		return result, ok
	}
	setting, _ := git.Output(ctx, "config", "--get", "merge.conflictStyle") // it fails if that is not set
	if setting != "diff3" && setting != "zdiff3" {
		return result, ok
	}
	style.ShowBase = true
	return merge.Files(versions[0], versions[1], versions[2], style)
}
