package patch

import (
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"
)

// A trait is a line's Kind and some facts beside it.
type trait uint8

const (
	kindBits    trait = 0x07
	startsBlock trait = 0x08 // a top-level block starts here, so parsing can too
	opensFence  trait = 0x10
	closesFence trait = 0x20
	structural  trait = 0x40 // a marker, or the start of a git conflict
	startsReply trait = 0x80 // a "### Re:" line, or "## Assistant"
)

// window is how many lines go to the Markdown parser at once, which bounds the
// size of its tree.
const window = 4096

// classify fills in the traits, taking from old those that cannot differ.
func (d *Document) classify(old *Document) {
	at, sameFrom, shift := d.front, d.Len(), 0
	if old != nil && old.front == d.front {
		head, tail := sharedEnds(old, d)
		for head--; head > d.front && old.traits[head]&startsBlock == 0; {
			head--
		}
		at, sameFrom, shift = max(at, head), d.Len()-tail, old.Len()-d.Len()
		copy(d.traits[:at], old.traits)
	}
	for i := range d.front {
		d.traits[i] = trait(Frontmatter)
	}
	for size := min(window, max(sameFrom-at, 0)+32); at < d.Len(); {
		end := min(at+size, d.Len())
		d.classifySpan(Span{at, end})
		if end == d.Len() {
			return
		}
		// The last block may go on past the window: it is read again.
		last := end - 1
		for last > at && d.traits[last]&startsBlock == 0 {
			last--
		}
		switch {
		case last == at:
			size *= 4
		case last >= sameFrom && old.traits[last+shift]&startsBlock != 0:
			copy(d.traits[last:], old.traits[last+shift:])
			return
		default:
			at, size = last, max(size, window)
		}
	}
}

// sharedEnds counts the lines, ends included, that two texts start and end with.
func sharedEnds(a, b *Document) (head, tail int) {
	raw := func(d *Document, from, to int) string { return d.text[d.starts[from]:d.starts[to]] }
	most := min(a.Len(), b.Len())
	for _, step := range []int{256, 1} {
		for head+step <= most && raw(a, head, head+step) == raw(b, head, head+step) {
			head += step
		}
	}
	for _, step := range []int{256, 1} {
		for head+tail+step <= most && raw(a, a.Len()-tail-step, a.Len()-tail) == raw(b, b.Len()-tail-step, b.Len()-tail) {
			tail += step
		}
	}
	return head, tail
}

func (d *Document) classifySpan(s Span) {
	clear(d.traits[s.Start:s.End])
	context := parser.NewContext()
	context.Set(recordKey, &record{d, s})
	blockParser.ParseStringSource(d.text[d.starts[s.Start]:d.starts[s.End]], parser.WithContext(context))

	inTable := false
	for i := s.Start; i < s.End; i++ {
		line := d.key(i)
		kind := d.Kind(i)
		inTable = inTable && kind == Plain
		if kind == Code {
			continue
		}
		if line == "" {
			d.traits[i] = trait(Blank)
			continue
		}
		if kind == Plain && d.traits[i]&startsBlock == 0 && d.Kind(i-1) == Plain && isTableRule(line) {
			inTable = true
			d.setKind(i-1, Table)
		}
		if inTable || kind == Plain && line[0] == '|' {
			d.setKind(i, Table)
		} else if kind == Plain && line[0] == '[' && linkDefinition.MatchString(line) {
			d.setKind(i, Other)
		}
		if m, ok := readMarker(line); ok {
			d.traits[i] |= structural
			if !m.onHeading {
				d.setKind(i, Marker)
			}
		} else if strings.HasPrefix(line, conflictStart) {
			d.traits[i] |= structural
		}
		if words := d.Words(i); strings.HasPrefix(words, replyHeading) || words == assistantHeading {
			d.traits[i] |= startsReply
		}
	}
}

func (d *Document) setKind(i int, k Kind) { d.traits[i] = d.traits[i]&^kindBits | trait(k) }

var linkDefinition = regexp.MustCompile(`^\[[^\]]+\]:\s*\S+(\s+["'(].*["')])?$`)

func isTableRule(line string) bool {
	return strings.Trim(line, "|-: \t") == "" && strings.Contains(line, "|") && strings.Contains(line, "-")
}

