package edit

import (
	"strings"
)

// Text is what a file holds, if there is one.
type Text struct {
	Exists  bool
	Content string
}

// plain takes away what agents do not report: carriage returns before line ends, and a byte order mark.
func plain(text string) string { return withLF(strings.TrimPrefix(text, "\ufeff")) }

// Explains reports whether changes to one file, made in order, turn one text into another, line ends aside.
//
// A Write counts only for a file that has not existed. Otherwise its text
// may hold a line that someone else had added, which the agent read and kept.
func Explains(all []Change, before, after Text) bool {
	now := Text{before.Exists, plain(before.Content)}
	hasExisted := before.Exists
	for _, c := range all {
		_, writes := c.Action.(Write)
		moves := c.MoveTo != "" && c.MoveTo != c.Path
		overwritesFile := writes && hasExisted
		editsMissingFile := !writes && !now.Exists
		if moves || overwritesFile || editsMissingFile {
			return false
		}
		next, err := replay(c.Action, now.Content)
		if err != nil {
			return false
		}
		now, hasExisted = next, true
	}
	return now == Text{after.Exists, plain(after.Content)}
}

func replay(action Action, text string) (after Text, err error) {
	after.Exists = true
	switch action := action.(type) {
	case Write:
		after.Content = plain(string(action))
	case Delete:
		after.Exists = false
	case Replace:
		after.Content, _, err = Replace{Tries: plainParts(action.Tries), All: action.All}.apply(text)
	case Hunks:
		after.Content, err = Hunks(plainParts(action)).apply(file{text: text})
	case Patch:
		after.Content, err = Patch(withLF(string(action))).apply(text)
	default:
		err = errNoMatch
	}
	return after, err
}

func plainParts(parts []Part) (plainOnes []Part) {
	for _, part := range parts {
		plainOnes = append(plainOnes, Part{plain(part.Old), plain(part.New)})
	}
	return plainOnes
}
