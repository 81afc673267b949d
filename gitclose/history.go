package gitclose

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var trailerKey = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9-]*$`)

// FindTrailer returns the newest commit reachable from rev whose message has the
// trailer "key: value", or "" if there is none. The key's case does not matter.
func (r *Repository) FindTrailer(ctx context.Context, rev, key, value string) (string, error) {
	if !trailerKey.MatchString(key) || value == "" || strings.ContainsAny(value, "\n\x00") {
		return "", fmt.Errorf("bad trailer %q: give a key of letters, digits and hyphens, and a value of one line", key+": "+value)
	}
	if err := checkRevision(rev); err != nil {
		return "", err
	}
	// The first commit that mentions the value is nearly always the one, and
	// asking for it alone spares the walk to the root.
	for _, limit := range []string{"1", "-1"} {
		out, err := r.line(ctx, "rev-list", "--ignore-missing", "--max-count="+limit, "--fixed-strings", "--grep="+value,
			"--encoding=UTF-8", "--format=%(trailers:key="+key+",unfold)", rev, "--")
		if err != nil || out == "" {
			return "", err
		}
		commit := ""
		for line := range strings.SplitSeq(out, "\n") {
			if _, found, isTrailer := strings.Cut(line, ": "); !isTrailer {
				commit = strings.TrimPrefix(line, "commit ")
			} else if found == value {
				return commit, nil
			}
		}
	}
	return "", nil
}

// History lists the commits on any ref that added, changed or removed path, or
// a name that git says it was renamed from, newest first. A merge counts if it
// differs there from one of its parents.
func (r *Repository) History(ctx context.Context, path string) ([]string, error) {
	if err := checkPath(path); err != nil {
		return nil, err
	}
	out, err := r.line(ctx, "log", "--all", "--follow", "--diff-filter=R", "--name-status", "--format=", "--no-show-signature", "-z", "--", literal(path)[0])
	if err != nil {
		return nil, err
	}
	names := []string{path}
	for rename := range slices.Chunk(strings.Split(out, "\x00"), 3) { // a score, the old name and the new
		if len(rename) == 3 {
			names = append(names, rename[1])
		}
	}
	out, err = r.line(ctx, append([]string{"rev-list", "--all", "--full-history", "--date-order", "--"}, literal(names...)...)...)
	return strings.Fields(out), err
}