// blockParser has no inline parsers, which take quadratic time on pasted logs.
var blockParser = parser.New(parser.WithDefaultParsers(false), parser.WithBlockParsers(
	util.Prioritized[parser.BlockParser](recorder{parser.NewSetextHeadingParser(), underline}, 100),
	util.Prioritized[parser.BlockParser](recorder{parser.NewThematicBreakParser(), rule}, 200),
	util.Prioritized[parser.BlockParser](recorder{parser.NewListParser(), container}, 300),
	util.Prioritized[parser.BlockParser](parser.NewListItemParser(), 400),
	util.Prioritized[parser.BlockParser](recorder{parser.NewCodeBlockParser(), indented}, 500),
	util.Prioritized[parser.BlockParser](recorder{parser.NewATXHeadingParser(), heading}, 600),
	util.Prioritized[parser.BlockParser](recorder{parser.NewFencedCodeBlockParser(), fenced}, 700),
	util.Prioritized[parser.BlockParser](recorder{parser.NewBlockquoteParser(), container}, 800),
	util.Prioritized[parser.BlockParser](recorder{parser.NewHTMLBlockParser(), html}, 900),
	util.Prioritized[parser.BlockParser](recorder{parser.NewParagraphParser(), paragraph}, 1000),
))

type block int

const (
	paragraph block = iota
	heading
	underline
	rule
	container
	html
	indented
	fenced
)

// A recorder notes which lines one of goldmark's block parsers takes.
type recorder struct {
	parser.BlockParser
	block block
}

type record struct {
	doc  *Document
	span Span
}

var recordKey = parser.NewContextKey()

func position(reader text.Reader, pc parser.Context) (*Document, int, bool) {
	r := pc.Get(recordKey).(*record)
	line, _ := reader.Position()
	return r.doc, r.span.Start + line, line < r.span.Len()
}

func (r recorder) kind(parent ast.Node) Kind {
	_, top := parent.(*ast.Document)
	switch {
	case r.block >= indented:
		return Code
	case top && r.block == paragraph:
		return Plain
	case top && r.block <= underline:
		return Heading
	}
	return Other
}

func (r recorder) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	// Every line costs the parser its depth, so the depth is bounded.
	if r.block == container && len(pc.OpenedBlocks()) > 2*maxNesting && depth(parent) > 2*maxNesting {
		return nil, parser.NoChildren
	}
	d, line, ok := position(reader, pc)
	node, state := r.BlockParser.Open(parent, reader, pc)
	if node == nil || !ok {
		return node, state
	}
	kind := r.kind(parent)
	d.setKind(line, kind)
	if r.block == fenced {
		d.traits[line] |= opensFence
	}
	if _, top := parent.(*ast.Document); top && r.block != underline {
		d.traits[line] |= startsBlock
	} else if kind == Heading {
		for ; d.traits[line]&startsBlock == 0; line-- {
			d.setKind(line-1, Heading)
		}
	}
	return node, state
}

func depth(node ast.Node) (n int) {
	for ; node != nil; node = node.Parent() {
		n++
	}
	return n
}

func (r recorder) Continue(node ast.Node, reader text.Reader, pc parser.Context) parser.State {
	d, line, ok := position(reader, pc)
	if !ok {
		return r.BlockParser.Continue(node, reader, pc)
	}
	if r.block == html && endsHTML(d.key(line)) {
		return parser.Close
	}
	state := r.BlockParser.Continue(node, reader, pc)
	switch {
	case state&parser.Continue != 0:
		d.setKind(line, r.kind(node.Parent()))
	case r.block == fenced:
		d.traits[line] = trait(Code) | closesFence
	case r.block == html:
		d.setKind(line, Other) // its last line, unless another block opens on it
	}
	return state
}

// endsHTML reports whether a line belongs to the conversation's own structure,
// which an unclosed tag or comment above it must not swallow.
func endsHTML(line string) bool {
	_, marker := readMarker(line)
	return marker || line == userHeading || line == assistantHeading || blockOpener.MatchString(line) || blockCloser.MatchString(line)
}

// openFence returns the first line of a fence that is still open at the end of the text.
func (d *Document) openFence() (int, bool) {
	for i := d.Len() - 1; i >= 0 && d.Kind(i) == Code && d.traits[i]&closesFence == 0; i-- {
		if d.traits[i]&opensFence != 0 {
			return i, true
		}
	}
	return 0, false
}

// fenceCloser returns the line that closes the fence opened on line i.
func (d *Document) fenceCloser(i int) string {
	line := d.Line(i)
	at := strings.IndexAny(line, "`~")
	indent := slices.Clone([]byte(line[:at]))
	for n, c := range indent {
		if c != '>' && c != '\t' {
			indent[n] = ' '
		}
	}
	rest := line[at:]
	return string(indent) + rest[:len(rest)-len(strings.TrimLeft(rest, rest[:1]))] + "\n"
}
