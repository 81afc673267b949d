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
	// tries are those that the turn replaces and whose changes are not all undone, with the latest first.
	tries []earlierTry
}

type earlierTry struct {
	turn string
	left []string // the files that still have its changes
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
		r, loadErr := k.load(Turn{document, replaces})
		if loadErr != nil { // It was a script's turn, or has expired.
			break
		}
		if left := pathsOf(only(r.Files, k.isStillThere)); len(left) > 0 {
			news.tries = append(news.tries, earlierTry{replaces, left})
		}
		replaces = r.Replaces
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
			distinct := slices.Compact(slices.Sorted(slices.Values(names)))
			sentences = append(sentences, before+listAtMost(most, distinct)+after)
		}
	}
	var left []string
	for _, try := range n.tries {
		left = append(left, try.left...)
	}
	add(n.undone, "The person has undone what an earlier turn did to these files: ", ". Read a file again before you edit it, and make those edits again only if asked.")
	add(n.redone, "The person has brought back the edits to these files, which they had undone: ", ".")
	add(left, "The person has thrown an earlier answer to this prompt away, but the changes made during it are still in these files: ",
		". Look at them first, and do not make those edits a second time.")
	return strings.Join(sentences, "\n")
}

// ForPerson warns of the edits that a retry has left, once for each try, in the order in which to undo them.
func (n News) ForPerson() (warnings []ipc.Warning) {
	for _, try := range n.tries {
		warnings = append(warnings, ipc.Warning{Code: "edits_remain", Message: "what an earlier try changed is still in " + listOf(try.left) +
			"; `docsync undo` with the file's name and --turn " + try.turn + " takes it back"})
	}
	return warnings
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
