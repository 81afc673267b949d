package turn

import (
	"regexp"
	"strings"

	"docsync/ipc"
	"docsync/patch"
	"docsync/snapshot"
)

// isOnlyNotes reports whether the file is no conversation, is as it was committed, and asks nothing.
// A person who runs an agent in such a file has most likely named it by mistake.
func (s *step) isOnlyNotes() bool {
	doc := s.Live.Doc
	isNoConversation := s.Turn.ID == "" && isInline(doc) && !s.IsConversation(doc)
	return isNoConversation && !mayAsk(doc) && s.liveIsHead()
}

// describeNotes is the result for such a file.
func (s *step) describeNotes() *ipc.Change {
	change := s.describe(snapshot.Baseline{Draft: snapshot.Restore(s.Live.Doc, nil, false)})
	change.Warnings = append(change.Warnings, ipc.Warning{Code: "no_conversation",
		Message: "this file is no conversation and asks nothing; to hold one in it, run `docsync new FILE --adopt`"})
	return change
}

var (
	// question finds the end of a question, and not the start of a URL's query.
	question = regexp.MustCompile(`\?($|[^\w=&])|[？؟]|/send$`)
	// closingQuestion finds one that ends its line, emphasis and brackets apart.
	closingQuestion = regexp.MustCompile(`([?？؟]|/send)[*_)"]*$`)
)

// mayAsk reports whether a text without components reads like a request, such as a script may have written.
// A question in the middle of a page with sections is the page's own, as in a README's FAQ.
func mayAsk(doc *patch.Document) bool {
	o := outlineOf(doc.Visible())
	switch {
	case o.hasMark || hasTurnHeadings(doc) || o.endsInQuestion:
		return true
	case o.headings == 0:
		return o.asks || o.isOneParagraph
	default:
		return o.headings == 1 && o.lastParagraphAsks
	}
}

// hasTurnHeadings is false for a "## User" that is one section among others, as in a manual.
func hasTurnHeadings(doc *patch.Document) bool {
	body, _ := doc.Exchange()
	pending, _ := doc.Pending()
	if pending == body {
		return false
	}
	for i := pending.Start; i < pending.End; i++ {
		if doc.Kind(i) == patch.Heading && strings.HasPrefix(doc.Words(i), "## ") {
			return len(doc.Responses()) > 0
		}
	}
	return true
}

// An outline is what tells a request from notes. Its questions are those outside code blocks.
type outline struct {
	headings                                int
	hasMark, isOneParagraph                 bool
	asks, lastParagraphAsks, endsInQuestion bool
}

func outlineOf(visible *patch.Document) outline {
	body, _ := visible.Exchange()
	text := visible.Trim(body)
	o := outline{isOneParagraph: text.Len() == 0 || !listItem.MatchString(visible.Words(text.Start))}
	for i := text.Start; i < text.End; i++ {
		kind, words := visible.Kind(i), visible.Words(i)
		o.hasMark = o.hasMark || visible.Marked(i)
		o.isOneParagraph = o.isOneParagraph && kind != patch.Blank
		if kind == patch.Blank || kind == patch.Code {
			continue
		}
		if kind == patch.Heading {
			o.headings++
		}
		if i > text.Start && visible.Kind(i-1) == patch.Blank {
			o.lastParagraphAsks = false
		}
		if question.MatchString(words) {
			o.asks, o.lastParagraphAsks = true, true
		}
		o.endsInQuestion = closingQuestion.MatchString(words)
	}
	return o
}
