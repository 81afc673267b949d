package turn

import (
	"docsync/patch"
	"docsync/repair"
)

// takeInStrayPrompt moves the exchange's closing marker down, if the only new text is a prompt typed just below it.
// No line of the person's is touched, so they can go on typing.
func (s *step) takeInStrayPrompt(live repair.Repaired) verdict {
	doc := live.Document()
	if belowExchange(doc) == belowExchange(s.Version.Doc()) {
		return goOn
	}
	stray := s.Version.baseline(live).Stray
	if stray.Len() == 0 {
		return goOn
	}
	exchange, _ := doc.Exchange()
	closer, at := exchange.End, belowLinesToTypeOn(doc, stray.End)
	edits := []patch.Edit{{Line: closer, Delete: 1}, {Line: at, Text: doc.Line(closer) + "\n"}}
	result := doc.Apply(edits)
	// A fence that the prompt leaves open would hide the marker.
	if moved, _ := result.Exchange(); result.Err() != nil || moved.End != at-1 {
		return goOn
	}
	return s.write(edits, result, Pending{Next: s.Ledger, Log: []Entry{{Event: "marker_moved"}}})
}

// belowExchange returns the text from the exchange's closing marker on.
func belowExchange(doc *patch.Document) string {
	exchange, _ := doc.Exchange()
	return doc.Lines(patch.Span{Start: exchange.End, End: doc.Len()})
}

// belowLinesToTypeOn passes the blank lines from a line down, where the cursor may be. It leaves one above any further text.
func belowLinesToTypeOn(doc *patch.Document, line int) int {
	rest := doc.Trim(patch.Span{Start: line, End: doc.Len()})
	if rest.Len() == 0 {
		return doc.Len()
	}
	return max(line, rest.Start-1)
}
