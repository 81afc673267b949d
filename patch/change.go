package patch

import (
	"cmp"
	"strconv"
	"strings"

	"docsync/internal/errcode"
)

// A change is all the patches for one component, taken together. The new body is
// above, then the old body unless the change replaces it, then below.
type change struct {
	component    Component // as the draft has it
	patches      []Patch
	creates      bool // the draft lacks the component
	replaces     bool
	above, below string
	newestFirst  bool // max_lines keeps the top of the body, not the bottom
}

// add takes in the next patch.
func (ch *change) add(p Patch) *Error {
	ownMode := ch.component.Mode()
	mode := cmp.Or(p.Mode, ownMode)
	if ch.component.Name == exchangeName && (mode == modeReplace || mode == modePrepend) {
		mode = modeAppend // a patch must not rewrite the conversation
	}
	content := sanitize(p.Content, false)
	switch mode {
	case modeReplace:
		ch.replaces, ch.above, ch.below = true, "", content
		ch.newestFirst = ownMode == modePrepend
	case modeAppend:
		ch.below += content
		ch.newestFirst = false
	case modePrepend:
		ch.above = content + ch.above
		ch.newestFirst = true
	default:
		return &Error{Code: errcode.BadRequest, Message: "there is no mode " + quote(mode), Hint: "Use replace, append or prepend."}
	}
	ch.patches = append(ch.patches, p)
	return nil
}

// newBody puts the change around what stays of the old body, and says which lines of that max_lines keeps.
func (ch *change) newBody(c Component, old string) (body *Document, keep Span) {
	body = parseFragment(ch.above + old + ch.below)
	limit, _ := strconv.Atoi(c.Attributes["max_lines"]) // what is not a number sets no limit
	if limit > 0 {
		return body, body.newestLines(limit, ch.newestFirst)
	}
	return body, Span{0, body.Len()}
}

// replacement plans, on one document, a change that replaces the body.
func (ch *change) replacement(d *Document, c Component) (Edit, *Error) {
	old := d.Trim(c.Body)
	for i := old.Start; i < old.End; i++ {
		if d.traits[i].has(structural) && !d.isBoundary(i) {
			return Edit{}, errorAt(i, errcode.NestedComponent, "Patch the inner component, or append.",
				"replacing %s would remove the component inside it", quote(c.Name))
		}
	}
	body, keep := ch.newBody(c, "")
	return d.smallestEdit(old, body.Lines(keep)), nil
}

// additions plans a change that keeps the body: an insertion above it and one below.
// The old lines that max_lines takes out are returned apart, because they are
// spared if the person has edited them.
func (ch *change) additions(d *Document, c Component) (insertions []Edit, overflow Span, err *Error) {
	old := d.Trim(c.Body)
	body, keep := ch.newBody(c, d.Lines(old))
	if !sameComponents(parseAsBody(d.Lines(c.Body)), parseAsBody(body.Lines(keep))) {
		return nil, Span{}, errorAt(c.openerLine(), errcode.BrokenMarkers, "Put a line of plain text first in the patch.",
			"the patch would change the markers in %s", quote(c.Name))
	}

	// kept returns those of the new body's lines, from one up to another, that max_lines keeps.
	kept := func(from, to int) Span {
		start := clamp(keep.Start, Span{from, to})
		return Span{start, clamp(keep.End, Span{start, to})}
	}
	oldStart := strings.Count(ch.above, "\n")
	oldEnd := oldStart + old.Len()
	staying := kept(oldStart, oldEnd).Len()
	if ch.newestFirst {
		overflow = Span{old.Start + staying, old.End}
	} else {
		overflow = Span{old.Start, old.End - staying}
	}
	return []Edit{
		insertion(old.Start, body.Lines(kept(0, oldStart))),
		insertion(old.End, body.Lines(kept(oldEnd, body.Len()))),
	}, overflow, nil
}

// parseAsBody parses a text between a component's two markers, to see what it would do to them.
func parseAsBody(body string) *Document {
	return Parse("<!-- agent:x -->\n" + body + "<!-- /agent:x -->\n")
}

// newestLines returns at most limit lines from one end, or more if fewer would take
// a nested component or half a code block.
func (d *Document) newestLines(limit int, atTop bool) Span {
	keep := Span{max(0, d.Len()-limit), d.Len()}
	if atTop {
		keep = Span{0, min(limit, d.Len())}
	}
	for i, t := range d.traits {
		if t.has(structural) {
			keep = Span{min(keep.Start, i), max(keep.End, i+1)}
		}
	}
	for d.splitsCode(keep.Start) {
		keep.Start--
	}
	for d.splitsCode(keep.End) {
		keep.End++
	}
	return keep
}
