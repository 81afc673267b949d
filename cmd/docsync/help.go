package main

import (
	"slices"

	"github.com/spf13/cobra"
)

// helpGroups puts the commands in the order in which a person comes to need them. One that is in none is listed last.
var helpGroups = []struct {
	title    string
	commands []string
}{
	{"Every day:", []string{"new", "run", "approve", "cancel", "retry", "changes", "undo", "redo", "list", "status", "show", "watch"}},
	{"When a conversation grows:", []string{"compact", "fork"}},
	{"Setting up:", []string{"agents", "install", "hook", "doctor", "completion"}},
	{"When something is wrong:", []string{"recover", "resolve", "repair", "log", "stop", "forget"}},
	{"For scripts, agents and plugins:", []string{"preflight", "respond", "patch", "commit", "read", "diff", "check", "send", "mcp", "lsp", "serve", "endpoint"}},
}

// groupCommands takes the commands out and adds them again, since cobra lists them in the order of adding.
func groupCommands(root *cobra.Command) {
	all := slices.Clone(root.Commands())
	for _, group := range helpGroups {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, name := range group.commands {
			cmd := all[slices.IndexFunc(all, func(cmd *cobra.Command) bool { return cmd.Name() == name })]
			cmd.GroupID = group.title
			root.RemoveCommand(cmd)
			root.AddCommand(cmd)
		}
	}
	root.SetHelpCommandGroupID(helpGroups[0].title)
}

// addExitCodes ends the root's help with them. A template could do that too, but the linker
// must keep every exported method of a program that runs one, which makes it much larger.
func addExitCodes(root *cobra.Command) {
	printUsage := root.UsageFunc()
	root.SetUsageFunc(func(cmd *cobra.Command) error {
		err := printUsage(cmd)
		if cmd == root {
			cmd.Print(exitCodes)
		}
		return err
	})
}

const exitCodes = `
Exit codes: 0 done, 1 failure, 2 bad input, 3 refused or outcome unknown,
75 still waiting (repeat the command with the same key).
`
