package simulation

import (
	"fmt"
	"slices"
	"strings"

	"docsync/internal/errcode"
	"docsync/internal/turn"
	"docsync/patch"
)

// A rush is a story of a person who does not wait for answers. They queue prompts, many of them
// equal, type on after the key, edit what is queued and interrupt. Agents fail and the daemon dies.
// The story keeps a queue of its own, of lines with identities, which docsync's must match.
type rush struct {
	*world
	queue  []entry
	paused bool

	asked    text           // the active turn's prompts
	atTheEnd bool           // they are below every response, so that their answer must follow them directly
	rest     []turn.Respond // what its agent has yet to say
	sent     map[int]bool   // the lines that any turn has been about
	answered map[int]bool
}

type entry struct {
	id    string
	lines text
}

// pinNumber is that of every pin. Its address, which the trace shows, is the same each time that a seed is played.
var pinNumber = 1

func newRush(w *world) story { return &rush{world: w, sent: map[int]bool{}, answered: map[int]bool{}} }

func (r *rush) play() {
	const steps, calmRounds = 24, 4
	r.editor = r.chance(65)
	r.replace(r.newText("# Notes\n"+components+"\n"+exchangeEnd+" -->\n", scaffold))
	if r.chance(50) {
		r.commitByHand()
	}
	r.wild = true
	for range steps {
		r.doOneOf(
			action{10, r.progress},
			action{9, func() { r.typePrompt(); r.pressKey(turn.RunQueued) }},
			action{1, func() { r.pressKey(pick(r.world, turn.RunQueued, turn.RunOrJoin)) }},
			action{1, func() { r.typePrompt(); r.pressKey(turn.RunNow) }},
			action{1, r.typePrompt},
			action{2, r.changeMind},
			action{1, r.breakOff},
			action{1, r.rename},
			action{1, r.commitByHand},
		)
		r.compareQueues()
	}
	r.wild = false
	for round := 0; len(r.unanswered(r.live)) > 0; round++ {
		if round == calmRounds {
			r.fail("a prompt is never answered")
		}
		r.pressKey(turn.RunQueued)
		for len(r.rest) > 0 || len(r.queue) > 0 {
			r.progress()
		}
	}
	r.insist(turn.Closeout{Insist: true})
	if len(r.sent) > 0 {
		r.checkAtRest()
	}
}

func (r *rush) mayCrash() bool { return false } // breakOff plays that
func (r *rush) interfere()     { r.typePrompt() }
func (r *rush) meanwhile()     { r.doOneOf(action{3, r.typePrompt}, action{1, func() { r.inspect() }}) }

// insist gives an event that nothing stands in the way of, but a write whose outcome the person has to settle.
func (r *rush) insist(event turn.Event) turn.Effects {
	reply := r.give(event)
	for e := reply.Hold; e != nil && e.Code == errcode.OutcomeUnknown; e = reply.Hold {
		r.give(turn.Settle{Write: e.Key, Landed: r.landed[e.Key]})
		reply = r.give(turn.Advance{})
	}
	if e := reply.obstacle(); e != nil {
		r.fail("%s does not go through: %s", nameOf(event), e.Message)
	}
	if reply.accepted != nil {
		return *reply.accepted
	}
	return reply.Effects
}

func (r *rush) typePrompt() {
	if r.chance(60) {
		r.insert(r.live.find(exchangeEnd), "")
	}
	for range 1 + r.IntN(4)/3 {
		r.insert(r.live.find(exchangeEnd), pick(r.world, "go", "go", "yes", r.unique("typed "), r.unique("typed ")))
	}
}

func (r *rush) unanswered(t text) text {
	return slices.DeleteFunc(slices.Clone(t), func(l line) bool { return l.author != person || l.text == "" || r.answered[l.id] })
}

func (r *rush) indexOf(l line) int {
	return slices.IndexFunc(r.live, func(other line) bool { return other.id == l.id })
}

