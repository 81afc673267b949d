package patch

import "slices"

// Boundary is the marker that follows the last response.
type Boundary struct {
	ID   string
	Line int
}

// String returns the boundary's marker.
func (b Boundary) String() string { return "<!-- agent:boundary:" + b.ID + " -->" }

// Exchange returns the lines in which the conversation is held: the body of
// the exchange, or all the text below the frontmatter if there are no
// components. It is false if there are only other components.
func (d *Document) Exchange() (Span, bool) {
	if d.exchange >= 0 {
		return d.components[d.exchange].Body, true
	}
	if len(d.components) > 0 || d.err != nil {
		return Span{d.Len(), d.Len()}, false
	}
	return Span{d.front, d.Len()}, true
}

// Boundaries lists the boundaries in order. The caller must not change it.
func (d *Document) Boundaries() []Boundary { return d.boundaries }

// ID is the id of the last boundary, or "" if there is none.
func (d *Document) ID() string {
	if len(d.boundaries) == 0 {
		return ""
	}
	return d.boundaries[len(d.boundaries)-1].ID
}

// HasID reports whether any boundary has that id.
func (d *Document) HasID(id string) bool {
	return slices.ContainsFunc(d.boundaries, func(b Boundary) bool { return b.ID == id })
}

func (d *Document) isBoundary(line int) bool {
	if d.Kind(line) != Marker {
		return false
	}
	m, _ := readMarker(d.trimmed(line)) // a line of that kind always is one
	_, ok := m.boundary()
	return ok
}

// isInline reports whether the document has no components. Its conversation is
// then laid out by "## User" and "## Assistant" headings, and has no boundary.
func (d *Document) isInline() bool { return len(d.components) == 0 }

// Responses lists the responses, without the blank lines after them. One
// starts at a "### Re:" line and ends before the next, a marked line or a
// boundary; with no components it runs from "## Assistant" to "## User".
func (d *Document) Responses() []Span {
	body, _ := d.Exchange()
	var responses []Span
	for i := body.Start; i < body.End; i++ {
		if !d.startsResponse(i) {
			continue
		}
		end := i + 1
		for end < body.End && !d.endsResponse(end) {
			end++
		}
		responses = append(responses, d.Trim(Span{i, end}))
		i = end - 1
	}
	return responses
}

// startsResponse reports whether a line is the heading that this kind of document gives a response.
func (d *Document) startsResponse(i int) bool {
	return d.traits[i].has(startsReply) && d.isInline() == (d.Words(i) == assistantHeading)
}

// endsResponse reports whether a line is past the end of the response above it.
func (d *Document) endsResponse(i int) bool {
	if d.startsResponse(i) {
		return true
	}
	if d.isInline() {
		return d.isUserHeading(i)
	}
	return d.Marked(i) || d.isBoundary(i)
}

func (d *Document) isUserHeading(i int) bool {
	return d.Kind(i) == Heading && d.Words(i) == userHeading
}
