package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"docsync/internal/process"
	"docsync/ipc"
)

// takePaths takes the arguments that name files of the work tree. They are relative to the current folder, as for git.
func (in *invocation) takePaths(args []string) (err error) {
	for _, arg := range args {
		if arg != "" { // The daemon refuses an empty one, as from a shell variable that is not set.
			if arg, err = filepath.Abs(arg); err != nil {
				return err
			}
		}
		in.params.Paths = append(in.params.Paths, arg)
	}
	return nil
}

// reportChanges keeps standard output for the diff, so that it can go to `git apply`.
func reportChanges(r *ipc.ChangesResult) {
	if len(r.Changes) == 0 {
		fmt.Fprintln(os.Stderr, "the turn changed no file")
	}
	for _, c := range r.Changes {
		line := describeChange(c)
		if c.Undone {
			line += ", undone"
		}
		fmt.Fprintln(os.Stderr, line)
	}
	warn(r.Warnings)
	printText(r.Diff)
}

func reportUndo(r *ipc.UndoResult) {
	for _, c := range r.Changes {
		say("%s", describeChange(c))
	}
	say("%s", r.Message)
	warn(r.Warnings)
}

func describeChange(c ipc.FileChange) string {
	by := "the agent"
	if c.By != "agent" {
		by = "someone unknown"
	}
	return fmt.Sprintf("%-7s %s, by %s", c.Kind, process.OneLine(c.Path), by)
}

// reportChanged says in a line what a turn has changed.
func reportChanged(r *ipc.TurnResult) {
	if r.Changed == 0 {
		return
	}
	names := process.OneLine(strings.Join(r.ChangedFiles, ", "))
	if more := r.Changed - len(r.ChangedFiles); more > 0 {
		names += fmt.Sprintf(" and %d more", more)
	}
	fmt.Fprintf(os.Stderr, "· changed %s; see `docsync changes %s`\n", names, process.Printable(shellWord(subject)))
}
