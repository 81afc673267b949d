package gitclose

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"docsync/internal/paths"
)

// HooksDir returns the absolute path of the folder in which git looks for hooks,
// honouring core.hooksPath. The folder need not exist.
func (r *Repository) HooksDir(ctx context.Context) (string, error) {
	dir, err := r.line(ctx, "rev-parse", "--git-path", "hooks")
	if err != nil {
		return "", err
	}
	return filepath.Clean(paths.From(r.Root, dir)), nil
}

// commitHooks lists the hooks that `git commit` would run.
func (r *Repository) commitHooks(ctx context.Context, s settings) (names []string, err error) {
	dir := filepath.Join(r.CommonDir, "hooks")
	if s["core.hookspath"] != nil {
		if dir, err = r.HooksDir(ctx); err != nil {
			return nil, err
		}
	}
	for _, name := range []string{"pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"} {
		info, err := os.Stat(filepath.Join(dir, name))
		runnable := err == nil && !info.IsDir() && (info.Mode()&0o111 != 0 || runtime.GOOS == "windows")
		if runnable || len(s.hooksFor(name)) > 0 {
			names = append(names, name)
		}
	}
	return names, nil
}

// hooksFor lists the hooks that newer gits take from hook.NAME.event settings,
// each as "hook.NAME".
func (s settings) hooksFor(event string) (hooks []string) {
	for key, events := range s {
		hook, ok := strings.CutSuffix(key, ".event")
		if !ok || !strings.HasPrefix(hook, "hook.") {
			continue
		}
		isEnabled := s[hook+".enabled"] == nil || s.on(hook+".enabled")
		if isEnabled && slices.Contains(events, event) {
			hooks = append(hooks, hook)
		}
	}
	return hooks
}

// withoutHooks returns a call that runs no hook for event. A hook would run
// while the index is locked, and could see or change a private copy of it.
func (s settings) withoutHooks(event string, args ...string) call {
	c := call{args: args, options: []string{"-c", "core.hooksPath=" + os.DevNull}}
	for _, hook := range s.hooksFor(event) {
		c.set(hook+".enabled", "false")
	}
	return c
}
