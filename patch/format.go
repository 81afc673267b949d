package patch

import (
	"cmp"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

var listOrQuote = regexp.MustCompile(`^(?:\s*(?:>|[-+*](?:\s|$)|\d{1,9}[.)](?:\s|$)))+`)

// gist is a line less what formatters commonly change, by which the line is found again. A line with an
// empty gist says nothing. Whether two texts say the same is for the parser to tell: see [Alignment.Parsed].
func (d *Document) gist(i int) string {
	line, kind := d.Words(i), d.Kind(i)
	switch {
	case line == "" || kind == Marker:
		return line
	case d.traits[i].has(opensFence | closesFence):
		info := strings.TrimLeft(line[strings.IndexAny(line, "`~"):], "`~")
		return "```" + withoutSpaces(info)
	case kind == Code:
		return withoutSpaces(line)
	case kind == Frontmatter:
		return withoutSpaces(strings.ReplaceAll(line, "'", `"`))
	case isTableRule(line):
		return "|-|"
	case kind == Table:
		return proseGist(strings.Trim(line, "| \t"))
	case kind == Heading:
		return headingGist(line)
	case kind == Other:
		return otherGist(line)
	}
	return proseGist(line)
}

// gistOf joins the gists of a span's lines, so that it is the same however they are wrapped.
func (d *Document) gistOf(s Span) string {
	var out strings.Builder
	for i := s.Start; i < s.End; i++ {
		out.WriteString(d.gist(i))
	}
	return out.String()
}

// saysNothing reports whether every line of a span has an empty gist.
func (d *Document) saysNothing(s Span) bool {
	for i := s.Start; i < s.End; i++ {
		if d.gist(i) != "" {
			return false
		}
	}
	return true
}

func headingGist(line string) string {
	isUnderline := strings.Trim(line, "=- ") == ""
	if isUnderline {
		return ""
	}
	return proseGist(strings.Trim(line, "# \t"))
}

// otherGist is for a line of kind Other. All rules are alike, and so are all bullets and numbers.
func otherGist(line string) string {
	isRule := len(line) >= 3 && strings.Trim(line, "-*_ ") == ""
	if isRule {
		return "---"
	}
	lead := listOrQuote.FindString(line)
	if lead == "" {
		return proseGist(line)
	}
	text := withoutSpacesOrEmphasis(line[len(lead):])
	onlyQuoted := strings.Trim(lead, "> \t") == ""
	if onlyQuoted {
		return text // wrapping a quote adds and removes its ">"
	}
	return "•" + text
}

// proseGist keeps a line that is nothing but emphasis marks, such as a typed "*", from counting as blank.
func proseGist(line string) string { return cmp.Or(withoutSpacesOrEmphasis(line), line) }

func withoutSpaces(line string) string {
	if !strings.ContainsAny(line, " \t") {
		return line
	}
	out := make([]byte, 0, len(line))
	for i := range len(line) {
		if c := line[i]; c != ' ' && c != '\t' {
			out = append(out, c)
		}
	}
	return string(out)
}

// withoutSpacesOrEmphasis drops spaces, escapes and emphasis marks. A star
// inside a word or between spaces is no emphasis, so 2*3 is not 23.
func withoutSpacesOrEmphasis(line string) string {
	const marks = `*_\`
	if !strings.ContainsAny(line, " \t"+marks) {
		return line
	}
	out := make([]byte, 0, len(line))
	before := ' '
	for i := 0; i < len(line); {
		c, size := utf8.DecodeRuneInString(line[i:])
		switch c {
		case ' ', '\t':
		case '*', '_', '\\':
			rest := strings.TrimLeft(line[i:], marks)
			size = len(line[i:]) - len(rest)
			after, _ := utf8.DecodeRuneInString(rest)
			insideWord := isWordRune(before) && isWordRune(after)
			betweenSpaces := before == ' ' && after == ' '
			if insideWord || betweenSpaces {
				// A formatter may escape these marks. A backslash that escapes none of them is text.
				unescaped := strings.ReplaceAll(line[i:i+size], `\`, "")
				out = append(out, cmp.Or(unescaped, `\`)...)
			}
		default:
			out = append(out, line[i:i+size]...)
		}
		before, i = c, i+size
	}
	return string(out)
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
