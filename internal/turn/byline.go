package turn

import (
	"regexp"
	"strings"
	"sync"

	"docsync/patch"
)

// Author is the agent that docsync runs for a turn. It is stored when the turn opens, and
// the byline and the commit's trailer are made from it alone. So they come out the same
// from any daemon, and the byline is no part of the response that is stored, shown or delivered.
type Author struct {
	// Agent is its name, as one line without control characters.
	Agent string `json:"agent,omitempty"`
	// Began is when it was given the turn, as the byline says it. With "" there is no byline.
	Began string `json:"began,omitempty"`
	// Changed says, in Markdown, what the turn did to the work tree. It is stored just before the response's end.
	Changed string `json:"changed,omitempty"`
}

// BeganLayout is the layout of [Author.Began], as package time takes it.
const BeganLayout = "2006-01-02 15:04 MST"

func (a Author) hasByline() bool { return a.Began != "" }

// byline returns a line such as "_claude · 2026-03-14 09:26 CET_".
func (a Author) byline() string {
	parts := []string{nameAsText(a.Agent), a.Began}
	if a.Changed != "" {
		parts = append(parts, a.Changed)
	}
	return "_" + strings.Join(parts, " · ") + "_"
}

// bylineForm matches a byline with either mark of emphasis, since a formatter may change
// that, and with whatever an agent leaves out or adds after the time.
var bylineForm = regexp.MustCompile(`^[_*][^_*\s].* · \d{4}-\d\d-\d\d \d\d:\d\d( [A-Z\d+-]+)?( · .+)?[_*]$`)

// IsByline reports whether a line has the form of the one that ends a response.
func IsByline(line string) bool { return bylineForm.MatchString(line) }

// withoutImitation drops the bylines that end an agent's text. An agent that has seen
// earlier ones may write its own, with a time that it made up, above the one that is to come.
func (a Author) withoutImitation(text string) string {
	if !a.hasByline() {
		return text
	}
	kept := text
	for {
		trimmed := strings.TrimRight(kept, " \t\n")
		lastLine := strings.LastIndexByte(trimmed, '\n') + 1
		if !IsByline(trimmed[lastLine:]) {
			break
		}
		kept = trimmed[:lastLine]
	}
	if len(kept) == len(text) || endsInCode(text) {
		return text
	}
	return kept
}

func endsInCode(text string) bool {
	// The line end keeps a rule at the top of the text from being read as frontmatter.
	doc := patch.Parse("\n" + strings.TrimRight(text, " \t\n"))
	return doc.Kind(doc.Len()-1) == patch.Code
}

// plainName matches the names in which Markdown finds no markup and no link, such as "gpt-4.1".
// It is compiled on first use, since Unicode classes would slow the start of every command.
var plainName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[\pL\pN]+(-[\pL\pN]+|\.\pN+)*$`)
})

// nameAsText returns a name as Markdown that shows it as it is. An unusual one
// becomes inline code, since formatters rewrite escapes and leave code alone.
func nameAsText(name string) string {
	if plainName().MatchString(name) && !strings.HasPrefix(name, "www.") {
		return name
	}
	return asCode(name)
}

func asCode(name string) string {
	ticks := "`"
	for strings.Contains(name, ticks) {
		ticks += "`"
	}
	if strings.HasPrefix(name, "`") || strings.HasSuffix(name, "`") {
		name = " " + name + " "
	}
	return ticks + name + ticks
}
