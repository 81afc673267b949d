package main

import (
	"docsync/internal/markup"
	"docsync/ipc"
)

// reportMentions prints the files that a turn's prompts mention, for the agent that runs preflight.
func reportMentions(files []ipc.Mention) {
	for _, file := range files {
		name := file.Path
		if file.Lines != "" {
			name += ":" + file.Lines
		}
		if file.Text == nil {
			say("\nThe prompt mentions %s, which is not shown here.", markup.CodeSpan(name))
			continue
		}
		say("\nThe prompt mentions %s:\n", markup.CodeSpan(name))
		printText(markup.Fenced("", *file.Text) + "\n")
	}
}
