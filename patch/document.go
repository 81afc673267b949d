package patch

import (
	"fmt"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

// Kind is what Markdown makes of a line.
type Kind uint8

// The kinds of line.
const (
	Blank       Kind = iota
	Plain            // paragraph text outside any list or quote
	Heading          // also one that ends in a component's opener
	Code             // fenced or indented, with its fences and blank lines
	Table            // a row or the rule under the header
	Marker           // a component's opener or closer, or a boundary
	Other            // list, quote, HTML, rule, link definition
	Frontmatter      // with its two fences
)

// Document is a parsed text. It never changes, so it is safe to share.
type Document struct {
	text   string
	starts []int32 // where each line starts, then the length of the text
	traits []trait
	front  int // lines of frontmatter

	components []Component
	boundaries []Boundary
	exchange   int // index into components, or -1
	err        *Error

	visibleOnce sync.Once
	visible     *Document
	source      *Document // what this is the visible text of, if anything
}

// Parse reads any text; [Document.Err] says whether its markers are sound.
func Parse(text string) *Document { return (*Document)(nil).Reparse(text) }

// Reparse is [Parse] for a text that resembles d's: only the Markdown between
// their first and last difference is read again. d may be nil.
func (d *Document) Reparse(text string) *Document {
	if d != nil && d.text == text {
		return d
	}
	next := split(text)
	next.front = next.frontmatterLines()
	next.classify(d)
	next.err = next.readStructure()
	return next
}

func split(text string) *Document {
	starts := make([]int32, 1, strings.Count(text, "\n")+2)
	for at := 0; at < len(text); {
		if n := strings.IndexByte(text[at:], '\n'); n >= 0 {
			at += n + 1
		} else {
			at = len(text)
		}
		starts = append(starts, int32(at))
	}
	return &Document{text: text, starts: starts, traits: make([]trait, len(starts)-1), exchange: -1}
}

// Text returns what was parsed.
func (d *Document) Text() string { return d.text }

// Len is the number of lines. A final line end starts no further line.
func (d *Document) Len() int { return len(d.traits) }

// Line returns a line without its line end.
func (d *Document) Line(i int) string {
	line := d.text[d.starts[i]:d.starts[i+1]]
	if n := len(line); n > 0 && line[n-1] == '\n' {
		return strings.TrimSuffix(line[:n-1], "\r")
	}
	return line
}

// Lines returns the lines of a span, each ending in "\n".
func (d *Document) Lines(s Span) string {
	text := strings.ReplaceAll(d.text[d.starts[s.Start]:d.starts[s.End]], "\r\n", "\n")
	if s.Len() > 0 && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return text
}

// Kind classifies a line.
func (d *Document) Kind(i int) Kind { return Kind(d.traits[i] & kindBits) }

// Marked reports whether a line outside code starts with [Mark].
func (d *Document) Marked(i int) bool {
	return strings.HasPrefix(d.text[d.starts[i]:d.starts[i+1]], Mark) && d.Kind(i) != Code
}

// Words returns a line less its mark, a heading's " (HEAD)" and trailing
// spaces. It is empty for a blank line.
func (d *Document) Words(i int) string {
	line := d.key(i)
	if d.Kind(i) == Code {
		return line
	}
	line = strings.TrimPrefix(line, Mark)
	if strings.HasPrefix(line, "#") {
		line = strings.TrimSuffix(line, " (HEAD)")
	}
	return line
}

// key is a line less its trailing spaces.
func (d *Document) key(i int) string {
	start, end := d.starts[i], d.starts[i+1]
	for end > start && isSpace(d.text[end-1]) {
		end--
	}
	return d.text[start:end]
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }

func (d *Document) blank(i int) bool { return d.key(i) == "" }

// Trim returns a span without the blank lines at its ends. A span of blank
// lines only becomes the empty span at its start.
func (d *Document) Trim(s Span) Span {
	for s.End > s.Start && d.blank(s.End-1) {
		s.End--
	}
	for s.Start < s.End && d.blank(s.Start) {
		s.Start++
	}
	return s
}

// Err returns the [*Error] that makes the structure unusable, or nil. With an
// error, the document has no components and no boundaries.
func (d *Document) Err() error {
	if d.err == nil {
		return nil
	}
	return d.err
}

// frontmatterLines counts the lines of the frontmatter. A leading "---" is a
// rule instead if the conversation starts before it is closed.
func (d *Document) frontmatterLines() int {
	if d.Len() == 0 || d.key(0) != "---" {
		return 0
	}
	for i := 1; i < d.Len(); i++ {
		line := d.key(i)
		if line == "---" || line == "..." {
			return i + 1
		}
		if _, ok := readMarker(line); ok && line[0] != ' ' || line == userHeading {
			return 0
		}
	}
	return 0
}

// Field returns a scalar from the top level of the frontmatter, and whether
// the key is there. The error is for broken YAML; the key is then looked for
// line by line.
func (d *Document) Field(key string) (value string, found bool, err error) {
	if d.front == 0 {
		return "", false, nil
	}
	const largest = 256 << 10 // the YAML parser is not linear on all input
	var fields map[string]yaml.Node
	if source := d.Lines(Span{0, d.front - 1}); len(source) > largest {
		err = fmt.Errorf("more than %d bytes", largest)
	} else if err = yaml.Unmarshal([]byte(source), &fields); err == nil {
		node, found := fields[key]
		if node.ShortTag() == "!!null" {
			return "", found, nil
		}
		return node.Value, found, nil
	}
	err = fmt.Errorf("the frontmatter is not valid YAML: %w", err)
	for i := range d.front {
		if rest, ok := strings.CutPrefix(d.key(i), key+":"); ok {
			return strings.TrimSpace(rest), true, err
		}
	}
	return "", false, err
}
