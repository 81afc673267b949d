package turn

import (
	"regexp"
	"strings"
	"sync"

	"docsync/ipc"
	"docsync/patch"
)

// startsWithCommand takes "/review now" and "/mcp:docs", and not the path "/etc/hosts".
// It is compiled on first use, since Unicode classes would slow the start of every command.
var startsWithCommand = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^/[\pL\pN$_][\pL\pN_:.-]*(\s|$)`)
})

// withoutSend returns a prompt less the "/send" that ends it, which is addressed to docsync.
func withoutSend(prompt string) string {
	if !endsInSend.MatchString(prompt) {
		return prompt
	}
	return strings.TrimRight(prompt[:strings.LastIndex(prompt, sendWord)], " \t\n")
}

// SlashCommand returns a turn's only prompt if that starts like an agent's slash command, and otherwise "".
func SlashCommand(prompts []ipc.Line) string {
	if len(prompts) != 1 {
		return ""
	}
	command := withoutSend(strings.TrimSpace(prompts[0].Text))
	if !startsWithCommand().MatchString(command) {
		return ""
	}
	return command
}

// CommandAlone is the [Choice] for an agent that takes slash commands. It is sent
// nothing but the command, so any other change has to wait for the next turn.
func CommandAlone(prompts []ipc.Line) []patch.Span {
	if SlashCommand(prompts) == "" {
		return nil
	}
	return []patch.Span{linesOfPrompt(prompts[0])}
}
