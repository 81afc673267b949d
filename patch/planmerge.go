package patch

import (
	"fmt"
	"strings"

	"docsync/internal/errcode"
)

func errEditedMeanwhile(name string) *Error {
	return &Error{Code: errcode.Conflict, Message: fmt.Sprintf("%s was edited meanwhile, and that text stays", quote(name)),
		Hint: "Read the component, then patch it again."}
}

// planMerge replaces a component that the person has edited, if they and the patch have
// changed different lines. Only the live text gets both changes, so theirs stays unanswered.
func (p *planner) planMerge(ch *change, onDraft Edit, inLive Component) *Error {
	seen, typed := p.draft.Trim(ch.component.Body), p.live.Trim(inLive.Body)
	body, keep := ch.newBody(ch.component, "")
	edits, overlaps := Merge(parseFragment(p.draft.Lines(seen)), parseFragment(p.unformatted(seen, typed)), parseFragment(body.Lines(keep)))
	if len(overlaps) > 0 {
		return errEditedMeanwhile(inLive.Name)
	}
	// Each side may have half of a fence or comment, which together would hide the closer.
	merged := parseFragment(p.live.Lines(typed)).Apply(edits)
	if !sameComponents(parseAsBody(merged.Text()), parseAsBody("")) {
		return errEditedMeanwhile(inLive.Name)
	}
	p.onDraft = append(p.onDraft, onDraft)
	for _, e := range edits {
		e.Line += typed.Start
		p.onLive = append(p.onLive, e)
	}
	return nil
}

// unformatted returns some lines of the live text, with the draft's wording for those that only a formatter has changed.
func (p *planner) unformatted(inDraft, inLive Span) string {
	lines := make([]string, inLive.Len())
	for n := range lines {
		lines[n] = p.live.Line(inLive.Start+n) + "\n"
	}
	for i := inDraft.Start; i < inDraft.End; i++ {
		if j, kept := p.align.Line(i); kept && inLive.Has(j) {
			lines[j-inLive.Start] = p.draft.Line(i) + "\n"
		}
	}
	return strings.Join(lines, "")
}
