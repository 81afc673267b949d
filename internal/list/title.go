package list

import (
	"cmp"
	"path"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"

	"docsync/internal/process"
	"docsync/internal/turn"
	"docsync/patch"
)

// title returns the frontmatter's title, else the heading, else the first prompt's first words, else the file's name.
// It is one line of plain text, and shares no memory with the document, which may be nil.
func title(name string, text *patch.Document) string {
	const longest = 120
	var found string
	if text != nil {
		found, _, _ = text.Field("title") // broken frontmatter is read line by line
		found = cmp.Or(found, heading(text), firstWords(text))
	}
	fileName := strings.TrimSuffix(path.Base(name), path.Ext(name))
	return strings.Clone(process.Shorten(cmp.Or(process.OneLine(found), process.OneLine(fileName)), longest))
}

// heading returns the first heading above the turns.
func heading(text *patch.Document) string {
	end := text.Len()
	if exchange, found := text.Exchange(); found && len(text.Components()) > 0 {
		end = exchange.Start
	} else if responses := text.Responses(); len(responses) > 0 {
		end = responses[0].Start
	}
	for i := range end {
		line := text.Visible().Words(i)
		if line == "## User" || line == "## Exchange" || line == "## Status" { // agent-doc puts these above its components
			break
		}
		if text.Kind(i) == patch.Heading && line != "" {
			return plainText(process.Shorten(line, 1000))
		}
	}
	return ""
}

var lineParser = parser.New()

// plainText returns the words that a line of Markdown shows.
func plainText(line string) string {
	var out strings.Builder
	source := []byte(line)
	var add func(ast.Node)
	add = func(node ast.Node) {
		switch node := node.(type) {
		case *ast.Text:
			out.WriteString(node.Value.Value(source))
		case *ast.CodeSpan:
			out.WriteString(node.Value.Value(source))
		}
		for child := node.FirstChild(); child != nil; child = child.NextSibling() {
			add(child)
		}
	}
	add(lineParser.ParseStringSource(line))
	return out.String()
}

func firstWords(text *patch.Document) string {
	prompt := text.Turns()[0].Prompt
	for i := max(prompt.Start, text.Summary().End); i < prompt.End; i++ {
		isProse := text.Kind(i) == patch.Plain || text.Kind(i) == patch.Other
		if words := text.Visible().Words(i); isProse && words != "" {
			return turn.FirstWords(words)
		}
	}
	return ""
}
