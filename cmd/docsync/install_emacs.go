package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"docsync/internal/emacs"
	"docsync/internal/errcode"
	"docsync/ipc"
)

func installEmacsCommand() *cobra.Command {
	return &cobra.Command{Use: "emacs", Short: "Install the Emacs package, or replace an older copy", Example: "  docsync install emacs", Args: cobra.NoArgs,
		Long: "Install the Emacs package, or replace an older copy.\n\n" +
			"It goes to elpa/docsync-1.0 in ~/.emacs.d, or in ~/.config/emacs if Emacs uses that. No init file is changed. " +
			"Delete that folder to uninstall it. The package needs Emacs 28 or later, and websocket.el.",
		RunE: action(installEmacs)}
}

func installEmacs(context.Context, []string) error {
	dir := emacs.Folder(os.Environ())
	if dir == "" {
		return ipc.Errorf(errcode.BadRequest, "Set HOME to an absolute path.", "the folder of Emacs's packages is unknown")
	}
	if err := emacs.Install(dir); err != nil {
		return ipc.Errorf(errcode.Failed, "Make that folder writable, and try again.", "the package cannot be installed: %v", err)
	}
	warnings := warnUnlessOnPath("Emacs's docsync-program")
	return output(map[string]any{"path": dir, "warnings": warnings}, func() {
		say("installed in %s\nIt needs websocket.el: M-x package-install RET websocket, or Debian's elpa-websocket.\nRestart Emacs, then try M-x docsync-new", dir)
		warn(warnings)
	})
}
