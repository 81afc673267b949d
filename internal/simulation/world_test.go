package simulation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"docsync/internal/turn"
	"docsync/patch"
)

type rules = func(turn.State, turn.World, turn.Event) (turn.State, turn.Effects)

// A story is what the people and agents of a simulation do. The models call it in the middle of docsync's work.
type story interface {
	// play tells the story to its end.
	play()
	// interfere changes the file just before or after a write. The document's lock is held.
	interfere()
	// meanwhile is what happens while git runs. The document's lock is free.
	meanwhile()
	// mayCrash reports whether the story can go on from a crash now.
	mayCrash() bool
	// land checks a write and makes it.
	land(w *turn.Write)
	// admit checks a commit, and returns its lines.
	admit(c *turn.Commit) text
}

// A world is everything outside docsync, and what has been seen of docsync so far.
type world struct {
	*rand.Rand
	story story
	rules rules
	wild  bool // things go wrong, and people get in the way

	file
	repository
	archives
	audit
	records map[string]*record // the store, by name
	daemon  *daemon
	running bool // the daemon has an agent at work
	now     time.Time

	ids      int
	parsed   map[string]*patch.Document
	trace    []string
	occurred map[string]bool
	failure  string // the first promise that was broken
	over     bool   // the story has failed, or was ended early
}

func newWorld(seed int, r rules) *world {
	w := &world{
		Rand:     rand.New(rand.NewPCG(uint64(seed), 1)),
		rules:    r,
		audit:    newAudit(),
		records:  map[string]*record{},
		now:      time.Unix(0, 0),
		parsed:   map[string]*patch.Document{},
		occurred: map[string]bool{},
	}
	w.name, w.crlf, w.editor = "notes.md", w.chance(25), w.chance(40)
	w.landed = map[string]bool{}
	w.repository = repository{branch: "main", branches: map[string]text{}, closeouts: map[string]text{}, nameInGit: w.name}
	return w
}

// A stop is the panic that ends a story before its time.
type stop struct{}

// run plays a story, and leaves the broken promise, if any, in failure.
func (w *world) run(s story) {
	defer func() {
		if r := recover(); r != nil && !w.over {
			panic(r)
		}
	}()
	w.story = s
	s.play()
}

// fail ends the story. The loop catches the panic if it is in the middle of a
// step, but then tells the journal, whose model calls fail again.
func (w *world) fail(format string, args ...any) {
	if !w.over {
		w.failure = fmt.Sprintf(format, args...)
	}
	w.end()
}

func (w *world) end() {
	w.over = true
	panic(stop{})
}

func (w *world) note(format string, args ...any) {
	entry := strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", `\n`)
	w.trace = append(w.trace, strings.Repeat("    ", w.gitCalls)+entry)
}

// occur notes something that must happen somewhere in a run of many seeds.
func (w *world) occur(what string) {
	w.occurred[what] = true
	w.note("%s", what)
}

func (w *world) chance(percent int) bool { return w.IntN(100) < percent }

// mishap reports whether something goes wrong now.
func (w *world) mishap(percent int) bool { return w.wild && w.chance(percent) }

func pick[T any](w *world, options ...T) T { return options[w.IntN(len(options))] }

// An action is one thing that may happen, with its share of the odds.
type action struct {
	weight int
	do     func()
}

func (w *world) doOneOf(actions ...action) {
	total := 0
	for _, a := range actions {
		total += a.weight
	}
	n := w.IntN(total)
	for _, a := range actions {
		if n < a.weight {
			a.do()
			return
		}
		n -= a.weight
	}
}

// unique returns a prefix with a number that has not been used.
func (w *world) unique(prefix string) string {
	w.ids++
	return fmt.Sprint(prefix, w.ids)
}

func (w *world) newID() string {
	w.ids++
	return fmt.Sprintf("%08x", w.ids)
}

func (w *world) newLine(s string, by author) line {
	w.ids++
	return line{id: w.ids, text: s, author: by, typed: w.editor && by == person}
}

func (w *world) newText(s string, by author) (t text) {
	for l := range strings.Lines(s) {
		t = append(t, w.newLine(strings.TrimRight(l, "\r\n"), by))
	}
	return t
}

// encode returns a text with the file's line ends.
func (w *world) encode(t text) string {
	if w.crlf {
		return strings.ReplaceAll(t.String(), "\n", "\r\n")
	}
	return t.String()
}

// parse returns a text as docsync reads it. Equal texts give the same pointer.
func (w *world) parse(t text) *patch.Document {
	if t == nil {
		return nil
	}
	s := w.encode(t)
	if w.parsed[s] == nil {
		w.parsed[s] = patch.Parse(s)
	}
	return w.parsed[s]
}

func (w *world) boundaryOf(t text) string { return w.parse(t).ID() }

// insert is the person typing a line.
func (w *world) insert(at int, typed string) {
	w.note("types %q at %d", typed, at)
	w.live = slices.Insert(w.live, at, w.newLine(typed, person))
	w.copies = append(w.copies, slices.Clone(w.live))
}
