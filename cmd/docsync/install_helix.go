package main

import (
	"context"
	"os"
	"os/exec"

	"github.com/spf13/cobra"

	"docsync/internal/errcode"
	"docsync/internal/helix"
	"docsync/ipc"
)

func installHelixCommand() *cobra.Command {
	return &cobra.Command{Use: "helix", Short: "Add the language server to Helix's settings", Example: "  docsync install helix", Args: cobra.NoArgs,
		Long: "Add the language server to helix/languages.toml in your config folder.\n\n" +
			"The rest of that file stays, and so do the other servers for Markdown, Helix's defaults included.",
		RunE: action(installHelix)}
}

func installHelix(ctx context.Context, _ []string) error {
	file := helix.File(os.Environ())
	if file == "" {
		return ipc.Errorf(errcode.BadRequest, "Set HOME or XDG_CONFIG_HOME to an absolute path.", "Helix's config folder is unknown")
	}
	program := "docsync"
	if _, err := exec.LookPath(program); err != nil {
		if program, err = os.Executable(); err != nil {
			return err
		}
	}
	if err := helix.Install(ctx, os.Environ(), program); err != nil {
		return ipc.Errorf(errcode.BadSettings, "Correct it and try again, or add the command `docsync lsp` to Markdown's language-servers yourself.", "%s cannot be changed: %v", file, err)
	}
	return output(map[string]any{"path": file}, func() {
		say("installed in %s\nRestart Helix. In a conversation, space a offers docsync's actions.\n\n"+
			"For a run key and the agent's progress, add this to config.toml beside it:\n\n%s", file, helix.Suggested)
	})
}
