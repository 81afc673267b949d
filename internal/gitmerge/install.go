// Package gitmerge has git merge conversations with package merge: as a driver, for just
// their paths, and afterwards for a file that git has left in conflict. It needs no daemon.
package gitmerge

import (
	"context"
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"docsync/internal/paths"
	"docsync/internal/process"
	"docsync/internal/workspace"
)

// Clone is a work tree in a repository, as a caller with that environment sees it. All of a clone's work trees share the set-up.
type Clone struct {
	Tree workspace.Tree
	Env  []string
}

func (c Clone) git() process.Git { return process.Git{Dir: c.Tree.Root, Env: c.Env} }

// driverScript is what git runs, after it has filled in each %. Unless docsync is there and takes the file, the script merges
// by line, as git would have. Git tells a driver nothing of -X, and before 2.44 has no %S, %X and %Y for the labels.
//
//go:embed driver.sh
var driverScript string

const (
	section   = "merge.docsync"
	driverKey = section + ".driver"
)

// findDocsync is a command that prints docsync's path, from the PATH or else
// where it is now, as graphical git clients have a short PATH. program may be "".
func findDocsync(program string) string {
	if program == "" || strings.Contains(program, "\n") {
		return "command -v docsync"
	}
	return "command -v docsync || command -v '" + strings.ReplaceAll(filepath.ToSlash(program), "'", `'\''`) + "'"
}

// Installation is what Install has done.
type Installation struct {
	// Paths are those that have the driver.
	Paths []string
	// HookInTheWay names a file or folder of someone else's that keeps the hook out, or is "".
	HookInTheWay string
}

// Install sets the driver up, and lists the paths afresh. program is where docsync is now.
func (c Clone) Install(ctx context.Context, program string) (done Installation, err error) {
	oneLine := strings.Join(strings.Fields(driverScript), " ")
	command := strings.Replace(oneLine, "FIND_DOCSYNC", strings.ReplaceAll(findDocsync(program), "%", "%%"), 1)
	// The command comes first: git refuses to merge with a driver that has only a name.
	for _, setting := range [][2]string{{driverKey, command}, {section + ".name", "docsync's merge of conversations"}} {
		if _, err := c.git().Output(ctx, "config", "--local", "--replace-all", setting[0], setting[1]); err != nil {
			return done, err
		}
	}
	found, err := c.findAll(ctx)
	if err != nil {
		return done, err
	}
	if done.Paths, err = c.relist(ctx, func(list) ([]string, bool) { return found, true }); err != nil {
		return done, err
	}
	done.HookInTheWay, err = c.installHook(ctx, program)
	return done, err
}

// Remove takes out all that Install has added.
func (c Clone) Remove(ctx context.Context) error {
	if err := c.unlist(ctx); err != nil {
		return err
	}
	if hook := c.hookFile(); isOurHook(hook) {
		if err := os.Remove(hook); err != nil {
			return err
		}
	}
	if !c.hasDriver(ctx) {
		return nil
	}
	_, err := c.git().Output(ctx, "config", "--local", "--remove-section", section)
	return err
}

// IsInstalled reports whether git uses the driver.
func (c Clone) IsInstalled(ctx context.Context) bool { return c.readList().present && c.hasDriver(ctx) }

func (c Clone) hasDriver(ctx context.Context) bool {
	_, err := c.git().Output(ctx, "config", "--local", "--get", driverKey)
	return err == nil
}

// The hook is the only one that git runs after it knows what is to be merged and before it
// reads the attributes: merge, pull and rebase all start by setting ORIG_HEAD.
const (
	hookName = "reference-transaction"
	hookTag  = "# Added by `docsync install git`, to find the conversations that a merge brings.\n"
)

func hookScript(program string) string {
	return "#!/bin/sh\n" + hookTag + `while read -r old new ref; do
	if [ "$1 $ref" = "committed ORIG_HEAD" ] && docsync=$(` + findDocsync(program) + `); then
		"$docsync" hook pre-merge </dev/null >/dev/null 2>&1
	fi
done
exit 0
`
}

func (c Clone) hookFile() string { return filepath.Join(c.Tree.CommonDir(), "hooks", hookName) }

func isOurHook(path string) bool {
	text, _ := os.ReadFile(path) // one that cannot be read is not ours
	return strings.Contains(string(text), hookTag)
}

// installHook leaves alone a hook of that name, and a folder of hooks that may be shared or committed.
func (c Clone) installHook(ctx context.Context, program string) (inTheWay string, err error) {
	dir, err := c.Tree.Repo.HooksDir(ctx)
	hook := c.hookFile()
	switch {
	case err != nil:
		return "", err
	case dir != filepath.Dir(hook):
		return dir, nil
	case paths.Exists(hook) && !isOurHook(hook):
		return hook, nil
	}
	return "", errors.Join(os.MkdirAll(dir, 0o777), overwrite(hook, hookScript(program), 0o777))
}
