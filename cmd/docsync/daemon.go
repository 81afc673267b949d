package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"docsync/internal/daemon"
	"docsync/internal/workspace"
	"docsync/ipc"
)

// extraCommands are those that are not methods of the daemon.
func extraCommands() []*cobra.Command {
	return []*cobra.Command{hookCommand(), installCommand(), mcpCommand(), lspCommand(), doctorCommand(), serveCommand(), stopCommand(), endpointCommand()}
}

// treeOf returns the tree of an optional argument, which is a folder or a document, and the document's name in it.
func treeOf(ctx context.Context, args []string) (workspace.Tree, string, error) {
	path := append(args, ".")[0]
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		tree, err := daemon.Find(ctx, path, os.Environ())
		return tree, "", err
	}
	c, name, err := clientFor(ctx, path)
	if err != nil {
		return workspace.Tree{}, "", err
	}
	return c.tree, name, nil
}

func serveCommand() *cobra.Command {
	var idle time.Duration
	cmd := &cobra.Command{
		Use: "serve [FOLDER]", Short: "Run the work tree's daemon in the foreground", Example: "  docsync serve", Args: cobra.MaximumNArgs(1),
		Long: "Run the work tree's daemon in the foreground.\n\nThere is no need to: a command that needs one starts it, and it leaves after ten idle minutes.",
		RunE: action(func(ctx context.Context, args []string) error {
			ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
			defer stop()
			tree, _, err := treeOf(ctx, args)
			if err != nil {
				return err
			}
			return daemon.Serve(ctx, tree, idle, func(e ipc.Endpoint) {
				_ = output(map[string]any{"url": e.URL, "pid": e.PID, "root": e.Root}, func() { say("serving %s at %s", e.Root, e.URL) })
			})
		}),
	}
	cmd.Flags().DurationVar(&idle, "idle", 0, "leave after this long with nothing to do (default: never)")
	return cmd
}

func stopCommand() *cobra.Command {
	return &cobra.Command{
		Use: "stop [FOLDER]", Short: "End the work tree's daemon", Example: "  docsync stop", Args: cobra.MaximumNArgs(1),
		Long: "End the work tree's daemon.\n\nA running agent is cut short. Answers and deliveries that wait go on under the next daemon.",
		RunE: action(func(ctx context.Context, args []string) error {
			tree, _, err := treeOf(ctx, args)
			if err != nil {
				return err
			}
			ran, err := daemon.Stop(ctx, tree)
			if err != nil {
				return err
			}
			return output(map[string]bool{"stopped": ran}, func() {
				if ran {
					say("stopped")
				} else {
					say("no daemon was running")
				}
			})
		}),
	}
}

func endpointCommand() *cobra.Command {
	var onlyConversation bool
	cmd := &cobra.Command{
		Use: "endpoint [FILE|FOLDER]", Short: "Start the daemon if need be, and print its address", Example: "  docsync endpoint plan.md --json", Args: cobra.MaximumNArgs(1),
		RunE: action(func(ctx context.Context, args []string) error {
			tree, name, err := treeOf(ctx, args)
			if err != nil {
				return err
			}
			if onlyConversation && (name == "" || !tree.IsConversation(name)) {
				return output(map[string]bool{"conversation": false}, func() { say("not a conversation") })
			}
			conn, e, err := daemon.Connect(ctx, tree, os.Environ(), nil)
			if err != nil {
				return err
			}
			defer conn.Close()
			return output(struct {
				ipc.Endpoint
				Path string `json:"path,omitempty"`
			}{e, name}, func() { say("url %s\ntoken %s\npid %d", e.URL, e.Token, e.PID) })
		}),
	}
	cmd.Flags().BoolVar(&onlyConversation, "if-conversation", false, `unless FILE is a conversation, start nothing and print {"conversation": false}`)
	return cmd
}
