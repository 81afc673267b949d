package patch

import (
	"regexp"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/util"
)

// A definition is a line such as "[label]: https://example.com" or a footnote, in a form that no formatter changes.
type definition struct{ label, target string }

func definitionOf(n *ast.LinkReferenceDefinition, source []byte) definition {
	return definition{normalLabel(n.Label.Bytes(source)), linkTarget(n.Destination.Value(source), n.Title.Value(source))}
}

func normalLabel(label []byte) string { return util.ToLinkReference(label) }

func linkTarget(destination, title string) string {
	return string(util.URLEscape([]byte(destination))) + " " + strings.Join(strings.Fields(title), " ")
}

// definitions is a document's link definitions. They hold for all of it, and a formatter may move them
// to its end, so a part cannot be parsed without them. They are looked for only when a link needs one.
type definitions struct {
	doc      *Document
	parsed   parser.Context
	all      map[definition]bool
	mentions map[string]int // for each label, how often it stands in brackets
}

func (l *definitions) load() {
	if l.parsed != nil {
		return
	}
	const mostLines, mostBytes = 3, 4096 // the label, the target and the title may each have a line
	var text strings.Builder
	var footnotes []Span
	for i := l.doc.front; i < l.doc.Len(); i++ {
		if !l.doc.mayDefineLink(i) {
			continue
		}
		if strings.HasPrefix(l.doc.rawLine(i), "[^") {
			footnotes = append(footnotes, l.doc.footnoteAt(i))
			continue
		}
		end := i + 1
		for end < min(i+mostLines, l.doc.Len()) && !l.doc.blank(end) && !l.doc.mayDefineLink(end) {
			end++
		}
		if lines := l.doc.Lines(Span{i, end}); len(lines) <= mostBytes {
			text.WriteString(strings.TrimLeft(lines, " ") + "\n")
		}
	}
	source := []byte(text.String())
	l.parsed, l.all = parser.NewContext(), map[definition]bool{}
	for node := range fullParser.Parse(source, parser.WithContext(l.parsed)).Children() {
		if n, ok := node.(*ast.LinkReferenceDefinition); ok {
			l.all[definitionOf(n, source)] = true
		}
	}
	for _, lines := range footnotes {
		if l.doc.canBeParsed(lines) {
			tokenize(l.doc, lines, l, func(footnote definition) bool {
				l.all[footnote] = true
				return false
			})
		}
	}
}

// footnoteAt returns a footnote's first paragraph, and the indented ones below it.
func (d *Document) footnoteAt(line int) Span {
	end := line + 1
	for ; end < d.Len(); end++ {
		startsUnindentedBlock := d.sourceTrait(end).has(startsBlock) && !isSpace(d.rawLine(end)[0])
		if startsUnindentedBlock || d.mayDefineLink(end) {
			break
		}
	}
	return Span{line, end}
}

func (d *Document) mayDefineLink(i int) bool {
	line := strings.TrimLeft(d.rawLine(i), " ")
	return strings.HasPrefix(line, "[") && d.Kind(i) != Code && strings.Contains(line, "]:")
}

func (l *definitions) has(link definition) bool {
	l.load()
	return l.all[link]
}

var bracketed = regexp.MustCompile(`\[([^\[\]]+)\]`)

// isUsed reports whether the label stands anywhere but in its definition.
func (l *definitions) isUsed(link definition) bool {
	if l.mentions == nil {
		l.mentions = map[string]int{}
		for _, found := range bracketed.FindAllStringSubmatch(l.doc.text, -1) {
			l.mentions[normalLabel([]byte(found[1]))]++
		}
	}
	return l.mentions[link.label] > 1
}

// context returns a context for parsing a part of the document.
func (l *definitions) context() parser.Context { return partContext{parser.NewContext(), l} }

type partContext struct {
	parser.Context
	links *definitions
}

// LinkDefinition looks in the whole document, and then in the part, which may have one inside a list or a quote.
func (c partContext) LinkDefinition(label string) (parser.LinkDefinition, bool) {
	c.links.load()
	if link, found := c.links.parsed.LinkDefinition(label); found {
		// The parser's own definition points into the text that it was read from, which is not the part's.
		return parser.NewLinkDefinition(link.Label(), link.Destination(), link.Title()), true
	}
	return c.Context.LinkDefinition(label)
}
