package edit

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

// An effect is what an action would do to a file.
type effect struct {
	verb   verb
	extent string // "in 3 places", or ""
	difference
	// unknown says why the difference is not the whole truth. Its hunks are then only what the agent gave.
	unknown error
}

type verb string

const (
	creates    verb = "Creates"
	changes    verb = "Changes"
	overwrites verb = "Overwrites"
	deletes    verb = "Deletes"
	touches    verb = "May change, move or delete"
)

var errNoMatch = errors.New("the text to replace is not in it")

func (w Write) effect(on file) effect {
	if on.isMissing() {
		return effect{verb: creates, difference: compare("", string(w))}
	}
	return effect{verb: overwrites, difference: compare(on.text, string(w)), unknown: on.unread}
}

func (Delete) effect(on file) effect {
	if _, err := os.Readlink(on.path); err == nil {
		return effect{verb: deletes, unknown: errors.New("it is a link")}
	}
	return effect{verb: deletes, difference: compare(on.text, ""), unknown: on.unread}
}

func cannotTell(why error, given string) effect {
	return effect{verb: changes, difference: difference{hunks: given}, unknown: why}
}

func (r Replace) effect(on file) effect {
	e, err := r.exactEffect(on)
	if err == nil {
		return e
	}
	e = cannotTell(err, unplaced(r.Tries[max(0, len(r.Tries)-1):]...))
	if r.All {
		e.extent = "in every place that has the old text"
	}
	return e
}

func (r Replace) exactEffect(on file) (effect, error) {
	if on.unread != nil {
		return effect{}, on.unread
	}
	before, remark := on.text, ""
	if !slices.ContainsFunc(r.Tries, func(p Part) bool { return strings.Contains(p.Old, "\r") }) {
		before, remark = withoutReturns(before)
	}
	after, places, err := r.apply(before)
	if err != nil {
		return effect{}, err
	}
	e := effect{verb: changes, difference: compare(before, after)}
	if places > 1 {
		e.extent = fmt.Sprintf("in %d places", places)
	}
	e.remark = cmp.Or(remark, e.remark)
	return e, nil
}

// apply returns a text after the replacement, and in how many places that was made.
func (r Replace) apply(text string) (after string, places int, _ error) {
	n := slices.IndexFunc(r.Tries, func(p Part) bool { return p.Old != "" && strings.Contains(text, p.Old) })
	if n < 0 {
		return "", 0, errNoMatch
	}
	part := r.Tries[n]
	places = strings.Count(text, part.Old)
	if places > 1 && !r.All {
		return "", 0, fmt.Errorf("the text to replace is in %d places, and the agent does not say which it means", places)
	}
	if int64(places)*int64(len(part.New)-len(part.Old)) > largestText {
		return "", 0, errors.New("the result is too large to compare")
	}
	return strings.ReplaceAll(text, part.Old, part.New), places, nil
}

func (h Hunks) effect(on file) effect {
	after, err := h.apply(on)
	if err != nil {
		return cannotTell(err, unplaced(h...))
	}
	return effect{verb: changes, difference: compare(on.text, after)}
}

func (h Hunks) apply(on file) (string, error) {
	if on.unread != nil {
		return "", on.unread
	}
	// With a line end in front of both, a match starts at the start of a line.
	text := "\n" + on.text
	starts := make([]int, len(h)) // in on.text
	from := 0
	for i, part := range h {
		at := strings.Index(text[from:], "\n"+part.Old)
		if at < 0 {
			return "", errNoMatch
		}
		starts[i] = from + at
		from = starts[i] + len(part.Old)
	}
	// Each hunk is now as early as it can be. If any could be later, at least one can be so with the others in place.
	var after strings.Builder
	from = 0
	for i, part := range h {
		end := len(text)
		if i+1 < len(h) {
			end = starts[i+1] + 1
		}
		latest := strings.LastIndex(text[:end], "\n"+part.Old)
		if latest != starts[i] && part.Old != part.New {
			return "", fmt.Errorf("the text to replace is both at line %d and at line %d, and the agent does not say which it means",
				strings.Count(text[:starts[i]+1], "\n"), strings.Count(text[:latest+1], "\n"))
		}
		after.WriteString(on.text[from:starts[i]])
		after.WriteString(part.New)
		from = starts[i] + len(part.Old)
	}
	return after.String() + on.text[from:], nil
}
