// Package doctor checks what docsync needs from a machine and a work tree, and
// says what to do. It starts no daemon and runs no agent.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"docsync/internal/config"
	"docsync/internal/process"
	"docsync/internal/workspace"
	"docsync/ipc"
)

// Status is how much a finding matters.
type Status string

// The statuses, from best to worst.
const (
	OK      Status = "ok"
	Note    Status = "note"    // turns work, and something could be better
	Problem Status = "problem" // something that is set up will fail
)

// Check is one finding. Hint is what to do, and is empty only when all is well.
type Check struct {
	Name    string `json:"name"`
	Status  Status `json:"status"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
}

// A visit collects the findings for one folder.
type visit struct {
	ctx    context.Context
	env    []string
	tree   workspace.Tree // empty if git cannot say
	checks []Check
}

// Run checks a folder, as a program with that environment sees it.
func Run(ctx context.Context, dir string, env []string) []Check {
	v := &visit{ctx: ctx, env: env}
	v.program()
	v.git(dir)
	settings, readable := v.settings()
	if v.tree.Repo != nil {
		v.identity(settings)
		v.hook()
		v.merging()
	}
	if readable {
		v.agents(settings)
	}
	v.editors()
	if v.tree.Root != "" {
		v.watching(settings, v.daemon())
	}
	return v.checks
}

func (v *visit) add(name string, status Status, hint, format string, args ...any) {
	v.checks = append(v.checks, Check{name, status, fmt.Sprintf(format, args...), hint})
}

// fail adds a problem, with the error's own remedy if it has one.
func (v *visit) fail(name, hint string, err error) {
	if e, ok := errors.AsType[*ipc.Error](err); ok {
		v.add(name, Problem, e.Hint, "%s", e.Message)
	} else {
		v.add(name, Problem, hint, "%v", err)
	}
}

func (v *visit) find(program string) (path string, found bool) {
	path, err := process.Program(program, v.tree.Root, v.env)
	return path, err == nil
}

// patience is for any one answer: what is being checked may be what hangs.
const patience = 10 * time.Second

// askGit runs the git on the PATH in the work tree. It falls back on no other,
// since a git that is missing there is a finding.
func (v *visit) askGit(args ...string) (string, error) {
	path, err := process.Program("git", v.tree.Root, v.env)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(v.ctx, patience)
	defer cancel()
	return process.Git{Dir: v.tree.Root, Env: v.env, Program: path}.Output(ctx, args...)
}

// older reports whether a program's line about itself names a version before major.minor.
func older(line, format string, major, minor int) bool {
	has := make([]int, 2)
	_, err := fmt.Sscanf(line, format, &has[0], &has[1])
	return err == nil && slices.Compare(has, []int{major, minor}) < 0
}

func (v *visit) program() {
	self, err := os.Executable()
	if err != nil {
		v.add("program", Note, "Check that `docsync` on the PATH is the one that you mean.", "this program cannot find its own file: %v", err)
		return
	}
	onPath, found := v.find("docsync")
	// A file that cannot be described is the same as no other.
	this, _ := os.Stat(self)
	that, _ := os.Stat(onPath)
	switch {
	case !found:
		v.add("program", Note, "Put its folder on the PATH, where editors, agents and the hook look.", "%s is not on the PATH", self)
	case !os.SameFile(this, that):
		v.add("program", Note, "Replace it with this one, unless it is a link or wrapper that runs this one.", "editors, agents and the hook will run %s, and this is %s", onPath, self)
	default:
		v.add("program", OK, "", "%s", onPath)
	}
}

func (v *visit) settings() (settings config.Settings, readable bool) {
	settings, err := v.tree.Settings(v.env)
	if err != nil {
		v.fail("settings", "Correct the file.", err)
		return settings, false
	}
	var files []string
	for _, file := range config.Files(v.env, v.tree.CommonDir()) {
		if _, err := os.Stat(file); err == nil {
			files = append(files, file)
		}
	}
	if len(files) == 0 {
		files = []string{"no file, so the defaults apply"}
	}
	v.add("settings", OK, "", "%s", strings.Join(files, ", then "))
	if file := config.RememberedFile(v.env, v.tree.CommonDir()); file != "" {
		v.add("settings", Note, "Set XDG_CONFIG_HOME to the folder whose settings you want.",
			"XDG_CONFIG_HOME is not set here, and an earlier command read %s, so its commit_check and its limits on commits apply too", file)
	}
	for _, check := range settings.Checks() {
		if _, found := v.find(check.Command[0]); !found {
			v.add("settings", Problem, "Install it, or correct commit_check.", "every commit will be refused, since commit_check's %q cannot be found", check.Command[0])
		}
	}
	return settings, true
}
