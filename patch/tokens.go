package patch

import (
	"sort"
	"strconv"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	gfm "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/util"
)

// tokens is what some Markdown says, as the parser reads it: its words, its lines of code, its link
// targets and the starts of its list items, each with the blocks that it is nested in. Two texts
// with the same keys say the same, however they are wrapped, escaped and laid out.
//
// Left out are marks, emphasis, the numbers of a list, the alignment of a table, and where one
// paragraph ends and the next starts.
type tokens struct {
	keys  []string
	lines []int // for each key, the document's line; they never descend
}

// in returns the tokens of some of the lines.
func (t tokens) in(s Span) tokens {
	from, to := sort.SearchInts(t.lines, s.Start), sort.SearchInts(t.lines, s.End)
	return tokens{t.keys[from:to], t.lines[from:to]}
}

// startsLine reports whether the place before a token, or after the last, is between two lines.
func (t tokens) startsLine(n int) bool {
	return n == 0 || n == len(t.lines) || t.lines[n-1] != t.lines[n]
}

// lineOf returns a token's line, and end for the place after the last.
func (t tokens) lineOf(n, end int) int {
	if n == len(t.lines) {
		return end
	}
	return t.lines[n]
}

var fullParser = parser.New(parser.WithExtensions(extension.NewGFMParser(), extension.NewFootnoteParser()))

// A tokenizer walks the tree of some whole top-level blocks.
type tokenizer struct {
	tokens
	text   *Document // the blocks alone, split into lines
	source []byte    // their text
	first  int       // the line of the document at which they start
	// counts says whether the definition of a link or a footnote makes tokens. One that has only moved makes none.
	counts func(definition) bool

	nesting  string // the open blocks, outermost first
	line     int    // where the walk is, in text
	word     []byte // what has been read of the next token
	wordLine int
}

// tokenize parses a span that starts with a top-level block.
func tokenize(d *Document, s Span, links *definitions, counts func(definition) bool) tokens {
	var source strings.Builder
	for i := s.Start; i < s.End; i++ {
		line := d.Line(i)
		if d.Kind(i) == Heading {
			line = strings.TrimSuffix(d.trimmed(i), headSuffix)
		}
		source.WriteString(line + "\n")
	}
	t := tokenizer{text: split(source.String()), source: []byte(source.String()), first: s.Start, counts: counts}
	t.children(fullParser.Parse(t.source, parser.WithContext(links.context())))
	return t.tokens
}

func (t *tokenizer) children(parent ast.Node) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		t.goTo(node.Pos())
		if _, isBlock := node.(ast.BlockNode); isBlock {
			t.block(node)
			t.endWord()
		} else {
			t.inline(node)
		}
	}
}

// goTo moves on to the line of an offset. Some nodes have none, and give -1.
func (t *tokenizer) goTo(offset int) {
	for t.line+1 < t.text.Len() && int(t.text.starts[t.line+1]) <= offset {
		t.line++
	}
}

func (t *tokenizer) block(node ast.Node) {
	outer := t.nesting
	defer func() { t.nesting = outer }()
	switch n := node.(type) {
	case *ast.Heading:
		t.nesting += "h" + strconv.Itoa(n.Level)
	case *ast.Blockquote:
		t.nesting += ">"
	case *ast.List:
		if n.IsOrdered() {
			t.nesting += "1"
		} else {
			t.nesting += "-"
		}
	case *ast.ListItem:
		t.emit("\x00item", t.line)
		if status, isTask := extension.TaskStatusOf(n); isTask {
			t.add(taskBoxes[status])
		}
	case *ast.ThematicBreak:
		t.emit("\x00rule", t.line)
	case *ast.CodeBlock:
		t.code(n)
	case *ast.HTMLBlock:
		t.add(n.Value.Str(t.source))
	case *ast.LinkReferenceDefinition:
		if link := definitionOf(n, t.source); t.counts(link) {
			t.emit("\x00"+link.label+" "+link.target, t.line)
		}
	case *gfm.FootnoteDefinition:
		t.footnote(n)
		return
	case *gfm.TableCell:
		t.emit("\x00cell", t.line)
	}
	t.children(node)
	t.endWord()
}

// footnote reads a footnote's text, which like a link's definition may stand anywhere.
func (t *tokenizer) footnote(n *gfm.FootnoteDefinition) {
	start, label := len(t.keys), "^"+n.Label.Value(t.source)
	t.add("[" + label + "]: ")
	t.children(n)
	if !t.counts(definition{normalLabel([]byte(label)), strings.Join(t.keys[start:], " ")}) {
		t.keys, t.lines = t.keys[:start], t.lines[:start]
	}
}

