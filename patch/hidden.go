package patch

import (
	"slices"
	"strings"
)

// Hidden names the components whose patch blocks are code only by a slip: they follow a fence that was nested in one
// just as long, which turns the rest of the text inside out, or they are in a fence that is never closed.
// They stay in the Text, since nothing shows for sure that they were not meant as an example.
func (r Response) Hidden() (components []string) {
	if !strings.Contains(r.Text, "<!--") {
		return nil
	}
	d := parseFragment(r.Text)
	from := d.firstNestedFence()
	if fence, isOpen := d.unclosedFence(); isOpen {
		from = min(from, fence)
	}
	for i := from; i < d.Len(); i++ {
		opener := patchOpener.FindStringSubmatch(d.Line(i))
		if opener == nil || d.Kind(i) != Code {
			continue
		}
		if name := strings.ToLower(opener[1]); !slices.Contains(components, name) {
			components = append(components, name)
		}
	}
	return components
}

// firstNestedFence returns the first line of code that would open a fence like the one around it, or the number of lines.
func (d *Document) firstNestedFence() int {
	var fence string // the one that is open
	for i := range d.Len() {
		switch {
		case d.traits[i].has(opensFence):
			fence = strings.TrimLeft(strings.TrimSpace(d.fenceCloser(i)), "> \t")
		case d.traits[i].has(closesFence) || d.Kind(i) != Code:
			fence = ""
		case fence != "" && strings.HasPrefix(strings.TrimLeft(d.Line(i), " "), fence):
			return i
		}
	}
	return d.Len()
}
