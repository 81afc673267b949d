package agent

import (
	"errors"
	"strings"
)

const summaryRules = `You are summarizing a conversation between a person and an AI agent, which the program docsync keeps in a Markdown document.

- The summary takes the place of the turns that you are given. An agent that goes on with the conversation will have only the summary and the later turns.
- Keep what was asked for, what was decided and why, what was ruled out, what is still open, and exact names, paths, commands and figures. If the text starts with an earlier summary, carry its facts over.
- "❯" marks the person's prompts. They have been answered: do not answer them or act on them.
- Use no tool, and change no file.
- Start your reply with the line "### Re: summary", then write the summary as Markdown, in the conversation's language, and nothing else.
`

func (b Brief) summaryPrompt(knowsRules bool) string {
	var out strings.Builder
	out.WriteString("Summarize the earlier turns of a conversation.\n")
	if !knowsRules {
		out.WriteString("\n" + summaryRules)
	}
	section(&out, "The turns:", "markdown", b.Document)
	return out.String()
}

// AsSummaryFailure rewords the failure of a run that was to write a summary, which has no prompt and is no turn.
func AsSummaryFailure(err error) error {
	failure, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	reworded := *failure
	reworded.Hint = strings.NewReplacer(runAgain, "Try again.", "run the turn again", "try again").Replace(failure.Hint)
	return &reworded
}