// taskBoxes, like footnotes and strike-through, are spelled as a formatter that does not know them would leave them.
var taskBoxes = map[extension.TaskStatus]string{extension.TaskStatusActive: "[ ] ", extension.TaskStatusCompleted: "[x] "}

// code makes one token of each line, with its white space. Only that at the end of a line or of the block is left out, since editors trim it.
func (t *tokenizer) code(n *ast.CodeBlock) {
	t.nesting += "`"
	t.emit("\x00code "+strings.Join(strings.Fields(n.Info.Value(t.source)), " "), t.line)
	code := split(n.Value.Str(t.source))
	if segments := n.Value.Segments(); len(segments) > 0 {
		t.goTo(segments[0].Start)
	}
	lines := code.Trim(Span{0, code.Len()})
	for i := lines.Start; i < lines.End; i++ {
		t.emit(code.trimmed(i), t.line+i)
	}
}

func (t *tokenizer) inline(node ast.Node) {
	switch n := node.(type) {
	case *ast.Text:
		t.add(strings.ReplaceAll(n.Value.Value(t.source), "\n", " ")) // from "&#10;", which ends no line
		if n.SoftLineBreak() || n.HardLineBreak() {
			t.endWord()
		}
	case *ast.CodeSpan:
		t.add("\x00`" + spacesInCode.Replace(withoutPadding(string(n.Value.Bytes(t.source)))) + "\x00`")
	case *ast.AutoLink:
		t.add(n.Label.Value(t.source))
	case *ast.RawHTML:
		t.add("\x00" + n.Value.Str(t.source))
	case *ast.Link:
		t.link(n, "\x00[", linkTarget(n.Destination.Value(t.source), n.Title.Value(t.source)))
	case *ast.Image:
		t.link(n, "\x00![", linkTarget(n.Destination.Value(t.source), n.Title.Value(t.source)))
	case *gfm.FootnoteReference:
		t.add("[^" + n.Label.Value(t.source) + "]")
	case *gfm.Strikethrough:
		t.add("~~")
		t.children(n)
		t.add("~~")
	default:
		t.children(n)
	}
}

// spacesInCode keeps the width of a gap in a code span. A single space may be wrapped like any other.
var spacesInCode = strings.NewReplacer("  ", " \x00 ", " \n", " \x00\n", "\t", "\x00t")

// withoutPadding takes off the space or line end at each end of a code span, if both have one.
func withoutPadding(code string) string {
	isPadded := strings.TrimSpace(code) != "" && isSpace(code[0]) && isSpace(code[len(code)-1])
	if isPadded {
		return code[1 : len(code)-1]
	}
	return code
}

func (t *tokenizer) link(node ast.Node, opener, target string) {
	t.add(opener)
	t.children(node)
	t.add("\x00]")
	t.word = append(t.word, target...)
}

// add reads on, a word at a time. A word may go on from one node to the next.
func (t *tokenizer) add(text string) {
	for at, r := range text {
		switch {
		case r == ' ' || r == '\t':
			t.endWord()
		case r == '\n':
			t.endWord()
			if at+1 < len(text) {
				t.line++
			}
		case wrapsAnywhere(r):
			t.endWord()
			t.emit(string(r), t.line)
		default:
			if len(t.word) == 0 {
				t.wordLine = t.line
			}
			t.word = append(t.word, string(r)...)
		}
	}
}

// endWord drops a mark, which wrapping may have moved anywhere in its paragraph.
func (t *tokenizer) endWord() {
	word := string(t.word)
	t.word = t.word[:0]
	if word == "" || word+" " == Mark {
		return
	}
	if strings.Contains(word, "://") {
		word = string(util.URLEscape([]byte(word))) // an address is the same however much of it is escaped
	}
	t.emit(word, t.wordLine)
}

func (t *tokenizer) emit(key string, line int) {
	line = t.first + min(line, t.text.Len()-1)
	if n := len(t.lines); n > 0 {
		line = max(line, t.lines[n-1])
	}
	t.keys, t.lines = append(t.keys, t.nesting+"\x00"+key), append(t.lines, line)
}

// wrapsAnywhere reports whether a character is of Chinese or Japanese, where a line may break with no space.
func wrapsAnywhere(r rune) bool {
	const firstWide = 0x2E80
	if r < firstWide {
		return false
	}
	isPunctuation := r <= 0x30FF || 0xFF00 <= r && r <= 0xFFEF
	return isPunctuation || unicode.Is(unicode.Han, r)
}
