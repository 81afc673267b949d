package turn

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// mostLinks is how many files a byline names.
const mostLinks = 5

// ChangedFile is a file that an agent has changed.
type ChangedFile struct {
	Path    string // relative to the work tree
	Removed bool
}

// CodeChanged says what a turn did to the work tree, for its byline. It has to come before the response's end.
type CodeChanged struct {
	Turn     string
	Document string // its path, which links start from
	ByAgent  []ChangedFile
	// Total counts those and the other changes. They are not named: they may be the person's, and private.
	Total int
}

func (e CodeChanged) apply(s *step) verdict {
	if s.Turn.ID == e.Turn && s.Turn.Active() && !s.Turn.Final {
		s.Turn.Author.Changed = e.words()
	}
	return goOn
}

// words returns Markdown such as "[`a.go`](../a.go), `b.go` (removed) and 2 other changes", or "" if nothing has changed.
func (e CodeChanged) words() string {
	var named []string
	for _, f := range e.ByAgent {
		canBeShown := utf8.ValidString(f.Path) && !strings.ContainsFunc(f.Path, func(r rune) bool { return !unicode.IsPrint(r) })
		if !canBeShown || len(named) == mostLinks {
			continue
		}
		if f.Removed {
			named = append(named, asCode(f.Path)+" (removed)")
		} else {
			named = append(named, "["+asCode(f.Path)+"]("+linkTarget(e.Document, f.Path)+")")
		}
	}
	list, others := strings.Join(named, ", "), e.Total-len(named)
	switch {
	case others == 0:
		return list
	case list == "":
		return counted(others, "file") + " changed"
	}
	return list + " and " + counted(others, "other change")
}

func counted(n int, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return fmt.Sprint(n, " ", thing)
}

// linkTarget returns the way from a document to a file, with nothing in it that Markdown or a URL would read as its own.
func linkTarget(document, file string) string {
	from, to := strings.Split(path.Dir(document), "/"), strings.Split(file, "/")
	from = slices.DeleteFunc(from, func(folder string) bool { return folder == "." })
	for len(from) > 0 && len(to) > 1 && from[0] == to[0] {
		from, to = from[1:], to[1:]
	}
	var target strings.Builder
	target.WriteString(strings.Repeat("../", len(from)))
	for _, b := range []byte(strings.Join(to, "/")) {
		isLetterOrDigit := b < utf8.RuneSelf && (unicode.IsLetter(rune(b)) || unicode.IsDigit(rune(b)))
		if isLetterOrDigit || strings.IndexByte("/.-_", b) >= 0 {
			target.WriteByte(b)
		} else {
			fmt.Fprintf(&target, "%%%02X", b)
		}
	}
	return target.String()
}
