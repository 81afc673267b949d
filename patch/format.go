package patch

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

var listOrQuote = regexp.MustCompile(`^(?:\s*(?:>|[-+*](?:\s|$)|\d{1,9}[.)](?:\s|$)))+`)

// gist is a line less everything that a formatter may change. Two lines with
// one gist say the same.
func (d *Document) gist(i int) string {
	line := d.Words(i)
	switch kind := d.Kind(i); {
	case line == "" || kind == Marker:
		return line
	case d.traits[i]&(opensFence|closesFence) != 0:
		return "```" + squeeze(strings.TrimLeft(line[strings.IndexAny(line, "`~"):], "`~"), false)
	case kind == Code:
		return squeeze(line, false)
	case kind == Frontmatter:
		return squeeze(strings.ReplaceAll(line, "'", `"`), false)
	case isTableRule(line):
		return "|-|"
	case kind == Table:
		line = strings.Trim(line, "| \t")
	case kind == Heading && strings.Trim(line, "=- ") == "":
		return ""
	case kind == Heading:
		line = strings.Trim(line, "# \t")
	case kind == Other && len(line) >= 3 && strings.Trim(line, "-*_ ") == "":
		return "---"
	case kind == Other:
		if lead := listOrQuote.FindString(line); strings.Trim(lead, "> \t") != "" {
			return "•" + squeeze(line[len(lead):], true)
		} else if lead != "" {
			return squeeze(line[len(lead):], true)
		}
	}
	if gist := squeeze(line, true); gist != "" {
		return gist
	}
	return line
}

func (d *Document) gistless(s Span) bool {
	for i := s.Start; i < s.End; i++ {
		if d.gist(i) != "" {
			return false
		}
	}
	return true
}

// squeeze drops spaces and, from prose, escapes and emphasis marks. A star
// inside a word or between spaces is no emphasis, so 2*3 is not 23.
func squeeze(line string, prose bool) string {
	if !strings.ContainsAny(line, " \t\\*_") {
		return line
	}
	out := make([]byte, 0, len(line))
	before := ' '
	for i := 0; i < len(line); {
		c, size := utf8.DecodeRuneInString(line[i:])
		if prose && (c == '*' || c == '_' || c == '\\') {
			size = len(line[i:]) - len(strings.TrimLeft(line[i:], `*_\`))
			after, _ := utf8.DecodeRuneInString(line[i+size:])
			if isWord(before) && isWord(after) || before == ' ' && after == ' ' {
				marks := strings.ReplaceAll(line[i:i+size], `\`, "")
				out = append(out, marks...)
				if marks == "" {
					out = append(out, '\\')
				}
			}
		} else if c != ' ' && c != '\t' {
			out = append(out, line[i:i+size]...)
		}
		before, i = c, i+size
	}
	return string(out)
}

func isWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
