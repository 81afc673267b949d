package doctor

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"docsync/internal/config"
	"docsync/internal/hook"
	"docsync/internal/workspace"
)

// git checks the program, and then finds the work tree for the later checks.
func (v *visit) git(dir string) {
	const install = "Install git 2.34 or later, and put it on the PATH."
	version, err := v.askGit("version")
	if err != nil {
		v.add("git", Problem, install, "git does not run: %v", err)
		return
	}
	if older(version, "git version %d.%d", 2, 34) {
		v.add("git", Problem, install, "%s is too old", version)
		return
	}
	v.add("git", OK, "", "%s", version)
	v.tree, err = workspace.Find(v.ctx, dir, v.env)
	if err != nil {
		v.fail("work tree", "Run `git status` there, and put right what it reports.", err)
	} else if v.tree.Repo == nil {
		v.add("work tree", Note, "Run `git init` to have turns committed.", "%s is in no git repository", v.tree.Root)
	} else {
		v.add("work tree", OK, "", "%s", v.tree.Root)
	}
}

func (v *visit) identity(settings config.Settings) {
	for _, role := range []string{"GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"} {
		if _, err := v.askGit("var", role); err != nil {
			status := Problem
			somePathCommits := slices.ContainsFunc(settings.Paths, func(r config.PathRule) bool { return r.Commit != "off" })
			if settings.Commit == "off" && !somePathCommits {
				status = Note
			}
			v.add("identity", status, "Run `git config --global user.name NAME` and `git config --global user.email ADDRESS`.", "git has no name and address to commit with")
			return
		}
	}
	v.add("identity", OK, "", "git has a name and an address to commit with")
}

func (v *visit) hook() {
	dir, err := v.tree.Repo.HooksDir(v.ctx)
	if err != nil {
		v.fail("hook", "Check git's setting core.hooksPath.", err)
		return
	}
	const unchecked = "your own commits are not checked for doubled prompts"
	path, isInstalled := filepath.Join(dir, "pre-commit"), hook.Installed(dir)
	manager, isManaged := hook.FindManager(v.tree.Root, dir)
	isRunByManager := manager.IsActive && manager.RunsDocsync
	switch {
	case (isInstalled || isRunByManager) && isSkippedByGit(path):
		v.add("hook", Problem, "Make it executable with `chmod +x`.", "git skips %s", path)
	case isRunByManager:
		v.add("hook", OK, "", "%s runs it, from %s", manager.Name, manager.File)
	case isManaged && isInstalled:
		v.add("hook", Note, manager.Advice(), "%s will discard the hook in %s", manager.Name, path)
	case isManaged:
		v.add("hook", Note, manager.Advice(), "%s, since %s does not run docsync", unchecked, manager.Name)
	case isInstalled:
		v.add("hook", OK, "", "%s", path)
	default:
		v.add("hook", Note, "Run `docsync hook install`.", unchecked)
	}
}

func isSkippedByGit(hook string) bool {
	info, err := os.Stat(hook)
	return err == nil && info.Mode()&0o111 == 0 && runtime.GOOS != "windows"
}
