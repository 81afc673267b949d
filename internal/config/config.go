// Package config reads the settings. They come from the user's config folder
// and from git's common dir, and so never with a clone or from a document.
package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/BurntSushi/toml"

	"docsync/internal/agent"
	"docsync/internal/deliver"
	"docsync/internal/errcode"
	"docsync/internal/gitignore"
	"docsync/ipc"
)

// Settings is the contents of config.toml.
type Settings struct {
	Agent       string                `toml:"agent"`
	Agents      map[string]agent.Spec `toml:"agents"`
	Byline      bool                  `toml:"byline"`
	Commit      string                `toml:"commit"`
	CommitCheck Command               `toml:"commit_check"`
	// CommitCheckTimeout ends a CommitCheck that takes longer, and the commit is refused.
	CommitCheckTimeout Duration         `toml:"commit_check_timeout"`
	Paths              []PathRule       `toml:"paths"`
	Deliver            []deliver.Target `toml:"deliver"`
	Hook               struct {
		Exclude []string `toml:"exclude"`
	} `toml:"hook"`
	Watch struct {
		Poll bool `toml:"poll"`
	} `toml:"watch"`
	Worktree struct {
		Dir   string    `toml:"dir"`
		Setup []Command `toml:"setup"`
	} `toml:"worktree"`

	// remembered is what a client that named its config folder would have read, if this one names none.
	remembered *Settings
}

// PathRule sets where the commits of some documents go.
type PathRule struct {
	Match  string `toml:"match"` // as in .gitignore
	Commit string `toml:"commit"`
}

// Command is a program and its arguments. Given as one string, it is a line for the shell.
type Command []string

// UnmarshalTOML accepts a string or a list of strings.
func (c *Command) UnmarshalTOML(value any) error {
	*c = nil
	if line, ok := value.(string); ok {
		switch {
		case line == "": // takes back the command of an earlier file
		case runtime.GOOS == "windows":
			*c = Command{"cmd", "/d", "/s", "/c", line}
		default:
			*c = Command{"sh", "-c", line}
		}
		return nil
	}
	list, ok := value.([]any)
	for _, item := range list {
		word, isString := item.(string)
		*c, ok = append(*c, word), ok && isString
	}
	if !ok {
		return errors.New("a command is a string or a list of strings")
	}
	return nil
}

// Duration is a time that is longer than nothing.
type Duration time.Duration

// UnmarshalText accepts a text such as "90s".
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil || parsed <= 0 {
		return fmt.Errorf(`%q is not a positive duration; write it like "90s" or "10m"`, text)
	}
	*d = Duration(parsed)
	return nil
}

// Files lists the settings files, each overriding the one before. commonDir is "" outside a repository.
func Files(env []string, commonDir string) (files []string) {
	for _, dir := range []string{Folder(env), commonDir} {
		if dir != "" {
			files = append(files, fileIn(dir))
		}
	}
	return files
}

func fileIn(dir string) string { return filepath.Join(dir, "docsync", "config.toml") }

// Load reads the settings for a caller's environment.
func Load(env []string, commonDir string) (Settings, error) {
	s, err := read(Files(env, commonDir)...)
	if err != nil {
		return Settings{}, err
	}
	if file := RememberedFile(env, commonDir); file != "" {
		remembered, err := read(file, fileIn(commonDir))
		if err != nil {
			return Settings{}, err
		}
		s.remembered = &remembered
	}
	return s, nil
}

func read(files ...string) (Settings, error) {
	s := Settings{Byline: true, Commit: "branch", CommitCheckTimeout: Duration(2 * time.Minute)}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if errors.Is(err, os.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			continue
		}
		if err == nil {
			err = s.overlay(string(data))
		}
		if err != nil {
			return Settings{}, ipc.Errorf(errcode.BadSettings, "Correct the file; docs/commands.md lists the settings.", "%s: %v", file, err)
		}
	}
	return s, nil
}

func (s *Settings) overlay(text string) error {
	// The decoder would fill a list's old entries in, and so send one target's secret to another.
	targets, paths := s.Deliver, s.Paths
	s.Deliver, s.Paths = nil, nil
	meta, err := toml.Decode(strings.TrimPrefix(text, "\uFEFF"), s)
	if err != nil {
		return err
	}
	if unknown := meta.Undecoded(); len(unknown) > 0 {
		return errors.New("there is no setting " + unknown[0].String())
	}
	if !meta.IsDefined("deliver") {
		s.Deliver = targets
	}
	s.Paths = append(paths, s.Paths...)
	return s.validate()
}

func (s *Settings) validate() error {
	for _, rule := range append([]PathRule{{"*", s.Commit}}, s.Paths...) {
		if rule.Match == "" || !slices.Contains(commitTargets, rule.Commit) {
			return errors.New(`commit must be "branch", "ref" or "off", and each of [[paths]] needs a match`)
		}
	}
	for _, target := range s.Deliver {
		if err := target.Validate(); err != nil {
			return err
		}
	}
	return nil
}

// commitTargets go from the one that shares the most to the one that shares nothing.
var commitTargets = []string{"branch", "ref", "off"}

// CommitFor returns "branch", "ref" or "off" for a document. The last rule that matches wins,
// unless the [RememberedFile] has the document shared less.
func (s Settings) CommitFor(path string) string {
	target := s.targetByRules(path)
	if s.remembered == nil {
		return target
	}
	other := s.remembered.targetByRules(path)
	if slices.Index(commitTargets, other) > slices.Index(commitTargets, target) {
		return other
	}
	return target
}

func (s Settings) targetByRules(path string) string {
	for _, rule := range slices.Backward(s.Paths) {
		if matches([]string{rule.Match}, path) {
			return rule.Commit
		}
	}
	return s.Commit
}

// A Check is a commit_check with its timeout.
type Check struct {
	Command Command
	Timeout time.Duration
}

// Checks returns what a text must pass before it is committed: commit_check, and that of the [RememberedFile].
func (s Settings) Checks() (checks []Check) {
	if s.remembered != nil && !slices.Equal(s.remembered.CommitCheck, s.CommitCheck) {
		checks = s.remembered.Checks()
	}
	if len(s.CommitCheck) > 0 {
		checks = append(checks, Check{s.CommitCheck, time.Duration(s.CommitCheckTimeout)})
	}
	return checks
}

// HookExcludes reports whether the pre-commit hook leaves a path alone.
func (s Settings) HookExcludes(path string) bool { return matches(s.Hook.Exclude, path) }

// matches applies patterns as in .gitignore to a file: the last that matches it,
// or one of its folders, decides. "?" and brackets stand for whole characters,
// so that "caf?.md" keeps café.md from being committed.
func matches(patterns []string, file string) bool {
	return gitignore.Of(patterns...).Covers(file, gitignore.Options{Unicode: true})
}
