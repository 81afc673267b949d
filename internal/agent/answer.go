package agent

import (
	"cmp"
	"strings"
	"time"

	"docsync/internal/errcode"
	"docsync/internal/process"
	"docsync/patch"
)

const (
	defaultLimit = 8 << 20
	keptStart    = 4 << 10
)

// An answer turns an agent's raw output into calls of the Observer. One
// goroutine at a time uses it.
type answer struct {
	observer Observer
	quiet    *silence
	limit    int

	size    int
	start   string // of the text, up to a little past keptStart
	hasText bool   // more than white space
	// replacement, unless nil, takes the place of the text so far once more text
	// follows. Until then the old text stays, in case the agent fails.
	replacement *string

	activity   string
	activityAt time.Time
}

func newAnswer(o Observer, limit int, quiet *silence) *answer {
	return &answer{observer: o, quiet: quiet, limit: cmp.Or(limit, defaultLimit)}
}

// count is given all output, as it came and cleaned, and fails once there is too much.
func (a *answer) count(raw, clean string) *Error {
	// Raw bytes count too, or a flood of escape sequences would never end.
	a.size += max(len(raw), len(clean))
	if a.size > a.limit {
		return fail(errcode.TooLarge, "Ask for a shorter answer, or have the agent write it to a file.", "the agent's response is over the limit of %d bytes", a.limit)
	}
	return nil
}

// pass gives the Observer more of the answer.
func (a *answer) pass(text string) {
	if text == "" {
		return
	}
	defer a.quiet.excuse()()
	if a.replacement != nil {
		text = *a.replacement + text
		a.start, a.hasText, a.replacement = "", false, nil
		if a.observer.Restart != nil {
			a.observer.Restart()
		}
	}
	a.hasText = a.hasText || strings.TrimSpace(text) != ""
	if len(a.start) < keptStart {
		a.start += text[:min(len(text), keptStart)]
	}
	if a.observer.Text != nil {
		a.observer.Text(text)
	}
}

// startOver has the answer begin again, with this text.
func (a *answer) startOver(text string) {
	if a.start != "" {
		a.replacement = &text
	}
}

// doing reports an activity. A repeat is passed on once a second: enough to
// show that the agent is alive.
func (a *answer) doing(what string) {
	what = statusLine(what)
	wasJustReported := what == a.activity && time.Since(a.activityAt) < time.Second
	if what == "" || wasJustReported {
		return
	}
	a.activity, a.activityAt = what, time.Now()
	tell(a, a.observer.Activity, what)
}

func (a *answer) finish() *Error {
	if a.replacement != nil && *a.replacement != "" {
		a.pass("\n")
	}
	allTakenBack := a.replacement != nil
	onlyAHeading := len(a.start) < keptStart && saysNothing(a.start)
	if allTakenBack || !a.hasText || onlyAHeading {
		return fail(errcode.EmptyResponse, runAgain, "the agent finished without a response")
	}
	return nil
}

// saysNothing reports whether a response shows no more than the heading that each one has.
func saysNothing(text string) bool {
	response := patch.ParseResponse(text)
	visible := patch.Parse(response.Text).Visible()
	rest := visible.Trim(patch.Span{End: visible.Len()})
	if rest.Len() == 1 && response.Topic() != "" {
		rest = patch.Span{}
	}
	return rest.Len() == 0 && len(response.Patches) == 0 && response.Open == nil
}

// statusLine fits text into a status line.
func statusLine(text string) string {
	const most = 200
	return process.Shorten(process.OneLine(text), most)
}
