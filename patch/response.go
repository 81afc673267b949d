package patch

import (
	"regexp"
	"strings"
)

// Patch is new content for one component.
type Patch struct {
	Component string `json:"component"`
	Content   string `json:"content"`
	// Mode is "replace", "append" or "prepend". Empty means the component's own.
	Mode string `json:"mode,omitempty"`
}

// Response is an agent's answer, taken apart.
type Response struct {
	Text    string  // what goes to the exchange
	Patches []Patch // the closed blocks for other components, in order
	Open    *Patch  // a last block that has no closer
}

var (
	blockOpener = regexp.MustCompile(`^ {0,3}<!--\s*(?i:patch)\s*:\s*([^\s>]+?)(?:\s[^>]*)?-->`)
	blockCloser = regexp.MustCompile(`^ {0,3}` + closerPattern)
	closerAtEnd = regexp.MustCompile(closerPattern + `$`)
)

const closerPattern = `<!--\s*/\s*(?i:patch)\s*(?::[^>]*)?-->`

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "\uFFFD")

// fragment parses text that will stand inside a document, where a leading "---" is a rule.
func fragment(text string) *Document {
	d := split(text)
	d.classify(nil)
	return d
}

// ParseResponse finds the patch blocks, outside code, in an agent's text.
func ParseResponse(text string) Response {
	text = lineEnds.Replace(strings.ToValidUTF8(strings.TrimPrefix(text, "\uFEFF"), "\uFFFD"))
	if !strings.Contains(text, "<!--") {
		return Response{Text: text}
	}
	var r Response
	var exchange, content strings.Builder
	name, into := "", &exchange
	closeBlock := func() {
		if into == &content {
			r.Patches = append(r.Patches, Patch{Component: name, Content: content.String()})
		}
		if text := exchange.String(); text != "" && !strings.HasSuffix(text, "\n\n") {
			exchange.WriteByte('\n')
		}
		name, into = "", &exchange
	}
	d, gap := fragment(text), false
	for i := range d.Len() {
		line := d.Line(i)
		if d.Kind(i) == Code || !strings.Contains(line, "<!--") {
			if gap = gap && d.blank(i); !gap {
				into.WriteString(line + "\n")
			}
			continue
		}
		opener := blockOpener.FindStringSubmatch(line)
		if opener != nil {
			closeBlock()
			name, line = strings.ToLower(opener[1]), strings.TrimLeft(line[len(opener[0]):], " \t")
			if name != exchangeName {
				content.Reset()
				into = &content
			}
		}
		closer := closerAtEnd.FindStringIndex(strings.TrimRight(line, " \t"))
		if closer != nil && name == "" && !blockCloser.MatchString(line) {
			closer = nil
		}
		if closer != nil {
			line = strings.TrimRight(line[:closer[0]], " \t")
		}
		if gap = opener != nil || closer != nil; line != "" {
			into.WriteString(line + "\n")
		}
		if closer != nil {
			closeBlock()
		}
	}
	if into == &content {
		r.Open = &Patch{Component: name, Content: content.String()}
	}
	r.Text = exchange.String()
	return r
}

var markerStart = regexp.MustCompile(`<!--\s*/?\s*(?i:agent)\s*:`)

// tame returns an agent's text as whole lines that cannot change a document's
// structure, with no blank lines around them. inline is for a document without
// components, whose structure is its "## User" and "## Assistant" headings.
func tame(text string, inline bool) string {
	text = lineEnds.Replace(strings.ToValidUTF8(text, "\uFFFD"))
	// Escaping a line can change what the lines below it are, so look again.
	for range 8 {
		d := fragment(text)
		body := d.Trim(Span{0, d.Len()})
		var out strings.Builder
		changed := false
		for i := body.Start; i < body.End; i++ {
			line := d.Line(i)
			if d.Kind(i) != Code {
				line = escape(line, inline)
				changed = changed || line != d.Line(i)
			}
			out.WriteString(line + "\n")
		}
		text = out.String()
		if !changed {
			return text + d.closer(body)
		}
	}
	fence := "```"
	for strings.Contains(text, fence) {
		fence += fence
	}
	return fence + "\n" + text + fence + "\n"
}

func escape(line string, inline bool) string {
	if strings.Contains(line, "<!--") {
		var out strings.Builder
		from := 0
		prose := withoutInlineCode(line)
		if _, ok := readMarker(strings.TrimRight(line, " \t")); ok {
			prose = line
		}
		for _, found := range markerStart.FindAllStringIndex(prose, -1) {
			out.WriteString(line[from:found[0]] + "&lt;")
			from = found[0] + 1
		}
		line = out.String() + line[from:]
	}
	switch words := strings.TrimRight(line, " \t"); {
	case strings.HasPrefix(line, Mark):
		return "&#10095; " + line[len(Mark):]
	case strings.HasPrefix(line, conflictStart):
		return "&lt;" + line[1:]
	case strings.HasPrefix(line, conflictEnd):
		return "&gt;" + line[1:]
	case strings.HasPrefix(line, "#") && strings.HasSuffix(words, " (HEAD)"):
		return strings.TrimSuffix(words, " (HEAD)")
	case inline && (words == userHeading || words == assistantHeading):
		return "#" + line
	}
	return line
}

// closer returns the line that ends a fence or comment left open at the end of the body.
func (d *Document) closer(body Span) string {
	if body.End < d.Len() {
		d = fragment(d.Lines(Span{0, body.End}))
	}
	if fence, ok := d.openFence(); ok {
		return d.fenceCloser(fence)
	}
	for i := body.End - 1; i >= body.Start; i-- {
		if d.traits[i]&startsBlock == 0 {
			continue
		}
		block := strings.ToLower(strings.TrimLeft(d.Lines(Span{i, body.End}), " "))
		for _, tags := range [][2]string{{"<!--", "-->"}, {"<pre", "</pre>"}, {"<script", "</script>"}, {"<style", "</style>"}, {"<textarea", "</textarea>"}, {"<?", "?>"}, {"<![cdata[", "]]>"}} {
			if d.Kind(i) == Other && strings.HasPrefix(block, tags[0]) && !strings.Contains(block, tags[1]) {
				return tags[1] + "\n"
			}
		}
		break
	}
	return ""
}

// Topic returns what follows the first "### Re:" outside code, or "".
func (r Response) Topic() string {
	if !strings.Contains(r.Text, replyHeading) {
		return ""
	}
	d := fragment(r.Text)
	for i := range d.Len() {
		if topic, ok := strings.CutPrefix(d.Words(i), replyHeading); ok && d.Kind(i) != Code {
			return strings.TrimSpace(topic)
		}
	}
	return ""
}
