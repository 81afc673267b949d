package patch

import (
	"slices"
	"strings"

	"docsync/internal/errcode"
)

// A structureReader pairs up a document's markers, from the top down.
type structureReader struct {
	doc        *Document
	components []Component
	boundaries []Boundary
	unclosed   []int // indexes into components, the innermost last
	exchange   int   // index into components, or -1
	// noConflictEnd says that the rest of the text has been searched in vain. To
	// search it again at each start of a conflict would take quadratic time.
	noConflictEnd bool
}

// readStructure finds the components and boundaries. If it returns an error, the document has none.
func (d *Document) readStructure() *Error {
	r := structureReader{doc: d, exchange: -1}
	for i, t := range d.traits {
		if !t.has(structural) {
			continue
		}
		if err := r.readLine(i); err != nil {
			return err
		}
	}
	if len(r.unclosed) > 0 {
		return d.neverClosed(*r.innermost(), d.Len())
	}
	// A document whose whole exchange has become code must not pass for one without components.
	fence, fenceIsOpen := d.unclosedFence()
	if fenceIsOpen && r.exchange < 0 {
		if err := d.findHiddenMarker(marker{name: exchangeName}, Span{fence, d.Len()}); err != nil {
			return err
		}
	}
	d.components, d.boundaries, d.exchange = r.components, r.boundaries, r.exchange
	return nil
}

// readLine takes a structural line, which is a marker or else the start of a git conflict.
func (r *structureReader) readLine(line int) *Error {
	m, ok := readMarker(r.doc.trimmed(line))
	if !ok {
		return r.checkConflict(line)
	}
	if id, ok := m.boundary(); ok {
		r.boundaries = append(r.boundaries, Boundary{ID: id, Line: line})
		return nil
	}
	if m.closing {
		return r.closeComponent(line, m.name)
	}
	return r.openComponent(line, m)
}

// checkConflict fails if the conflict that starts on a line also has an end.
func (r *structureReader) checkConflict(line int) *Error {
	if r.noConflictEnd {
		return nil
	}
	if strings.Contains(r.doc.raw(Span{line, r.doc.Len()}), "\n"+conflictEnd) {
		return errorAt(line, errcode.BrokenMarkers, "Run `docsync resolve FILE`. If that leaves any, choose the text to keep and delete the marker lines.", "git's conflict markers are in the text")
	}
	r.noConflictEnd = true
	return nil
}

func (r *structureReader) openComponent(line int, m marker) *Error {
	if len(r.unclosed) == maxNesting {
		return errorAt(line, errcode.TooLarge, "Move the component out of the others.", "components are nested more than %d deep", maxNesting)
	}
	if m.name == exchangeName {
		if r.exchange >= 0 {
			return errorAt(line, errcode.BrokenMarkers, "Join the two exchanges, or rename one.", "a second exchange starts here")
		}
		r.exchange = len(r.components)
	}
	r.unclosed = append(r.unclosed, len(r.components))
	r.components = append(r.components, Component{Name: m.name, Attributes: readAttributes(m.rest), Body: Span{line + 1, line + 1}})
	return nil
}

func (r *structureReader) closeComponent(line int, name string) *Error {
	isOpen := slices.ContainsFunc(r.unclosed, func(c int) bool { return r.components[c].Name == name })
	if !isOpen {
		return r.doc.neverOpened(name, line)
	}
	inner := r.innermost()
	if inner.Name != name {
		return r.doc.neverClosed(*inner, line)
	}
	inner.Body.End = line
	r.unclosed = r.unclosed[:len(r.unclosed)-1]
	return nil
}

func (r *structureReader) innermost() *Component {
	return &r.components[r.unclosed[len(r.unclosed)-1]]
}

// neverOpened explains a closer that has no opener above it.
func (d *Document) neverOpened(name string, line int) *Error {
	if err := d.findHiddenMarker(marker{name: name}, Span{0, line}); err != nil {
		return err
	}
	return errorAt(line, errcode.BrokenMarkers, "Add <!-- agent:"+name+" --> above it, or delete the line.", "component %q is closed but never opened", name)
}

// neverClosed explains a component that has no closer above the line end.
func (d *Document) neverClosed(c Component, end int) *Error {
	if err := d.findHiddenMarker(marker{name: c.Name, closing: true}, Span{c.Body.Start, end}); err != nil {
		return err
	}
	return errorAt(c.openerLine(), errcode.BrokenMarkers, "Add <!-- /agent:"+c.Name+" --> on a line of its own where it ends.", "component %q is never closed", c.Name)
}

// findHiddenMarker blames the fence, if there is one, that turns the wanted marker into code.
func (d *Document) findHiddenMarker(want marker, within Span) *Error {
	for i := within.End - 1; i >= within.Start; i-- {
		if d.Kind(i) != Code {
			continue
		}
		if m, ok := readMarker(d.trimmed(i)); ok && m.name == want.name && m.closing == want.closing {
			return d.hiddenByFence(i)
		}
	}
	return nil
}

// hiddenByFence blames the fence above a marker's line for making it code.
func (d *Document) hiddenByFence(line int) *Error {
	fence := line
	for fence > 0 && d.continuesCode(fence) {
		fence--
	}
	return errorAt(fence, errcode.BrokenMarkers, "Close that code fence, or an earlier one that was left open.",
		"an unclosed code fence hides the marker on line %d", line+1)
}
