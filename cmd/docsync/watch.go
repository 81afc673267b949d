package main

import (
	"context"
	"encoding/json"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"docsync/internal/daemon"
	"docsync/internal/errcode"
	"docsync/ipc"
)

// watch prints events until it is interrupted or the daemon stops for good.
func watch(ctx context.Context, in *invocation, _ any) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	in.handle = func(_ context.Context, _ *ipc.Conn, method string, params json.RawMessage) (any, error) {
		var e ipc.WatchEvent
		if method != "watch/event" || json.Unmarshal(params, &e) != nil {
			return nil, ipc.UnknownMethod(method)
		}
		if e.Path != "" {
			e.Message = strings.ReplaceAll(e.Message, " FILE", " "+shellWord(in.tree.Path(e.Path)))
		}
		return nil, output(e, func() {
			if e.From != "" {
				e.Path = e.From + " -> " + e.Path
			}
			say("%s", strings.Join(strings.Fields(e.Event+" "+e.Path+" "+e.Message), " "))
		})
	}
	for {
		if err := in.call(ctx, in.Method, in.params, nil); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return exit(0)
		case <-in.conn.Done():
		}
		in.close()
		goesOn := in.findSuccessor(ctx)
		if ctx.Err() != nil {
			return exit(0)
		}
		if !goesOn {
			return ipc.Errorf(errcode.NoDaemon, "Run `docsync watch` again.", "the daemon has stopped")
		}
	}
}

// findSuccessor reports whether another daemon takes the place of one that has gone, as after an upgrade or `git init`.
func (c *client) findSuccessor(ctx context.Context) bool {
	if tree, err := daemon.Find(ctx, c.tree.Root, os.Environ()); err == nil && tree.Repo != nil && c.tree.Repo == nil {
		c.tree = tree
		return true
	}
	for deadline := time.Now().Add(3 * time.Second); time.Now().Before(deadline) && ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		if endpoint, _ := daemon.Running(c.tree); endpoint.URL != "" && endpoint.PID != c.pid {
			return true
		}
	}
	return false
}
