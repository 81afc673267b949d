package changes

import (
	"context"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"docsync/internal/workspace"
	"docsync/patch"
)

// A comparison is one look at how the work tree differs from a survey.
type comparison struct {
	keeper *Keeper
	git    git // on the survey's index
	survey survey
	walked walk // along with the survey

	status  status
	leftOut pathSet
	// kept has the bytes of the changes, and may have more.
	kept contents
}

// compare returns the files and the folders that have changed.
func (c *comparison) compare(ctx context.Context) (files, folders []change, err error) {
	if c.status, err = c.git.status(ctx); err != nil {
		return nil, nil, err
	}
	tree := c.keeper.workTree()
	c.leftOut, c.kept = pathSet{}, contents{}
	for _, set := range []pathSet{c.survey.LeftOut, c.walked.Closed, c.status.leftOut, c.status.editorsOwn} {
		maps.Copy(c.leftOut, set)
	}
	maps.Copy(c.kept, c.survey.Contents)
	walkedNow := tree.walk(ctx, c.leftOut, time.Now())
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	maps.Copy(c.leftOut, walkedNow.Closed)

	suspects := c.suspects(walkedNow)
	files = c.readChanged(tree.bySize(suspects, c.leftOut))
	attributesChanged := slices.ContainsFunc(files, func(f change) bool { return path.Base(f.Path) == ".gitattributes" })
	if err := c.checkOut(ctx, files, attributesChanged); err != nil {
		return nil, nil, err
	}
	files = slices.DeleteFunc(files, func(f change) bool { return f.Before.equals(f.After) || c.wasConversation(f) })
	return sortedByPath(files), changedFolders(c.walked, walkedNow, c.leftOut), nil
}

// suspects lists every file that may have changed, once.
func (c *comparison) suspects(walkedNow walk) []string {
	names := slices.Concat(
		slices.Collect(maps.Keys(c.survey.Files)),
		slices.Collect(maps.Keys(c.status.differing)),
		c.keeper.workTree().existing(c.survey.Unwatched),
		changedModes(c.walked, walkedNow))
	slices.Sort(names)
	respelled := c.respelled()
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		return c.leftOut.covers(name) || c.keeper.belongsToDocsync(name) || respelled[name]
	})
}

// respelled returns the files that look new only because the letter case of their names has changed, on a file system
// that ignores it. The earlier name still finds such a file, so an undo that removed the new one would leave neither.
func (c *comparison) respelled() pathSet {
	arrivals := map[string]string{} // by their names in lower case
	for name := range c.status.differing {
		_, wasSurveyed := c.survey.Files[name]
		if !wasSurveyed {
			arrivals[strings.ToLower(name)] = name
		}
	}
	found := pathSet{}
	if len(arrivals) == 0 {
		return found
	}
	tree := c.keeper.Tree
	for _, earlierNames := range []iter.Seq[string]{maps.Keys(c.survey.Files), maps.Keys(c.walked.Files)} {
		for earlier := range earlierNames {
			name, ok := arrivals[strings.ToLower(earlier)]
			if !ok || name == earlier {
				continue
			}
			findsAnotherSpelling := tree.HasWithoutLinks(earlier) && !tree.Has(earlier)
			found[name] = found[name] || findsAnotherSpelling && tree.Has(name)
		}
	}
	return found
}

// readChanged reads the suspects, and drops those that are as the survey has them. Before is filled in only from the survey.
func (c *comparison) readChanged(suspects sightings) (files []change) {
	room := budget(mostBytes)
	for _, s := range suspects {
		before, wasSurveyed := c.survey.Files[s.name]
		if wasSurveyed && !before.isKnown() && before.equals(s.file) {
			continue
		}
		// Its bytes may be needed only to tell that it is the same, which costs no room.
		roomAfterwards, read := room, contents{}
		fits := false
		if s.Exists {
			fits = roomAfterwards.spend(s.Size)
		}
		s.isToBeKept = fits || before.Hash != ""
		after := c.keeper.workTree().complete(s, read)
		if wasSurveyed && before.equals(after) {
			continue
		}
		if fits {
			room = roomAfterwards
			maps.Copy(c.kept, read)
		} else {
			after.Hash = ""
		}
		files = append(files, change{Path: s.name, Before: before, After: after})
	}
	return files
}

// wasConversation goes by a file's earlier text, since the turn may have removed the file or its session.
func (c *comparison) wasConversation(f change) bool {
	if !workspace.IsDocument(f.Path) || !f.Before.isRegular() {
		return false
	}
	text, _, err := patch.Decode(c.kept[f.Before.Hash])
	if err != nil {
		return false
	}
	_, hasSession := workspace.Session(patch.Parse(text))
	return hasSession
}
