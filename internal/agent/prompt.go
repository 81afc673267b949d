package agent

import (
	"fmt"
	"strings"

	"docsync/internal/markup"
	"docsync/internal/process"
)

// Brief is what the agent is told about a turn.
type Brief struct {
	Path    string
	Prompts []Prompt
	// Command is the whole text of the turn's only prompt, if that starts like a slash command.
	Command string
	// Document is without its comments and the prompts.
	Document string
	// Diff is the changes other than the prompts and the deleted turns.
	Diff         string
	DeletedTurns int
	Components   []Component // those that the agent may patch
	Attachments  []Attachment
	// Summarize asks for a summary of Document, in place of an answer.
	Summarize bool
	// News is what has become of earlier edits to other files, in whole sentences.
	News string
}

// A Prompt is something that the person has typed into the exchange.
type Prompt struct {
	Text string
	// Below is the line above it, unless it is at the end of the exchange.
	Below string
	// Passage is the part of an earlier answer after which it was typed, if it is inside one.
	Passage string
}

// A Component is a named part of the document. Its Mode is replace, append or prepend.
type Component struct{ Name, Mode string }

const standingRules = `You are talking with a person through a Markdown document, which the program docsync keeps for both of you.

- The "exchange" is the part of the document that holds the conversation. "❯" marks the person's prompts, and a "### Re:" heading starts each of your replies.
- A "component" is any other named part, between the lines <!-- agent:NAME --> and <!-- /agent:NAME -->.

How to answer:

- Start your reply with "### Re: " and a topic of a few words, then write Markdown. docsync puts it into the exchange. Messages before the one with that heading are dropped; that one and all later ones are kept. Do not repeat the prompt, or write "❯" or the agent: markers.
- To change a component, put text in your reply between the lines <!-- patch:NAME --> and <!-- /patch:NAME -->, outside any code block. Each turn lists the components, and says whether a patch replaces all of one or adds to it. To add a component that the document lacks, such as a checklist, start with <!-- patch:NAME create --> instead.
- Do not edit or commit the document with your tools: the person is typing in it. Do not use docsync's commands or MCP tools on it either.
- You may read and edit other files, and run commands, as the task needs.
- If you have a question, put it in your reply and end your turn. The answer comes as the next prompt.
`

// rules says how to answer. It is the same for every turn, so that it can be a system prompt.
func (b Brief) rules() string {
	if b.Summarize {
		return summaryRules
	}
	return standingRules
}

// prompt words the turn. An agent that remembers the conversation has the document already.
// One that lacks the rules as a system prompt is told them every time, since it may have compacted them away.
//
// The person's words come first, because agents title a session by its start. The mark
// before them keeps an agent from running as a command what was not sent as one.
func (b Brief) prompt(remembered, knowsRules bool) string {
	if b.Summarize {
		return b.summaryPrompt(knowsRules)
	}
	var out strings.Builder
	for _, prompt := range b.Prompts {
		fmt.Fprintf(&out, "❯ %s\n\n", prompt.Text)
		if prompt.Passage != "" {
			fmt.Fprintf(&out, "(Typed inside an earlier answer of yours, as a reply to this passage.)\n\n%s\n\n", markup.Fenced("markdown", prompt.Passage))
		} else if prompt.Below != "" {
			fmt.Fprintf(&out, "(Typed earlier in the exchange, below the line %s.)\n\n", markup.CodeSpan(prompt.Below))
		}
	}
	if len(b.Prompts) == 0 {
		fmt.Fprintf(&out, "Respond to the changes in %q. There is no new prompt.\n\n", b.Path)
	}
	fmt.Fprintf(&out, "---\nAnswer what is above. The rest is from docsync, about the document %q.\n", b.Path)
	if !knowsRules {
		out.WriteString("\n" + b.rules())
	}
	if b.News != "" {
		out.WriteString("\n" + b.News + "\n")
	}
	b.writeComponents(&out)
	if !remembered {
		section(&out, "The document:", "markdown", b.Document)
	}
	b.writeChanges(&out, remembered)
	return out.String()
}

var whatAPatchDoes = map[string]string{"replace": "replaces all of it", "append": "is added at its end", "prepend": "is added at its start"}

func (b Brief) writeComponents(out *strings.Builder) {
	if len(b.Components) == 0 {
		out.WriteString("\nThere is no component to patch.\n")
		return
	}
	out.WriteString("\nThe components:\n\n")
	for _, component := range b.Components {
		fmt.Fprintf(out, "- %s: a patch %s\n", component.Name, whatAPatchDoes[component.Mode])
	}
}

func (b Brief) writeChanges(out *strings.Builder, remembered bool) {
	switch {
	case b.DeletedTurns == 1:
		out.WriteString("\nThe person has deleted 1 earlier turn.\n")
	case b.DeletedTurns > 1:
		fmt.Fprintf(out, "\nThe person has deleted %d earlier turns.\n", b.DeletedTurns)
	}
	if !remembered && b.isMostlyNew() {
		out.WriteString("\nMost of the document is new, so its changes are not listed.\n")
		return
	}
	section(out, "What the person has changed since the last answer, apart from new prompts:", "diff", b.Diff)
}

// isMostlyNew reports whether the diff would repeat more than half of the document.
func (b Brief) isMostlyNew() bool {
	added := 0
	for line := range strings.Lines(b.Diff) {
		if strings.HasPrefix(line, "+") && !strings.HasPrefix(line, "+++ ") {
			added += len(line) - len("+")
		}
	}
	return 2*added > len(b.Document)
}

// section writes body in a fence that nothing in it can close.
func section(out *strings.Builder, title, language, body string) {
	if body == "" {
		return
	}
	fmt.Fprintf(out, "\n%s\n\n%s\n", title, markup.Fenced(language, body))
}

// Instruction tells an interactive agent, in one line, to take a turn.
//
// If the agent has quit, a shell reads this line. It has no backtick,
// semicolon or open quote, so all that happens is "Please: not found".
func Instruction(path, turn string) string {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	return fmt.Sprintf("Please take your turn in a docsync document. First run: docsync preflight %[1]s "+
		"and read the new prompts that it prints. Then pass your answer on standard input to: docsync respond %[1]s --turn %[2]s "+
		"and begin it with a \"### Re: topic\" heading. Do not edit or commit the document yourself. "+
		"If docsync cannot reach its daemon, use its MCP tools of the same names.", quoteForPane(path), process.Quote(turn))
}
