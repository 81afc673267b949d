package deliver

import (
	"cmp"
	"encoding/json"
	"html"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"docsync/patch"
)

const (
	// A section holds 3,000 characters. Counting escaped bytes is within that
	// however Slack counts, and within the 4,000 of an edit's text.
	sectionBytes = 3000
	// The docs allow 50 blocks, but messages are reported to be refused with
	// msg_blocks_too_long from about 13,000 characters in all.
	mostSections = 4
	// A message's markdown blocks hold 12,000 characters in all.
	markdownBytes = 12000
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

// forms are the arguments for each way to show one message, the best first.
type forms []url.Values

// render shows an answer as Markdown where that is safe, and all else as it is written.
func render(m Message) forms {
	text := strings.ToValidUTF8(wording(m), "\uFFFD")
	plain := asText(text, m.Path)
	shown, rest := cut(text, markdownBytes)
	hasAnswer := m.Phase == Answered && strings.TrimSpace(m.Text) != ""
	if !hasAnswer || mayMention(shown) {
		return forms{plain}
	}
	blocks := []any{map[string]any{"type": "markdown", "text": shown}}
	if rest != "" {
		blocks = append(blocks, plainSection(cutNote(m.Path)))
	}
	return forms{messageArguments(blocks, plain.Get("text")), plain}
}

var (
	slackMention = regexp.MustCompile(`<(@|![^-])`)
	// bareMention is compiled on first use, since Unicode classes would slow the start of every command.
	bareMention = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(^|[^\pL\pN])@[\pL\pN]`)
	})
	codeSpan = regexp.MustCompile("`[^`]+`")
)

// mayMention reports whether Slack might ping someone for this Markdown. Its docs say
// neither whether a markdown block can, nor how to escape a mention there.
func mayMention(markdown string) bool {
	doc := patch.Parse("\n" + markdown) // An answer has no frontmatter.
	spansAreClear := true
	for i := range doc.Len() {
		line := doc.Line(i)
		if slackMention.MatchString(strings.ReplaceAll(html.UnescapeString(line), `\`, "")) {
			return true
		}
		if doc.Kind(i) == patch.Code {
			continue
		}
		spansAreClear = spansAreClear && hasSimpleSpans(line)
		if spansAreClear {
			line = codeSpan.ReplaceAllString(line, " ")
		}
		if bareMention().MatchString(html.UnescapeString(line)) {
			return true
		}
	}
	return false
}

// hasSimpleSpans reports whether a line's backticks are single, unescaped and in pairs.
func hasSimpleSpans(line string) bool {
	return strings.Count(line, "`")%2 == 0 && !strings.Contains(line, "``") && !strings.Contains(line, "\\`")
}

// asText makes the arguments that show text as it is, and mention no one.
// It goes in plain_text blocks because chat.update cannot turn markup off.
func asText(text, path string) url.Values {
	var sections []string
	rest := escapeSlack(strings.ToValidUTF8(text, "\uFFFD"))
	for rest != "" && len(sections) < mostSections {
		var section string
		section, rest = cut(rest, sectionBytes)
		sections = append(sections, section)
	}
	if rest != "" {
		sections = append(sections, cutNote(path))
	}
	var blocks []any
	for _, section := range sections {
		if strings.TrimSpace(section) != "" {
			blocks = append(blocks, plainSection(section))
		}
	}
	return messageArguments(blocks, sections[0])
}

func cutNote(path string) string {
	note, _ := cut("[Cut short. The rest is in "+escapeSlack(path)+"]", sectionBytes/4)
	return note
}

func plainSection(escaped string) map[string]any {
	return map[string]any{"type": "section", "text": map[string]any{"type": "plain_text", "text": escaped, "emoji": false}}
}

func messageArguments(blocks []any, escaped string) url.Values {
	encoded, _ := json.Marshal(blocks) // strings always encode
	// The text is for notifications. Unless told otherwise, an edit parses it
	// as if a person had typed it.
	return url.Values{"blocks": {string(encoded)}, "text": {escaped}, "parse": {"none"}}
}

// cut takes at most limit bytes from a text: up to a line end if one is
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
	if i := strings.LastIndexByte(text[:limit], '&'); i > limit-len("&amp;") && !strings.Contains(text[i:limit], ";") {
		limit = i
	}
	return text[:limit], text[limit:]
}
