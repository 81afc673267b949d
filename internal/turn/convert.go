package turn

import (
	"strings"

	"docsync/internal/errcode"
	"docsync/ipc"
	"docsync/patch"
	"docsync/snapshot"
)

// Convert makes a conversation of a text that is none, by adding lines and changing none.
// The text that was there is no prompt. A text that is a conversation already stays as it is.
type Convert struct {
	// Fields are lines of YAML for the frontmatter. One whose key is there already is left out.
	Fields []string
	// Prompt, if any, goes into the exchange.
	Prompt string
}

// EmptyExchange is an exchange with a line to type on.
const EmptyExchange = "<!-- agent:exchange patch=append -->\n\n<!-- /agent:exchange -->\n"

func (e Convert) apply(s *step) verdict {
	if v := s.advance(); v.stops() {
		return v
	}
	if v := s.requireConversation(); v.stops() {
		return v
	}
	if s.IsConversation(s.Live.Doc) {
		return goOn
	}
	if v := s.locate(); v.stops() {
		return v
	}
	result, err := e.converted(s.Live.Doc)
	if err != nil {
		return refuse(err)
	}
	version := Version{Snapshot: snapshot.FirstContact(result, result), Synced: s.Past.Head()}
	return s.write(s.Live.Doc.Edits(result), result, Pending{Next: Ledger{Version: version}, Log: []Entry{{Event: "adopted"}}})
}

// IsConversation reports whether a document with that text has a session, or a turn that is under way or answered.
func (s State) IsConversation(text *patch.Document) bool {
	_, hasSession, _ := text.Field(sessionField) // In broken YAML the key is still found line by line.
	return hasSession || s.Phase() != Idle || s.Turn.Phase == Finished
}

func (e Convert) converted(doc *patch.Document) (*patch.Document, error) {
	doc, err := withFields(doc, e.Fields)
	if err != nil {
		return nil, err
	}
	if doc, err = withExchange(doc); err != nil {
		return nil, err
	}
	if isBlank(e.Prompt) {
		return doc, nil
	}
	plan, err := patch.PlanPatches(doc, doc, []patch.Patch{{Component: "exchange", Content: e.Prompt}}, doc.ID())
	return plan.Live, err
}

// withFields adds lines at the end of the frontmatter, which it makes if there is none.
func withFields(doc *patch.Document, fields []string) (*patch.Document, error) {
	added := ""
	for _, field := range fields {
		key, _, _ := strings.Cut(field, ":")
		if _, found, _ := doc.Field(key); !found {
			added += field + "\n"
		}
	}
	front := 0
	for front < doc.Len() && doc.Kind(front) == patch.Frontmatter {
		front++
	}
	edit := patch.Edit{Line: front - 1, Text: added}
	if front == 0 {
		edit = patch.Edit{Text: "---\n" + added + "---\n\n"}
	}
	result := doc.Apply([]patch.Edit{edit})
	_, found, err := result.Field(sessionField)
	hasTOMLFrontmatter := doc.Len() > 0 && doc.Words(0) == "+++"
	if err != nil || !found || hasTOMLFrontmatter {
		return nil, ipc.Errorf(errcode.BadRequest, "Start a conversation beside it with `docsync new`, and link to this file there.",
			"this file's frontmatter is not YAML with one key on each line, so docsync cannot add to it")
	}
	return result, nil
}

// withExchange adds an exchange at the end, unless there is one.
func withExchange(doc *patch.Document) (*patch.Document, error) {
	if _, has := bodyOf(doc, "exchange"); has {
		return doc, nil
	}
	text := EmptyExchange
	if doc.Kind(doc.Len()-1) != patch.Blank {
		text = "\n" + text
	}
	result := doc.Apply([]patch.Edit{{Line: doc.Len(), Text: text}})
	if _, has := bodyOf(result, "exchange"); !has {
		return nil, ipc.Errorf(errcode.BrokenMarkers, "Close it, and try again.", "the file ends inside a code block or a comment, where no conversation can go")
	}
	return result, nil
}
