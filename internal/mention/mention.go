package mention

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A Mention is a place in a prompt that may point at a file.
type Mention struct {
	// Readings are what it can mean, since a name may itself end in a bracket or a
	// full stop. The first that exists counts, and if none does, the last is reported.
	Readings []Target
	// MayBeName says that it may well be a person, a package or a decorator, and so needs no warning if it is no file.
	MayBeName bool
}

// A Target is a file, or some of its lines.
type Target struct {
	// Path is from the work tree's root, with slashes. It may lead anywhere.
	Path  string
	Lines Lines
}

// Lines count from 1, and include Last. The zero value is the whole file.
type Lines struct{ First, Last int }

func (l Lines) areAll() bool { return l == Lines{} }

func (l Lines) String() string {
	if l.First == l.Last {
		return strconv.Itoa(l.First)
	}
	return fmt.Sprintf("%d-%d", l.First, l.Last)
}

// Fragment returns the lines as the end of a link has them.
func (l Lines) Fragment() string {
	if l.areAll() {
		return ""
	}
	return "L" + strings.Replace(l.String(), "-", "-L", 1)
}

func (t Target) String() string {
	if t.Lines.areAll() {
		return t.Path
	}
	return t.Path + ":" + t.Lines.String()
}

// longestPath is how many bytes after an "@" are looked at.
const longestPath = 1024

var (
	// A scheme may have a full stop, but "main.go:10" is far likelier to be a file.
	startsWithScheme = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+-]*:`)
	// Columns are allowed, as GitHub and compilers write them, and count for nothing.
	linesAfterHash  = regexp.MustCompile(`#L(\d{1,9})(?:C\d+)?(?:-L?(\d{1,9})(?:C\d+)?)?$`)
	linesAfterColon = regexp.MustCompile(`:(\d{1,9})(?:-(\d{1,9})|:\d+)?$`)
	quotedPath      = regexp.MustCompile(`^"([^"\n]+)"(:\d{1,9}(?:-\d{1,9})?)?`)
)

// cutLines splits off the lines that a pattern finds at the end of a text.
func cutLines(text string, pattern *regexp.Regexp) (before string, lines Lines) {
	match := pattern.FindStringSubmatch(text)
	if match == nil {
		return text, Lines{}
	}
	first, _ := strconv.Atoi(match[1]) // the patterns allow only short numbers
	last, _ := strconv.Atoi(cmp.Or(match[2], match[1]))
	return strings.TrimSuffix(text, match[0]), Lines{First: max(1, min(first, last)), Last: max(1, first, last)}
}

// ofLink reads the target of a link in a document. A URL, or a place in the document itself, is no mention.
func ofLink(document, destination string) (m Mention, isMention bool) {
	if local, isFile := strings.CutPrefix(destination, "file://"); isFile {
		destination = path.Join("/", local)
	}
	if startsWithScheme.MatchString(destination) || strings.HasPrefix(destination, "//") {
		return m, false
	}
	file, lines := cutLines(destination, linesAfterHash)
	if end := strings.IndexAny(file, "?#"); end >= 0 {
		file = file[:end]
	}
	if decoded, err := url.PathUnescape(file); err == nil { // else the "%" is part of the name
		file = decoded
	}
	if file == "" {
		return m, false
	}
	if !path.IsAbs(file) {
		file = path.Join(path.Dir(document), file)
	}
	m.Readings = []Target{{file, lines}}
	if before, lines := cutLines(file, linesAfterColon); !lines.areAll() {
		m.Readings = append(m.Readings, Target{before, lines})
	}
	return m, true
}

// ofAtSign reads what follows an "@" on its line.
func ofAtSign(rest string) (m Mention, isMention bool) {
	if match := quotedPath.FindStringSubmatch(rest); match != nil {
		_, lines := cutLines(match[2], linesAfterColon)
		return Mention{Readings: []Target{{path.Clean(match[1]), lines}}}, true
	}
	word := upTo(rest, endsWord)
	for _, spelling := range slices.Concat(withoutClosers(word), withoutClosers(upTo(word, endsClause))) {
		m.Readings = append(m.Readings, Target{Path: path.Clean(spelling)})
		for _, pattern := range []*regexp.Regexp{linesAfterColon, linesAfterHash} {
			if before, lines := cutLines(spelling, pattern); before != "" && !lines.areAll() {
				m.Readings = append(m.Readings, Target{path.Clean(before), lines})
			}
		}
	}
	if len(m.Readings) == 0 {
		return m, false
	}
	m.MayBeName = !looksLikeFile(m.Readings[len(m.Readings)-1])
	return m, true
}

func endsWord(r rune) bool { return unicode.IsSpace(r) || r == '`' || r == '<' }

// endsClause knows the punctuation that is written with no space after it.
func endsClause(r rune) bool {
	return strings.ContainsRune(",;'|", r) || r > unicode.MaxASCII && unicode.IsPunct(r)
}

func upTo(text string, ends func(rune) bool) string {
	if end := strings.IndexFunc(text, ends); end >= 0 {
		return text[:end]
	}
	return text
}

// closers can follow a path in a sentence.
const closers = `.,;:!?)]}>*_~'"`

// withoutClosers returns a word, and then the same with one closer less each time. A word of closers alone gives nothing.
func withoutClosers(word string) (spellings []string) {
	const most = 6
	bare := strings.TrimRight(word, closers)
	if bare == "" {
		return nil
	}
	for end := min(len(word), len(bare)+most); end >= len(bare); end-- {
		spellings = append(spellings, word[:end])
	}
	return spellings
}

// commonExtensions tell a mistyped "@mian.go" from "@jane.doe" and "@app.route". A file that exists needs none of them.
var commonExtensions = strings.Fields(`bash bat c cc cfg cjs clj cmake conf cpp cs css csv dart el env erl ex exs gif go gradle h hpp hs
	htm html ini ipynb java jpeg jpg js json jsx kt lock log lua m markdown md mdx mjs ml mod nix pdf pem php pl png proto ps1 py r rb rs
	rst scala scss sh sql svelte svg swift tex tf toml ts tsv tsx txt vim vue webp xml yaml yml zig zsh`)

func looksLikeFile(t Target) bool {
	if t.Lines.First != t.Lines.Last { // A single number may be a port, as in "@host:8080".
		return true
	}
	isHandleOrVersion := strings.Contains(t.Path, "@")
	startsLikePath := strings.HasPrefix(t.Path, ".") || strings.HasPrefix(t.Path, "/") || strings.HasPrefix(t.Path, "~/")
	extension := strings.ToLower(strings.TrimPrefix(path.Ext(t.Path), "."))
	return startsLikePath || !isHandleOrVersion && slices.Contains(commonExtensions, extension)
}

// afterAtSign returns the text that mentions a file after an "@". Some names can only be linked to.
func afterAtSign(name string) (spelling string, ok bool) {
	if !isOneLine(name) || strings.Contains(name, `"`) || len(name)+len(`@""`) > longestPath {
		return "", false
	}
	if strings.ContainsFunc(name, endsWord) || strings.TrimRight(name, closers) != name {
		return `"` + name + `"`, true
	}
	return name, true
}

func isOneLine(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool { return unicode.IsControl(r) || r == unicode.ReplacementChar })
}
