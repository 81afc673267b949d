package agent

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"docsync/internal/paths"
	"docsync/internal/process"
)

// An atEscaper keeps an agent from attaching files by itself.
//
// Some agents read whatever file is named after an "@", before the model has asked for anything. They do so
// anywhere in a prompt: in code, in an old answer, or in a file that is attached. A cloned document
// could send a private key that way. A backslash before the "@" prevents it. It is put only where something
// of that name exists, so that decorators, addresses and packages stay as they are.
//
// RACE: a file that appears between this look and the agent's own is not covered.
type atEscaper struct {
	folder string // the agent's
	env    []string
	// allowed has the absolute paths that need no backslash.
	allowed    map[string]bool
	hasEscaped bool
	exists     map[string]bool
}

func (r Request) atEscaper() *atEscaper {
	return &atEscaper{folder: r.folder(), env: r.Env, exists: map[string]bool{}}
}

// longestName bounds what is looked at after one "@". A longer word gets the backslash unseen, since "a/../" can pad any path.
const longestName = 1024

func (e *atEscaper) escape(text string) string {
	var out strings.Builder
	for {
		at := strings.IndexByte(text, '@')
		if at < 0 {
			return out.String() + text
		}
		out.WriteString(text[:at])
		isInAddress := at > 0 && !isNoWordCharacter(rune(text[at-1])) && text[at-1] != '_'
		isEscaped := at > 0 && text[at-1] == '\\'
		text = text[at+1:]
		if !isInAddress && !isEscaped && e.mayNameFile(text) {
			out.WriteByte('\\')
			e.hasEscaped = true
		}
		out.WriteByte('@')
	}
}

func (e *atEscaper) mayNameFile(rest string) bool {
	names, isWhole := namesAt(rest)
	return !isWhole || slices.ContainsFunc(names, func(name string) bool { return e.finds(name) || e.finds(norm.NFC.String(name)) })
}

func (e *atEscaper) finds(name string) bool {
	if name == "" {
		return false
	}
	path := filepath.Clean(paths.From(e.folder, process.ExpandHome(name, e.env)))
	if _, isKnown := e.exists[path]; !isKnown {
		e.exists[path] = !e.allowed[path] && paths.Exists(path)
	}
	return e.exists[path]
}

var (
	// The name ends at the first blank, unless that has a backslash before it.
	escapedName = regexp.MustCompile(`^(?:\\.|[^\s\\])*`)
	escapedByte = regexp.MustCompile(`\\(.)`)
)

// namesAt returns each name that an agent may read at the start of a text. Agents differ
// in where one ends. isWhole is false if it may go on beyond what was looked at.
func namesAt(text string) (names []string, isWhole bool) {
	window := text[:min(len(text), longestName)]
	word := upTo(window, isBlank)
	if len(word) == longestName {
		return nil, false
	}
	words := []string{word}
	if strings.Contains(word, `\`) {
		words = append(words, escapedByte.ReplaceAllString(escapedName.FindString(window), "$1"))
	}
	if rest, isQuoted := strings.CutPrefix(text, `"`); isQuoted {
		if quoted, _, isClosed := strings.Cut(rest, `"`); isClosed {
			words = append(words, quoted)
		}
	}
	for _, word := range words {
		for _, ends := range []string{"", "#", ":", ",;!?()[]{}"} {
			name := strings.TrimFunc(upTo(word, func(r rune) bool { return strings.ContainsRune(ends, r) }), isBlank)
			names = append(names, name, strings.TrimRightFunc(name, isNoWordCharacter), strings.TrimRight(name, "."))
		}
	}
	return slices.Compact(names), true
}

// quoteForPane quotes a path for a shell, so that no agent takes a part of it for a mention.
// An "@" can only be between plain single quotes, which are closed around it.
func quoteForPane(path string) string { return strings.ReplaceAll(process.Quote(path), "@", `'\@'`) }

// isBlank is JavaScript's \s, which has the byte order mark and lacks U+0085.
func isBlank(r rune) bool { return r == '\uFEFF' || unicode.IsSpace(r) && r != '\u0085' }

func isNoWordCharacter(r rune) bool {
	isOfWord := r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r)
	return r > unicode.MaxASCII || !isOfWord
}

func upTo(text string, ends func(rune) bool) string {
	if end := strings.IndexFunc(text, ends); end >= 0 {
		return text[:end]
	}
	return text
}
