package gitclose

import (
	"slices"
	"time"
)

// outwaitReaders returns once no git command can still write back an index that
// it read before ours was installed. The index must stay locked meanwhile.
//
// `git commit` reads the index, looks at every file, and only then locks it. If
// the lock is free by then, it writes its old copy back and fails on the moved
// HEAD, and the user's next commit silently undoes ours. If the lock is still
// held, it fails there and harms nothing. It leaves no trace on disk before it
// locks, so it can only be found among the processes.
//
// RACE: a command that this process cannot see (on Windows, in another container,
// another user's), or that takes longer than patience to reach the lock, leaves
// our change staged in reverse. The commit and the file keep the text.
func (r *Repository) outwaitReaders() {
	for _, pid := range processes() {
		for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
			// An old one is past the lock, in a hook or an editor.
			if args, age := describe(pid, r.Root); !readsBeforeLocking(args) || age > patience {
				break
			}
			r.reached("outwaiting")
		}
	}
}

// readsBeforeLocking takes the arguments of a git process. An alias needs no
// care, since git starts a second process for what it stands for.
func readsBeforeLocking(args []string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		return slices.Contains([]string{"commit", "stash", "reset", "merge", "am"}, arg)
	})
}
