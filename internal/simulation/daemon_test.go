package simulation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"docsync/internal/document"
	"docsync/internal/turn"
	"docsync/ipc"
	"docsync/patch"
	"docsync/snapshot"
)

// A daemon is one life of the process. A step that was under way when it died
// runs on, since nothing can unwind it, but no longer reaches the world.
type daemon struct {
	world    *world
	services *document.Services
	doc      *document.Document
	outcomes map[string]turn.Outcome // of the writes that it has made, by their ids

	dead       bool
	breakdowns int // how often the models have failed it
}

var errBrokenDown = errors.New("a part has broken down")

func (d *daemon) breakDown(how string) error {
	d.world.occur(how)
	d.breakdowns++
	return errBrokenDown
}

// crash kills the daemon, if the story can bear that. The next request starts another.
func (w *world) crash(how string) {
	if w.story.mayCrash() {
		w.kill(how)
	}
}

func (w *world) kill(how string) {
	if d := w.daemon; d != nil && !d.dead {
		w.occur(how)
		d.dead, w.running = true, false
		d.breakdowns++
	}
}

// connect returns a living daemon, with the document open.
func (w *world) connect() *daemon {
	for w.daemon == nil || w.daemon.dead {
		d := &daemon{world: w, outcomes: map[string]turn.Outcome{}}
		d.services = &document.Services{
			Store: d, Tree: tree{d}, Mail: mail{}, Journal: journal{d}, Tasks: noTasks{}, Archives: shelf{d},
			History: func(_ context.Context, _ []string, name string, state turn.State) document.History {
				return &view{daemon: d, path: name, oldPath: state.RenamedFrom}
			},
			Rules: d.step,
			NewID: w.newID,
			Now:   func() time.Time { return w.now },
		}
		d.doc, w.daemon = document.New(d.services, w.name), d
		// Everyone waits for a document that is being opened, so nothing may happen meanwhile.
		wild := w.wild
		w.wild = false
		w.must(d.doc.Open(context.Background()))
		w.wild = wild
	}
	var agent document.Agent
	if w.running {
		agent = child{}
	}
	w.daemon.doc.SetAgent(agent)
	return w.daemon
}

// step is the rules, watched.
func (d *daemon) step(state turn.State, seen turn.World, event turn.Event) (turn.State, turn.Effects) {
	next, fx := d.world.rules(state, seen, event)
	if !d.dead {
		d.world.checkStep(seen, event, next, fx)
	}
	return next, fx
}

// state returns what is in the store.
func (w *world) state() turn.State {
	if r := w.records[w.name]; r != nil {
		return r.state
	}
	return turn.State{}
}

func (w *world) must(err error) {
	if err != nil {
		w.fail("unexpected error: %v", err)
	}
}

// A reply is what a client hears.
type reply struct {
	turn.Effects
	accepted *turn.Effects // of the step that took the event in, if one has
}

// obstacle returns the refusal or the hold, if there is one.
func (r reply) obstacle() *ipc.Error { return cmp.Or(r.Err, r.Hold) }

// give is a client. It asks again if a part broke down or the editor has saved, but does not wait out any other hold.
func (w *world) give(event turn.Event) reply {
	const mostTries = 100
	o := &document.Order{Event: event}
	w.note("%s", describe(event))
	for range mostTries {
		d := w.connect()
		breakdowns := d.breakdowns
		fx, err := d.doc.Do(context.Background(), o)
		hasSaved := fx.Save && !w.slowSaves
		if d.breakdowns != breakdowns || hasSaved {
			continue
		}
		if fx.Err == nil {
			w.must(err)
		}
		r := reply{Effects: fx}
		if o.Result.Accepted {
			r.accepted = &o.Result
		}
		if e := r.obstacle(); e != nil {
			w.note("  %s: %s", e.Code, e.Message)
		}
		return r
	}
	w.fail("%s never gets an answer", nameOf(event))
	return reply{}
}

func nameOf(event turn.Event) string { return reflect.TypeOf(event).Name() }