// pressKey does what the daemon does for a run. Under an editor, life goes on between the key and the request.
func (r *rush) pressKey(mode turn.RunMode) {
	atKey := slices.Clone(r.live)
	var pin *int
	if r.editor {
		pin, r.pins = &pinNumber, []turn.Pin{{Seq: pinNumber, Text: r.parse(atKey)}}
		r.note("presses the key")
		for r.mishap(50) {
			r.doOneOf(action{1, r.typePrompt}, action{1, r.progress})
		}
	} else {
		defer func(wild bool) { r.wild = wild }(r.wild)
		r.wild = false // so that the text which the request reads is known
	}

	state := r.state()
	facts := turn.RunFacts{Latest: state.Turn, Asks: mode, Queue: state.Queue}
	if r.running {
		facts.AgentOn = state.Turn.ID
	}
	switch turn.PlanRun(facts) {
	case turn.AddToQueue:
		r.enqueue(atKey, pin)
	case turn.LaunchNow:
		r.occur(fmt.Sprint("a run interrupts, with prompts queued: ", len(r.queue) > 0))
		r.insist(turn.Interrupt{Turn: state.Turn.ID})
		if paused := r.state().Queue.Paused != ""; paused && !r.paused {
			r.fail("an interruption pauses the queue")
		}
		r.asked, r.rest, r.running, r.queue, r.paused = nil, nil, false, nil, false
		r.open(turn.Preflight{ID: r.unique("turn"), Pin: pin, Role: turn.TakesQueue}, r.unanswered(atKey))
	case turn.Launch:
		r.open(turn.Preflight{ID: r.unique("turn"), Pin: pin, Role: turn.AheadOfQueue}, r.unanswered(atKey))
	}
	r.pins = nil
}

// enqueue queues the new lines, as one entry for each gap between those that are queued.
func (r *rush) enqueue(atKey text, pin *int) {
	r.insist(turn.Enqueue{Queued: turn.Queued{ID: r.unique("entry")}, Pin: pin})
	r.paused = false
	for _, l := range r.unanswered(atKey) {
		if r.asked.has(l.id) || slices.ContainsFunc(r.queue, func(e entry) bool { return e.lines.has(l.id) }) {
			continue
		}
		ahead := 0
		for ahead < len(r.queue) && r.indexOf(r.queue[ahead].lines[len(r.queue[ahead].lines)-1]) < r.indexOf(l) {
			ahead++
		}
		if ahead > 0 && r.queue[ahead-1].id == "" {
			r.queue[ahead-1].lines = append(r.queue[ahead-1].lines, l)
		} else {
			r.queue = slices.Insert(r.queue, ahead, entry{lines: text{l}})
		}
	}
	for n, stored := range r.state().Queue.Entries {
		if n < len(r.queue) && r.queue[n].id == "" {
			r.queue[n].id = stored.ID
		}
	}
	r.compareQueues()
}

func (r *rush) compareQueues() {
	stored := r.state().Queue
	if !slices.EqualFunc(stored.Entries, r.queue, func(a turn.Queued, b entry) bool { return a.ID == b.id }) {
		r.fail("the queue is %v, and should be %v", stored.Entries, r.queue)
	}
	r.paused = r.paused && len(r.queue) > 0
	if paused := stored.Paused != ""; paused != r.paused {
		r.fail("the queue is paused: %v, and should be: %v", paused, r.paused)
	}
}

// progress is what goes on by itself: the agent's next piece, the commit, or the queue's next entry.
func (r *rush) progress() {
	switch {
	case len(r.rest) > 0:
		r.speak()
	case r.state().Stage() == turn.StageClosingOut:
		r.insist(turn.Closeout{Insist: true})
	case len(r.queue) > 0 && !r.paused:
		next := r.queue[0]
		r.queue = r.queue[1:]
		r.open(turn.Preflight{ID: next.id, Role: turn.FromQueue}, next.lines)
	}
}

// open sees that a turn is about just these lines.
func (r *rush) open(event turn.Preflight, lines text) {
	event.Child, event.Author = true, authorOf(true)
	fx := r.insist(event)
	if fx.Opened == "" && event.Role == turn.FromQueue && r.followsItsTwin(lines) {
		return // Its answer could have gone below the twin, so it is a draft again.
	}
	var prompts, want []string
	for _, p := range fx.Change.Prompts {
		prompts = append(prompts, strings.Fields(p.Text)...)
	}
	for _, l := range lines {
		want, r.sent[l.id] = append(want, strings.Fields(words(l.text))...), true
	}
	if !slices.Equal(prompts, want) {
		r.fail("the agent is sent %q, and at the key there was %q", prompts, want)
	}
	if len(lines) == 0 {
		return
	}
	r.occur(fmt.Sprint("a turn opens from the queue: ", event.Role == turn.FromQueue))
	r.asked, r.running, r.atTheEnd = lines, true, r.indexOf(lines[len(lines)-1]) > r.live.find(boundary)
	piece := turn.Respond{Turn: event.ID, Quiet: true}
	pieces := []string{"### Re: it\n\nsaid first " + event.ID + "\n", pick(r.world, "go\n", "yes\n", "\n"), "said " + event.ID + "\n"}
	for n, said := range pieces {
		piece.Offset += len(piece.Text)
		piece.Text, piece.Final = said, n == len(pieces)-1
		r.rest = append(r.rest, piece)
	}
}

