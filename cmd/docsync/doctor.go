package main

import (
	"context"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"docsync/gitclose"
	"docsync/internal/doctor"
	"docsync/internal/errcode"
	"docsync/ipc"
)

func doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use: "doctor [FOLDER]", Short: "Check git, the settings, agents, editors and more", Example: "  docsync doctor", Args: cobra.MaximumNArgs(1),
		Long: "Check git, the settings, the hook, agents, editors, the daemon and watch limits, and say what to do.\n\n" +
			"It starts no daemon and runs no agent. It exits with 1 if it finds a problem; a note is only advice.",
		RunE: action(func(ctx context.Context, args []string) error {
			dir := append(args, ".")[0]
			if info, err := os.Stat(dir); err != nil || !info.IsDir() {
				return ipc.Errorf(errcode.BadPath, "Name a folder, or none for the current one.", "%q is not a folder", dir)
			}
			checks := doctor.Run(ctx, dir, gitclose.WithoutRepositoryEnv(os.Environ()))
			ok := !slices.ContainsFunc(checks, func(c doctor.Check) bool { return c.Status == doctor.Problem })
			err := output(map[string]any{"ok": ok, "checks": checks}, func() {
				for _, c := range checks {
					say("%-8s %s: %s", c.Status, c.Name, c.Message)
					if c.Hint != "" {
						say("%-8s %s", "", c.Hint)
					}
				}
			})
			if !ok {
				return exit(failure)
			}
			return err
		}),
	}
}
