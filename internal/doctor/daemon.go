package doctor

import (
	"context"
	"errors"
	"time"

	"docsync/internal/config"
	"docsync/internal/daemon"
	"docsync/internal/store"
	"docsync/internal/workspace"
	"docsync/ipc"
	"docsync/watcher"
)

// daemon returns the status that a running daemon gives, or nil.
func (v *visit) daemon() *ipc.StatusResult {
	endpoint, runs := daemon.Running(v.tree)
	if !runs {
		v.stopped()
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

func (v *visit) stopped() {
	s, err := store.OpenToRead(v.tree.StateDir)
	if err == nil {
		s.Close()
	}
	if _, refused := errors.AsType[*ipc.Error](err); refused {
		v.fail("daemon", "", err)
	} else if store.Corrupt(err) {
		v.add("daemon", Note, "The next command sets it aside, and conversations go on from git.", "the store in %s is corrupt", v.tree.StateDir)
	} else {
		v.add("daemon", OK, "", "not running; any command starts one")
	}
}

// watching asks a running daemon. A second watcher would take the watches that
// the first leaves to other programs, and find none.
func (v *visit) watching(settings config.Settings, status *ipc.StatusResult) {
	var complaints []string
	if status == nil {
		complaints = tryWatching(v.ctx, v.tree.Root, watcher.Options{Match: workspace.IsDocument, Shallow: v.tree.Shallow, Poll: settings.Watch.Poll})
	} else {
		for _, w := range status.Warnings {
			if w.Code == "watch" {
				complaints = append(complaints, w.Message)
			}
		}
	}
	for _, complaint := range complaints {
		v.add("watching", Note, "After putting it right, run `docsync stop`. To poll by choice, set `poll = true` under `[watch]` in the settings.", "%s", complaint)
	}
	if len(complaints) == 0 && settings.Watch.Poll {
		v.add("watching", OK, "", "by polling, as the settings ask")
	} else if len(complaints) == 0 {
		v.add("watching", OK, "", "the tree is within the system's limits")
	}
}

// tryWatching scans a tree once, as the daemon would, and returns the watcher's warnings.
func tryWatching(ctx context.Context, root string, options watcher.Options) (complaints []string) {
	w, err := watcher.New(root, options)
	if err != nil {
		return []string{err.Error()}
	}
	defer w.Close()
	for late := time.After(patience); ; {
		select {
		case e := <-w.Events():
			if e.Kind != watcher.Warning {
				return complaints
			}
			complaints = append(complaints, e.Message)
		case <-late:
			return append(complaints, "the first scan takes over "+patience.String()+"; have git ignore large folders")
		case <-ctx.Done():
			return append(complaints, ctx.Err().Error())
		}
	}
}
