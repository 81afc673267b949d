package agent

import (
	"regexp"
	"strings"
	"unicode"

	"docsync/internal/process"
	"docsync/ipc"
	"docsync/patch"
)

const answerHeading = "### Re:"

// messages makes one answer of an ACP agent's messages. The answer begins at the first
// message that starts with the heading. Until one does, nothing shows which are
// narration, so all are passed on, and are taken back if the heading comes.
type messages struct {
	answer *answer
	// mayRetract says that the agent can take a message back. A patch cannot be taken
	// back, so from the first opener on a message then waits until it is finished.
	mayRetract bool

	earlier  strings.Builder // the finished messages that are in the answer, with what parts them
	anchored bool            // one of those has the heading or is a plan, so none is narration
	hasPatch bool            // those may end in an open patch block
	current  agentMessage
}

type agentMessage struct {
	id      string
	cleaner process.Cleaner
	text    strings.Builder
	indent  int  // how many bytes of white space it starts with
	passed  int  // how many bytes of it are in the answer
	waits   bool // the rest is passed on only at its end
	anchors bool
	isWhole bool // the agent has said so, and will not send it again
}

var patchOpener = regexp.MustCompile(`(?i)<!--\s*patch`)

// add takes a chunk. A new id starts a new message.
func (m *messages) add(id, raw string) *Error {
	c := &m.current
	if id != c.id {
		if err := m.end(); err != nil {
			return err
		}
		c.id = id
	}
	text := c.cleaner.Next(raw)
	if err := m.answer.count(raw, text); err != nil {
		return err
	}
	const longestOpener = 64
	before := c.text.Len()
	c.write(text)
	if m.mayRetract && patchOpener.MatchString(c.text.String()[max(0, before-longestOpener):]) {
		c.waits = true
	}
	mayBecomeHeading := len(c.words()) < len(answerHeading) && strings.HasPrefix(answerHeading, c.words())
	if !c.waits && !mayBecomeHeading {
		m.pass()
	}
	return nil
}

func (c *agentMessage) write(text string) {
	if c.indent == c.text.Len() {
		c.indent += len(text) - len(strings.TrimLeftFunc(text, unicode.IsSpace))
	}
	c.text.WriteString(text)
}

// words returns the text without the white space that it starts with.
func (c *agentMessage) words() string { return c.text.String()[c.indent:] }

// pass adds to the answer what it lacks of the current message.
func (m *messages) pass() {
	c := &m.current
	rest := c.text.String()[c.passed:]
	if c.passed == 0 {
		c.anchors = strings.HasPrefix(c.words(), answerHeading)
		if c.anchors && !m.anchored {
			m.earlier.Reset()
			m.answer.startOver("")
		}
		rest = m.gap() + rest
	}
	c.passed = c.text.Len()
	m.answer.pass(rest)
}

// gap returns what is needed for a blank line below the earlier messages.
func (m *messages) gap() string {
	switch earlier := m.earlier.String(); {
	case earlier == "" || strings.HasSuffix(earlier, "\n\n"):
		return ""
	case strings.HasSuffix(earlier, "\n"):
		return "\n"
	}
	return "\n\n"
}

// end closes the current message. The next may go on from it, as after the model's limit on output.
func (m *messages) end() *Error {
	c := &m.current
	rest := c.cleaner.Flush()
	tooLarge := m.answer.count("", rest)
	if tooLarge != nil {
		rest = ""
	}
	c.write(rest)
	if c.words() != "" {
		m.pass()
		tell(m.answer, m.answer.observer.Said, ipc.Said{Text: c.text.String()})
		m.hasPatch = m.hasPatch || patchOpener.MatchString(c.text.String())
		m.earlier.WriteString(m.gap() + c.text.String())
		m.anchored = m.anchored || c.anchors
	}
	m.current = agentMessage{}
	return tooLarge
}

// finish is end for a message that nothing goes on from, as before a tool
// call. A patch block that it has left open must not take in the later ones.
func (m *messages) finish() *Error {
	if err := m.end(); err != nil || !m.hasPatch {
		return err
	}
	closer := missingCloser(m.earlier.String())
	m.hasPatch = closer == "" && patch.ParseResponse(m.earlier.String()).Open != nil
	m.earlier.WriteString(closer)
	m.answer.pass(closer)
	return nil
}

// missingCloser returns the line that closes a text's open patch block, or "" if there is no such line.
func missingCloser(text string) string {
	open := patch.ParseResponse(text).Open
	if open == nil {
		return ""
	}
	closer := "<!-- /patch:" + open.Component + " -->\n"
	if !strings.HasSuffix(text, "\n") {
		closer = "\n" + closer
	}
	if patch.ParseResponse(text+closer).Open != nil { // The text ends inside a code block.
		return ""
	}
	return closer
}

// addWhole adds a message of one piece, which no later heading takes back.
func (m *messages) addWhole(text string) *Error {
	if err := m.finish(); err != nil {
		return err
	}
	if err := m.add("", strings.TrimRight(text, "\n")+"\n"); err != nil {
		return err
	}
	err := m.finish()
	m.anchored = true
	return err
}

// retract takes back the current message, which the agent will send again.
func (m *messages) retract() {
	if m.current.words() != "" {
		tell(m.answer, m.answer.observer.Said, ipc.Said{Text: m.current.text.String(), Aside: "retried"})
	}
	if m.current.passed > 0 {
		// The turn keeps the patches of a text that is replaced, so they are not sent twice.
		kept := patch.ParseResponse(m.earlier.String()).Text
		m.earlier.Reset()
		m.earlier.WriteString(kept)
		m.answer.startOver(kept)
	}
	m.current = agentMessage{}
}
