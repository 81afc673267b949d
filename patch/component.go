package patch

import (
	"cmp"
	"slices"
	"strings"

	"docsync/internal/errcode"
)

// Component is a named region of a document.
type Component struct {
	Name       string // in lower case
	Attributes map[string]string
	Body       Span // the lines between its two markers
}

func (c Component) openerLine() int { return c.Body.Start - 1 }

const (
	modeReplace = "replace"
	modeAppend  = "append"
	modePrepend = "prepend"
)

// Mode returns how a patch changes the component: "replace", "append" or "prepend".
func (c Component) Mode() string {
	mode := strings.ToLower(cmp.Or(c.Attributes["patch"], c.Attributes["mode"]))
	switch {
	case c.Name == exchangeName:
		return modeAppend
	case mode == modeReplace || mode == modeAppend || mode == modePrepend:
		return mode
	case c.Name == "findings":
		return modeAppend
	}
	return modeReplace
}

// Components lists the components in the order of their openers. The caller must not change it.
func (d *Document) Components() []Component { return d.components }

// Component finds the one component of that name. The error is an [*Error].
func (d *Document) Component(name string) (Component, error) {
	c, err := d.findComponent(name)
	if err != nil {
		return Component{}, err
	}
	return c, nil
}

func (d *Document) findComponent(name string) (Component, *Error) {
	if d.err != nil {
		return Component{}, d.err
	}
	var found []Component
	for _, c := range d.components {
		if strings.EqualFold(c.Name, name) {
			found = append(found, c)
		}
	}
	switch {
	case len(found) == 0:
		return Component{}, &Error{Code: errcode.NoComponent, Message: "the document has no component " + quote(name),
			Hint: "Add it with `docsync patch --create`, or name a component that it has."}
	case len(found) > 1:
		return Component{}, errorAt(found[1].openerLine(), errcode.AmbiguousComponent, "Rename one of them.", "a second component is named %s", quote(name))
	}
	return found[0], nil
}

// sameComponents reports whether two documents are sound, and have components of the same names in the same order.
func sameComponents(a, b *Document) bool {
	return a.err == nil && b.err == nil && slices.EqualFunc(a.components, b.components, sameName)
}

func sameName(a, b Component) bool { return a.Name == b.Name }
