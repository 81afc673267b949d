package patch

import (
	"regexp"
	"strings"
)

// A trait is a line's Kind and some facts beside it.
type trait uint8

const (
	kindBits    trait = 0x07
	startsBlock trait = 0x08 // a top-level block starts here, so parsing can too
	opensFence  trait = 0x10
	closesFence trait = 0x20
	structural  trait = 0x40 // a marker, or the start of a git conflict
	startsReply trait = 0x80 // a "### Re:" line, or "## Assistant"
)

// has reports whether any of the facts holds.
func (t trait) has(facts trait) bool { return t&facts != 0 }

func (d *Document) setKind(i int, k Kind) { d.traits[i] = d.traits[i]&^kindBits | trait(k) }

const (
	// window is how many lines go to the Markdown parser at once, which bounds the size of its tree.
	window = 4096
	// lookahead is how far the first window reaches past the last changed line, to
	// find a block from which the old traits hold again.
	lookahead = 32
)

// classify fills in the traits. It takes from old, which may be nil, those that cannot
// differ: the blocks above the first changed line, and the blocks below the last.
func (d *Document) classify(old *Document) {
	at := d.front       // the first line to parse, which starts a block
	sameFrom := d.Len() // from this line on, the text is the end of old's
	toOld := 0          // added to the number of such a line, it gives the number in old
	var inBlock resumption
	if old != nil && old.front == d.front {
		head, tail := sharedEnds(old, d)
		// A changed line may join the block above it, so that block is read again too.
		at = max(d.front, old.blockStart(head-1, d.front))
		sameFrom, toOld = d.Len()-tail, old.Len()-d.Len()
		inBlock = old.resumeInside(at, head)
		if inBlock.standIn != "" {
			at = inBlock.line
		}
		copy(d.traits[:at], old.traits)
	}
	for i := range d.front {
		d.traits[i] = trait(Frontmatter)
	}
	size := min(window, max(sameFrom-at, 0)+lookahead)
	for at < d.Len() {
		end := min(at+size, d.Len())
		if inBlock.startsAt(at) {
			resumed := d.classifyResumed(inBlock, end)
			if !resumed {
				d.classify(nil)
				return
			}
		} else {
			d.classifySpan(Span{at, end}, d.raw(Span{at, end}))
		}
		if end == d.Len() {
			return
		}
		// The last block may go on past the window, so it is read again.
		last := d.blockStart(end-1, at)
		switch {
		case last == at:
			size *= 4 // one block fills the window
		case last >= sameFrom && old.traits[last+toOld].has(startsBlock):
			copy(d.traits[last:], old.traits[last+toOld:])
			return
		default:
			at, size = last, max(size, window)
		}
	}
}

// blockStart goes up from a line to the start of its top-level block, but not past the line limit.
func (d *Document) blockStart(line, limit int) int {
	for line > limit && !d.traits[line].has(startsBlock) {
		line--
	}
	return line
}

// sharedEnds counts the lines, ends included, that two texts start and end with. No line counts as both.
func sharedEnds(a, b *Document) (head, tail int) {
	steps := [...]int{256, 1} // many lines at a time are much faster to compare
	most := min(a.Len(), b.Len())
	for _, step := range steps {
		for head+step <= most && a.raw(Span{head, head + step}) == b.raw(Span{head, head + step}) {
			head += step
		}
	}
	aboveTail := func(d *Document, lines int) string { return d.raw(Span{d.Len() - tail - lines, d.Len() - tail}) }
	for _, step := range steps {
		for head+tail+step <= most && aboveTail(a, step) == aboveTail(b, step) {
			tail += step
		}
	}
	return head, tail
}

// classifySpan works out the traits of a span that starts with a top-level block. The
// Markdown parser finds the blocks. Tables, link definitions and docsync's own lines are found here.
// source is what the parser reads for those lines.
func (d *Document) classifySpan(s Span, source string) {
	clear(d.traits[s.Start:s.End])
	d.recordBlocks(s, source)

	inTable := false
	for i := s.Start; i < s.End; i++ {
		line, kind := d.trimmed(i), d.Kind(i)
		inTable = inTable && kind == Plain
		if kind == Code {
			continue
		}
		if line == "" {
			d.traits[i] = trait(Blank)
			continue
		}
		if kind == Plain {
			if d.continuesParagraph(i) && isTableRule(line) {
				inTable = true
				d.setKind(i-1, Table) // the header
			}
			switch {
			case inTable || line[0] == '|':
				d.setKind(i, Table)
			case line[0] == '[' && linkDefinition.MatchString(line):
				d.setKind(i, Other)
			}
		}
		d.noteStructure(i, line)
	}
}

// continuesParagraph reports whether a plain line belongs with a plain line above it.
func (d *Document) continuesParagraph(i int) bool {
	return !d.traits[i].has(startsBlock) && d.Kind(i-1) == Plain
}

// noteStructure records whether a trimmed line outside code is a marker, starts a conflict or starts a response.
func (d *Document) noteStructure(i int, line string) {
	if m, ok := readMarker(line); ok {
		d.traits[i] |= structural
		if !m.onHeading {
			d.setKind(i, Marker)
		}
	} else if strings.HasPrefix(line, conflictStart) {
		d.traits[i] |= structural
	}
	if words := d.Words(i); strings.HasPrefix(words, replyHeading) || words == assistantHeading {
		d.traits[i] |= startsReply
	}
}

var linkDefinition = regexp.MustCompile(`^\[[^\]]+\]:\s*\S+(\s+["'(].*["')])?$`)

// isTableRule reports whether a line looks like the one under a table's header.
func isTableRule(line string) bool {
	return strings.Trim(line, "|-: \t") == "" && strings.Contains(line, "|") && strings.Contains(line, "-")
}
