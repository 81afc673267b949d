package turn

import "strings"

// defaultTopic is the topic of a turn whose prompt has no words.
const defaultTopic = "changes"

// FirstWords returns the start of a prompt, for a heading or a title.
func FirstWords(prompt string) string {
	const most, longest = 8, 60
	topic := ""
	for line := range strings.Lines(excerpt(prompt)) {
		bare := strings.TrimSpace(strings.TrimLeft(line, "#>-*+ \t"))
		words := strings.Fields(strings.TrimSuffix(bare, sendWord))
		if len(words) == 0 || strings.HasPrefix(words[0], "```") || strings.HasPrefix(words[0], "~~~") {
			continue
		}
		topic = strings.Join(words[:min(most, len(words))], " ")
		if !strings.HasPrefix(line, "#") { // A heading serves only if no text follows it.
			break
		}
	}
	if runes := []rune(topic); len(runes) > longest {
		topic = string(runes[:longest])
	}
	if topic == "" {
		return defaultTopic
	}
	return topic
}

// excerpt bounds what a turn's record keeps of a prompt, which may be a pasted log.
func excerpt(prompt string) string {
	const longest = 4096
	if len(prompt) > longest {
		return strings.ToValidUTF8(prompt[:longest], "") + "…"
	}
	return prompt
}
