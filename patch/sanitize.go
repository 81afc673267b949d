package patch

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

var lineEndsAndNULs = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "\uFFFD")

// normalize returns an agent's text as valid UTF-8 with "\n" for line ends and
// no NUL, so that a document that takes it in can still be decoded.
func normalize(text string) string {
	if utf8.ValidString(text) && !strings.Contains(text, "\r") && !strings.Contains(text, "\x00") {
		return text // Each batch of a stream passes all of it through here.
	}
	return lineEndsAndNULs.Replace(strings.ToValidUTF8(text, "\uFFFD"))
}

// maxEscapeRounds is how often sanitize escapes a text before it gives up and makes all of it code.
const maxEscapeRounds = 8

// sanitize returns an agent's text as whole lines that cannot change a document's
// structure, with no blank lines around them. inline is for a document without
// components, whose structure is its "## User" and "## Assistant" headings.
func sanitize(text string, inline bool) string { return sanitizeLike(nil, text, inline) }

// sanitizeLike is sanitize for a text that resembles a fragment, which may be nil. It parses only what differs.
func sanitizeLike(d *Document, text string, inline bool) string {
	text = normalize(text)
	if endsMidLine(text) {
		text += "\n"
	}
	// Escaping a line can change what the lines below it are, so look again.
	for range maxEscapeRounds {
		d = d.reparseFragment(text)
		body := d.Trim(Span{0, d.Len()})
		var changed bool
		text, changed = d.escaped(body, inline)
		if !changed {
			return text + d.missingCloser(body)
		}
	}
	fence := "```"
	for strings.Contains(text, fence) {
		fence += fence
	}
	return fence + "\n" + text + fence + "\n"
}

// escaped returns the lines of a span, with escapeLine applied to those that are not code.
func (d *Document) escaped(s Span, inline bool) (text string, changed bool) {
	var out strings.Builder
	copied := s.Start // the first line that is not yet in out
	for i := s.Start; i < s.End; i++ {
		if d.Kind(i) == Code || !mayNeedEscape(d.rawLine(i)) {
			continue
		}
		if line := escapeLine(d.Line(i), inline); line != d.Line(i) {
			out.WriteString(d.raw(Span{copied, i}) + line + "\n")
			copied = i + 1
		}
	}
	return out.String() + d.raw(Span{copied, s.End}), copied > s.Start
}

// mayNeedEscape is a quick test that passes over nearly every line which escapeLine would leave alone.
func mayNeedEscape(line string) bool {
	switch line[0] {
	case Mark[0], conflictEnd[0], '#':
		return true
	}
	return strings.IndexByte(line, '<') >= 0
}

// escapeLine changes a line outside code that would pass for a marker, an answered
// prompt, a git conflict or one of the conversation's own headings.
func escapeLine(line string, inline bool) string {
	line = escapeMarkers(line)
	trimmed := strings.TrimRight(line, " \t")
	switch {
	case strings.HasPrefix(line, Mark):
		return "&#10095; " + line[len(Mark):]
	case strings.HasPrefix(line, conflictStart):
		return "&lt;" + line[1:]
	case strings.HasPrefix(line, conflictEnd):
		return "&gt;" + line[1:]
	case inline && (trimmed == userHeading || trimmed == assistantHeading):
		return "#" + line
	}
	return line
}

var markerStart = regexp.MustCompile(`<!--\s*/?\s*(?i:agent)\s*:`)

// escapeMarkers spells the "<" of each marker in a line as "&lt;". It spares
// those in inline code, unless the line would be read as a marker even so.
func escapeMarkers(line string) string {
	if !strings.Contains(line, "<!--") {
		return line
	}
	searched := line
	if !isMarker(strings.TrimRight(line, " \t")) {
		searched = withoutInlineCode(line)
	}
	var out strings.Builder
	from := 0
	for _, found := range markerStart.FindAllStringIndex(searched, -1) {
		out.WriteString(line[from:found[0]] + "&lt;")
		from = found[0] + 1
	}
	return out.String() + line[from:]
}

// rawHTML lists the kinds of HTML block that go on past blank lines, until they are closed.
var rawHTML = []struct{ opener, closer string }{
	{"<!--", "-->"},
	{"<pre", "</pre>"},
	{"<script", "</script>"},
	{"<style", "</style>"},
	{"<textarea", "</textarea>"},
	{"<?", "?>"},
	{"<![cdata[", "]]>"},
	{"<!", ">"}, // a declaration, such as a doctype
}

// missingCloser returns the line that ends a fence, comment or HTML block left open
// at the end of the body, or "". Without it, that block would swallow what follows the text.
func (d *Document) missingCloser(body Span) string {
	if body.End < d.Len() {
		d = d.reparseFragment(d.raw(Span{0, body.End}))
	}
	if fence, ok := d.unclosedFence(); ok {
		return d.fenceCloser(fence)
	}
	if body.Len() == 0 {
		return ""
	}
	start := d.blockStart(body.End-1, body.Start)
	isHTML := d.Kind(start) == Other && strings.HasPrefix(strings.TrimLeft(d.Line(start), " "), "<")
	if !d.traits[start].has(startsBlock) || !isHTML {
		return ""
	}
	lastBlock := strings.ToLower(strings.TrimLeft(d.Lines(Span{start, body.End}), " "))
	for _, html := range rawHTML {
		if strings.HasPrefix(lastBlock, html.opener) && !strings.Contains(lastBlock, html.closer) {
			return html.closer + "\n"
		}
	}
	return ""
}
