package patch

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"docsync/internal/errcode"
)

var componentName = regexp.MustCompile(`^[a-z0-9][a-z0-9-]*$`)

// newChange starts the change of a patch's component, which the patch may ask to have made.
func (p *planner) newChange(patch Patch) (*change, *Error) {
	c, err := p.draft.findComponent(patch.Component)
	if err == nil {
		return &change{component: c}, nil
	}
	if err.Code != errcode.NoComponent || !patch.Create {
		return nil, err
	}
	name := strings.ToLower(patch.Component)
	switch {
	case !componentName.MatchString(name) || name == "boundary":
		return nil, &Error{Code: errcode.BadRequest, Message: "a component cannot be named " + quote(patch.Component),
			Hint: `Use letters, digits and hyphens, and not "boundary".`}
	case name == exchangeName:
		err.Hint = "Add its two markers to the document, or run a turn."
		return nil, err
	case p.draft.isInline() || p.live.isInline():
		// With its first component, the turns that it has would stop being a conversation.
		return nil, &Error{Code: errcode.NoComponent, Message: "a document without components cannot be given " + quote(name),
			Hint: "Put <!-- agent:exchange --> and <!-- /agent:exchange --> around the conversation first."}
	}
	return &change{component: Component{Name: name}, creates: true}, nil
}

// planCreation adds a component that neither text has.
func (p *planner) planCreation(ch *change) *Error {
	name := ch.component.Name
	if slices.ContainsFunc(p.live.components, func(c Component) bool { return c.Name == name }) {
		return errEditedMeanwhile(name)
	}
	text := fmt.Sprintf("<!-- agent:%s -->\n%s<!-- /agent:%[1]s -->\n\n", name, ch.above+ch.below)
	p.add(insertion(p.draft.placeForComponent(), text), insertion(p.live.placeForComponent(), text))
	p.created = append(p.created, name)
	return nil
}

// placeForComponent returns the line above the exchange, or else above the first
// component, that is in no component and parts none from its heading.
func (d *Document) placeForComponent() int {
	below := d.components[max(d.exchange, 0)]
	outermost := slices.IndexFunc(d.components, func(c Component) bool { return c.Body.End >= below.Body.End })
	opener := d.components[outermost].openerLine()
	above := d.Trim(Span{0, opener}).End - 1
	if above < 0 || d.Kind(opener) == Heading {
		return opener
	}
	// A heading of the first level is the document's title.
	if d.Kind(above) == Heading && strings.HasPrefix(d.Line(above), "##") {
		return above
	}
	return opener
}
