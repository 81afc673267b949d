package turn

import (
	"slices"
	"strings"
	"sync"

	"docsync/patch"
)

// Evidence gathers what is seen of a document while an agent works, to tell who wrote its new lines.
// Tools do not wait to be watched, so when a line came proves nothing. Only a tool's own diff does.
//
// A line is known by its [lineKey]. Evidence is not safe for concurrent use.
type Evidence struct {
	opened Version // the turn's draft as it began
	// sent counts its lines. That is put off until the file changes, which in most turns it never does.
	sent func() map[string]int

	// These are texts of the file.
	first, latest *patch.Document
	readable      *patch.Document // when a call last ended: the newest that the agent can have read
	touched       *patch.Document // when the last call that may have written it ended, or nil

	tally      map[string]int  // how often the diffs add a line, less how often they remove it
	toolsAdded map[string]bool // the lines that the tally has ever gained
	typed      map[string]bool // in an editor, during the turn
	gone       map[string]bool // the unanswered lines that the file has lost at some time
	// suspect has the lines of which the person may have made one: by repeating a line of the draft, or a tool's that had gone.
	suspect map[string]bool
	outside map[string]bool // the lines that a tool added, but not to the exchange
	losses  []loss
	buffer  *patch.Document // an editor's, as it was last seen; nil if there has been none
	said    map[string]int  // the lines of the agent's messages
}

// A Sighting is a document at one moment.
type Sighting struct {
	File *patch.Document // nil if it cannot be read
	// Buffer is nil unless an editor is attached. Typed says which of its lines the person typed.
	Buffer *patch.Document
	Typed  func(line int) bool
}

// A ToolUse is a call of an agent's tool that has ended, and may have written to the document.
type ToolUse struct {
	// Since is what [Evidence.Mark] returned before the call can have begun.
	Since int
	// NamesFile says that the document is among its paths, or named in its input.
	NamesFile bool
	// Edits are its diffs of the document, if it completed. One with an empty Old replaces the whole file.
	Edits []Rewrite
}

// NewEvidence needs the file as it is before the agent has its prompt. That is nil if it cannot be read.
func NewEvidence(draft Version, file *patch.Document) *Evidence {
	if file == nil {
		file = draft.Doc()
	}
	return &Evidence{opened: draft, first: file, latest: file, readable: file,
		tally: map[string]int{}, toolsAdded: map[string]bool{}, typed: map[string]bool{}, gone: map[string]bool{},
		suspect: map[string]bool{}, outside: map[string]bool{},
		sent: sync.OnceValue(func() map[string]int { return keysOf(draft.Doc()) })}
}

// Mark names the present moment.
func (e *Evidence) Mark() int { return len(e.losses) }

// See takes in a sighting.
func (e *Evidence) See(s Sighting) {
	if s.Buffer != nil && s.Buffer != e.buffer {
		e.buffer = s.Buffer
		for _, key := range (Rewrite{e.opened.Doc(), s.Buffer}).gainedWhere(s.Typed) {
			e.typed[key] = true
		}
	}
	if s.File != nil && !sameText(s.File, e.latest) {
		inFile := keysOf(s.File)
		e.noteLosses(e.latest, s.File, inFile)
		e.noteSuspects(inFile)
		e.latest = s.File
	}
}

func (e *Evidence) noteSuspects(inFile map[string]int) {
	for key, n := range e.sent() {
		if inFile[key] > n {
			e.suspect[key] = true
		}
	}
	for key, n := range e.tally {
		if n > 0 && inFile[key] == 0 {
			e.suspect[key] = true
		}
	}
}

func exchangeKeys(doc *patch.Document) map[string]int {
	exchange, _ := doc.Exchange()
	return countKeys(lineKeys(doc, exchange))
}

// Read follows the sighting at the end of a call that cannot have written to the document.
func (e *Evidence) Read() { e.readable = e.latest }

// Used follows the sighting at the end of any other call.
func (e *Evidence) Used(use ToolUse) {
	for _, edit := range use.Edits {
		e.count(edit)
	}
	e.blame(use)
	e.readable, e.touched = e.latest, e.latest
}

