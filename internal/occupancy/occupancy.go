// Package occupancy says whether another program has a work tree: a git that
// changes files or runs hooks, or a hook manager. While one does, the files may
// be halfway through its operation, and a write or a commit would break it.
//
// The answer comes from the list of processes, since a `git commit` holds no
// lock while its hooks run, and a lock may have no owner. Only where processes
// cannot be seen does it go by what they leave on disk.
//
// RACE: an operation that starts just after a look is missed until the next one.
package occupancy

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"docsync/gitclose"
	"docsync/internal/errcode"
	"docsync/internal/paths"
	"docsync/internal/process"
	"docsync/internal/workspace"
	"docsync/ipc"
)

const (
	// insideVariable lists the operations that a request was made from. The agent
	// that such a request starts inherits it, and so the agent's requests are inside too.
	insideVariable = "DOCSYNC_INSIDE"
	// preCommitVariable is set for its hooks by the pre-commit framework.
	preCommitVariable = "PRE_COMMIT"
	// containerVariable tells the daemon which container a client runs in. It goes no further.
	containerVariable = "DOCSYNC_CONTAINER"
	// unseenMark stands for an operation that is not in the list of processes.
	unseenMark = "unseen"
)

const afterHold = "An answer or patch that waits is then written by itself; repeat any other command."

// Tree is a work tree. It is safe for concurrent use.
type Tree struct {
	tree    workspace.Tree
	canList bool // whether the system shows processes
	user    int
}

// New returns the occupancy of a work tree.
func New(tree workspace.Tree) Tree { return Tree{tree, process.CanList(), os.Geteuid()} }

// Occupied returns nil if the tree is free, and the error `held` if an operation has it.
// env is the asking client's, after Mark, or nil for work that no client waits for.
//
// An operation that the client is inside does not hold it, as it waits for the client. But inside
// a hook manager the error is `operation_in_progress`. That client may go on, provided that it leaves
// the index alone and merges no file into a buffer, since the files lack their unstaged changes.
func (t Tree) Occupied(env []string) *ipc.Error { return t.occupiedBy(t.occupants(), env) }

func (t Tree) occupiedBy(occupants []occupant, env []string) *ipc.Error {
	if err := held(occupants, env); err != nil {
		return err
	}
	if name := t.manager(occupants, env); name != "" {
		return ipc.Errorf(string(gitclose.InProgress), "Run the same command outside the hook, before or after `git commit`.",
			"the index must not change while %s has put the unstaged changes aside", name)
	}
	if t.isBlind() {
		return t.heldByLock(env)
	}
	return nil
}

// OccupiedForCommit is Occupied for a commit on HEAD. It also refuses while a `git commit` has read
// HEAD and not yet moved it, since that would fail if HEAD moved. Such a git does not hold a client
// if it waits in its message editor, or if the client is in one of its hooks.
func (t Tree) OccupiedForCommit(env []string) *ipc.Error {
	operations := t.operations()
	if err := t.occupiedBy(withoutIdle(operations), env); err != nil {
		return err
	}
	commits := slices.DeleteFunc(operations, func(o occupant) bool { return o.name != "git commit" })
	unfinished := withChild(commits, func(args []string) bool { return isMessageEditor(args) || isHookBeforeCommit(args) })
	if len(unfinished) == 0 {
		return nil
	}
	return ipc.Errorf(string(gitclose.InProgress), "Finish that commit, or abort it. docsync's own then follows by itself.",
		"git commit (process %d) waits for its message or a hook, and would fail if HEAD moved", unfinished[0].pid)
}

// HasManager reports whether a hook manager may have hidden the tree's unstaged changes.
func (t Tree) HasManager(env []string) bool { return t.manager(t.occupants(), env) != "" }

// IsInUse reports whether an operation that can be seen has the tree.
func (t Tree) IsInUse() bool { return len(t.occupants()) > 0 }

// WasOccupied reports whether an operation that has the tree had begun at a moment.
// It errs towards no, since an editor may well save and then run git at once.
func (t Tree) WasOccupied(at time.Time) bool {
	const tick = 10 * time.Millisecond // A process's start is rounded down to this.
	return slices.ContainsFunc(t.occupants(), func(o occupant) bool {
		return o.isManager || o.lineage[0].Age() > time.Since(at)+tick
	})
}

func held(occupants []occupant, env []string) *ipc.Error {
	for _, o := range occupants {
		if !o.contains(env) {
			return ipc.Errorf(errcode.Held, "Let it finish, or end it. "+afterHold,
				"%s (process %d) is using the work tree", o.name, o.pid)
		}
	}
	return nil
}

func (t Tree) manager(occupants []occupant, env []string) string {
	for _, o := range occupants {
		if o.isManager {
			return o.name
		}
	}
	// The framework may run unseen, or under a name that is not known here. Its variable
	// alone proves little, since a hook passes it on to work in other repositories.
	if process.Getenv(env, preCommitVariable) == "" {
		return ""
	}
	if t.isBlind() || slices.ContainsFunc(occupants, func(o occupant) bool { return o.contains(env) }) {
		return "pre-commit"
	}
	return ""
}

