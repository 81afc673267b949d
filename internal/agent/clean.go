package agent

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Clean makes text safe for a terminal and a document. It drops escape
// sequences and all control characters but \n and \t, turns \r\n and \r into
// \n, and replaces each byte of invalid UTF-8 with U+FFFD.
func Clean(text string) string {
	var c cleaner
	return c.next(text) + c.flush()
}

// A cleaner is Clean for a stream, which may be cut anywhere.
type cleaner struct {
	state   sequence
	partial string // the start of a rune
}

// A sequence is a place in the ECMA-48 grammar.
type sequence int

const (
	plain         sequence = iota
	afterReturn            // \r
	afterEscape            // ESC
	intermediates          // ESC, then a byte from 0x20 to 0x2F
	parameters             // ESC [
	controlString          // ESC ] and its kin, up to BEL or ESC \
)

const escape = '\x1b'

func (c *cleaner) next(chunk string) string {
	text := c.partial + chunk
	var out strings.Builder
	out.Grow(len(text))
	for utf8.FullRuneInString(text) {
		r, size := utf8.DecodeRuneInString(text)
		text = text[size:]
		if c.inSequence(r) {
			continue
		}
		switch {
		case r == '\r':
			c.state = afterReturn
			out.WriteByte('\n')
		case r == '\n' || r == '\t' || !unicode.IsControl(r):
			out.WriteRune(r)
		}
	}
	c.partial = text
	return out.String()
}

// inSequence advances by r and reports whether r belongs to a sequence. A rune
// that cannot continue one ends it and is text, and no sequence outlasts its
// line, so a stray ESC never swallows the rest of an answer.
func (c *cleaner) inSequence(r rune) bool {
	was := c.state
	c.state = plain
	if r == escape {
		c.state = afterEscape
		return true
	}
	switch was {
	case afterReturn:
		if r == '\r' {
			c.state = afterReturn
		}
		return r == '\n' || r == '\r'
	case controlString:
		if r != '\a' && r != '\n' {
			c.state = controlString
		}
		return r != '\n'
	}
	if was == plain || r < ' ' || r > '~' {
		return false
	}
	switch {
	case was == parameters:
		if r < '@' {
			c.state = parameters
		}
	case r < '0':
		c.state = intermediates
	case was == afterEscape && r == '[':
		c.state = parameters
	case was == afterEscape && strings.ContainsRune("]PX^_", r):
		c.state = controlString
	}
	return true
}

// flush ends the stream.
func (c *cleaner) flush() string {
	rest := strings.Repeat(string(utf8.RuneError), len(c.partial))
	*c = cleaner{}
	return rest
}

// reveal spells out what Clean would drop, and invisible characters too. It is
// for text that the person approves: they must see all of it.
func reveal(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r == '\n' || r == '\t' || unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		}
	}
	return out.String()
}

// oneLine fits clean text into a status line.
func oneLine(text string) string {
	const most = 200
	line := strings.Join(strings.Fields(text), " ")
	if len(line) > most {
		return strings.ToValidUTF8(line[:most], "") + "…"
	}
	return line
}