// followsItsTwin reports whether a draft above an entry has a line that equals one of its own.
func (r *rush) followsItsTwin(lines text) bool {
	counts := lines.census()
	return slices.ContainsFunc(r.unanswered(r.live[:r.indexOf(lines[0])]), func(l line) bool { return counts[words(l.text)] > 0 })
}

func (r *rush) speak() {
	piece := r.rest[0]
	r.rest = r.rest[1:]
	if !piece.Final {
		r.insist(piece)
		return
	}
	r.finish(piece)
	heading := r.live.find("said first "+piece.Turn) - 2
	last := r.indexOf(r.asked[len(r.asked)-1])
	if heading < last || r.atTheEnd && len(r.unanswered(r.live[last+1:heading])) > 0 {
		r.fail("the answer is not below its own prompt")
	}
	for _, l := range r.asked {
		r.answered[l.id] = true
	}
	r.asked, r.running = nil, false
}

// finish ends a response, whose byline must name the file that its own turn changed, and no other turn's.
func (r *rush) finish(last turn.Respond) {
	for _, id := range []string{last.Turn, "an earlier turn"} {
		r.insist(turn.CodeChanged{Turn: id, Document: r.name, ByAgent: []turn.ChangedFile{{Path: id + ".go"}}, Total: 1})
	}
	r.insist(last)
	namesItsFile := func(l line) bool { return strings.Contains(l.text, "`"+last.Turn+".go`") }
	if !slices.ContainsFunc(r.live[r.live.find("said "+last.Turn):], namesItsFile) {
		r.fail("the byline does not name the turn's file")
	}
}

// changeMind takes a prompt out of the queue, by an edit or by Ctrl-C.
func (r *rush) changeMind() {
	if len(r.queue) == 0 {
		return
	}
	n := r.IntN(len(r.queue))
	gone, edited := r.queue[n], pick(r.world, r.queue[n].lines...)
	r.queue = slices.Delete(r.queue, n, n+1)
	if !isTyped(edited.text) || r.sent[edited.id] { // Nothing tells which of several equal lines was edited.
		r.insist(turn.Unqueue{ID: gone.id})
		return
	}
	r.occur("a queued prompt is edited")
	r.live[r.indexOf(edited)] = r.newLine(r.unique("typed "), person)
	r.insist(turn.Observe{})
	if !r.records[r.name].turns[gone.id].WasUnqueued() {
		r.fail("an edited prompt stays in the queue")
	}
}

// breakOff ends the active turn, if there is one, in a way that pauses the queue.
func (r *rush) breakOff() {
	id := r.state().Turn.ID
	switch way := r.IntN(3); {
	case way == 0:
		r.kill("the daemon dies, and the agent with it")
	case !r.running:
		r.insist(turn.PauseQueue{Why: "you cancelled"})
	case way == 1:
		r.insist(turn.Cut{Turn: id, Why: errAgentDied()})
	default:
		r.insist(turn.Cancel{Turn: id})
	}
	r.asked, r.rest, r.running, r.paused = nil, nil, false, true
	r.insist(turn.Advance{})
}

// land makes a write's edits, which may do nothing to a typed line but mark it once it has been sent.
func (r *rush) land(w *turn.Write) {
	for _, e := range slices.Backward(w.Edits) {
		added := r.newText(e.Text, machine)
		for _, old := range r.live[e.Line : e.Line+e.Delete] {
			if old.author != person {
				continue
			}
			if len(added) != 1 || added[0].text != patch.Mark+old.text || !r.sent[old.id] {
				r.fail("docsync turns the typed line %q into %q", old.text, e.Text)
			}
			added[0].id, added[0].author, added[0].typed = old.id, person, old.typed
		}
		r.live = slices.Replace(r.live, e.Line, e.Line+e.Delete, added...)
	}
}

// admit sees that a commit has no line which no turn has been about, unless the person has committed it.
func (r *rush) admit(c *turn.Commit) text {
	committed, inHead := census(c.Text.Text()), r.head().census()
	for _, l := range r.live {
		if said := words(l.text); isTyped(said) && !r.sent[l.id] && committed[said] != inHead[said] {
			r.fail("%q has not been sent; in HEAD: %d, in the commit: %d", said, inHead[said], committed[said])
		}
	}
	return r.newText(c.Text.Text(), machine)
}
