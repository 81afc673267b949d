package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"docsync/internal/daemon"
	"docsync/internal/errcode"
	"docsync/internal/hook"
	"docsync/internal/paths"
	"docsync/internal/turn"
	"docsync/internal/workspace"
	"docsync/ipc"
)

func hookCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "hook", Short: "Repair staged conversations on your own git commit", Example: "  docsync hook install", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	add := func(use, short string, do func(context.Context, workspace.Tree) error) {
		cmd.AddCommand(&cobra.Command{Use: use, Short: short, Example: "  docsync hook " + use,
			RunE: action(func(ctx context.Context, _ []string) error {
				tree, err := thisRepository(ctx)
				if err != nil {
					return err
				}
				return do(ctx, tree)
			})})
	}
	add("install", "Add docsync to the pre-commit hook, keeping what is there", installHook)
	add("uninstall", "Take docsync out of the pre-commit hook", uninstallHook)
	add("pre-commit", "Repair the staged conversations; fail on a doubled prompt that remains, or on broken markers", preCommit)
	cmd.AddCommand(mergeHookCommands()...)
	return cmd
}

func installHook(ctx context.Context, tree workspace.Tree) error {
	dir, err := tree.Repo.HooksDir(ctx)
	if err != nil {
		return err
	}
	// A manager that is only configured may be one that this person never uses.
	if manager, _ := hook.FindManager(tree.Root, dir); manager.IsActive {
		if manager.RunsDocsync {
			return reportHook("already run by "+manager.Name+", from", paths.From(tree.Root, manager.File))
		}
		return ipc.Errorf(errcode.BadRequest, manager.Advice(), "this repository uses %s, which would discard a hook that docsync installed", manager.Name)
	}
	program, _ := os.Executable() // Without it, the hook relies on the PATH.
	if !strings.HasPrefix(dir, tree.Repo.CommonDir+string(filepath.Separator)) {
		program = "" // the hook may be shared, and this path is not
	}
	if err := hook.Install(dir, program); err != nil {
		return err
	}
	return reportHook("installed in", filepath.Join(dir, "pre-commit"))
}

func uninstallHook(ctx context.Context, tree workspace.Tree) error {
	dir, err := tree.Repo.HooksDir(ctx)
	if err != nil {
		return err
	}
	if err := hook.Uninstall(dir); err != nil {
		return err
	}
	if manager, _ := hook.FindManager(tree.Root, dir); manager.IsActive && manager.RunsDocsync {
		return ipc.Errorf(errcode.BadRequest, "Take docsync out of "+manager.File+".", "%s still runs the hook", manager.Name)
	}
	return reportHook("removed from", filepath.Join(dir, "pre-commit"))
}

func reportHook(done, path string) error {
	return output(map[string]string{"hook": path}, func() { say("%s %s", done, path) })
}

func preCommit(ctx context.Context, tree workspace.Tree) error {
	c := &client{tree: tree}
	defer c.close()
	// Only the daemon knows a typed line from a duplicate, so a hold that passes in a moment is waited out, once.
	wait := ipc.Wait("1s")
	repairs, err := hook.PreCommit(ctx, tree, os.Environ(), func(name string) error {
		err := repairFile(ctx, c, name, wait)
		if turn.IsHeld(err) {
			wait = "0s"
		}
		return err
	})
	if err != nil {
		return err
	}
	return output(map[string]any{"repaired": repairs}, func() {
		for i, r := range repairs {
			say("docsync: %s: removed a duplicate at line %d: %s", r.Path, r.Line.Line, r.Text)
			isFirstOfFile := i == 0 || repairs[i-1].Path != r.Path
			if isFirstOfFile && r.LeftInFile != nil {
				say("docsync: only in the index, since %v", r.LeftInFile)
			}
		}
	})
}

// A daemon that runs answers a greeting at once, unless it is suspended. Starting one, or a repair, may wait for a slow disk.
const (
	greetingLimit = 3 * time.Second
	repairLimit   = 10 * time.Second
)

func repairFile(ctx context.Context, c *client, name string, wait ipc.Wait) error {
	ctx, cancel := context.WithTimeout(ctx, repairLimit)
	defer cancel()
	if endpoint, _ := daemon.Running(c.tree); endpoint.URL != "" {
		greeting, cancel := context.WithTimeout(ctx, greetingLimit)
		defer cancel()
		if err := c.connect(greeting); err != nil {
			return err
		}
	}
	return c.call(ctx, methodFor("repair"), ipc.Params{Path: name, Wait: wait}, nil)
}
