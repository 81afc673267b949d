package turn

import (
	"fmt"
	"slices"
	"strings"
)

// The trailers of a closeout's commit.
const (
	TurnTrailer     = "Docsync-Turn"
	BoundaryTrailer = "Docsync-Boundary"
	agentTrailer    = "Docsync-Agent"
)

const (
	plainTopic   = "update"
	longestTopic = 60
)

// Message returns the commit's message. oneLine makes a person's text fit to stand in it.
func (c *Commit) Message(path string, oneLine func(string) string) string {
	var trailers strings.Builder
	for _, t := range c.Turns {
		fmt.Fprintf(&trailers, "%s: %s\n", TurnTrailer, t.ID)
	}
	for _, name := range c.agents() {
		fmt.Fprintf(&trailers, "%s: %s\n", agentTrailer, oneLine(name))
	}
	if c.Boundary != "" {
		fmt.Fprintf(&trailers, "%s: %s\n", BoundaryTrailer, oneLine(c.Boundary))
	}
	topic := c.topic(oneLine)
	if len(c.Turns) > 1 {
		topic += fmt.Sprintf(" (%d turns)", len(c.Turns))
	}
	return strings.TrimSpace(fmt.Sprintf("docsync(%s): %s\n\n%s", oneLine(path), topic, &trailers)) + "\n"
}

// agents names, once each, the agents that docsync ran for the commit's turns.
func (c *Commit) agents() (names []string) {
	for _, t := range c.Turns {
		if name := t.Author.Agent; name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// topic returns the last turn's topic, unless it has a word that the committed text lacks. The
// person may have taken that word out because commit_check refused it, so it must not reach git.
func (c *Commit) topic(oneLine func(string) string) string {
	if len(c.Turns) == 0 && c.Archive != nil && c.Archive.of.Moved {
		return "compact"
	}
	if len(c.Turns) == 0 {
		return plainTopic
	}
	topic, text := oneLine(c.Turns[len(c.Turns)-1].Topic), c.Text.Text()
	takenOut := func(word string) bool {
		escaped := strings.ReplaceAll(word, "<", "&lt;")
		return !strings.Contains(text, word) && !strings.Contains(text, escaped)
	}
	if slices.ContainsFunc(strings.Fields(topic), takenOut) {
		return plainTopic
	}
	if runes := []rune(topic); len(runes) > longestTopic {
		return string(runes[:longestTopic-1]) + "…"
	}
	return topic
}
