// Package mention finds the files that a prompt points at, and reads those that may be sent to an agent.
// It also gives editors the Markdown that mentions a file.
//
// A document may have come with a clone, so nothing in it is trusted. Every file is read
// through [Tree.open], after git has listed it under a name that passes through no symlink.
package mention

import (
	"strings"
	"unicode"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"

	"docsync/ipc"
	"docsync/patch"
)

// Find returns the mentions in a turn's prompts, in order. name is the document's, in its work tree.
func Find(name string, doc *patch.Document, prompts []ipc.Line) (found []Mention) {
	source := prose(doc, prompts)
	if source == "" {
		return nil
	}
	add := func(m Mention, isMention bool) {
		if isMention {
			found = append(found, m)
		}
	}
	_ = ast.Walk(proseParser.ParseStringSource(source), func(node ast.Node, entering bool) (ast.WalkStatus, error) { // this walker never fails
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Link:
			add(ofLink(name, node.Destination.Value([]byte(source))))
		case *ast.Image:
			add(ofLink(name, node.Destination.Value([]byte(source))))
		case *atSign:
			if !isInLabel(node) {
				add(ofAtSign(node.rest))
			}
		}
		return ast.WalkContinue, nil
	})
	return found
}

// MayBeIn is false for most prompts that mention nothing, and costs next to nothing.
func MayBeIn(prompt ipc.Line) bool { return strings.ContainsAny(prompt.Text, "@[") }

// longestParagraph bounds, in bytes, what the inline parsers get at once. They take quadratic time on pasted logs.
const longestParagraph = 16 << 10

// prose returns the prompts as Markdown of their own, or "" if they can hold no mention.
// Only the whole document tells which lines are code or comments, so those are left blank,
// and the others lose the indentation that would make them code here.
func prose(doc *patch.Document, prompts []ipc.Line) string {
	var out strings.Builder
	for _, prompt := range prompts {
		if !MayBeIn(prompt) {
			continue
		}
		visible := doc.Visible()
		end := min(prompt.Line+strings.Count(prompt.Text, "\n"), doc.Len())
		paragraph := 0
		for i := prompt.Line - 1; i < end; i++ {
			line := strings.TrimLeft(visible.Words(i), " \t")
			if doc.Kind(i) == patch.Code || len(line) > longestParagraph {
				line = ""
			}
			if line == "" || paragraph+len(line) > longestParagraph {
				out.WriteString("\n")
				paragraph = 0
			}
			out.WriteString(line + "\n")
			paragraph += len(line)
		}
		out.WriteString("\n")
	}
	return out.String()
}

var proseParser = parser.New(parser.WithInlineParsers(util.Prioritized[parser.InlineParser](atSignParser{}, 1000)))

// An atSign is an "@" that starts a word, outside code, tags and the targets of links.
type atSign struct {
	ast.BaseInline
	rest string // of its line, as it was typed: "__init__.py" is no emphasis here
}

var kindAtSign = ast.NewNodeKind("AtSign")

func (*atSign) Kind() ast.NodeKind { return kindAtSign }

func (n *atSign) Dump([]byte) *ast.NodeDump { return ast.NewNodeDump(n, nil) }

type atSignParser struct{}

func (atSignParser) Trigger() []byte { return []byte{'@'} }

func (atSignParser) Parse(_ ast.Node, block text.Reader, _ parser.Context) ast.Node {
	if continuesWord(block.PrecedingCharacter()) {
		return nil
	}
	line, _ := block.PeekLine()
	node := &atSign{rest: string(line[1:min(len(line), longestPath)])}
	node.Init(node)
	block.Advance(1)
	return node
}

// continuesWord reports whether an "@" after this character is part of an e-mail address, a URL or a version.
func continuesWord(before rune) bool {
	isWrittenWithoutSpaces := unicode.In(before, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
	if isWrittenWithoutSpaces {
		return false
	}
	return unicode.IsLetter(before) || unicode.IsDigit(before) || strings.ContainsRune("/.+-=@$", before)
}

func isInLabel(node ast.Node) bool {
	for ; node != nil; node = node.Parent() {
		if node.Kind() == ast.KindLink || node.Kind() == ast.KindImage {
			return true
		}
	}
	return false
}
