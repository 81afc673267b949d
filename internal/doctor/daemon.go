package doctor

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"docsync/internal/daemon"
	"docsync/internal/store"
	"docsync/ipc"
)

// daemon returns the status that a running daemon gives, or nil.
func (v *visit) daemon() *ipc.StatusResult {
	endpoint, runs := daemon.Running(v.tree)
	if !runs {
		v.stopped()
		return nil
	}
	if endpoint.URL == "" {
		v.add("daemon", Note, "Run `docsync doctor` again in a moment.", "it is starting or stopping")
		return nil
	}
	ctx, cancel := context.WithTimeout(v.ctx, patience)
	defer cancel()
	var hello ipc.HelloResult
	var status ipc.StatusResult
	conn, err := ipc.Dial(ctx, endpoint, nil)
	if err == nil {
		defer conn.Close()
		err = errors.Join(conn.Call(ctx, "hello", ipc.HelloParams{Env: v.env}, &hello), conn.Call(ctx, "doc/status", ipc.Params{}, &status))
	}
	switch {
	case err != nil:
		v.add("daemon", Problem, "In an agent's sandbox, use `docsync mcp`. Otherwise run `docsync stop`; the next command starts another.",
			"process %d does not answer: %v", endpoint.PID, err)
		return nil
	case hello.Version != daemon.Version:
		v.add("daemon", Note, "A newer program replaces an older daemon once no agent is running. `docsync stop` ends it now.",
			"process %d is version %s, and this program is %s", endpoint.PID, hello.Version, daemon.Version)
	default:
		v.add("daemon", OK, "", "process %d, version %s", endpoint.PID, hello.Version)
	}
	for _, d := range status.Documents {
		if d.Waiting != nil {
			v.add("daemon", Note, "`docsync status` says how to go on.", "%s is waiting: %s", d.Path, d.Waiting.Message)
		}
	}
	return &status
}

// stopped says what the next daemon will make of the store.
func (v *visit) stopped() {
	s, err := store.OpenToRead(v.tree.StateDir)
	if err == nil {
		s.Close()
	}
	_, isRefused := errors.AsType[*ipc.Error](err)
	switch {
	case isRefused:
		v.fail("daemon", "", err)
	case store.Corrupt(err):
		v.add("daemon", Note, "The next command sets it aside, and conversations go on from git.", "the store in %s is corrupt", v.tree.StateDir)
	case err != nil && !lacksStore(v.tree.StateDir):
		v.add("daemon", Problem, "Make that folder and its files yours to read and write, or move it away; conversations then go on from git.",
			"the store in %s cannot be read: %v", v.tree.StateDir, err)
	default:
		v.add("daemon", OK, "", "not running; the next command that needs one starts it")
	}
}

// lacksStore reports whether no daemon has made a store yet. SQLite has one error for that and for a store that is out of reach.
func lacksStore(stateDir string) bool {
	_, err := os.Lstat(filepath.Join(stateDir, "store.db"))
	return errors.Is(err, fs.ErrNotExist)
}
