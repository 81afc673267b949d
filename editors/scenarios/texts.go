//go:build editors && unix

package scenarios

import (
	"fmt"
	"regexp"
	"strings"
)

const heading = "### Re: why\n\n"

// exchange returns a document's body.
func exchange(text string) string {
	return "# Plan\n\nAbove.\n\n<!-- agent:exchange -->\n" + text + "<!-- /agent:exchange -->\n\nBelow.\n"
}

// asked has a prompt with a blank line below it.
var asked = exchange("Why?\n\n")

// answered returns asked after a turn, with a draft of the next prompt.
func answered(answer, draft string) string {
	return exchange("❯ Why?\n\n" + heading + answer + "\n<!-- agent:boundary -->\n" + draft + "\n")
}

func line(n int) string { return fmt.Sprintf("Line %d, 答え 🙂.", n) }

// lines returns part of a long answer.
func lines(from, to int) string {
	var text strings.Builder
	for n := from; n <= to; n++ {
		text.WriteString(line(n) + "\n")
	}
	return text.String()
}

var (
	boundaryID = regexp.MustCompile(`(agent:boundary):[0-9a-f]{8}`)
	// How many blank lines surround a draft, and so precede the prompt that it becomes, depends on the editor's fresh line.
	abovePrompt = regexp.MustCompile(`(\n\r?\n)(\r?\n)+❯`)
	aboveDraft  = regexp.MustCompile(`(agent:boundary -->\r?\n)(\r?\n)+`)
	belowDraft  = regexp.MustCompile(`\n(\r?\n)+(<!-- /agent:exchange)`)
)

func normalized(text string) string {
	text = aboveDraft.ReplaceAllString(boundaryID.ReplaceAllString(text, "$1"), "$1")
	text = abovePrompt.ReplaceAllString(text, "$1❯")
	return belowDraft.ReplaceAllString(text, "\n$2")
}

// compare says where two texts differ, apart from their boundaries' ids and the blank lines around their drafts.
func compare(what, got, want string) error {
	got, want = normalized(got), normalized(want)
	if got == want {
		return nil
	}
	at := 0
	for at < min(len(got), len(want)) && got[at] == want[at] {
		at++
	}
	at = max(0, at-60)
	return fmt.Errorf("%s differs after byte %d:\n got %.300q\nwant %.300q", what, at, got[at:], want[at:])
}

// shows reports whether a screen has a text, however it is wrapped.
func shows(screen, text string) bool {
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
	return strings.Contains(squeeze(screen), squeeze(text))
}
