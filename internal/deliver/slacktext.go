package deliver

import (
	"cmp"
	"encoding/json"
	"net/url"
	"strings"
	"unicode/utf8"
)

const (
	// A section holds 3,000 characters. Counting escaped bytes is within that
	// however Slack counts, and within the 4,000 of an edit's text.
	sectionBytes = 3000
	// The docs allow 50 blocks, but messages are reported to be refused with
	// msg_blocks_too_long from about 13,000 characters in all.
	mostSections = 4
)

var escapeSlack = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace

// wording is what a turn's message says in each phase.
func wording(m Message) string {
	if m.Phase == Answered {
		return cmp.Or(strings.TrimSpace(m.Text), "Answered in "+m.Path)
	}
	lines := []string{"Working…"}
	if m.Phase == Abandoned {
		lines[0] = "Stopped without an answer."
	}
	for _, prompt := range m.Prompts {
		lines = append(lines, "❯ "+strings.TrimPrefix(prompt, "❯ "))
	}
	return strings.Join(lines, "\n")
}

// render makes the arguments that show text as it is, and mention no one.
// It goes in plain_text blocks because chat.update cannot turn markup off.
func render(text, path string) url.Values {
	var sections []string
	rest := escapeSlack(strings.ToValidUTF8(text, "\uFFFD"))
	for rest != "" && len(sections) < mostSections {
		var section string
		section, rest = cut(rest, sectionBytes)
		sections = append(sections, section)
	}
	if rest != "" {
		note, _ := cut("[Cut short. The rest is in "+escapeSlack(path)+"]", sectionBytes/4)
		sections = append(sections, note)
	}
	var blocks []any
	for _, section := range sections {
		if strings.TrimSpace(section) != "" {
			blocks = append(blocks, map[string]any{"type": "section", "text": map[string]any{"type": "plain_text", "text": section, "emoji": false}})
		}
	}
	encoded, _ := json.Marshal(blocks) // strings always encode
	// The text is for notifications. Unless told otherwise, an edit parses it
	// as if a person had typed it.
	return url.Values{"blocks": {string(encoded)}, "text": {sections[0]}, "parse": {"none"}}
}

// cut takes at most limit bytes from escaped text: up to a line end if one is
// near, and never part of a rune or an entity.
func cut(text string, limit int) (head, rest string) {
	if len(text) <= limit {
		return text, ""
	}
	if i := strings.LastIndexByte(text[:limit], '\n'); i > limit/2 {
		return text[:i], text[i+1:]
	}
	for !utf8.RuneStart(text[limit]) {
		limit--
	}
	if i := strings.LastIndexByte(text[:limit], '&'); i >= 0 && !strings.Contains(text[i:limit], ";") {
		limit = i
	}
	return text[:limit], text[limit:]
}
