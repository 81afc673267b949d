package patch

import (
	"slices"
	"strings"

	"docsync/internal/errcode"
)

// Plan is a write worked out twice over: for the draft, which is the text that
// the agent has seen, and for the live text, which has been typed in since.
type Plan struct {
	Draft, Live           *Document // the two results
	DraftEdits, LiveEdits []Edit
	Shown                 Span // where the response is in Draft
	Rejected              []Rejected
}

// A planner collects the edits of one plan, in any order.
type planner struct {
	draft, live *Document
	align       *Alignment // of the draft with the live text
	boundaryID  string

	onDraft, onLive []Edit
	rejected        []Rejected
	created         []string // the names of the components that the edits add
	addsExchange    bool     // the edits give an exchange to a document that has only other components
}

var errSwallowed = &Error{Code: errcode.BrokenMarkers, Message: "an unclosed code fence or comment would swallow the response",
	Hint: "Close it, above the place where the response goes."}

func newPlanner(draft, live *Document, boundaryID string) (*planner, error) {
	if live.err != nil {
		return nil, live.err
	}
	if draft.err != nil {
		return nil, draft.err
	}
	p := &planner{draft: draft, live: live, align: Align(draft, live), boundaryID: boundaryID}
	if line, hidden := p.hiddenStructure(); hidden {
		return nil, live.hiddenByFence(line)
	}
	return p, nil
}

// hiddenStructure finds a marker or "## User" heading of the draft that is code in
// the live text, as when the person has typed the first half of a fence above it.
// A response that was written then would land inside their code block.
func (p *planner) hiddenStructure() (liveLine int, hidden bool) {
	for i, t := range p.draft.traits {
		if !t.has(structural) && !p.draft.isUserHeading(i) {
			continue
		}
		if j, kept := p.align.Line(i); kept && p.live.Kind(j) == Code {
			return j, true
		}
	}

	// The alignment may not have matched a boundary that has become code, so look for its text too.
	id := p.draft.ID()
	if id == "" || p.live.HasID(id) {
		return 0, false
	}
	boundary := p.draft.trimmed(p.draft.boundaries[len(p.draft.boundaries)-1].Line)
	at := strings.Index(p.live.text, "\n"+boundary)
	if at < 0 {
		return 0, false
	}
	quotedInDraft := strings.Count(p.draft.text, boundary) != 1
	if quotedInDraft {
		return 0, false // what was found may be that quotation
	}
	return strings.Count(p.live.text[:at+1], "\n"), true
}

// add takes one edit in its two forms.
func (p *planner) add(onDraft, onLive Edit) {
	p.onDraft = append(p.onDraft, onDraft)
	p.onLive = append(p.onLive, onLive)
}

// finish applies the edits, and checks that they have left the structure of both texts whole.
func (p *planner) finish() (Plan, error) {
	plan := Plan{DraftEdits: disjoint(p.onDraft), LiveEdits: disjoint(p.onLive), Rejected: p.rejected}
	plan.Draft = p.draft.Apply(plan.DraftEdits)
	if p.live.text == p.draft.text {
		plan.Live = plan.Draft
	} else {
		plan.Live = p.live.Apply(plan.LiveEdits)
	}
	if !p.keepsStructure(p.draft, plan.Draft) || !p.keepsStructure(p.live, plan.Live) {
		return Plan{}, errSwallowed
	}
	if len(plan.Live.text) > MaxDocument {
		return Plan{}, &Error{Code: errcode.TooLarge, Message: "the document would grow past 16 MiB", Hint: "Move old turns or pasted logs to another file."}
	}
	return plan, nil
}

func (p *planner) keepsStructure(before, after *Document) bool {
	if p.addsExchange {
		return after.err == nil
	}
	old := slices.DeleteFunc(slices.Clone(after.components), func(c Component) bool { return slices.Contains(p.created, c.Name) })
	hasAllCreated := len(after.components)-len(old) == len(p.created)
	return after.err == nil && hasAllCreated && slices.EqualFunc(before.components, old, sameName)
}

func (p *planner) boundaryLine() string { return Boundary{ID: p.boundaryID}.String() + "\n" }

// dropBoundaries deletes every boundary of both texts.
func (p *planner) dropBoundaries() {
	for _, b := range p.draft.boundaries {
		p.onDraft = append(p.onDraft, deletion(lineSpan(b.Line)))
	}
	for _, b := range p.live.boundaries {
		p.onLive = append(p.onLive, deletion(lineSpan(b.Line)))
	}
}

// renewBoundary returns the edits that leave one boundary, with the new id, in the exchange at or below a line.
func (p *planner) renewBoundary(d *Document, from int) (edits []Edit) {
	body, _ := d.Exchange()
	keep := slices.IndexFunc(d.boundaries, func(b Boundary) bool { return b.Line >= from && body.Has(b.Line) })
	if keep < 0 {
		edits = append(edits, insertion(from, "\n"+p.boundaryLine()))
	}
	for n, b := range d.boundaries {
		e := deletion(lineSpan(b.Line))
		if n == keep {
			e.Text = p.boundaryLine()
		}
		edits = append(edits, e)
	}
	return edits
}
