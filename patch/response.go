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
	// Create adds the component, above the exchange, if the document lacks it.
	Create bool `json:"create,omitempty"`
}

// Response is an agent's answer, taken apart.
type Response struct {
	Text    string  // what goes to the exchange
	Patches []Patch // the closed blocks for other components, in order
	Open    *Patch  // a last block that has no closer
}

// A patch block is "<!-- patch:NAME -->", its content, and "<!-- /patch:NAME -->". The word "create" may follow the first name.
var (
	patchOpener      = regexp.MustCompile(`^ {0,3}<!--\s*(?i:patch)\s*:\s*([^\s>]+?)(\s[^>]*)?-->`)
	patchCloser      = regexp.MustCompile(`^ {0,3}` + closerPattern)
	patchCloserAtEnd = regexp.MustCompile(closerPattern + `$`)
)

const closerPattern = `<!--\s*/\s*(?i:patch)\s*(?::[^>]*)?-->`

// ParseResponse finds the patch blocks, outside code, in an agent's text.
func ParseResponse(text string) Response {
	text = normalize(strings.TrimPrefix(text, "\uFEFF"))
	if !strings.Contains(text, "<!--") {
		return Response{Text: text}
	}
	var r responseReader
	d := parseFragment(text)
	for i := range d.Len() {
		line := d.Line(i)
		switch {
		case d.Kind(i) != Code && strings.Contains(line, "<!--"):
			r.readLineWithComment(line)
		case r.afterDelimiter && d.blank(i):
			// Blank lines below an opener or closer only set it apart.
		default:
			r.afterDelimiter = false
			r.write(line)
		}
	}
	response := Response{Text: r.exchange.String(), Patches: r.patches}
	if r.inPatch() {
		response.Open = &Patch{Component: r.block, Content: r.content.String(), Create: r.creates}
	}
	return response
}

// A responseReader sorts a response's lines into patches and text for the exchange.
type responseReader struct {
	exchange strings.Builder
	patches  []Patch

	block          string          // the component that the open block names, or "" outside any block
	creates        bool            // that block asks for its component to be made
	content        strings.Builder // of that block, unless it is for the exchange
	afterDelimiter bool            // the last line that was not blank had an opener or a closer
}

// inPatch reports whether a block is open for a component other than the exchange.
func (r *responseReader) inPatch() bool { return r.block != "" && r.block != exchangeName }

func (r *responseReader) write(line string) {
	if r.inPatch() {
		r.content.WriteString(line + "\n")
	} else {
		r.exchange.WriteString(line + "\n")
	}
}

// readLineWithComment takes a line that may have an opener, a closer or both, with text between them.
func (r *responseReader) readLineWithComment(line string) {
	opener := patchOpener.FindStringSubmatch(line)
	if opener != nil {
		r.closeBlock() // an agent may forget the closer of the block before
		r.block = strings.ToLower(opener[1])
		_, r.creates = readAttributes(opener[2])["create"]
		line = strings.TrimLeft(line[len(opener[0]):], " \t")
	}
	closer := patchCloserAtEnd.FindStringIndex(strings.TrimRight(line, " \t"))
	// Outside a block, a closer that follows other text is only being talked about.
	closes := closer != nil && (r.block != "" || patchCloser.MatchString(line))
	if closes {
		line = strings.TrimRight(line[:closer[0]], " \t")
	}
	r.afterDelimiter = opener != nil || closes
	if line != "" {
		r.write(line)
	}
	if closes {
		r.closeBlock()
	}
}

// closeBlock ends the open block, if there is one. The exchange's text goes on in a new paragraph.
func (r *responseReader) closeBlock() {
	if r.inPatch() {
		r.patches = append(r.patches, Patch{Component: r.block, Content: r.content.String(), Create: r.creates})
		r.content.Reset()
	}
	r.block = ""
	if text := r.exchange.String(); text != "" && !strings.HasSuffix(text, "\n\n") {
		r.exchange.WriteByte('\n')
	}
}

// Topic returns what follows the first "### Re:" outside code, or "".
func (r Response) Topic() string {
	if !strings.Contains(r.Text, replyHeading) {
		return ""
	}
	d := parseFragment(r.Text)
	for i := range d.Len() {
		if d.Kind(i) == Code {
			continue
		}
		if topic, ok := strings.CutPrefix(d.Words(i), replyHeading); ok {
			return strings.TrimSpace(topic)
		}
	}
	return ""
}
