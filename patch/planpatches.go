package patch

import "strings"

// Rejected is a patch that could not be applied. Its Err has the code
// "conflict" if the person edited the lines that it changes.
type Rejected struct {
	Patch Patch
	Err   *Error
}

// PlanPatches works out patches that belong to no response. What they add to
// the exchange goes above its boundary, which gets the id. The error, an
// [*Error], means that the live text cannot be written to as it stands.
func PlanPatches(draft, live *Document, patches []Patch, id string) (Plan, error) {
	p, err := newPlanner(draft, live, id)
	if err != nil {
		return Plan{}, err
	}
	p.planPatches(patches)
	return p.finish()
}

// planPatches adds the edits for the patches, and rejects those that cannot be applied.
func (p *planner) planPatches(patches []Patch) {
	var changes []*change
	byName := map[string]*change{}
	for _, patch := range patches {
		name := strings.ToLower(patch.Component)
		if byName[name] == nil {
			ch, err := p.newChange(patch)
			if err != nil {
				p.reject(err, patch)
				continue
			}
			byName[name], changes = ch, append(changes, ch)
		}
		if err := byName[name].add(patch); err != nil {
			p.reject(err, patch)
		}
	}
	for _, ch := range changes {
		if err := p.planChange(ch); err != nil {
			p.reject(err, ch.patches...)
		}
	}
}

func (p *planner) reject(err *Error, patches ...Patch) {
	for _, patch := range patches {
		p.rejected = append(p.rejected, Rejected{Patch: patch, Err: err})
	}
}

func (p *planner) planChange(ch *change) *Error {
	if ch.component.Name == exchangeName {
		p.planNote(ch.below)
		return nil
	}
	if ch.creates {
		return p.planCreation(ch)
	}
	inLive, err := p.live.findComponent(ch.component.Name)
	if err != nil {
		return err
	}
	if ch.replaces {
		return p.planReplacement(ch, inLive)
	}
	return p.planAdditions(ch, inLive)
}

// planReplacement replaces a component's body, and keeps what the person has typed in it.
func (p *planner) planReplacement(ch *change, inLive Component) *Error {
	onDraft, err := ch.replacement(p.draft, ch.component)
	if err != nil {
		return err
	}
	onLive, err := ch.replacement(p.live, inLive)
	if err != nil {
		return err
	}
	if !onLive.doesNothing() && p.draft.gistOf(ch.component.Body) != p.live.gistOf(inLive.Body) {
		return p.planMerge(ch, onDraft, inLive)
	}
	p.add(onDraft, onLive)
	return nil
}

// planAdditions adds to a component's body, and takes out what max_lines has no room for.
func (p *planner) planAdditions(ch *change, inLive Component) *Error {
	insertions, overflow, err := ch.additions(p.draft, ch.component)
	if err != nil {
		return err
	}
	for _, e := range insertions {
		p.add(e, insertion(clamp(p.align.Position(e.Line), inLive.Body), e.Text))
	}
	if overflow.Len() == 0 {
		return nil
	}
	cut := deletion(overflow)
	if moved, ok := p.align.move(cut); ok && inLive.Body.Has(moved.Line) {
		p.add(cut, moved)
	}
	return nil
}

// planNote adds text that answers nothing to the exchange: above the boundary,
// so that it is never taken for a prompt, and at the end if there is none.
func (p *planner) planNote(text string) {
	if text == "" {
		return
	}
	body, _ := p.draft.Exchange()
	end := p.draft.Trim(body).End
	p.onDraft = append(p.onDraft, p.noteEdits(p.draft, text, end)...)
	p.onLive = append(p.onLive, p.noteEdits(p.live, text, p.align.Position(end))...)
}

// noteEdits plans a note on one document. end is where it goes if the exchange has no boundary.
func (p *planner) noteEdits(d *Document, text string, end int) []Edit {
	body, _ := d.Exchange()
	last := len(d.boundaries) - 1
	if last < 0 || !body.Has(d.boundaries[last].Line) {
		return []Edit{insertion(clamp(end, body), "\n"+text)}
	}
	boundary := d.boundaries[last].Line
	belowLastText := d.Trim(Span{body.Start, boundary}).End
	return append(p.renewBoundary(d, boundary), insertion(belowLastText, "\n"+text))
}
