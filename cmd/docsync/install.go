package main

import (
	"context"
	"os"
	"os/exec"

	"github.com/spf13/cobra"

	"docsync/internal/errcode"
	"docsync/internal/neovim"
	"docsync/ipc"
)

func installCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "install", Short: "Install an editor plugin, or git's merge driver", Example: "  docsync install nvim", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(&cobra.Command{Use: "nvim", Short: "Install the Neovim plugin, or replace an older copy", Example: "  docsync install nvim", Args: cobra.NoArgs,
		Long: "Install the Neovim plugin, or replace an older copy.\n\n" +
			"It goes to site/pack/docsync in Neovim's data folder, which XDG_DATA_HOME and NVIM_APPNAME choose. Delete that folder to uninstall it.",
		RunE: action(installNvim)})
	cmd.AddCommand(installEmacsCommand(), installHelixCommand(), installGitCommand())
	return cmd
}

func installNvim(context.Context, []string) error {
	dir := neovim.Folder(os.Environ())
	if dir == "" {
		return ipc.Errorf(errcode.BadRequest, "Set HOME or XDG_DATA_HOME to an absolute path, and NVIM_APPNAME, if at all, to a folder's name.", "Neovim's data folder is unknown")
	}
	if err := neovim.Install(dir); err != nil {
		return ipc.Errorf(errcode.Failed, "Make that folder writable, and try again.", "the plugin cannot be installed: %v", err)
	}
	warnings := warnUnlessOnPath("vim.g.docsync_program")
	return output(map[string]any{"path": dir, "warnings": warnings}, func() {
		say("installed in %s\nRestart Neovim, then see :help docsync", dir)
		warn(warnings)
	})
}

// warnUnlessOnPath tells how a plugin can still find this program. setting is the plugin's own.
func warnUnlessOnPath(setting string) []ipc.Warning {
	if _, err := exec.LookPath("docsync"); err != nil {
		return []ipc.Warning{{Code: "not_on_path", Message: "this program is not on the PATH: put it there, or name it in " + setting}}
	}
	return []ipc.Warning{}
}
