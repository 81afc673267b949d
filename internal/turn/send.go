package turn

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"docsync/patch"
)

const sendWord = "/send"

// endsInSend takes "why?/send", and not the path "./send".
var endsInSend = regexp.MustCompile(`(^|\s|[^\s./][.?!]+)/send\s*$`)

// MayHaveSend is a quick test that spares most saves the rest of this file.
func MayHaveSend(text *patch.Document) bool {
	return text != nil && strings.Contains(text.Text(), sendWord)
}

// A Send is a saved prompt that ends in "/send".
type Send struct {
	live Live
	line int
}

// FindSend reports whether the last prompt of a saved text newly ends in "/send". report must have the diff.
func FindSend(s State, live Live, report Report) (Send, bool) {
	if report.Err != nil || len(report.Change.Prompts) == 0 || !live.OnDisk {
		return Send{}, false
	}
	prompt := report.Change.Prompts[len(report.Change.Prompts)-1]
	send := Send{live: live, line: min(prompt.Line-1+strings.Count(prompt.Text, "\n"), live.Doc.Len()-1)}
	// The report counts the lines of the repaired text, so with a repair due the line's kind cannot be looked up.
	inCode := len(report.Repairs) == 0 && live.Doc.Kind(send.line) == patch.Code
	if !endsInSend.MatchString(prompt.Text) || inCode {
		return Send{}, false
	}
	// What docsync's last write found was put there by that write or during a turn, perhaps by the agent.
	return send, !send.isIn(s.Known)
}

// isIn reports whether another version of the document has this very "/send".
func (s Send) isIn(other *patch.Document) bool {
	if other == nil {
		return false
	}
	align := patch.Align(s.live.Doc, other)
	return align.Kept(s.line) && align.Kept(sendersLine(s.live.Doc, s.line))
}

// SendFacts says who, other than the person, may have saved a "/send".
type SendFacts struct {
	// InGit is the document's versions in HEAD, the index, a merge or the stash. Any may be nil.
	InGit []*patch.Document
	// IsBlob says that the whole file is a blob of the repository, which a text just typed never is.
	IsBlob bool
	// AgentAtWork says that an agent was running in the tree when the file was written.
	AgentAtWork bool
}

// Objection says why the "/send" must start no turn. It is "" if the "/send" fires.
func (s Send) Objection(f SendFacts) string {
	// A "/send" that stands alone sends the line above, which an agent may have rewritten.
	typedInEditor := s.live.Typed != nil && s.live.Typed(s.line) && s.live.Typed(sendersLine(s.live.Doc, s.line))
	switch {
	case f.IsBlob || slices.ContainsFunc(f.InGit, s.isIn):
		return "git has this text, as after a pull or `git stash pop`"
	case f.AgentAtWork && !typedInEditor:
		return "an agent was at work, and may have written that"
	}
	return ""
}

// sendersLine returns the line that tells one "/send" from another: its own or, if it stands alone, the one above.
func sendersLine(text *patch.Document, line int) int {
	above := text.Trim(patch.Span{End: line})
	if text.Words(line) == sendWord && above.Len() > 0 {
		return above.End - 1
	}
	return line
}

// A SendID tells one "/send" of a conversation from all others. Its hash is stored, so its parts never change.
type SendID struct {
	Prompt string // the turn that it follows, and its words
	Repeat int    // counts equal prompts from the end, starting at 1
}

// SendIDs lists the last few "/send" lines of a text that are not marked as answered.
func SendIDs(text *patch.Document) (ids []SendID) {
	const most = 20
	if !MayHaveSend(text) {
		return nil
	}
	turns, repeats := text.Turns(), map[string]int{}
	for i := text.Len() - 1; i >= 0 && len(ids) < most; i-- {
		if !isUnansweredSend(text, i) {
			continue
		}
		// A document with no boundary has no ids, so there the turn's place in the list stands in for one.
		place, _ := slices.BinarySearchFunc(turns[:len(turns)-1], i, func(t patch.Turn, line int) int { return t.Response.Start - line })
		prompt := cmp.Or(text.ID(), strconv.Itoa(place)) + " " + text.Words(sendersLine(text, i))
		repeats[prompt]++
		ids = append(ids, SendID{prompt, repeats[prompt]})
	}
	return ids
}

func isUnansweredSend(text *patch.Document, line int) bool {
	words := text.Words(line)
	return !text.Marked(line) && strings.Contains(words, sendWord) && endsInSend.MatchString(words)
}

// HasLateSend reports whether a text has gained a "/send" since the latest turn opened, and no one has queued it.
func (s State) HasLateSend(text *patch.Document) bool {
	if !MayHaveSend(text) || s.seen().IsZero() {
		return false
	}
	align := patch.Align(text, s.seen().Doc())
	for line := range text.Len() {
		if !isUnansweredSend(text, line) || text.Kind(line) == patch.Code || align.Kept(line) {
			continue
		}
		// A turn that has failed before its first word leaves its prompts out of the snapshot.
		words := text.Words(line)
		hasFailed := s.Turn.Phase == Abandoned && strings.Contains(strings.Join(s.Turn.Prompts, "\n"), words)
		if !hasFailed && !s.Queue.hasLine(lineKey(text, line)) {
			return true
		}
	}
	return false
}
