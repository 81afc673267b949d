package main

import (
	"context"
	"errors"
	"path/filepath"
	"strconv"
	"unicode/utf8"

	"docsync/internal/errcode"
	"docsync/ipc"
)

// A countFlag is a number that may be left out, which is not the same as 0.
type countFlag struct{ value **int }

func (f countFlag) Type() string { return "N" }

func (f countFlag) String() string {
	if *f.value == nil {
		return ""
	}
	return strconv.Itoa(**f.value)
}

func (f countFlag) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		return errors.New("give a whole number, 0 or more")
	}
	*f.value = &n
	return nil
}

// forkTo takes the new name from the current folder, which the daemon does not know.
func forkTo(ctx context.Context, in *invocation, result any) (err error) {
	if !utf8.ValidString(in.params.New) {
		return ipc.Errorf(errcode.BadPath, "Choose another name.", "the new path is not UTF-8")
	}
	if in.params.New, err = filepath.Abs(in.params.New); err != nil {
		return err
	}
	return in.call(ctx, in.Method, in.params, result)
}

func reportCompaction(r *ipc.CompactResult) {
	warn(r.Warnings)
	if r.Moved == 0 {
		say("there are no earlier turns to move; --keep says how many stay")
		return
	}
	say("moved %s to %s", countTurns(r.Moved), r.Archive)
	if r.Commit != nil {
		reportCommit(r.Commit, 0, "")
	}
}

func countTurns(n int) string {
	if n == 1 {
		return "1 turn"
	}
	return strconv.Itoa(n) + " turns"
}
