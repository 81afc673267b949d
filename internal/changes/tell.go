package changes

import (
	"errors"
	"slices"
	"strings"

	"docsync/internal/store"
	"docsync/internal/turn"
	"docsync/ipc"
)

// A Summary is the files that a turn changed, by path.
type Summary struct {
	All []string
	// ByAgent are those of them that the agent changed.
	ByAgent []turn.ChangedFile
}

func summaryOf(r *record) Summary {
	s := Summary{All: pathsOf(r.Files)}
	for _, c := range r.Files {
		if c.ByAgent {
			s.ByAgent = append(s.ByAgent, turn.ChangedFile{Path: c.Path, Removed: c.kind() == removed})
		}
	}
	return s
}

// Summary returns what a turn that has ended changed. It is empty if that is not known.
func (k *Keeper) Summary(t Turn) Summary {
	r, err := k.load(t)
	if err != nil {
		return Summary{}
	}
	return summaryOf(r)
}

// News is what an agent has to be told of the work tree at the start of a turn.
type News struct {
	undone, redone []string
	// left are the changes of the tries that the turn replaces, as far as they have not been undone.
	left []string
}

// News returns what the agent of a document's next turn does not know. replaces is the turn that this is a retry of, or "".
func (k *Keeper) News(document int64, replaces string) (news News, _ error) {
	if k.Tree.Repo == nil {
		return news, nil
	}
	untold, err := k.find(store.ChangesQuery{Document: document, Untold: true})
	for _, r := range untold {
		news.undone = append(news.undone, pathsOf(only(r.Files, func(c change) bool { return c.Undone && !c.ToldUndone }))...)
		news.redone = append(news.redone, pathsOf(only(r.Files, func(c change) bool { return !c.Undone && c.ToldUndone }))...)
	}
	for seen := map[string]bool{"": true}; !seen[replaces]; {
		seen[replaces] = true
		r, hasNoRecord := k.load(Turn{document, replaces})
		if hasNoRecord != nil {
			break
		}
		news.left = append(news.left, pathsOf(only(r.Files, k.isStillThere))...)
		replaces = r.Replaces
	}
	for _, names := range []*[]string{&news.undone, &news.redone, &news.left} {
		slices.Sort(*names)
		*names = slices.Compact(*names)
	}
	return news, err
}

// isStillThere is false for a change that has been undone, by docsync or otherwise.
func (k *Keeper) isStillThere(c change) bool {
	if c.Undone {
		return false
	}
	now, err := k.workTree().read(c.Path, contents{})
	return err != nil || !now.equals(c.Before)
}

// ForAgent words the news for a prompt. It is "" if there is none.
func (n News) ForAgent() string {
	const most = 50
	var sentences []string
	add := func(names []string, before, after string) {
		if len(names) > 0 {
			sentences = append(sentences, before+listAtMost(most, names)+after)
		}
	}
	add(n.undone, "The person has undone what an earlier turn did to these files: ", ". Read a file again before you edit it, and make those edits again only if asked.")
	add(n.redone, "The person has brought back the edits to these files, which they had undone: ", ".")
	add(n.left, "The person has thrown an earlier answer to this prompt away, but the changes made during it are still in these files: ",
		". Look at them first, and do not make those edits a second time.")
	return strings.Join(sentences, "\n")
}

// ForPerson warns of the edits that a retry has left. replaces is as for [Keeper.News].
func (n News) ForPerson(replaces string) []ipc.Warning {
	if len(n.left) == 0 {
		return nil
	}
	return []ipc.Warning{{Code: "edits_remain", Message: "what the earlier try changed is still in " + listOf(n.left) +
		"; `docsync undo` with the file's name and --turn " + replaces + " takes it back, as `retry --undo` would have"}}
}

// noteTold notes that an agent has heard all there is to tell of a document's undos.
// It is for the end of a watch: while there is one, no undo or redo begins.
func (k *Keeper) noteTold(document int64) error {
	untold, err := k.find(store.ChangesQuery{Document: document, Untold: true})
	for _, r := range untold {
		if r.unfinished() != nil { // Someone may be taking that back just now.
			continue
		}
		for i := range r.Files {
			r.Files[i].ToldUndone = r.Files[i].Undone
		}
		err = errors.Join(err, k.save(r, nil))
	}
	return err
}

// Replaces returns the turn that a watched one is a retry of, or "".
func (w *Watch) Replaces() string {
	var before surveyed
	if w == nil || readGob(w.file(surveyFile), &before) != nil {
		return ""
	}
	return before.Replaces
}
