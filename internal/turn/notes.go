package turn

import (
	"regexp"

	"docsync/ipc"
	"docsync/patch"
	"docsync/snapshot"
)

// describeNotes is the result for a file that is only notes: no conversation, as it was committed, and
// asking nothing. It is nil for any other. Such a file was most likely named by mistake.
func (s *step) describeNotes() *ipc.Change {
	doc := s.Live.Doc
	if s.Turn.ID != "" || !isInline(doc) || s.IsConversation(doc) || mayAsk(doc) || !s.liveIsHead() {
		return nil
	}
	change := s.describe(snapshot.Baseline{Draft: snapshot.Restore(doc, nil, false)})
	change.Warnings = append(change.Warnings, ipc.Warning{Code: "no_conversation",
		Message: "this file is no conversation and asks nothing; to hold one in it, run `docsync new FILE --adopt`"})
	return change
}

// asking finds the end of a question, and not the start of a URL's query.
var asking = regexp.MustCompile(`\?($|[^\w=&])|[？؟]|/send$`)

// mayAsk reports whether a text without components has a turn's headings, a mark or a question, or
// is one paragraph with no heading, as a task that a script has written may be.
func mayAsk(doc *patch.Document) bool {
	body, _ := doc.Exchange()
	if pending, _ := doc.Pending(); pending != body {
		return true
	}
	visible := doc.Visible()
	text := visible.Trim(body)
	isOneParagraph := true
	for i := text.Start; i < text.End; i++ {
		kind := visible.Kind(i)
		if visible.Marked(i) || kind != patch.Code && asking.MatchString(visible.Words(i)) {
			return true
		}
		isOneParagraph = isOneParagraph && kind != patch.Blank && kind != patch.Heading
	}
	return isOneParagraph
}
