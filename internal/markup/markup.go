// Package markup writes any text as Markdown that shows it as it is.
package markup

import (
	"net/url"
	"strings"
)

// Fenced returns a code block that nothing in its body can close. It has no final line end.
func Fenced(language, body string) string {
	fence := backticksFor(body, 3)
	return fence + language + "\n" + strings.TrimSuffix(body, "\n") + "\n" + fence
}

// CodeSpan returns one line as inline code.
func CodeSpan(line string) string {
	ticks := backticksFor(line, 1)
	if len(ticks) > 1 {
		line = " " + line + " "
	}
	return ticks + line + ticks
}

// backticksFor returns a run of backticks that is longer than any in the text.
func backticksFor(text string, least int) string {
	longest, run := least-1, 0
	for i := range len(text) {
		if text[i] == '`' {
			run++
		} else {
			run = 0
		}
		longest = max(longest, run)
	}
	return strings.Repeat("`", longest+1)
}

// Link returns a link to a relative path with slashes. The label is one line, and the fragment may be empty.
func Link(label, path, fragment string) string {
	target := url.URL{Path: path, Fragment: fragment}
	return "[" + labelEscaper.Replace(label) + "](" + targetEscaper.Replace(target.String()) + ")"
}

var (
	labelEscaper = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "`", "\\`", "<", `\<`, "&", `\&`, "*", `\*`, "_", `\_`, "$", `\$`)
	// These may stand in a URL, but mean something to Markdown, or to a reader that looks for a scheme.
	targetEscaper = strings.NewReplacer("(", "%28", ")", "%29", "&", "%26", ":", "%3A", "$", "%24")
)