// Mark returns env with the operations that this process descends from added to it.
// Outside any operation, it returns env as it is.
func Mark(env []string) []string {
	var marks []string
	for _, p := range lineage(os.Getppid()) {
		if _, ok := recognise(process.Arguments(p.PID)); ok {
			marks = append(marks, markOf(p))
		}
	}
	return withMarks(env, marks)
}

// Introduce returns the environment that a client greets the daemon with.
func Introduce(env []string) []string {
	env = process.Without(Mark(env), containerVariable)
	if container := process.Container(); container != "" {
		env = append(slices.Clip(env), containerVariable+"="+container)
	}
	return env
}

// Admit returns the environment for the requests of a client that has greeted the daemon with env.
//
// It is also the daemon's Mark for a client that has sent no marks, such as an earlier docsync. If git
// has handed that an index, it is in a commit's hook, and is taken to be inside whatever has the tree now.
func (t Tree) Admit(env []string) []string {
	if container := process.Getenv(env, containerVariable); container != "" {
		if !process.SeesInto(container) {
			t.noteStranger()
		}
		env = process.Without(env, containerVariable)
	}
	if len(marksIn(env)) > 0 || process.Getenv(env, "GIT_INDEX_FILE") == "" {
		return env
	}
	var marks []string
	for _, o := range t.occupants() {
		marks = append(marks, markOf(o.lineage[0]))
	}
	if t.isBlind() {
		marks = append(marks, unseenMark)
	}
	return withMarks(env, marks)
}

func withMarks(env, marks []string) []string {
	if len(marks) == 0 {
		return env
	}
	marks = append(marks, marksIn(env)...)
	return append(process.Without(env, insideVariable), insideVariable+"="+strings.Join(marks, " "))
}

// Unmark returns env without what ties it to an operation, for a process that will outlive it.
func Unmark(env []string) []string {
	return process.Without(env, insideVariable, preCommitVariable)
}

func marksIn(env []string) []string { return strings.Fields(process.Getenv(env, insideVariable)) }

// markOf tells a process from a later one with the same pid.
func markOf(e process.Entry) string { return fmt.Sprintf("%d@%d", e.PID, e.Started.Microseconds()) }

// lineage returns a process and then its ancestors, as far as they can be seen.
func lineage(pid int) []process.Entry {
	const deepest = 256 // A pid that is used again during the walk could close a circle.
	var line []process.Entry
	for range deepest {
		e, ok := process.LookUp(pid)
		if !ok {
			break
		}
		line = append(line, e)
		pid = e.Parent
	}
	return line
}

// An occupant is a process whose operation has the tree.
type occupant struct {
	operation
	pid     int
	lineage []process.Entry
}

// contains reports whether a client is inside the occupant, or inside an operation that the occupant is a part of.
func (o occupant) contains(env []string) bool {
	marks := marksIn(env)
	return slices.ContainsFunc(o.lineage, func(e process.Entry) bool { return slices.Contains(marks, markOf(e)) })
}

// occupants returns the tree's occupants, each before those that it started.
func (t Tree) occupants() []occupant { return withoutIdle(t.operations()) }

// withoutIdle returns the occupants among the operations, and leaves the given list as it is.
func withoutIdle(operations []occupant) []occupant {
	found := slices.Clone(operations)
	// The person may take hours over a message. Whatever waits for that git, as a rebase does, is idle too.
	waiting := map[int]bool{}
	for _, git := range withChild(found, isMessageEditor) {
		for _, e := range git.lineage {
			waiting[e.PID] = true
		}
	}
	found = slices.DeleteFunc(found, func(o occupant) bool { return waiting[o.pid] && !o.isManager })
	slices.SortStableFunc(found, func(a, b occupant) int { return len(a.lineage) - len(b.lineage) })
	return found
}

// operations returns every process that runs an operation in the tree, even one that is idle.
func (t Tree) operations() []occupant {
	if !t.canList {
		return nil
	}
	return lookoutFor(t.tree.Root).share(t.findOperations)
}

// findOperations goes by each process's folder. Git moves to the root before it does anything.
// lefthook and lint-staged stay in the folder that they were started in.
func (t Tree) findOperations() []occupant {
	var found []occupant
	for _, p := range process.WorkingUnder(t.tree.Root) {
		op, ok := recognise(process.Arguments(p.PID))
		worksHere := p.Folder == t.tree.Root || op.isManager && !t.isNested(p.Folder)
		if !ok || !worksHere {
			continue
		}
		if line := lineage(p.PID); len(line) > 0 {
			found = append(found, occupant{op, p.PID, line})
		}
	}
	return found
}

// isNested reports whether a folder below the root belongs to another work tree.
func (t Tree) isNested(folder string) bool {
	for ; len(folder) > len(t.tree.Root); folder = filepath.Dir(folder) {
		if paths.Exists(filepath.Join(folder, ".git")) {
			return true
		}
	}
	return false
}

// withChild returns those of the parents that have a child whose arguments match.
func withChild(parents []occupant, matches func(args []string) bool) []occupant {
	if len(parents) == 0 {
		return nil
	}
	var found []occupant
	for _, child := range process.List() { // An editor may have moved to another folder.
		n := slices.IndexFunc(parents, func(o occupant) bool { return o.pid == child.Parent })
		if n >= 0 && matches(process.Arguments(child.PID)) {
			found = append(found, parents[n])
		}
	}
	return found
}
