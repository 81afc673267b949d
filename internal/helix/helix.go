// Package helix adds the language server to a person's settings for Helix.
package helix

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"time"

	"docsync/internal/config"
	"docsync/internal/process"
)

// File returns the person's languages.toml, or "" if the environment does not say where it is.
func File(env []string) string {
	folder := config.Folder(env)
	if folder == "" {
		return ""
	}
	return filepath.Join(folder, "helix", "languages.toml")
}

// Install has Helix start program for Markdown files, after the servers that it starts already. Every other byte of the file stays.
func Install(ctx context.Context, env []string, program string) error {
	return config.EditFile(File(env), func(text string) (string, error) {
		return withServer(text, program, func() []string { return defaultServers(ctx, env) })
	})
}

// IsInstalled reports whether Install has nothing left to do.
func IsInstalled(env []string) bool {
	data, err := os.ReadFile(File(env))
	if err != nil {
		return false
	}
	installed, err := withServer(string(data), serverName, func() []string { return nil })
	return err == nil && installed == string(data)
}

// healthLine finds a server's name in what `hx --health markdown` prints, between a coloured mark and a colon.
var healthLine = regexp.MustCompile(`(?m)^  \S*[✓✘]\S* ([\w.-]+):`)

// serverSection finds the indented lines about language servers there.
var serverSection = regexp.MustCompile(`Configured language servers:.*\n((?:  .*\n)*)`)

// defaultServers returns the servers that Helix has for Markdown. A list in the person's settings takes their place.
func defaultServers(ctx context.Context, env []string) (names []string) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	for _, program := range []string{"hx", "helix"} {
		cmd := exec.CommandContext(ctx, program, "--health", "markdown")
		cmd.Env, cmd.WaitDelay = env, process.Grace
		cmd.Dir = string(filepath.Separator) // where no project's settings count
		out, _ := cmd.Output()               // without Helix there is none
		for _, match := range healthLine.FindAllSubmatch(serverSection.Find(out), -1) {
			names = append(names, string(match[1]))
		}
		if len(names) > 0 {
			return names
		}
	}
	return []string{"marksman", "markdown-oxide"} // as in Helix 25.07
}

// Suggested is for the person's config.toml. Its keys hold in every language, so it is not installed.
var Suggested = suggestedOn(runtime.GOOS)

func suggestedOn(system string) string {
	// A server cannot move the cursor before the next key arrives, so the key opens the fresh line itself.
	runKey := `[':lsp-workspace-command docsync.run "%{buffer_name}"', "open_below", "open_below"]`
	if system == "windows" {
		// Helix reads the name as JSON without escaping it, so a backslash fails or becomes another character.
		// With no name, the server would have to guess which conversation to send.
		runKey = `"code_action" # then take "docsync: Run the prompt"`
	}
	return "[editor.lsp]\ndisplay-progress-messages = true\n\n[keys.insert]\nA-ret = " + runKey + "\n"
}
