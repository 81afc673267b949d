package changes

import (
	"cmp"
	"slices"
)

// A record is what a turn changed, and what has been undone of that. It is stored
// as a gob, since JSON would spoil a file name that is not UTF-8, so its fields keep their names.
type record struct {
	Turn Turn
	// Replaces is the id of the turn that this one was a retry of, or "".
	Replaces string
	// Branch was checked out when the turn ended. It is "" if none was.
	Branch         string
	Files, Folders []change // by path
	// Operations are the undos and redos, in order. Only the last can be unfinished.
	Operations []operation
}

// A change is one path on either side of a turn.
type change struct {
	Path          string
	Before, After file
	ByAgent       bool
	// Undone says that it has been taken back, and ToldUndone that this is what the agent was last told.
	Undone, ToldUndone bool
}

// An operation is one undo or redo.
type operation struct {
	ID     string // names its temporary files
	Key    string // of its request
	Time   int64  // in Unix nanoseconds
	IsRedo bool
	// Paths are the changes that it is of. Some may need no step.
	Paths      []string
	Steps      []step
	Unfinished bool
	Redone     bool
}

// A step makes one file or folder into another.
type step struct {
	Path     string
	From, To file
}

func (s step) reversed() step   { return step{s.Path, s.To, s.From} }
func (s step) isOfFolder() bool { return s.From.Mode.IsDir() || s.To.Mode.IsDir() }

// The kinds of change.
const (
	added   = "added"
	changed = "changed"
	removed = "removed"
)

func (c change) kind() string {
	switch {
	case !c.Before.Exists:
		return added
	case !c.After.Exists:
		return removed
	}
	return changed
}

func (c change) isKnown() bool { return c.Before.isKnown() && c.After.isKnown() }

func sortedByPath(all []change) []change {
	slices.SortFunc(all, func(a, b change) int { return cmp.Compare(a.Path, b.Path) })
	return all
}

func pathsOf(all []change) (names []string) {
	for _, c := range all {
		names = append(names, c.Path)
	}
	return names
}

// only returns the changes that meet a condition.
func only(all []change, meets func(change) bool) []change {
	return slices.DeleteFunc(slices.Clone(all), func(c change) bool { return !meets(c) })
}

// lastUndo returns the place of the undo that a redo would be of, or -1.
func (r *record) lastUndo() int {
	for n, op := range slices.Backward(r.Operations) {
		if !op.IsRedo && !op.Redone && !op.Unfinished {
			return n
		}
	}
	return -1
}

// unfinished returns the operation that was begun and has not ended, or nil.
func (r *record) unfinished() *operation {
	if n := len(r.Operations) - 1; n >= 0 && r.Operations[n].Unfinished {
		return &r.Operations[n]
	}
	return nil
}

// filesOf returns the changes to files that an operation is of.
func (r *record) filesOf(op operation) []change {
	return only(r.Files, op.matcher())
}

// matcher returns the test of whether a change is among those that the operation takes back or brings back.
func (op operation) matcher() func(change) bool {
	names := pathSet{}
	for _, name := range op.Paths {
		names[name] = true
	}
	return func(c change) bool { return names[c.key()] }
}

// key tells a folder from a file that has had the same path.
func (c change) key() string {
	if c.Before.Mode.IsDir() || c.After.Mode.IsDir() {
		return c.Path + "/"
	}
	return c.Path
}

// finished returns the record as it is once its unfinished operation has been carried out.
func (r record) finished() *record {
	r.Files, r.Folders, r.Operations = slices.Clone(r.Files), slices.Clone(r.Folders), slices.Clone(r.Operations)
	op := r.unfinished()
	if op.IsRedo {
		r.Operations[r.lastUndo()].Redone = true
	}
	op.Unfinished = false
	isOfOperation := op.matcher()
	for _, all := range [][]change{r.Files, r.Folders} {
		for i := range all {
			if isOfOperation(all[i]) {
				all[i].Undone = !op.IsRedo
			}
		}
	}
	return &r
}
