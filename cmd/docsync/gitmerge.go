package main

import (
	"context"
	"errors"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"docsync/internal/errcode"
	"docsync/internal/gitmerge"
	"docsync/internal/merge"
	"docsync/internal/process"
	"docsync/internal/workspace"
	"docsync/ipc"
)

func installGitCommand() *cobra.Command {
	var remove bool
	cmd := &cobra.Command{Use: "git", Short: "Have git merge conversations by whole turns, in this clone", Example: "  docsync install git", Args: cobra.NoArgs,
		Long: "Have git merge conversations by whole turns, in this clone.\n\n" +
			"It changes only git's own folder. Other files merge as before. Each colleague runs it once in their own clone.",
		RunE: action(func(ctx context.Context, _ []string) error {
			clone, err := thisClone(ctx)
			switch {
			case err != nil:
				return err
			case remove:
				return removeDriver(ctx, clone)
			}
			return installDriver(ctx, clone)
		})}
	cmd.Flags().BoolVar(&remove, "remove", false, "take the set-up out again")
	return cmd
}

// thisRepository returns the current folder's tree, with the index that git has handed to a hook. It fails outside a repository.
func thisRepository(ctx context.Context) (workspace.Tree, error) {
	tree, err := workspace.Find(ctx, ".", os.Environ())
	if err == nil && tree.Repo == nil {
		err = ipc.Errorf(errcode.BadRequest, "Run it inside one.", "this folder is not in a git repository")
	}
	return tree, err
}

func thisClone(ctx context.Context) (gitmerge.Clone, error) {
	tree, err := thisRepository(ctx)
	return gitmerge.Clone{Tree: tree, Env: os.Environ()}, err
}

const checkGitFolder = "Check that git's folder is writable, and try again."

func installDriver(ctx context.Context, clone gitmerge.Clone) error {
	program, _ := os.Executable() // Without it, the driver relies on the PATH.
	done, err := clone.Install(ctx, program)
	if err != nil {
		return ipc.Errorf(errcode.Failed, checkGitFolder, "the merge driver cannot be set up: %v", err)
	}
	warnings := []ipc.Warning{}
	if done.HookInTheWay != "" {
		warnings = append(warnings, ipc.Warning{Code: "hook_not_installed", Message: done.HookInTheWay + " is not docsync's, so no hook was added: " +
			"a conversation that a merge brings under a new name may still conflict, and `docsync resolve` then merges it"})
	}
	return output(map[string]any{"paths": append([]string{}, done.Paths...), "warnings": warnings}, func() {
		say("git now merges conversations by whole turns in this clone; files so far: %d", len(done.Paths))
		warn(warnings)
	})
}

func removeDriver(ctx context.Context, clone gitmerge.Clone) error {
	if err := clone.Remove(ctx); err != nil {
		return ipc.Errorf(errcode.Failed, checkGitFolder, "the merge driver cannot be removed: %v", err)
	}
	return output(map[string]any{"paths": []string{}, "warnings": []ipc.Warning{}}, func() { say("git merges conversations by line again") })
}

// mergeHookCommands are what git runs after `install git`. Neither needs the daemon.
func mergeHookCommands() []*cobra.Command {
	return []*cobra.Command{
		{Use: "merge BASE OURS THEIRS MARKER-SIZE PATH BASE-LABEL OUR-LABEL THEIR-LABEL", Hidden: true, Args: cobra.ExactArgs(8), RunE: action(driveMerge)},
		{Use: "pre-merge", Hidden: true, Args: cobra.NoArgs, RunE: action(func(ctx context.Context, _ []string) error {
			clone, err := thisClone(ctx)
			if err != nil {
				return err
			}
			return clone.BeforeMerge(ctx)
		})},
	}
}

// driveMerge exits with 0 for a clean merge and 3 for one with conflicts. After any other code, the driver's script merges by line.
func driveMerge(ctx context.Context, args []string) error {
	size, _ := strconv.Atoi(args[3]) // 0 stands for the usual size
	style := merge.Style{MarkerSize: max(size, 0), Base: args[5], Ours: args[6], Theirs: args[7]}
	conflicts, err := gitmerge.Drive(ctx, process.Git{Env: os.Environ()}, args[0], args[1], args[2], style)
	switch {
	case errors.Is(err, gitmerge.ErrDeclined):
		return exit(failure)
	case err != nil:
		return ipc.Errorf(errcode.Failed, "It is merged by line instead.", "%s cannot be merged by turns: %v", args[4], err)
	case conflicts > 0:
		return exit(refused)
	}
	return nil
}

// reportResolution fails if a conflict is left, so that `docsync resolve FILE && git commit` stops there.
func reportResolution(r *ipc.ResolveResult) error {
	_ = output(r, func() {
		for _, name := range r.Staged {
			say("merged and staged %s", name)
		}
		for _, c := range r.Conflicts {
			say("%s:%d: both sides changed this", c.Path, c.Line)
		}
		switch {
		case len(r.Conflicts) > 0:
			say("All else is merged. Settle these in your editor, then `git add` the file.")
		case len(r.Staged) == 0:
			say("nothing is in conflict")
		}
	})
	if len(r.Conflicts) > 0 {
		return exit(refused)
	}
	return nil
}