// describe leaves out the texts that an event points to, whose addresses differ from run to run.
func describe(event turn.Event) string {
	if e, ok := event.(turn.PutBack); ok {
		e.Typing.Around = nil
		event = e
	}
	switch event.(type) {
	case turn.Fork, turn.Seed:
		return nameOf(event)
	}
	if e, ok := event.(turn.ToolsRan); ok {
		e.Evidence = nil
		event = e
	}
	return fmt.Sprintf("%s%+v", nameOf(event), event)
}

// tend is the document going on by itself, a little later.
func (w *world) tend() {
	w.note("Tend")
	w.now = w.now.Add(time.Second)
	w.connect().doc.Tend(context.Background())
}

// inspect is `docsync status`. Its error counts only if no part broke down.
func (w *world) inspect() turn.Report {
	d := w.connect()
	breakdowns := d.breakdowns
	report, _, err := d.doc.Inspect(context.Background(), nil, true)
	if d.breakdowns == breakdowns {
		w.must(err)
	}
	return report
}

// sendPatch asks for two lines to be added to the log.
func (w *world) sendPatch() reply {
	key := w.unique("patched ")
	return w.give(turn.Patch{Key: key, Patches: []patch.Patch{{Component: "log", Content: key + "\n" + key + " too"}}})
}

// forget is `docsync forget`. That waits for a commit, which here would wait for it.
func (w *world) forget() {
	if w.committing > 0 || w.state().RenamedFrom != "" {
		return
	}
	w.occur("the document is forgotten")
	w.running = false
	doc := w.connect().doc
	before := doc.Conversation()
	w.must(doc.Forget(context.Background()))
	if doc.StillIs(before) == nil {
		w.fail("those who wait do not hear that the document is forgotten")
	}
	w.writeOff()
}

// rename moves the file, perhaps over another document, and has the state follow as the tracker does.
func (w *world) rename() {
	if !w.mayRename() {
		return
	}
	ctx, d, to := context.Background(), w.connect(), w.unique("notes")+".md"
	want := turn.MoveState
	if w.chance(25) {
		other := patch.Parse("# Something else\n")
		w.records[to], want = newRecord(), turn.ReplaceState
		w.records[to].state.Ledger = turn.Ledger{Version: turn.Version{Snapshot: snapshot.FirstContact(other, nil)}, Known: other}
	}
	displaced := document.New(d.services, to)
	w.must(displaced.Open(ctx))
	facts := turn.RenameFacts{From: *d.doc.State(), To: *displaced.State(), AtTo: w.parse(w.live)}
	if want == turn.ReplaceState && !facts.From.Is(facts.AtTo) {
		return // Nothing says which of the two documents the file would be.
	}
	if plan := turn.PlanRename(facts); plan != want {
		w.fail("the plan for a rename is %d, and not %d", plan, want)
	}
	if want == turn.ReplaceState {
		w.occur("a rename replaces another document")
		w.must(displaced.Forget(ctx))
	}
	w.note("renames to %s", to)
	if w.committing > 0 {
		w.occur("a rename during a commit")
	}
	w.name = to
	w.must(d.doc.MoveTo(ctx, displaced, func() {}))
}

func (w *world) mayRename() bool {
	state := w.state()
	if w.editor || w.live == nil || state.Version.IsZero() {
		return false
	}
	// A state remembers one old name. It misses a second one that reaches git
	// without its knowledge, in the person's commit or in one that a crash cuts off.
	isFirst := state.RenamedFrom == ""
	return isFirst || state.RenamedFrom == w.nameInGit && w.gitCalls == 0
}

// child is an agent that the daemon runs.
type child struct{}

func (child) Status() (name, activity string, permission *ipc.Permission, work *ipc.Work) {
	return "child", "", nil, nil
}

// journal fails the story for every error that the models have not caused, and so for every panic.
type journal struct{ *daemon }

func (journal) Event(string, string, map[string]any) {}
func (journal) Checked(err error) error              { return err }

func (j journal) Error(_, doing string, err error) {
	if err != nil && !errors.Is(err, errBrokenDown) {
		j.world.fail("%s: %v", doing, err)
	}
}

// noTasks starts nothing in the background: the stories call Tend themselves.
type noTasks struct{}

func (noTasks) Go(func()) bool           { return false }
func (noTasks) Context() context.Context { return context.Background() }