// Said takes in the agent's messages. docsync shows them in an editor, which may save them, and then takes narration out again.
func (e *Evidence) Said(text string) { e.said = keysOf(patch.Parse(text)) }

// IsEmpty reports whether the tools have certainly left the document as it was.
func (e *Evidence) IsEmpty() bool {
	return e.touched == nil || len(e.tally) == 0 && sameText(e.touched, e.first)
}

// count adds a diff to the tally. To take a line of the person's for a
// tool's would leave it unanswered, so a line that may be either's is left out.
func (e *Evidence) count(edit Rewrite) {
	whole, isPlaced := edit.inWholeLines(e.latest)
	if edit.Old.Text() == "" {
		whole, isPlaced = Rewrite{e.readable, edit.New}, true
	}
	if !isPlaced {
		return
	}
	settled, sent := e.opened.settledKeys(), e.sent()
	inFile, inExchange := keysOf(e.latest), exchangeKeys(e.latest)
	isPersons := func(key string) bool { return (!settled[key] || e.suspect[key]) && e.tally[key] <= 0 }
	for _, h := range whole.hunks() {
		// What takes the place of an unanswered line may hold the person's words.
		rewordsPrompt := slices.ContainsFunc(h.old, isPersons)
		for _, key := range h.old {
			e.tally[key]--
		}
		for _, key := range h.new {
			// An agent is not the author of a line that it puts back, as after `git checkout`, or copies from its prompt.
			isCopy := e.gone[key] || sent[key] > 0 && !settled[key]
			if !rewordsPrompt && !isCopy {
				e.tally[key]++
				e.toolsAdded[key] = true
				e.outside[key] = inFile[key] > 0 && inExchange[key] == 0
			}
		}
	}
}

// An authorship says who made the changes that the file has beyond a version. The lists are in the file's order.
type authorship struct {
	tools    toolText
	written  []string // the lines that tools added
	doubtful []string // those that a tool or the person added, which count as the person's
}

func (e *Evidence) attribute(seen Version) authorship {
	gained := Rewrite{seen.Doc(), e.latest}.gained()
	counts, sent, atFirst, atLastCall := countKeys(gained), e.sent(), keysOf(e.first), map[string]int{}
	if e.touched != nil {
		atLastCall = keysOf(e.touched)
	}

	a, inExchange := authorship{tools: toolText{}}, exchangeKeys(e.latest)
	for _, key := range gained {
		hasComeBack, wasMovedIn := e.suspect[key] && sent[key] == 0, e.outside[key] && inExchange[key] > 0
		switch {
		case e.typed[key]:
		case hasComeBack || wasMovedIn:
			a.doubtful = append(a.doubtful, key)
		case counts[key] <= e.tally[key]:
			a.tools[key]++
			a.written = append(a.written, key)
		case atLastCall[key] > max(sent[key], atFirst[key]) && !e.mayBeStreamed(key) && !e.wasTypedOn(key):
			a.doubtful = append(a.doubtful, key)
		}
	}
	settled := seen.settledKeys()
	for key, n := range e.tally {
		if n < 0 && settled[key] {
			a.tools[key] = n
		}
	}
	return a
}

// wasTypedOn reports whether a line is the start of a typed one. An editor can save it so between two sightings of its buffer.
func (e *Evidence) wasTypedOn(start string) bool {
	for key := range e.typed {
		if strings.HasPrefix(key, start) {
			return true
		}
	}
	return false
}

// mayBeStreamed reports whether docsync itself may have written a line during the turn. It streams only into an editor.
func (e *Evidence) mayBeStreamed(key string) bool {
	return e.buffer != nil && (e.said[key] > 0 || patch.ParseResponse(key).Topic() != "")
}

// settledKeys returns the keys of a version's lines, less those that an unanswered line has.
func (v Version) settledKeys() map[string]bool {
	doc, settled := v.Doc(), map[string]bool{}
	for i := range doc.Len() {
		settled[lineKey(doc, i)] = true
	}
	for _, i := range slices.Concat(v.Snapshot.Unanswered(), v.Deferred.Lines) {
		delete(settled, lineKey(doc, i))
	}
	return settled
}
