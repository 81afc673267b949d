package main

import (
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"

	"docsync/internal/daemon"
	"docsync/internal/lsp"
	"docsync/internal/workspace"
	"docsync/ipc"
)

func lspCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "lsp", Short: "Serve an editor as a language server, on standard input and output", Args: cobra.NoArgs,
		Long: "Serve an editor as a language server for Markdown, on standard input and output.\n\n" +
			"Answers stream into Helix and Zed. Any other editor is sent no edit: save before a turn, and reload after it.",
		Example: "  docsync lsp",
		RunE: action(func(ctx context.Context, _ []string) error {
			stream := struct {
				io.ReadCloser
				io.Writer
			}{os.Stdin, os.Stdout}
			return lsp.Serve(ctx, stream, daemon.Version, lsp.Daemons{
				Find: func(ctx context.Context, file string) (workspace.Tree, string, error) {
					return daemon.FindFile(ctx, file, os.Environ())
				},
				Connect: func(ctx context.Context, tree workspace.Tree, handle ipc.Handler) (*ipc.Conn, error) {
					conn, _, err := daemon.Connect(ctx, tree, os.Environ(), handle)
					return conn, err
				},
			})
		}),
	}
	cmd.Flags().Bool("stdio", true, "changes nothing; some editors always pass it")
	return cmd
}
