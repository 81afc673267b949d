package watcher

import (
	"io"
	"os"
	"slices"
	"strings"
)

// maxPatternFile keeps a huge file that happens to be named .gitignore out of memory.
const maxPatternFile = 8 << 20

// patterns is one file in the format of gitignore(5). go-git has a matcher too,
// but it parts from git on "[!a]", on "a/**" and on "**" that has to backtrack.
type patterns struct {
	text string
	list []pattern
}

type pattern struct {
	segments    []string // the glob, split at slashes
	anchored    bool     // it matches the whole path, and not the last name
	negated     bool
	foldersOnly bool
}

// readPatternFile returns "" for a file that git would not read either.
func readPatternFile(name string, follow bool) string {
	if info, err := os.Lstat(name); err != nil || !follow && !info.Mode().IsRegular() {
		return ""
	}
	f, err := openToRead(name)
	if err != nil {
		return ""
	}
	defer f.Close()
	text, _ := io.ReadAll(io.LimitReader(f, maxPatternFile))
	return string(text)
}

func parsePatterns(text string) *patterns {
	if text == "" {
		return nil
	}
	ps := &patterns{text: text}
	for line := range strings.SplitSeq(strings.TrimPrefix(text, "\ufeff"), "\n") {
		line = trimSpaces(strings.TrimSuffix(line, "\r"))
		if line == "" || line[0] == '#' {
			continue
		}
		var p pattern
		line, p.negated = strings.CutPrefix(line, "!")
		line, p.foldersOnly = strings.CutSuffix(line, "/")
		p.anchored = strings.Contains(line, "/")
		p.segments = splitGlob(strings.TrimPrefix(line, "/"))
		ps.list = append(ps.list, p)
	}
	return ps
}

// trimSpaces removes the trailing spaces that no backslash protects.
func trimSpaces(line string) string {
	end := 0
	for i := 0; i < len(line); i++ {
		if line[i] == '\\' {
			i++
			end = min(i+1, len(line))
		} else if line[i] != ' ' {
			end = i + 1
		}
	}
	return line[:end]
}

// splitGlob splits at each slash that is not inside brackets.
func splitGlob(glob string) (segments []string) {
	start := 0
	for i := 0; i < len(glob); {
		width, _ := matchByte(glob[i:], 0, false)
		if token := glob[i : i+width]; token == "/" || token == `\/` {
			segments, start = append(segments, glob[start:i]), i+width
		}
		i += width
	}
	return append(segments, glob[start:])
}

func (ps *patterns) source() string {
	if ps == nil {
		return ""
	}
	return ps.text
}

// match gives the verdict of the last pattern that matches p, if any does.
func (ps *patterns) match(p string, isFolder, fold bool) (ignore, decided bool) {
	name := p[strings.LastIndexByte(p, '/')+1:]
	for _, pat := range slices.Backward(ps.list) {
		if pat.foldersOnly && !isFolder {
			continue
		}
		if pat.anchored && matchPath(pat.segments, p, fold) || !pat.anchored && matchName(pat.segments[0], name, fold) {
			return !pat.negated, true
		}
	}
	return false, false
}

// matchPath and matchName go back only to the latest wildcard, which is enough
// and keeps a pattern full of them from taking exponential time.
func matchPath(segments []string, p string, fold bool) bool {
	var retry []string
	var retryAt string
	for p != "" {
		name, rest, _ := strings.Cut(p, "/")
		switch {
		case len(segments) > 0 && len(segments[0]) > 1 && strings.Trim(segments[0], "*") == "":
			if segments = segments[1:]; len(segments) == 0 {
				return true
			}
			retry, retryAt = segments, p
		case len(segments) > 0 && matchName(segments[0], name, fold):
			segments, p = segments[1:], rest
		case retry != nil:
			_, retryAt, _ = strings.Cut(retryAt, "/")
			segments, p = retry, retryAt
		default:
			return false
		}
	}
	return len(segments) == 0
}

func matchName(glob, name string, fold bool) bool {
	var retry, retryAt string
	for name != "" {
		if strings.HasPrefix(glob, "*") {
			if glob = glob[1:]; glob == "" {
				return true
			}
			retry, retryAt = glob, name
		} else if width, ok := matchByte(glob, name[0], fold); ok {
			glob, name = glob[width:], name[1:]
		} else if retry != "" {
			retryAt = retryAt[1:]
			glob, name = retry, retryAt
		} else {
			return false
		}
	}
	return strings.Trim(glob, "*") == ""
}

// matchByte matches c with the token that starts glob. Like git, it knows bytes and not letters.
func matchByte(glob string, c byte, fold bool) (width int, ok bool) {
	if fold {
		c = lower(c)
	}
	switch {
	case glob == "":
		return 0, false
	case glob[0] == '?':
		return 1, true
	case glob[0] == '[':
		return matchBrackets(glob, c, fold)
	case glob[0] == '\\':
		return min(2, len(glob)), len(glob) > 1 && glob[1] == c
	}
	return 1, glob[0] == c || fold && lower(glob[0]) == c
}

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}

// classes holds, for each POSIX class, the two ends of each of its ranges.
var classes = map[string]string{
	"alnum": "09AZaz", "alpha": "AZaz", "blank": "  \t\t", "cntrl": "\x00\x1f\x7f\x7f", "digit": "09", "graph": "!~",
	"lower": "az", "print": " ~", "punct": "!/:@[`{~", "space": "\t\n\r\r  ", "upper": "AZ", "xdigit": "09AFaf",
}

// matchBrackets matches nothing if the brackets are malformed.
func matchBrackets(glob string, c byte, fold bool) (width int, ok bool) {
	within := func(low, high byte) bool {
		upper := c - 'a' + 'A'
		return low <= c && c <= high || fold && 'a' <= c && c <= 'z' && low <= upper && upper <= high
	}
	literal := func(i int) (byte, int) {
		if glob[i] == '\\' && i+1 < len(glob) {
			i++
		}
		return glob[i], i + 1
	}
	i := 1
	negated := i < len(glob) && (glob[i] == '!' || glob[i] == '^')
	if negated {
		i++
	}
	for first := i; i < len(glob); {
		if glob[i] == ']' && i > first {
			return i + 1, ok != negated
		}
		if inside, _, closed := strings.Cut(glob[i:], "]"); closed && len(inside) > 2 && inside[:2] == "[:" && strings.HasSuffix(inside, ":") {
			ends, known := classes[inside[2:len(inside)-1]]
			if !known {
				break
			}
			for ; ends != ""; ends = ends[2:] {
				ok = ok || within(ends[0], ends[1])
			}
			i += len(inside) + 1
			continue
		}
		var low, high byte
		low, i = literal(i)
		ok = ok || low == c
		if i+1 < len(glob) && glob[i] == '-' && glob[i+1] != ']' {
			high, i = literal(i + 1)
			ok = ok || within(low, high)
		}
	}
	return len(glob), false
}
