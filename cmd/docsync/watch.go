package main

import (
	"context"
	"encoding/json"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"docsync/ipc"
)

// watch prints events until it is interrupted or the daemon stops.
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
	if err := in.call(ctx, in.Method, in.params, nil); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return exit(0)
	case <-in.conn.Done():
		return ipc.Errorf("no_daemon", "Run `docsync watch` again.", "the daemon has stopped")
	}
}
